"""Soaks a server with mixed queries, bad input, cancellations and dropped connections, and checks what is left."""

import argparse
import multiprocessing
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

ROWS = 400_000
# Each has a parameter, and the answer that follows from it.
QUERIES: list[tuple[str, Callable[[int], int]]] = [
    ("SELECT count(DISTINCT text) FROM {table} WHERE id < {n}", lambda n: n),
    ("SELECT sum(a.id) FROM {table} a JOIN {table} b USING (text) WHERE b.id < {n}", lambda n: n * (n - 1) // 2),
    ("SELECT max(r) FROM (SELECT rank() OVER (ORDER BY text) AS r FROM {table} WHERE id < {n})", lambda n: n),
    (
        "FROM {table} |> WHERE id < {n} |> AGGREGATE collect_list(text) AS l GROUP BY id % 9 |> AGGREGATE sum(size(l))",
        lambda n: n,
    ),
]
MISTAKES = [
    "SELEC 1",
    "SELECT nothing",
    "SELECT 1 / (id - 7) FROM range(99)",
    "SELECT * FROM parquet.`/nowhere`",
    "SELECT " + "(" * 9000,
]
ENDLESS = "SELECT bit_xor(xxhash64(id)) FROM range(1000000000000)"
# How far a gauge may end above its start: the pages of code that ran, and a connection to the gauges themselves.
ALLOWANCES = {"process_resident_memory_bytes": 64 << 20, "go_goroutines": 2, "process_open_fds": 1}


def client(url: str, folder: str, seed: int, until: float) -> None:
    # Imported while a child process starts, PySpark would take it for a run of its doctests.
    from pyspark.errors import PySparkException
    from pyspark.sql.connect.session import SparkSession

    rng, spark, table = random.Random(seed), SparkSession.builder.remote(url).create(), f"parquet.`{folder}/t`"
    while time.time() < until:
        n, choice = rng.randrange(1, ROWS), rng.random()
        if choice < 0.7:
            sql, answer = rng.choice(QUERIES)
            assert spark.sql(sql.format(table=table, n=n)).collect()[0][0] == answer(n), sql
        elif choice < 0.8:
            spark.table(table).where(f"id < {n}").write.format("delta").mode("overwrite").save(f"{folder}/{seed}")
            assert spark.read.format("delta").load(f"{folder}/{seed}").count() == n
        elif choice < 0.99:
            done = threading.Event()

            def interrupt(done: threading.Event = done) -> None:
                while not done.wait(0.2):
                    spark.interruptAll()

            (watcher := threading.Thread(target=interrupt)).start()
            try:
                spark.sql(ENDLESS if choice > 0.95 else rng.choice(MISTAKES)).collect()
                raise AssertionError("a query that cannot end did")
            except PySparkException:
                done.set()
                watcher.join()
        else:
            next(spark.table(table).toLocalIterator())
            os._exit(0)  # in the middle of a result
    spark.stop()


def gauges(site: str, folder: str) -> dict[str, int]:
    text = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{site}/metrics").read().decode()
    names = [
        "go_goroutines",
        "process_open_fds",
        "process_resident_memory_bytes",
        "carbide_memory_used_bytes",
        "carbide_running_queries",
    ]
    found = {
        name: int(float(value)) for name, value in re.findall(r"^(\w+) (\S+)$", text, re.MULTILINE) if name in names
    }
    return found | {
        "temporary files": len(list(Path(folder, "tmp").rglob("*"))) + len(list(Path(folder).glob("home/spill/*")))
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("carbide", help="the binary")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument(
        "--settle", type=float, default=360, help="the most seconds to wait for dropped clients to be given up"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tmp").mkdir()
        environment = os.environ | {"CARBIDE_HOME": f"{folder}/home", "TMPDIR": f"{folder}/tmp"}
        rows = f"SELECT id, md5(string(id)) AS text FROM range({ROWS})"
        make = f"INSERT OVERWRITE DIRECTORY '{folder}/t' USING parquet {rows}"
        subprocess.run([options.carbide, "sql", "-e", make], env=environment, check=True)
        serve = [options.carbide, "serve", "--memory=2g", "--listen=127.0.0.1:0", "--ui=127.0.0.1:0", "--until-eof"]
        with subprocess.Popen(
            serve, env=environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as server:
            assert server.stdin
            assert server.stderr
            url, site = (server.stderr.readline().split()[-1] for _ in range(2))
            threading.Thread(target=server.stderr.read, daemon=True).start()
            before, until = gauges(site, folder), time.time() + 60 * options.minutes
            failures: list[bool] = []

            def keep_running(place: int) -> None:
                for seed in range(place, sys.maxsize, options.clients):
                    if time.time() > until:
                        return
                    (process := context.Process(target=client, args=(url, folder, seed, until))).start()
                    process.join()
                    failures.append(process.exitcode != 0)

            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload(["pandas", "pyarrow"])
            places = [threading.Thread(target=keep_running, args=(place,)) for place in range(options.clients)]
            for action in (threading.Thread.start, threading.Thread.join):
                for place in places:
                    action(place)
            while gauges(site, folder)["carbide_running_queries"] and time.time() < until + options.settle:
                time.sleep(2)
            time.sleep(45)  # an idle server gives its free memory back after half a minute
            after = gauges(site, folder)
            server.stdin.close()  # ends the server, and so the thread that reads from it
    for name, value in before.items():
        print(f"{name:32}{value:>14,}{after[name]:>14,}")
    print(f"{len(failures)} clients, of which {sum(failures)} failed")
    return int(any(failures) or any(after[name] > value + ALLOWANCES.get(name, 0) for name, value in before.items()))


if __name__ == "__main__":
    sys.exit(main())
