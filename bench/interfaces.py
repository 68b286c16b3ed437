"""Times the same jobs, small and large, through the command line, PySpark, the Go API and database/sql."""

import argparse
import functools
import os
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from engines import Connect

ROWS = "SELECT id, id % 1000 k, concat('key-', id % 5000) s, id * 0.5D x FROM range({size})"
JOBS = {
    "Parquet": "SELECT k, avg(x) FROM parquet.`{t}/parquet` GROUP BY k",
    "CSV": "SELECT max(_c2) FROM csv.`{t}/csv`",
    "Iceberg": "SELECT k, avg(x) FROM iceberg.`{t}/iceberg` GROUP BY k",
    "A join": "SELECT count(*) FROM parquet.`{t}/parquet` a JOIN delta.`{t}/delta` b USING (id, s)",
    "DISTINCT": "SELECT count(*) FROM (SELECT DISTINCT s, x FROM parquet.`{t}/parquet`)",
    "A window": "SELECT max(r) FROM (SELECT sum(x) OVER (PARTITION BY k ORDER BY id) r FROM parquet.`{t}/parquet`)",
    "A write": "INSERT OVERWRITE DIRECTORY '{t}/out' USING parquet SELECT * FROM parquet.`{t}/parquet`",
    "A Delta MERGE": "MERGE INTO delta.`{t}/delta` a USING range(9) b ON a.id = b.id WHEN MATCHED THEN UPDATE SET x=1",
    "All rows": "SELECT * FROM parquet.`{t}/parquet`",
}


def median(job: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(job, number=1, repeat=3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("carbide", help="the binary")
    binary = parser.parse_args().carbide
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CARBIDE_HOME"], embedded = f"{folder}/home", f"{folder}/embedded"
        subprocess.run(["go", "build", "-o", embedded, "./embedded"], cwd=Path(__file__).parent, check=True)
        serve = [binary, "serve", "--listen=127.0.0.1:0", "--ui=off", "--until-eof"]
        with subprocess.Popen(serve, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            assert server.stderr
            client = Connect(server.stderr.readline().split()[-1])
            print(f"{'milliseconds':<28}{'CLI':>10}{'PySpark':>10}{'Go':>10}{'database/sql':>14}")
            for size in (1000, 5_000_000):
                for kind in ("parquet", "csv", "delta", "iceberg"):
                    client.spark.sql(ROWS.format(size=size)).write.format(kind).save(f"{folder}/{size}/{kind}")
                for name, template in JOBS.items():
                    sql = template.format(t=f"{folder}/{size}")
                    command = [binary, "sql", "--format=csv", "-e", sql]
                    times = [median(functools.partial(subprocess.check_call, command, stdout=subprocess.DEVNULL))]
                    times += [median(functools.partial(client.collect, sql))]
                    times += map(float, subprocess.check_output([embedded, sql]).split())
                    print(f"{name:<18}{size:>10,}" + "".join(f"{1000 * each:>10.1f}" for each in times), flush=True)
            client.spark.stop()


if __name__ == "__main__":
    main()
