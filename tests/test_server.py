"""Sessions, settings, errors and files through PySpark."""

import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import errors
from pyspark.sql import SparkSession

ENDLESS = "SELECT max(id % 7) FROM range(100000000000000)"


def test_sessions_are_isolated(spark, connect, remote):
    other = connect(remote)
    spark.conf.set("spark.sql.ansi.enabled", False)
    spark.sql("CREATE TEMP VIEW v AS SELECT 1 / 0")
    assert spark.table("v").first()[0] is None
    assert other.conf.get("spark.sql.ansi.enabled") == "true"
    assert other.sql("SHOW TABLES").count() == 0


def test_settings(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    hour = spark.sql("SELECT hour(TIMESTAMP '2024-01-01 00:00:00Z')")
    assert hour.first()[0] == 9
    spark.conf.set("my.key", "1")
    assert spark.conf.getAll["my.key"] == "1"
    spark.conf.unset("my.key")
    assert spark.conf.get("my.key", "other") == "other"
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"
    with pytest.raises(errors.SparkNoSuchElementException):
        spark.conf.get("my.key")
    with pytest.raises(errors.UnsupportedOperationException, match="oldHabit"):
        spark.conf.set("spark.sql.legacy.oldHabit", "true")


@pytest.mark.parametrize("zone", ["GMT+8", "-03:30", "Z", "PST", "Etc/GMT+5"])
def test_timestamps_arrive_in_any_zone(spark, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    assert spark.sql("SELECT TIMESTAMP '1970-01-02 00:00:00Z'").first()[0].timestamp() == 86400


def test_the_builder_takes_jvm_options_but_none_that_would_be_ignored(spark, remote):
    tuned = SparkSession.builder.remote(remote).config("spark.driver.memory", "2g").create()
    assert tuned.conf.get("spark.driver.memory") == "2g"
    tuned.stop()
    with pytest.raises(errors.UnsupportedOperationException, match=r"legacy\.oldHabit"):
        SparkSession.builder.remote(remote).config("spark.sql.legacy.oldHabit", "true").create()


def test_a_command_runs_once_when_it_is_sent(spark):
    created = spark.sql("CREATE TEMP VIEW v AS SELECT 1")
    assert spark.catalog.tableExists("v")
    assert created.collect() == []
    first = spark.sql("SET n = 1")
    spark.sql("SET n = 2")
    assert tuple(first.first()) == ("n", "1")
    assert spark.conf.get("n") == "2"


@pytest.mark.parametrize(
    ("sql", "exception", "condition", "state"),
    [
        ("SELEC 1", errors.ParseException, "PARSE_SYNTAX_ERROR", "42601"),
        ("SELECT * FROM absent", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", "42P01"),
        ("SELECT 1 / id FROM range(1)", errors.ArithmeticException, "DIVIDE_BY_ZERO", "22012"),
        ("SELECT CAST('x' AS INT)", errors.NumberFormatException, "CAST_INVALID_INPUT", "22018"),
        (f"SELECT `{'é' * 9000}`", errors.AnalysisException, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "42703"),
    ],
    ids=["parse", "analysis", "arithmetic", "number", "long message"],
)
def test_errors_have_sparks_classes(spark, sql, exception, condition, state):
    with pytest.raises(exception) as caught:
        spark.sql(sql).collect()
    assert (caught.value.getCondition(), caught.value.getSqlState()) == (condition, state)


def test_a_query_is_checked_but_not_run_when_it_is_sent(spark):
    with pytest.raises(errors.AnalysisException):
        spark.sql("SELECT absent")
    assert len(spark.sql(ENDLESS).columns) == 1


@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("Streaming", lambda spark: spark.readStream.format("rate").load().schema),
        ("JDBC", lambda spark: spark.read.jdbc("jdbc:none", "t", predicates=["true"], properties={}).schema),
    ],
)
def test_what_is_missing_is_refused_by_name(spark, name, action):
    with pytest.raises(errors.UnsupportedOperationException, match=name):
        action(spark)


def test_interrupt(spark):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(spark.sql(ENDLESS).collect)
        while not spark.interruptAll():
            assert not running.done()
            time.sleep(0.01)
        assert running.exception(timeout=30).getCondition() == "OPERATION_CANCELED"
    assert spark.range(3).count() == 3


@pytest.mark.parametrize(("mode", "expected"), [("simple", "Range"), ("extended", "Optimized"), ("formatted", "(1) ")])
def test_explain(spark, capsys, mode, expected):
    spark.range(9).filter("id > 1").explain(mode=mode)
    text = capsys.readouterr().out
    assert text.count("== Physical Plan ==") == 1
    assert expected in text


def test_write_modes_and_partitions(spark, tmp_path):
    path = str(tmp_path / "out")
    frame = spark.range(6).selectExpr("id", "CAST(id % 2 AS INT) AS odd")
    frame.write.partitionBy("odd").parquet(path)
    assert sorted(pq.read_table(f"{path}/odd=1")["id"].to_pylist()) == [1, 3, 5]
    with pytest.raises(errors.AnalysisException, match="PATH_ALREADY_EXISTS"):
        frame.write.parquet(path)
    for mode, count in [("ignore", 6), ("append", 12), ("overwrite", 6)]:
        frame.write.mode(mode).partitionBy("odd").parquet(path)
        assert spark.read.parquet(path).count() == count
    assert spark.read.parquet(path).dtypes == [("id", "bigint"), ("odd", "int")]


def test_a_view_of_files_sees_new_ones(spark, tmp_path):
    pq.write_table(pa.table({"n": [1]}), tmp_path / "a.parquet")
    spark.read.parquet(str(tmp_path)).createTempView("v")
    pq.write_table(pa.table({"n": [2]}), tmp_path / "b.parquet")
    assert spark.sql("SELECT sum(n) FROM v").first()[0] == 3


def test_text_files(spark, tmp_path):
    csv, json = tmp_path / "a.csv", tmp_path / "a.json"
    csv.write_text("n,s\n007,x\n")
    json.write_text('{"n": 7, "s": "x"}\n')
    assert tuple(spark.read.csv(str(csv), header=True).first()) == ("007", "x")
    inferred = spark.read.csv(str(csv), header=True, inferSchema=True)
    assert tuple(inferred.first()) == (7, "x")
    assert spark.read.json(str(json)).dtypes == [("n", "bigint"), ("s", "string")]
    assert spark.read.schema(inferred.schema).json(str(json)).dtypes == [("n", "int"), ("s", "string")]
    assert tuple(spark.read.schema("s string").json(str(json)).first()) == ("x",)


@pytest.mark.filterwarnings("ignore:.RETRIES_EXCEEDED")
def test_flags_reach_every_session_and_sigterm_stops_cleanly(serve, connect, tmp_path):
    pq.write_table(pa.table({"n": [1, 2]}), tmp_path / "t.parquet")
    with serve("--table", f"t={tmp_path}", "--conf", "my.key=5", "--threads", "1") as (process, address):
        spark = connect(address)
        assert spark.sql("SELECT sum(n) + ${my.key} FROM t").first()[0] == 8
        with ThreadPoolExecutor() as pool:
            running = pool.submit(spark.sql(ENDLESS).collect)
            process.terminate()
            assert process.wait(timeout=30) == 0
            assert running.exception(timeout=30) is not None


def test_results_that_are_not_read_do_not_hold_up_other_queries(connect, serve):
    with serve("--ui", "off", "--memory", "512m") as (_, address):
        spark = connect(address)
        endless = spark.range(1 << 50).selectExpr("id", "repeat('x', 100)")
        paused = [endless.toLocalIterator() for _ in range(3)]
        assert [next(rows).id for rows in paused] == [0, 0, 0]
        assert spark.range(100).distinct().count() == 100
        assert [next(rows).id for rows in paused] == [1, 1, 1]
        spark.stop()
