"""DataFrames through PySpark. Every expected value here is also what Spark 4.1 gives."""

import datetime as dt
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import Row, Window
from pyspark.sql import functions as F


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


@pytest.fixture
def a(spark):
    return spark.createDataFrame([(1, 10), (2, 20), (3, None)], "k int, x int")


@pytest.fixture
def b(spark):
    return spark.createDataFrame([(2, 200), (3, 300), (4, 400)], "k int, x int")


def test_select_filter_sort_limit(spark):
    frame = spark.range(2, 20, 3).filter("id > 2").select((F.col("id") * 2).alias("twice"), F.col("id") % 2 == 0)
    assert frame.columns == ["twice", "((id % 2) = 0)"]
    assert [tuple(r) for r in frame.sort(F.desc("twice")).offset(1).limit(2).collect()] == [(28, True), (22, False)]
    assert frame.count() == 5
    assert rows(spark.range(2).selectExpr("id + 1 AS n", "*").toDF("p", "q")) == [(1, 0), (2, 1)]


def test_column_expressions(a):
    chosen = F.when(a.x > 15, "big").when(a.x.isNull(), None).otherwise("small")
    frame = a.select(a.k, chosen, a.k.isin(1, 3) & ~a.x.isNull(), -a.k.cast("double"), a.k.between(2, 3), a.k != 2)
    assert rows(frame) == [
        (1, "small", True, -1.0, False, True),
        (2, "big", False, -2.0, True, False),
        (3, None, False, -3.0, True, True),
    ]


def test_literals(spark):
    values = [None, True, 1, 2**40, 1.5, "é", b"\xff", Decimal("-1.50"), dt.date(2024, 2, 29), dt.timedelta(days=1)]
    frame = spark.range(1).select(*map(F.lit, values))
    assert list(frame.first()) == values
    assert frame.dtypes[7][1] == "decimal(10,2)"


def test_aggregates(a, b):
    both = a.union(b)
    assert rows(both.groupBy("k").agg(F.sum("x").alias("s"), F.count("*"))) == [
        (1, 10, 1),
        (2, 220, 2),
        (3, 300, 2),
        (4, 400, 1),
    ]
    assert both.groupBy((both.k % 2).alias("odd")).max("x").columns == ["odd", "max(x)"]
    assert rows(both.agg(F.countDistinct("k"))) == [(4,)]
    assert rows(a.rollup("k").count()) == [(1, 1), (2, 1), (3, 1), (None, 3)]
    assert rows(both.select("k").distinct()) == [(1,), (2,), (3,), (4,)]
    assert rows(a.union(a).dropDuplicates(["k"])) == rows(a)


def test_windows(b):
    window = Window.partitionBy(F.lit(0)).orderBy(b.k.desc())
    frame = b.select("k", F.row_number().over(window), F.sum("x").over(window.rowsBetween(-1, 0)))
    assert rows(frame) == [(2, 3, 500), (3, 2, 700), (4, 1, 400)]


def test_set_operations(a, b):
    assert rows(a.select("k").intersect(b.select("k"))) == [(2,), (3,)]
    assert rows(a.select("k").subtract(b.select("k"))) == [(1,)]
    assert rows(a.unionByName(b.select("x", "k"))) == rows(a.union(b))
    wider = a.filter("k = 1").unionByName(b.filter("k = 4").toDF("k", "y"), allowMissingColumns=True)
    assert rows(wider) == [(1, 10, None), (4, None, 400)]


def test_changing_columns(a, b):
    frame = a.withColumn("K", a.k + 1).withColumn("y", F.lit(0)).withColumnRenamed("x", "z").drop("y", "absent")
    assert frame.columns == ["K", "z"]
    assert rows(frame) == [(2, 10), (3, 20), (4, None)]
    twice = a.join(b, "k").withColumn("k", -F.col("k"))
    assert twice.columns == ["k", "x", "x"]
    assert rows(twice) == [(-2, 20, 200), (-3, None, 300)]
    assert rows(twice.drop("k")) == [(20, 200), (None, 300)]


def test_a_long_chain_of_columns(spark):
    frame = spark.range(1)
    for n in range(60):
        frame = frame.withColumn(f"c{n}", F.col("id") + n)
    assert list(frame.first()) == [0, *range(60)]


def test_columns_belong_to_their_side_of_a_join(a, b):
    joined = a.join(b, a.k == b.k, "left")
    assert rows(joined.select(a.k, b.x)) == [(1, None), (2, 200), (3, 300)]
    assert rows(joined.filter(b.k.isNull()).select(a["*"])) == [(1, 10)]
    assert rows(joined.drop(b.k).drop(a.x)) == [(1, None), (2, 200), (3, 300)]
    assert rows(a.join(b, "k", "full").select(a.k, b.k)) == [(1, None), (2, 2), (3, 3), (None, 4)]
    assert rows(a.join(b, a.k == b.k, "anti").select(a.x)) == [(10,)]
    left, right = a.alias("l"), b.alias("r")
    assert rows(left.join(right, left.k == right.k).select("l.k", "r.x")) == [(2, 200), (3, 300)]


def test_three_way_join(spark, a, b):
    c = spark.createDataFrame([(3, 7), (9, 9)], "k int, x int")
    assert rows(a.join(b, a.k == b.k).join(c, b.k == c.k).select(a.x, b.x, c.x)) == [(None, 300, 7)]


def test_self_join_compares_the_two_sides(a):
    derived = a.select(a.x.alias("y"), a.k)
    assert rows(derived.join(a, derived.k == a.k).select("y", "x")) == [(10, 10), (20, 20), (None, None)]


@pytest.mark.parametrize(
    "build",
    [
        lambda a, b: a.select(b.k),
        lambda a, b: a.withColumn("x", a.x + 1).select(a.x),
        lambda a, b: a.select(a.k.alias("x")).select(a.x),
        lambda a, b: a.select("k").join(b, "k").select(a.x),
        lambda a, b: a.join(b, a.k == b.k).select("x"),
        lambda a, b: a.filter("k > 1").join(a.filter("k < 3")).select(a.k),
    ],
    ids=["unrelated", "replaced", "renamed", "dropped", "on both sides", "in both sides"],
)
def test_a_column_never_turns_into_another_of_its_name(a, b, build):
    with pytest.raises(AnalysisException):
        build(a, b).collect()


def test_local_data_comes_back(spark):
    schema = (
        "b boolean, t tinyint, s string, y binary, d decimal(30,2), day date, z timestamp_ntz,"
        " a array<array<string>>, m map<string,int>, r struct<p:double,q:array<decimal(5,1)>>"
    )
    day, moment = dt.date(1969, 12, 31), dt.datetime.fromisoformat("2024-01-02 03:04:05.000006")
    nested = Row(p=1.5, q=[Decimal("-0.5"), None])
    data = [
        (
            True,
            -1,
            "longer than twelve bytes",
            b"\0",
            Decimal("1e25"),
            day,
            moment,
            [["a", None], []],
            {"k": None},
            nested,
        ),
        (None,) * 10,
        (False, 2, "", b"", Decimal("-0.01"), day, moment, [None], {}, Row(p=None, q=None)),
    ] * 7
    assert [tuple(row) for row in spark.createDataFrame(data, schema).collect()] == data
    assert spark.createDataFrame([], schema).toArrow().num_rows == 0


def test_pandas_and_arrow(spark):
    frame = spark.createDataFrame(pd.DataFrame({"n": [1, 2], "s": ["a", None]}))
    assert frame.toPandas()["n"].tolist() == [1, 2]
    assert frame.toArrow().equals(pa.table({"n": [1, 2], "s": ["a", None]}))


def test_a_large_result_arrives_whole_and_in_order(spark):
    table = spark.range(700_000).selectExpr("id", "CAST(nullif(id % 1000, 7) AS STRING) AS s").toArrow()
    assert table["id"].to_pylist() == list(range(700_000))
    assert table["s"].to_pylist() == [None if n == 7 else str(n) for n in range(1000)] * 700


def test_show(spark, capsys):
    frame = spark.sql(
        r"""SELECT * FROM VALUES (1, '日本\n', array(1.50, NULL), map('a', X'01AB')),
        (NULL, 'twenty-one characters', NULL, NULL), (3, '', NULL, NULL) AS t(n, text, a, m)"""
    )
    frame.show(2)
    frame.select("n", "text").show(truncate=False)
    frame.select("n", "text").show(1, vertical=True)
    assert capsys.readouterr().out.splitlines() == [
        "+----+--------------------+------------+--------------+",
        "|   n|                text|           a|             m|",
        "+----+--------------------+------------+--------------+",
        r"|   1|              日本\n|[1.50, NULL]|{a -> [01 AB]}|",
        "|NULL|twenty-one charac...|        NULL|          NULL|",
        "+----+--------------------+------------+--------------+",
        "only showing top 2 rows",
        "+----+---------------------+",
        "|n   |text                 |",
        "+----+---------------------+",
        r"|1   |日本\n               |",
        "|NULL|twenty-one characters|",
        "|3   |                     |",
        "+----+---------------------+",
        "",
        "-RECORD 0------",
        " n    | 1      ",
        r" text | 日本\n ",
        "only showing top 1 row",
    ]


def test_print_schema(spark, capsys):
    spark.createDataFrame([], "n long not null, m map<string,array<struct<x:int>>>").printSchema()
    assert capsys.readouterr().out.splitlines() == [
        "root",
        " |-- n: long (nullable = false)",
        " |-- m: map (nullable = true)",
        " |    |-- key: string",
        " |    |-- value: array (valueContainsNull = true)",
        " |    |    |-- element: struct (containsNull = true)",
        " |    |    |    |-- x: integer (nullable = true)",
        "",
    ]


def test_sql_parameters(spark, a):
    assert rows(spark.sql("SELECT :n + 1, :s", args={"n": 1, "s": "it's"})) == [(2, "it's")]
    assert rows(spark.sql("SELECT ? - ?", args=[5, 3]).toDF("d").filter("d > 0")) == [(2,)]
    assert rows(spark.sql("SELECT max(k) FROM {frame}", frame=a)) == [(3,)]


def test_a_dataframe_view_may_replace_the_view_it_reads(spark, a):
    a.createTempView("v")
    spark.sql("CREATE TEMP VIEW late AS SELECT * FROM v")
    spark.table("v").createTempView("early")
    spark.table("v").filter("k > 1").createOrReplaceTempView("v")
    spark.table("v").filter("k < 3").createOrReplaceTempView("v")
    assert [spark.table(name).count() for name in ("v", "late", "early")] == [1, 1, 3]
    assert spark.catalog.dropTempView("v")
    assert not spark.catalog.tableExists("v")
