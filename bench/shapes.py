"""Times Carbide on data of awkward shapes, which it makes in a temporary folder, and at starting up."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable


def median_time(action: Callable[[], Any], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def sql(text: str) -> None:
    """Runs a new process, so that nothing is remembered from the run before."""
    subprocess.run([os.environ["CARBIDE"], "sql", "-e", text], check=True, stdout=subprocess.DEVNULL)


def startup(_: Path) -> str:
    return f"SELECT 1 takes {median_time(lambda: sql('SELECT 1'), 21) * 1000:.1f} ms from start to exit"


def wide_file(folder: Path) -> str:
    def column(n: int) -> str:
        return f"'value-' || hash(range % 1600000, {n}) % {10 ** (1 + n % 6)} AS c{n}"

    table = duckdb.sql(f"SELECT {', '.join(map(column, range(20)))} FROM range(2000000)").to_arrow_table()
    pq.write_table(table, folder / "narrow.parquet")
    filler, keys = table["c0"].dictionary_encode(), ", ".join(table.column_names)
    wide = pa.table({f"c{n}": table[n] if n < 20 else filler for n in range(1000)})
    pq.write_table(
        wide.select([n // 50 + n % 50 * 20 for n in range(1000)]), folder / "wide.parquet", store_schema=False
    )
    os.sync()
    query = f"SELECT count(*) FROM (SELECT DISTINCT {keys} FROM '{folder}/{{}}.parquet')"
    pairs = [[median_time(partial(sql, query.format(name)), 1) for name in ("narrow", "wide")] for _ in range(7)]
    times = [statistics.median(column) for column in zip(*pairs, strict=True)]
    return f"DISTINCT on 20 of 1,000 columns takes {times[1]:.3f} s, {times[1] / times[0]:.2f}x its time on 20 of 20"


def many_partitions(folder: Path) -> str:
    pq.write_table(pa.table({"v": [1]}), folder / "one.parquet")
    contents, times = (folder / "one.parquet").read_bytes(), []
    for first, end in ((0, 10_000), (10_000, 100_000)):
        for n in range(first, end):
            (folder / f"t/a={n // 100}/b={n % 100}").mkdir(parents=True)
            (folder / f"t/a={n // 100}/b={n % 100}/part.parquet").write_bytes(contents)
        times.append(median_time(lambda: sql(f"EXPLAIN SELECT sum(v) FROM parquet.`{folder}/t` WHERE a = 7")))
    return f"planning takes {times[0]:.2f} s over 10,000 partitions, and {times[1]:.2f} s over 100,000"


def time_delta_rs(folder: Path) -> float:
    return median_time(lambda: DeltaTable(folder).file_uris(file_pruning_predicate="day = 77"), runs=1)


def long_log(folder: Path) -> str:
    sql(f"CREATE TABLE delta.`{folder}` (k BIGINT, day INT) USING delta PARTITIONED BY (day)")
    pq.write_table(pa.table({"k": [1]}), folder / "one.parquet")
    size = (folder / "one.parquet").stat().st_size
    for version in range(1, 10_001):
        stats = json.dumps({"numRecords": 1, "minValues": {"k": 1}, "maxValues": {"k": 1}, "nullCount": {"k": 0}})
        add = {
            "partitionValues": {"day": str(version)},
            "size": size,
            "modificationTime": 0,
            "dataChange": True,
            "stats": stats,
        }
        names = [f"{uuid.uuid4()}.parquet" for _ in range(10)]
        (folder / f"_delta_log/{version:020}.json").write_text(
            "\n".join(json.dumps({"add": add | {"path": n}}) for n in names)
        )
        for name in names if version == 77 else []:
            shutil.copy(folder / "one.parquet", folder / name)
    results = []
    for form in ("without", "with"):
        # Each opens it in a new process, whose start is not counted.
        ours = median_time(lambda: sql(f"SELECT sum(k) FROM delta.`{folder}` WHERE day = 77"), runs=5)
        ours -= median_time(lambda: sql("SELECT 1"), runs=5)
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            theirs = statistics.median(fresh.map(time_delta_rs, [folder] * 5))
        results.append(f"{form} a checkpoint {ours:.3f} s (delta-rs {theirs:.3f} s)")
        DeltaTable(folder).create_checkpoint()
    return "a Delta table of 10,000 commits and 100,000 files opens " + ", and ".join(results)


def text_files(folder: Path) -> str:
    columns = """id, xxhash64(id) % 100000 AS n, id % 9973 / 7 AS x, concat('name ', xxhash64(id) % 50000) AS s,
        date_from_unix_date(CAST(id % 9000 AS INT)) AS d"""
    sql(f"INSERT OVERWRITE DIRECTORY '{folder}/in' USING parquet SELECT {columns} FROM range(5000000)")
    source = f"{folder}/in/*.parquet"

    def compare(kind: str) -> str:
        ours = median_time(
            lambda: sql(f"INSERT OVERWRITE DIRECTORY '{folder}/{kind}' USING {kind} SELECT * FROM '{folder}/in'")
        )
        duck = median_time(lambda: duckdb.sql(f"COPY (FROM '{source}') TO '{folder}/duck' (FORMAT {kind})"))
        polars = median_time(
            lambda: getattr(pl.scan_parquet(source), f"sink_{kind.replace('json', 'ndjson')}")(folder / "polars")
        )
        return f"{kind} {ours:.2f} s (DuckDB {duck:.2f} s, Polars {polars:.2f} s)"

    results = [compare(kind) for kind in ("csv", "json")]
    return "writing 5 million rows takes as " + ", and as ".join(results)


def main() -> None:
    cases = {case.__name__: case for case in (startup, wide_file, many_partitions, long_log, text_files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("carbide", help="the binary")
    parser.add_argument("cases", nargs="*", choices=list(cases))
    options = parser.parse_args()
    for name in options.cases or cases:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"CARBIDE": options.carbide, "CARBIDE_HOME": f"{folder}/home"}
            (Path(folder) / "data").mkdir()
            print(f"{name}: {cases[name](Path(folder) / 'data')}", flush=True)


if __name__ == "__main__":
    main()
