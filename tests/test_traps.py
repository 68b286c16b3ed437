"""Spark's known traps: each natural query must skip what it can.

Whatever should be skipped has its data pages overwritten with garbage, so reading it fails.
"""

import datetime as dt
import os
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

DAYS = [dt.date(2024, 1, 14), dt.date(2024, 1, 15), dt.date(2024, 2, 16), dt.date(2025, 1, 17)]
ROWS = 5000


def spoil(path: Path, columns: str = ".*") -> None:
    """Overwrites the pages of the matching columns, and keeps the footer, size and time."""
    metadata, stat, content = pq.read_metadata(path), path.stat(), bytearray(path.read_bytes())
    for group in range(metadata.num_row_groups):
        for chunk in map(metadata.row_group(group).column, range(metadata.num_columns)):
            if re.fullmatch(columns, chunk.path_in_schema):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                content[start : start + chunk.total_compressed_size] = b"\xff" * chunk.total_compressed_size
    path.write_bytes(content)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


class Events:
    """A folder a day, each with the ids of its own range."""

    def __init__(self, spark, folder: Path, **options) -> None:
        self.spark, self.files = spark, []
        for number, day in enumerate(DAYS):
            ids = range(number * ROWS, (number + 1) * ROWS)
            midnight = dt.datetime.combine(day, dt.time(), dt.UTC)
            table = {
                "id": pa.array(ids, pa.int32()),
                "ts": [midnight + dt.timedelta(seconds=17 * i) for i in range(ROWS)],
                "code": [f"{'ABCD'[number]}-{i % 9}" for i in ids],
                "who": [
                    {"name": f"n{i % 3}", "visits": [{"page": i % 2, "blob": "x" * 9}], "bio": str(i)} for i in ids
                ],
            }
            self.files.append(folder / f"date={day}" / "part.parquet")
            self.files[-1].parent.mkdir()
            pq.write_table(pa.table(table), self.files[-1], **options)
        spark.read.parquet(str(folder)).createOrReplaceTempView("events")
        spark.sql("""CREATE OR REPLACE TEMP VIEW watch AS SELECT * FROM VALUES
            (DATE '2024-01-15', '5003', 5003L, 'eu'), (DATE '2025-01-17', '15001', 15001L, 'us')
            t(day, ref, id, region)""")

    def keep_only(self, *numbers: int) -> None:
        for number, path in enumerate(self.files):
            if number not in numbers:
                spoil(path)

    def check(self, sql: str, answer: list[tuple], *words: str) -> None:
        plan = re.sub(r"#\d+L?", "", self.spark.sql("EXPLAIN " + sql).first()[0])
        assert [tuple(row) for row in self.spark.sql(sql).collect()] == answer
        for word in words:
            assert word in plan


@pytest.fixture
def events(spark, tmp_path):
    return Events(spark, tmp_path)


@pytest.mark.parametrize(
    ("condition", "days", "pushed"),
    [
        ("to_date(ts) = '2024-01-15'", [1], "GreaterThanOrEqual(ts,2024-01-15 00:00:00.0)"),
        ("CAST(ts AS DATE) BETWEEN '2024-01-15' AND '2024-02-16'", [1, 2], "LessThan(ts,2024-02-17"),
        ("year(ts) = 2025", [3], "GreaterThanOrEqual(ts,2025-01-01"),
        ("extract(YEAR FROM ts) IN (2023, 2025)", [3], "Or(And(GreaterThanOrEqual(ts,2023"),
        ("date_trunc('month', ts) = '2024-02-01'", [2], "LessThan(ts,2024-03-01"),
        ("date_format(ts, 'yyyy-MM-dd') = '2024-01-15'", [1], "LessThan(ts,2024-01-16"),
        ("date_format(ts, 'yyyyMM') > '202401'", [2, 3], "GreaterThanOrEqual(ts,2024-02-01"),
        ("to_date(ts, 'yyyy-MM-dd') = '2024-01-15'", [1], "LessThan(ts,2024-01-16"),
        ("substr(ts, 1, 7) = '2024-02'", [2], "LessThan(ts,2024-03-01"),
        ("CAST(ts AS STRING) LIKE '2025%'", [3], "LessThan(ts,2026-01-01"),
        ("unix_timestamp(ts) >= 1735689600", [3], "GreaterThanOrEqual(ts,2025-01-01"),
        ("left(code, 1) = 'C'", [2], "StringStartsWith(code,C)"),
        ("CAST(id AS BIGINT) < 5000", [0], "LessThan(id,5000)"),
    ],
)
def test_order_preserving_functions_skip_files(events, condition, days, pushed):
    events.keep_only(*days)
    events.check(
        f"SELECT count(code), max(length(code)) FROM events WHERE {condition}", [(ROWS * len(days), 3)], pushed
    )


def test_int96_is_read_alone_and_then_remembered(spark, tmp_path):
    events = Events(spark, tmp_path, use_deprecated_int96_timestamps=True)
    sql = "SELECT count(code) FROM events WHERE to_date(ts) = '2024-01-15' AND code <> 'x'"
    for number in (0, 2, 3):
        spoil(events.files[number], "id|code")
    events.check(sql, [(ROWS,)])
    events.keep_only(1)
    events.check(sql, [(ROWS,)])
    os.utime(events.files[0])
    with pytest.raises(Exception, match="FAILED_READ_FILE"):
        spark.sql(sql).collect()


@pytest.mark.parametrize("hint", ["", "BROADCAST(w)", "MERGE(w)", "SHUFFLE_HASH(w)"])
@pytest.mark.parametrize(
    ("condition", "rows", "word"),
    [
        ("e.date = w.day", ROWS, "dynamicpruningexpression(date IN"),
        ("to_date(e.ts) = w.day", ROWS, "RuntimeFilters: [cast(ts as date) IN"),
        ("e.id = w.id", 1, "RuntimeFilters: [cast(id as bigint) IN"),
        ("e.id = w.ref", 1, "RuntimeFilters: [cast(id as bigint) IN"),
    ],
)
def test_a_filtered_dimension_prunes_the_facts(events, hint, condition, rows, word):
    events.keep_only(1)
    hint = hint and f"/*+ {hint} */"
    sql = f"SELECT {hint} count(code) FROM events e JOIN watch w ON {condition} WHERE region = 'eu'"
    events.check(sql, [(rows,)], word, "SortMergeJoin" if "MERGE" in hint else "HashJoin")


@pytest.mark.parametrize(
    "condition",
    [
        "date = (SELECT max(day) FROM watch)",
        "date >= (SELECT max(day) FROM watch)",
        "id > (SELECT max(id) - 2 FROM watch)",
    ],
)
def test_a_scalar_subquery_prunes(events, condition):
    events.keep_only(3)
    events.check(f"SELECT count(code) FROM events WHERE {condition}", [(ROWS,)])


def test_only_used_columns_and_fields_are_read(events):
    for path in events.files:
        spoil(path, r"ts|code|who\.bio|.*\.blob")
    sql = "SELECT who.name, count(*) FROM (SELECT * FROM events) WHERE who.name > 'n1' GROUP BY 1"
    events.check(sql, [("n2", 6666)], "ReadSchema: struct<who:struct<name:string>>")
    sql = "SELECT sum(v.page) FROM events LATERAL VIEW explode(who.visits) AS v"
    events.check(sql, [(2 * ROWS,)], "struct<who:struct<visits:array<struct<page:bigint>>>>")


def test_footers_answer_count_min_and_max(events):
    events.keep_only()
    sql = "SELECT count(*), count(ts), min(id), max(id), max(date) FROM events WHERE date < '2025-01-01'"
    events.check(
        sql, [(3 * ROWS, 3 * ROWS, 0, 3 * ROWS - 1, DAYS[2])], "PushedAggregation: [COUNT(*), COUNT(ts), MIN(id)"
    )


def test_top_rows_skip_by_the_threshold(connect, serve, tmp_path):
    with serve("--ui", "off", "--threads", "1") as (_, address):
        spark = connect(address)
        events = Events(spark, tmp_path)
        events.keep_only(0)
        events.check("SELECT id, code FROM events ORDER BY id LIMIT 1", [(0, "A-0")], "TakeOrderedAndProject")
        spark.stop()


def test_the_newest_rows_are_read_first(connect, serve, tmp_path):
    for number in range(12):
        path = tmp_path / f"{number:02}.parquet"
        pq.write_table(pa.table({"id": range(number * 99, (number + 1) * 99)}), path)
        if number < 11:
            spoil(path)
    with serve("--ui", "off", "--threads", "1") as (_, address):
        spark = connect(address)
        newest = spark.sql(f"SELECT id FROM parquet.`{tmp_path}` WHERE id % 2 = 0 ORDER BY id DESC LIMIT 2")
        assert [row.id for row in newest.collect()] == [1186, 1184]
        spark.stop()


@pytest.mark.parametrize("value", ["hash(id) % 50", "string(hash(id))", "IF(id % 97 = 0, double('NaN'), hash(id))"])
def test_top_rows_of_many_files_are_those_of_a_sort(spark, tmp_path, value):
    rows = spark.range(6000).selectExpr("id", f"IF(id % 211 = 0 OR id < 300, NULL, {value}) AS v")
    rows.write.option("maxRecordsPerFile", 300).parquet(str(tmp_path / "t"))
    for order in ("ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST"):
        sql = f"SELECT id FROM parquet.`{tmp_path}/t` ORDER BY v {order}, id"
        everything = spark.sql(sql).collect()
        for count in (1, 70, 400, 5900):
            assert spark.sql(f"{sql} LIMIT {count}").collect() == everything[:count]


def test_collections_that_are_only_counted_are_not_built(events):
    sql = "SELECT size(collect_list(code)), size(collect_set(code)) FROM events"
    events.check(sql, [(4 * ROWS, 36)], "functions=[count(code), count(distinct code)]")


def test_range_and_or_conditions_need_no_nested_loop(events):
    pairs = "SELECT count(*) FROM events a JOIN events b ON "
    events.check(pairs + "a.id BETWEEN b.id AND b.id + 1", [(8 * ROWS - 1,)], "BroadcastRangeJoin")
    events.check(pairs + "a.id = b.id OR a.ts = b.ts", [(4 * ROWS,)], "Union", "BroadcastHashJoin")


def test_joins_are_ordered_without_statistics(spark, tmp_path):
    events = Events(spark, tmp_path, write_statistics=False)
    sql = "SELECT count(*) FROM events a, events b, watch w WHERE a.id = w.id AND b.id = w.id"
    events.check(sql, [(2,)], "BroadcastHashJoin")
    assert "NestedLoop" not in spark.sql("EXPLAIN " + sql).first()[0]


def test_explain_shows_the_final_plan_after_a_run(spark, capsys):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "1k")
    few = spark.range(100_000).where("hash(id) % 10000 = 1")
    joined = spark.range(200_000).join(few, "id")
    joined.collect()
    joined.explain()
    final, initial = capsys.readouterr().out.split("== Initial Plan ==")
    assert "isFinalPlan=true" in final
    assert "BroadcastHashJoin" in final
    assert "SortMergeJoin" in initial


def test_a_join_that_overflows_memory_still_filters_its_other_side(spark, tmp_path):
    spark.range(400_000).selectExpr("md5(string(id)) AS k").write.parquet(str(tmp_path / "large"))
    spark.conf.set("spark.carbide.operatorMemory", 100_000)
    small = spark.range(20_000).selectExpr("md5(string(id * 40)) AS k")
    small.createTempView("small")
    sql = f"SELECT count(*) FROM small ANTI JOIN parquet.`{tmp_path}/large` USING (k)"
    assert spark.sql(sql).first()[0] == 10_000
    plan = spark.sql(f"EXPLAIN ANALYZE {sql}").first()[0]
    assert "ShuffledHashJoin" in plan
    assert int(re.search(r"FileScan.*?numOutputRows: ([\d,]+)", plan, re.DOTALL)[1].replace(",", "")) < 30_000
