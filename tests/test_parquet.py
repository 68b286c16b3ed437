"""Files that pyarrow wrote, in every encoding and codec, and files that it reads from us."""

import datetime as dt
import decimal
import random

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROWS = 9000


@pytest.fixture(scope="module")
def table():
    rng = random.Random(1)

    def column(value, kind):
        return pa.array([None if rng.random() < 0.2 else value(i) for i in range(ROWS)], kind)

    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int64()),
            "small": column(lambda _: rng.randrange(-50, 50), pa.int32()),
            "real": column(lambda _: rng.random(), pa.float64()),
            "flag": column(lambda i: i % 3 == 0, pa.bool_()),
            "text": column(lambda i: "é" * rng.randrange(12) + str(i // 4), pa.string()),
            "day": column(lambda i: dt.date(2024, 1, 1) + dt.timedelta(i % 400), pa.date32()),
            "money": column(lambda _: decimal.Decimal(rng.randrange(10**24)).scaleb(-2), pa.decimal128(26, 2)),
            "list": column(lambda i: [None, i][: i % 3], pa.list_(pa.int32())),
        }
    )


def encoded(**encodings):
    return {"use_dictionary": False, "column_encoding": encodings}


LAYOUTS = [
    *({"compression": codec} for codec in ("none", "snappy", "gzip", "zstd", "lz4", "brotli")),
    {"use_dictionary": False},
    {"dictionary_pagesize_limit": 2000},
    {"data_page_version": "2.0", "write_page_index": True, "write_page_checksum": True},
    encoded(id="DELTA_BINARY_PACKED", small="DELTA_BINARY_PACKED", text="DELTA_BYTE_ARRAY", flag="RLE"),
    encoded(real="BYTE_STREAM_SPLIT", small="BYTE_STREAM_SPLIT", text="DELTA_LENGTH_BYTE_ARRAY"),
]
FILTERS = {
    "true": pc.scalar(True),
    "id BETWEEN 3990 AND 4100": (pc.field("id") >= 3990) & (pc.field("id") <= 4100),
    "small = 7 AND flag": (pc.field("small") == 7) & pc.field("flag"),
    "text IS NULL OR real < 0.01": pc.field("text").is_null() | (pc.field("real") < 0.01),
}


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_gives_the_same_rows(spark, table, tmp_path, layout):
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=4000, data_page_size=3000, **layout)
    for sql, expression in FILTERS.items():
        got = spark.read.parquet(str(tmp_path)).where(sql).toArrow()
        assert got.to_pylist() == table.filter(expression).to_pylist(), sql


def test_pyarrow_reads_what_we_write(spark, table, tmp_path):
    spark.createDataFrame(table).write.parquet(str(tmp_path / "t"))
    assert pq.read_table(tmp_path / "t").sort_by("id").to_pylist() == table.to_pylist()


def test_a_variant_has_the_version_without_which_spark_refuses_it(spark, tmp_path):
    spark.sql("SELECT parse_json('[1]') AS v").write.parquet(str(tmp_path / "t"))
    assert "Variant(1)" in str(pq.read_metadata(next(tmp_path.glob("t/*.parquet"))).schema)
