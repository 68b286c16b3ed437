"""Times every scalar and aggregate function over a million rows, beside DuckDB where it has the function too.

Each call is the function's own example, with its first value replaced by a column. sqlglot spells it for DuckDB.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import duckdb
import pyarrow.parquet as pq
import sqlglot
from pyspark.sql.connect.session import SparkSession
from sqlglot import exp

# What stands in for an example's value, by its type. Any other value is repeated.
VARIED = {
    "int": "CAST(id % 12 + 1 AS INT)",
    "bigint": "id",
    "double": "id % 1000 / 1001",
    "decimal": "CAST(id % 1000 / 1001 AS DECIMAL(9, 3))",
    "word": "concat('Spark SQL ', id)",
    "date": "date_from_unix_date(CAST(id % 20000 AS INT))",
    "timestamp": "timestamp_seconds(id * 1601)",
    "array<int>": "array(CAST(id % 7 AS INT), 2, CAST(id % 5 AS INT))",
}
# Below this many seconds, the round trip varies by as much as the function takes.
NOISE = 0.003
CONSTRUCTORS = (exp.Array, exp.VarMap, exp.Struct, exp.Cast, exp.Neg, exp.Boolean, exp.Literal)


def examples(spark: SparkSession) -> Iterator[tuple[str, str]]:
    seen = set()
    for (name,) in spark.sql("SHOW SYSTEM FUNCTIONS").collect():
        text = "".join(row[0] for row in spark.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect())
        if (example := re.search(r"> SELECT (.*?);\n", text, re.DOTALL)) and example[1] not in seen:
            seen.add(example[1])
            yield name, example[1]


def calls_on_columns(spark: SparkSession, example: str) -> Iterator[tuple[exp.Expression, str]]:
    """Yields the call with one value after another replaced by the column v, and what v is to hold."""
    call = sqlglot.parse_one(f"SELECT {example}", read="spark").expressions[0]
    if isinstance(call, exp.Typeof) and not example.startswith("typeof(array"):  # it only shows what a cast gives
        call = call.this
    if call.find(exp.Column) and not call.find(exp.Lambda):
        for kind in ("double", "int", "word"):
            yield call.transform(lambda node: exp.column("v") if isinstance(node, exp.Column) else node), VARIED[kind]
        return
    if not any(isinstance(node, CONSTRUCTORS) for node in call.dfs()):
        yield call, "id"
    for place, node in enumerate(call.dfs()):
        if place and isinstance(node, CONSTRUCTORS) and not node.find(exp.Column):
            changed, value = call.copy(), node.sql("spark")
            list(changed.dfs())[place].replace(exp.column("v"))
            kind = spark.sql(f"SELECT {value}").dtypes[0][1].partition("(")[0]
            kind = "word" if re.fullmatch(r"'[A-Za-z ]+'", value) else kind
            yield from ((changed, source) for source in (VARIED.get(kind), value) if source)


def spelled(call: exp.Expression) -> str:
    """Returns Spark SQL, in which sqlglot alone would turn unix_date into another function."""
    return (exp.Anonymous(this="unix_date", expressions=[call.this]) if isinstance(call, exp.UnixDate) else call).sql(
        "spark"
    )


def best_of(runs: int, action: Callable[[], Any]) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


class Bench:
    def __init__(self, url: str, folder: str, rows: int) -> None:
        self.spark, self.db = SparkSession.builder.remote(url).create(), duckdb.connect()
        self.spark.conf.set("spark.sql.session.timeZone", "UTC")
        self.db.execute("SET TimeZone = 'UTC'")
        self.folder, self.rows = folder, rows
        self.files: dict[str, str] = {}
        self.round_trip = best_of(20, self.spark.sql("SELECT 1").toArrow)

    def file_of(self, source: str) -> str:
        """Returns a file of one column, without a dictionary or statistics that would let either engine skip rows."""
        if source not in self.files:
            path, values = (
                f"{self.folder}/{len(self.files)}.parquet",
                self.spark.sql(f"SELECT {source} AS v FROM range({self.rows})"),
            )
            pq.write_table(
                values.toArrow(),
                path,
                use_dictionary=False,
                write_statistics=False,
                compression="none",
                row_group_size=1 << 17,
            )
            self.files[source] = path
        return self.files[source]

    def time(self, call: exp.Expression, source: str) -> tuple[float, float | None]:
        # An aggregate gives its one value, and of any other call the values are counted.
        select = "SELECT count(r) FROM (SELECT {} AS r FROM {})"
        self.spark.sql(select.format(call.sql("spark"), f"(SELECT {source} AS v FROM range(3))")).toArrow()
        ours = self.spark.sql(select.format(spelled(call), f"parquet.`{self.file_of(source)}`"))
        seconds = best_of(4, ours.toArrow) - self.round_trip
        try:
            sql = select.format(
                call.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE), f"'{self.file_of(source)}'"
            )
            return seconds, best_of(2, partial(self.db.execute, sql))
        except (duckdb.Error, sqlglot.errors.SqlglotError):
            return seconds, None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("carbide", help="sc://HOST:PORT")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", default=".*", help="a regular expression for the functions' names")
    parser.add_argument("--most", type=float, default=3, help="fail if a function takes this many times DuckDB's time")
    options = parser.parse_args()
    ratios, skipped, timed = {}, [], 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.carbide, folder, options.rows)
        for name, example in (pair for pair in examples(bench.spark) if re.fullmatch(options.only, pair[0])):
            try:
                candidates = list(calls_on_columns(bench.spark, example))
            except Exception:  # noqa: BLE001 - sqlglot does not read every example
                candidates = []
            for call, source in candidates:
                try:
                    ours, theirs = bench.time(call, source)
                except Exception:  # noqa: BLE001, S112 - that argument must be constant, or cannot take these values
                    continue
                timed += 1
                if theirs:
                    ratios[name] = max(ours, NOISE) / max(theirs, NOISE)
                beside = f"{theirs * 1000:8.1f} ms {ratios[name]:6.2f}" if theirs else ""
                print(f"{name:28}{ours * 1000:8.1f} ms{beside:20} {call.sql('spark')[:70]}", flush=True)
                break
            else:
                skipped.append(name)
    worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:10]
    print("not timed:", *skipped)
    print("worst:", ", ".join(f"{name} {ratios[name]:.1f}x" for name in worst))
    mean = statistics.geometric_mean(ratios.values())
    print(f"{timed} functions; the {len(ratios)} that DuckDB has take {mean:.2f}x its time (geometric mean)")
    return int(ratios[worst[0]] > options.most)


if __name__ == "__main__":
    sys.exit(main())
