"""Iceberg tables that PyIceberg also reads and writes, through a REST catalog."""

import datetime as dt
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rest_catalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.transforms import BucketTransform, DayTransform, TruncateTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

ROWS = [
    {
        "id": i,
        "ts": dt.datetime(1969, 12, 25, tzinfo=dt.UTC) + dt.timedelta(hours=7 * i),
        "name": None if i % 9 == 0 else f"näme {i % 4}",
        "price": Decimal(i - 20) / 4,
        "tags": [str(i)],
    }
    for i in range(40)
]
SCHEMA = pa.schema(
    {
        "id": pa.int32(),
        "ts": pa.timestamp("us", "UTC"),
        "name": pa.string(),
        "price": pa.decimal128(20, 2),
        "tags": pa.list_(pa.string()),
    }
)
FILTERS = ["id >= 0", "id = 7", "ts < '1969-12-31T00:00:00+00:00'", "name IS NULL", "name = 'näme 1'", "price < -1.25"]


@pytest.fixture
def catalog(tmp_path):
    with SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}") as opened:
        opened.create_namespace("db")
        yield opened


@pytest.fixture
def port(catalog):
    with rest_catalog.serving(catalog) as serving:
        yield serving


def attach(spark, uri):
    spark.conf.set("spark.sql.catalog.rest", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in {"type": "rest", "uri": uri, "credential": "me:sesame"}.items():
        spark.conf.set(f"spark.sql.catalog.rest.{key}", value)
    return spark


@pytest.fixture
def ice(spark, port):
    return attach(spark, f"http://127.0.0.1:{port}")


def assert_both_read_the_same(spark, table):
    table.refresh()
    for condition in FILTERS:
        ours = spark.table("rest.db.t").where(condition).toArrow().sort_by("id").to_pylist()
        assert ours == table.scan(condition).to_arrow().sort_by("id").to_pylist(), condition
        assert ours


@pytest.mark.parametrize("version", ["1", "2"])
def test_reads_what_pyiceberg_wrote(ice, catalog, version):
    table = catalog.create_table("db.t", SCHEMA, properties={"format-version": version})
    table.append(pa.Table.from_pylist(ROWS[:10], SCHEMA))
    first = table.current_snapshot()
    with table.update_spec() as spec:
        spec.add_field("ts", DayTransform()).add_field("id", BucketTransform(3))
    table.append(pa.Table.from_pylist(ROWS[10:25], SCHEMA))
    with table.update_spec() as spec:
        spec.add_identity("name").add_field("price", TruncateTransform(100))
    table.append(pa.Table.from_pylist(ROWS[25:], SCHEMA))
    table.delete("id = 12")
    with table.update_schema() as schema:
        schema.update_column("id", LongType()).add_column("more", LongType()).rename_column("tags", "labels")
    assert_both_read_the_same(ice, table)
    assert ice.read.option("snapshot-id", first.snapshot_id).table("rest.db.t").count() == 10
    assert ice.read.format("iceberg").option("as-of-timestamp", first.timestamp_ms).load("rest.db.t").count() == 10
    for path in (table.location(), table.metadata_location):
        assert ice.read.format("iceberg").load(path).count() == 39
    assert ice.read.format("iceberg").load(f"{table.location()}#history").count() == 4
    with pytest.raises(PySparkException, match="through that catalog"):
        ice.sql(f"DELETE FROM iceberg.`{table.location()}`")


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_pyiceberg_reads_what_was_written(ice, catalog, mode):
    frame = ice.createDataFrame(pa.Table.from_pylist(ROWS, SCHEMA))
    writer = frame.where("id < 20").writeTo("rest.db.t").tableProperty("write.delete.mode", mode)
    writer.partitionedBy(F.partitioning.days("ts"), F.partitioning.bucket(3, "id")).create()
    ice.sql("ALTER TABLE rest.db.t REPLACE PARTITION FIELD days(ts) WITH truncate(100, price)")
    ice.sql("ALTER TABLE rest.db.t ADD PARTITION FIELD name")
    ice.sql("ALTER TABLE rest.db.t WRITE ORDERED BY id DESC")
    ice.sql("ALTER TABLE rest.db.t ADD COLUMN more STRUCT<a: INT>")
    frame.where("id >= 20").withColumn("more", F.struct(F.lit(1).alias("a"))).writeTo("rest.db.t").append()
    ice.sql("DELETE FROM rest.db.t WHERE id % 6 = 2")
    ice.sql("ALTER TABLE rest.db.t CREATE TAG before")
    table = catalog.load_table("db.t")
    assert_both_read_the_same(ice, table)
    ice.sql("CALL rest.system.rewrite_data_files(table => 'db.t', options => map('rewrite-all', 'true'))")
    ice.sql("CALL rest.system.expire_snapshots('db.t', TIMESTAMP '2100-01-01')")
    assert_both_read_the_same(ice, table)
    assert len(table.snapshots()) == 2
    assert table.scan().use_ref("before").to_arrow().num_rows == 33
    ice.sql("ALTER TABLE rest.db.t RENAME TO u")
    assert [row.tableName for row in ice.sql("SHOW TABLES IN rest.db").collect()] == ["u"]
    ice.sql("DROP TABLE rest.db.u")
    assert not catalog.list_tables("db")


def test_files_without_field_ids_and_uuids(ice, catalog, tmp_path):
    table = catalog.create_table("db.t", SCHEMA)
    pq.write_table(pa.Table.from_pylist(ROWS, SCHEMA), tmp_path / "plain.parquet")
    table.add_files([f"file://{tmp_path}/plain.parquet"])
    with table.update_schema() as schema:
        schema.rename_column("tags", "labels")
    assert_both_read_the_same(ice, table)
    keys = [uuid.uuid4() for _ in range(3)]
    rows = pa.table({"key": pa.array([key.bytes for key in keys], pa.uuid())})
    catalog.create_table("db.keys", rows.schema).append(rows)
    assert [row.key for row in ice.table("rest.db.keys").where(f"key != '{keys[0]}'").collect()] == list(
        map(str, keys[1:])
    )


def test_equality_deletes(ice, catalog, tmp_path):
    rows = pa.table({"id": [1, 2, None], "value": ["a", "b", "c"]})
    table = catalog.create_table("db.t", rows.schema)

    def delete(key):
        path = tmp_path / f"{key}.parquet"
        pq.write_table(
            pa.table([[key]], pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})])), path
        )
        deletes = DataFile.from_args(
            content=DataFileContent.EQUALITY_DELETES, file_path=str(path), file_format=FileFormat.PARQUET,
            partition=Record(), record_count=1, file_size_in_bytes=path.stat().st_size, equality_ids=[1], spec_id=0,
        )  # fmt: skip
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(deletes)

    def values():
        return sorted(row.value for row in ice.table("rest.db.t").select("value").collect())

    table.append(rows)
    delete(1)
    assert values() == ["b", "c"]
    table.append(rows)
    assert values() == ["a", "b", "b", "c", "c"]
    delete(None)
    ice.sql("ALTER TABLE rest.db.t DROP COLUMN id")
    assert values() == ["a", "b", "b"]


def test_commits_to_an_unreliable_catalog_happen_once(connect, remote, proxy, port, catalog):
    uri = proxy(port, "--faults", "0.1")
    writers = [attach(connect(remote), uri) for _ in range(3)]
    catalog.create_table("db.t", pa.schema({"id": pa.int64()}))

    def write(number):
        for turn in range(8):
            writers[number].sql(f"INSERT INTO rest.db.t VALUES ({number * 8 + turn})")

    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, range(len(writers))))
    assert sorted(catalog.load_table("db.t").scan().to_arrow()["id"].to_pylist()) == list(range(24))


def test_a_wrong_credential_is_not_shown(ice):
    ice.conf.set("spark.sql.catalog.rest.credential", "me:mistaken")
    with pytest.raises(PySparkException, match="401") as refused:
        ice.sql("SHOW NAMESPACES IN rest")
    assert "mistaken" not in str(refused.value)
