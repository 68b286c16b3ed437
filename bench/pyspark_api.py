"""Times what a PySpark program feels, on Carbide beside Spark: round trips, Python functions, pandas and long plans."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession


def small_query(spark: SparkSession, scale: float) -> Any:
    return [spark.range(1000).filter(F.col("id") > n).groupBy(F.col("id") % 3).count().count() for n in range(20)]


def python_udf(spark: SparkSession, scale: float) -> Any:
    bucket = F.udf(lambda n: f"bucket-{n % 100}", "string", useArrow=False)
    return spark.range(int(10_000_000 * scale)).select(F.sum(F.length(bucket("id")))).first()


def to_pandas(spark: SparkSession, scale: float) -> Any:
    columns = ["id", "id * 0.5D AS half", "concat('key-', id % 1000) AS key", "timestamp_seconds(id) AS at"]
    frame: Any = spark.range(int(5_000_000 * scale)).selectExpr(*columns).toPandas()
    return frame.shape, frame.iloc[-1].to_list()


def chained_columns(spark: SparkSession, scale: float) -> Any:
    frame = spark.range(1000).withColumn("c0", F.col("id"))
    for n in range(1, 500):
        frame = frame.withColumn(f"c{n}", F.col(f"c{n - 1}") + n)
    return frame.toArrow().to_pydict()


# Each case has the speed-up that Carbide is meant to reach.
CASES: list[tuple[Callable[[SparkSession, float], Any], float]] = [
    (small_query, 5),
    (python_udf, 3),
    (to_pandas, 2),
    (chained_columns, 1),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("carbide", help="sc://HOST:PORT")
    parser.add_argument("spark", help="sc://HOST:PORT")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="part of a case's name")
    options = parser.parse_args()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"  # or full PySpark looks for a JVM
    sys.setrecursionlimit(10_000)
    sessions = [SparkSession.builder.remote(url).create() for url in (options.carbide, options.spark)]
    for session in sessions:
        session.conf.set("spark.sql.session.timeZone", "UTC")
    print(f"{'case':<18}{'Carbide, s':>12}{'Spark, s':>12}{'speed-up':>10}{'goal':>6}")
    missed = False
    for case, goal in (entry for entry in CASES if options.only in entry[0].__name__):
        ours, theirs = (case(session, options.scale) for session in sessions)  # this also warms both up
        times: list[list[float]] = [[], []]
        for _ in range(options.runs):
            for session, seconds in zip(sessions, times, strict=True):
                start = time.perf_counter()
                case(session, options.scale)
                seconds.append(time.perf_counter() - start)
        carbide, spark = map(statistics.median, times)
        missed |= ours != theirs or spark / carbide < goal
        note = "" if ours == theirs else "  ANSWERS DIFFER"
        print(f"{case.__name__:<18}{carbide:>12.3f}{spark:>12.3f}{spark / carbide:>10.1f}{goal:>6}{note}", flush=True)
    for session in sessions:
        session.stop()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
