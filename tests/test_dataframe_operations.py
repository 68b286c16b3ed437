"""The DataFrame operations that SQL has no words for. Every expected value here is also what Spark 4.1 gives."""

import math

import pandas as pd
import pytest
from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import Observation, Row
from pyspark.sql import functions as F
from pyspark.sql import types as T


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


@pytest.fixture
def a(spark):
    return spark.createDataFrame(
        [(1, "x", 1.5), (2, "y", None), (2, None, math.nan), (None, "x", 4.0)], "k int, s string, d double"
    )


@pytest.fixture
def b(spark):
    return spark.createDataFrame([(1, 10), (3, 30)], "k int, v long")


def test_a_filter_or_sort_reaches_dropped_columns(a):
    assert rows(a.select("s").filter("k = 1")) == [("x",)]
    assert rows(a.withColumn("k", a.k + 1).filter(a.k == 1).select("k")) == [(2,)]
    assert [row.s for row in a.drop("d").orderBy("d").collect()] == ["y", "x", "x", None]
    assert rows(a.groupBy("s").count().filter(F.max("k") == 1)) == [("x", 2)]
    with pytest.raises(AnalysisException):
        a.select("s").alias("t").filter("k = 1").collect()


def test_the_keys_of_a_join_stay_within_reach(a, b):
    joined = a.join(b, "k", "right").withColumn("z", F.lit(0))
    assert rows(joined.select(a.k, b.k)) == [(1, 1), (None, 3)]
    assert a.join(b, "k").select(b["*"]).columns == ["k", "v"]


def test_unusual_names(a):
    named = a.toDF("a b", "c-d", "e.`f")
    assert named.select("a b", "c-d", "`e.``f`", named.colRegex("`[a-c].*`")).columns == [
        "a b",
        "c-d",
        "e.`f",
        "a b",
        "c-d",
    ]
    assert a.select(a.k.alias("z").cast("long")).columns == ["z"]
    for name in ("`k", "k.", "a`b", "a..b"):
        with pytest.raises(AnalysisException, match="INVALID_ATTRIBUTE_NAME_SYNTAX"):
            a.select(name).collect()


def test_missing_values(a):
    assert rows(a.fillna(9.5).fillna({"s": "?"}).filter("k > 1")) == [(2, "?", 9.5), (2, "y", 9.5), (9, "x", 4.0)]
    assert [a.dropna(thresh=least).count() for least in (1, 2, 3)] == [4, 3, 1]
    assert rows(a.replace({"x": None}).replace(2, 7, ["k"]).select("k", "s")) == [
        (1, None),
        (7, "y"),
        (7, None),
        (None, None),
    ]


def test_statistics(a, b):
    assert [tuple(row) for row in b.summary("count", "mean", "50%", "max").collect()] == [
        ("count", "2", "2"),
        ("mean", "2.0", "20.0"),
        ("50%", "1", "10"),
        ("max", "3", "30"),
    ]
    assert (b.cov("k", "v"), b.corr("k", "v"), a.approxQuantile(["d"], [0.0, 1.0], 0)) == (20.0, 1.0, [[1.5, 4.0]])
    assert a.crosstab("k", "s").filter("k_s = '2'").first().asDict() == {"k_s": "2", "null": 1, "x": 0, "y": 1}
    assert 2 in a.freqItems(["k"], 0.5).first()[0]


def test_reshaping(a, b):
    assert rows(a.groupBy("k").pivot("s").count().filter("k = 2")) == [(2, 1, None, 1)]
    assert rows(b.unpivot("k", None, "name", "value")) == [(1, "v", 10), (3, "v", 30)]
    assert b.transpose().first().asDict() == {"key": "v", "1": 10, "3": 30}
    assert b.to(T.StructType().add("v", "string").add("absent", "long")).tail(1) == [Row(v="30", absent=None)]


def test_union_by_name_matches_fields_at_every_depth(spark):
    left = spark.sql("SELECT array(named_struct('p', 1, 'q', 2)) AS list, 1 AS n")
    right = spark.sql("SELECT array(named_struct('r', 5, 'p', 3L)) AS list")
    assert rows(left.unionByName(right, allowMissingColumns=True)) == [([(1, 2, None)], 1), ([(3, None, 5)], None)]


def test_metadata_follows_a_column(a):
    noted = (
        a.withMetadata("k", {"unit": "m"})
        .withColumnRenamed("k", "n")
        .select("n", F.col("n").alias("m"), F.col("n") + 1)
    )
    assert [field.metadata.get("unit") for field in noted.schema] == ["m", "m", None]


def test_samples_draw_sparks_numbers(spark):
    numbers = spark.range(0, 20, 1, 1)
    assert [row.id for row in numbers.sample(0.3, 7).collect()] == [0, 6, 8, 11, 13]
    assert [row.id for row in numbers.limit(10).randomSplit([1.0, 2.0], 3)[0].collect()] == [0, 4, 5]


def test_the_parts_of_a_split_are_disjoint_and_complete(spark):
    parts = spark.range(300_000).distinct().randomSplit([1.0, 1.0, 2.0], 5)
    assert (
        tuple(parts[0].union(parts[1]).union(parts[2]).agg(F.count("*"), F.count_distinct("id")).first())
        == (300_000,) * 2
    )
    assert 3800 < spark.range(2000).sample(True, 2.0, 1).count() < 4200


def test_subqueries(a, b):
    assert rows(b.select(a.agg(F.max("k")).scalar())) == [(2,), (2,)]
    assert rows(b.alias("b").filter(a.filter(F.col("k") == F.col("b.k").outer()).exists())) == [(1, 10)]
    assert rows(b.filter(b.k.isin(a.select("k")))) == [(1, 10)]


def test_observe(spark, tmp_path):
    seen = Observation()
    observed = spark.range(200_000).observe(seen, F.count("*").alias("rows"), (F.max("id") + 1).alias("end"))
    observed.filter("id < 5").write.parquet(str(tmp_path / "out"))
    assert seen.get == {"rows": 200_000, "end": 200_000}


def test_a_cached_dataframe_is_found_inside_others(a, b):
    joined = a.join(b, "k").withColumn("k", F.col("k") + 1).drop("s").cache()
    assert joined.storageLevel == StorageLevel.MEMORY_AND_DISK_DESER
    assert "InMemory" in joined.filter("v > 0")._explain_string()
    assert joined.unpersist().storageLevel == StorageLevel.NONE


def test_a_checkpoint_keeps_its_rows(spark, tmp_path):
    spark.range(3).write.parquet(str(tmp_path / "t"))
    read = spark.read.parquet(str(tmp_path / "t"))
    assert all(name.startswith(f"file://{tmp_path}/t/part-") for name in read.inputFiles())
    kept = read.localCheckpoint()
    spark.range(1).write.mode("overwrite").parquet(str(tmp_path / "t"))
    assert kept.count() == 3


def test_large_local_data_is_uploaded(spark):
    frame = spark.createDataFrame(pd.DataFrame({"n": range(300_000), "s": [f"row number {n}" for n in range(300_000)]}))
    assert rows(frame.filter("n % 200000 = 70000").select("s")) == [("row number 270000",), ("row number 70000",)]


def test_html(spark):
    spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
    assert (
        spark.sql("SELECT '<é>' AS s")._repr_html_()
        == "<table border='1'>\n<tr><th>s</th></tr>\n<tr><td>&lt;&eacute;&gt;</td></tr>\n</table>\n"
    )
