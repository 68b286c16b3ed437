"""Python functions of every kind. One session serves most tests, since each starts its own workers."""

import datetime as dt
import os
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import cloudpickle, errors
from pyspark.sql import Row, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn

cloudpickle.register_pickle_by_value(__import__(__name__))


@pytest.fixture(scope="module")
def spark(remote):
    session = SparkSession.builder.remote(remote).create()
    yield session
    session.stop()


@pytest.fixture
def a(spark):
    return spark.createDataFrame(
        [(1, "x", 1.5), (2, "y", None), (2, None, 2.5), (None, "x", 4.0)], "k int, s string, d double"
    )


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


def plan(frame):
    return frame._explain_string()


def logged(path, result="string"):
    """A function that notes each call in a file."""

    def note(value):
        with Path(path).open("a") as log:
            print(value, file=log)
        return value

    return F.udf(note, result, useArrow=False)


@pytest.mark.parametrize("arrow", [False, True])
def test_values_of_every_type_make_the_round_trip(spark, arrow):
    values = (
        1,
        "é",
        b"\xff",
        Decimal("1.25"),
        dt.date(1, 2, 3),
        dt.datetime(2020, 1, 2, 3, 4, 5, 6),
        [1, None],
        {"k": Row(x=1.5)},
    )
    frame = spark.createDataFrame(
        [values, (None,) * len(values)],
        "n int, s string, b binary, m decimal(5,2), d date, t timestamp, a array<int>, e map<string,struct<x:double>>",
    )
    assert (
        frame.select([F.udf(lambda x: x, f.dataType, useArrow=arrow)(f.name) for f in frame.schema]).collect()
        == frame.collect()
    )


def test_a_plain_result_of_another_type_is_null_or_text(spark):
    cases = [
        (1, "double"),
        (1.5, "int"),
        (300, "tinyint"),
        (True, "string"),
        (1e21, "string"),
        (Decimal("1.255"), "decimal(3,2)"),
    ]
    calls = [F.udf(lambda value=value: value, kind, useArrow=False)() for value, kind in cases]
    assert tuple(spark.range(1).select(calls).first()) == (None, None, 44, "true", "1.0E21", Decimal("1.26"))


def test_a_function_works_in_every_clause(spark, a):
    plus = spark.udf.register("plus", lambda x, by=1: None if x is None else x + by, "int")
    a.createOrReplaceTempView("a")
    assert rows(spark.sql("SELECT plus(k), sum(plus(k, by => 2)) FROM a WHERE plus(plus(k)) > 0 GROUP BY 1")) == [
        (2, 3),
        (3, 8),
    ]
    assert [row.k for row in a.orderBy(plus("k").desc()).collect()] == [2, 2, 1, None]
    other = spark.range(3)
    assert rows(a.join(other, plus(a.k) == other.id, "left").select("id")) == [(2,), (None,), (None,), (None,)]
    assert a.join(other, plus(a.k, other.id.cast("int")) == 4).count() == 2


def test_native_filters_run_first_and_in_the_scan(spark, tmp_path):
    pq.write_table(pa.table({"n": range(1000)}), tmp_path / "t.parquet", use_dictionary=False)
    note = logged(tmp_path / "calls", "long")
    frame = spark.read.parquet(str(tmp_path / "t.parquet")).withColumn("m", note("n")).filter("m > 0").filter("n < 3")
    assert rows(frame) == [(1, 1), (2, 2)]
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "2"]
    assert "BatchEvalPython [note(n" in plan(frame)
    assert "PushedFilters: [LessThan(n,3)]" in plan(frame)


def test_a_dictionary_column_costs_one_call_for_each_value(spark, tmp_path):
    pq.write_table(pa.table({"s": ["a", "b", None, "c"] * 50_000}), tmp_path / "t.parquet", row_group_size=20_000)
    frame, note = spark.read.parquet(str(tmp_path / "t.parquet")), logged(tmp_path / "calls")
    assert rows(frame.groupBy(note("s")).count()) == [("a", 50_000), ("b", 50_000), ("c", 50_000), (None, 50_000)]
    assert sorted((tmp_path / "calls").read_text().split()) == ["None", "a", "b", "c"]
    chance = F.udf(lambda s: os.urandom(8).hex()).asNondeterministic()
    assert frame.limit(100).select(chance("s")).distinct().count() == 100


def test_vectorised_functions_keep_rows_aligned(spark):
    @F.pandas_udf("long")
    def doubled(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        held = pd.Series([], dtype="int64")
        for batch in batches:  # always one row behind
            yield pd.concat([held, batch[:-1]]) * 2
            held = batch[-1:]
        yield held * 2

    size = F.pandas_udf(lambda n: n * 0 + len(n), "long")
    frame = spark.range(100_000).select("id", doubled("id").alias("twice"), size("id").alias("size"))
    assert tuple(frame.agg(F.count_if(F.col("twice") == F.col("id") * 2), F.max("size")).first()) == (100_000, 10_000)
    assert "ArrowEvalPython" in plan(frame)
    assert frame.limit(2).collect()[1].twice == 2


def test_aggregates_over_groups_and_windows(a):
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    assert rows(a.groupBy("s").agg(mean("d"))) == [("x", 2.75), ("y", None), (None, 2.5)]
    whole, recent = Window.partitionBy("s"), Window.orderBy("d").rowsBetween(-1, 0)
    assert rows(a.select(mean("d").over(whole), mean("d").over(recent))) == [
        (2.5, 2.0),
        (2.75, 1.5),
        (2.75, 3.25),
        (None, None),
    ]


def test_groups_and_partitions(spark, a):
    sizes = a.groupBy("s").applyInPandas(
        lambda key, group: pd.DataFrame({"n": [len(group)], "s": key}), "s string, n int"
    )
    assert rows(sizes) == [("x", 2), ("y", 1), (None, 1)]
    pairs = a.groupBy("k").cogroup(spark.range(2, 4).groupBy("id"))
    counted = pairs.applyInArrow(lambda left, right: pa.table({"l": [len(left)], "r": [len(right)]}), "l long, r long")
    assert rows(counted) == [(0, 1), (1, 0), (1, 0), (2, 1)]
    assert rows(a.mapInPandas(lambda parts: (part[part.d > 2] for part in parts), "s string")) == [("x",), (None,)]
    per_partition = (
        spark.range(9)
        .repartition(3)
        .mapInArrow(lambda parts: [pa.record_batch({"n": [sum(map(len, parts))]})], "n long")
    )
    assert rows(per_partition) == [(3,)] * 3


def test_table_functions(spark, a):
    @F.udtf(returnType="i int")
    class Count:
        def eval(self, n):
            yield from ((i,) for i in range(n or 0))

    @F.udtf
    class Last:
        @staticmethod
        def analyze(table):
            schema = T.StructType([table.dataType["d"]])
            return AnalyzeResult(schema, partitionBy=[PartitioningColumn("s")], orderBy=[OrderingColumn("d")])

        def eval(self, row):
            self.last = row.d

        def terminate(self):
            yield (self.last,)

    spark.udtf.register("count_to", Count)
    a.createOrReplaceTempView("a")
    assert rows(Count(F.lit(2))) == [(0,), (1,)]
    assert rows(spark.sql("SELECT k, i FROM a LEFT JOIN LATERAL count_to(k) WHERE s = 'x'")) == [(1, 0), (None, None)]
    assert rows(Last(a.asTable())) == [(2.5,), (4.0,), (None,)]


def test_an_exception_comes_with_its_traceback(a):
    def fragile(value):
        raise KeyError("x" * 5000 + " is missing")

    with pytest.raises(errors.PythonException, match=r"(?s)in fragile.*KeyError: 'x{5000} is missing"):
        a.select(F.udf(fragile)("k")).collect()
    with pytest.raises(errors.PythonException, match="returned 0 rows for 4"):
        a.select(F.pandas_udf(lambda k: k[:0], "int")("k")).collect()


def test_workers_are_reused_and_a_dead_one_fails_only_its_query(spark):
    worker = spark.range(1).select(F.udf(lambda: os.getpid(), "int")())
    before = worker.first()[0]
    assert worker.first()[0] == before
    with pytest.raises(errors.PySparkException, match="exit status 3"):
        spark.range(1).select(F.udf(lambda: os._exit(3))()).collect()
    assert worker.first()[0] != before


def test_added_files_can_be_imported_and_read(spark, tmp_path):
    (tmp_path / "added.py").write_text("ANSWER = 'imported '")
    (tmp_path / "note.txt").write_text("and read")
    spark.addArtifacts(str(tmp_path / "added.py"), pyfile=True)
    spark.addArtifacts(str(tmp_path / "note.txt"), file=True)
    use = F.udf(lambda: __import__("added").ANSWER + Path("note.txt").read_text())
    assert spark.range(1).select(use()).first()[0] == "imported and read"


@pytest.mark.filterwarnings("ignore:.RETRIES_EXCEEDED")
def test_workers_do_not_outlive_a_killed_server(serve, connect):
    with serve() as (process, address):
        worker = connect(address).range(1).select(F.udf(lambda: os.getpid(), "int")()).first()[0]
        process.kill()
    deadline = time.monotonic() + 30
    while (state := os.popen(f"ps -o stat= -p {worker}").read().strip()) and not state.startswith("Z"):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_argument_knows_its_file(spark, tmp_path):
    spark.range(9).repartition(3).write.parquet(str(tmp_path / "t"))
    same = F.udf(lambda name: name)
    read = spark.read.parquet(str(tmp_path / "t"))
    assert {row[0] for row in read.select(same(F.input_file_name())).collect()} == set(read.inputFiles())
