"""Queries on a real Ray cluster."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import ray_nodes
import seaweed
from pyarrow.fs import FileSelector
from pyspark.errors import PythonException
from pyspark.sql import functions as F

FORCED = ["--conf", "carbide.cluster.minInputBytes=0", "--conf", "carbide.cluster.minTaskBytes=1k"]


@pytest.fixture(scope="module")
def cluster():
    with ray_nodes.running() as running:
        yield running


@pytest.fixture(scope="module")
def shuffle_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shuffle")


@pytest.fixture(scope="module")
def coordinator(serve, cluster, shuffle_folder):
    with serve("--ray", cluster.address, "--shuffle-dir", str(shuffle_folder), *FORCED) as running:
        yield running


@pytest.fixture
def spark(connect, coordinator):
    return connect(coordinator[1])


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def workers_of(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [process for process in raylet.children(recursive=True) if process.name() == "carbide"]


def test_both_nodes_scan_and_the_coordinator_does_not(spark, cluster, coordinator, shuffle_folder, tmp_path):
    spark.range(3_000_000).selectExpr("id % 10 k", "xxhash64(id) v").write.parquet(f"{tmp_path}/t")
    # A node's first task may come late, while Ray starts a worker for it.
    eventually(lambda: spark.range(10**7).distinct().count() and all(map(workers_of, cluster.list_all_nodes())))
    size = sum(path.stat().st_size for path in tmp_path.glob("t/*.parquet"))
    query = spark.read.parquet(f"{tmp_path}/t").groupBy("k").agg(F.count_if(F.col("v") != 0)).orderBy("k")
    everyone = [psutil.Process(coordinator[0].pid), *(workers_of(node)[0] for node in cluster.list_all_nodes())]
    before = [process.io_counters().read_chars for process in everyone]
    for _ in range(4):  # Ray need not spread every stage
        assert [tuple(row) for row in query.collect()] == [(k, 300_000) for k in range(10)]
    own, *others = (process.io_counters().read_chars - old for process, old in zip(everyone, before, strict=True))
    assert own < size / 20 < min(others)
    eventually(lambda: not any(shuffle_folder.iterdir()))


def test_python_functions(spark):
    doubled = F.udf(lambda x: 2 * x, "long")
    assert spark.range(10_000).select(F.sum(doubled("id"))).first()[0] == 99_990_000
    sizes = (
        spark.range(10_000).groupBy(F.col("id") % 4).applyInPandas(lambda rows: rows.count().to_frame("n"), "n long")
    )
    assert [row.n for row in sizes.collect()] == [2500] * 4
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(10_000).select(F.sum(F.udf(lambda x: 1 // (x - 9000), "long")("id"))).first()


def test_history_has_tasks_and_shuffle_bytes(spark):
    spark.range(400_000).selectExpr("max(id) OVER (PARTITION BY least(id, 999)) m").selectExpr("sum(m)").first()
    stage = spark.sql("SELECT * FROM system.stages WHERE name = 'Window' ORDER BY started DESC").first()
    assert stage.tasks > 1
    assert stage.bytes_shuffled > 100_000
    assert stage.skew > 10


def test_cancelling_stops_the_tasks(spark, cluster):
    with ThreadPoolExecutor() as threads:
        endless = threads.submit(spark.range(10**11).selectExpr("sum(hash(id) % 2)").collect)
        eventually(lambda: any(w.cpu_percent(0.1) > 30 for w in workers_of(cluster.head_node)))
        spark.interruptAll()
        with pytest.raises(Exception, match="OPERATION_CANCELED"):
            endless.result()
    assert spark.range(10_000).distinct().count() == 10_000  # for which they have to give up the CPUs


def test_shuffles_and_writes_through_an_object_store(binary, cluster, s3_port):
    settings = [f"--conf={key}={value}" for key, value in seaweed.settings(f"http://127.0.0.1:{s3_port}").items()]
    script = """INSERT OVERWRITE DIRECTORY 's3a://lake/on-ray' USING parquet
        SELECT DISTINCT id % 700 k FROM range(9000);
        SELECT count(*) n FROM parquet.`s3a://lake/on-ray` WHERE k >= 0"""
    flags = ["--ray", cluster.address, "--shuffle-dir", "s3a://lake/shuffle", "--python", sys.executable]
    done = subprocess.run(
        [binary, "sql", *flags, *FORCED, *settings, "-e", script], capture_output=True, text=True, check=False
    )
    assert "|700|" in done.stdout, done.stderr
    left = seaweed.file_system(s3_port).get_file_info(
        FileSelector("lake/shuffle", allow_not_found=True, recursive=True)
    )
    assert not [info for info in left if info.is_file]


def test_a_worker_of_another_build_is_refused(binary, cluster, connect, shuffle_folder, tmp_path):
    program = Path(shutil.copy(binary, tmp_path))
    flags = ["--ray", cluster.address, "--shuffle-dir", shuffle_folder, "--python", sys.executable, *FORCED]
    command = [program, "serve", "--listen", "127.0.0.1:0", "--ui", "off", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            spark = connect(server.stderr.readline().split()[-1])
            for node in cluster.list_all_nodes():  # so that each has to start another
                for worker in workers_of(node):
                    worker.kill()
            program.unlink()
            program.write_text(
                f"#!{sys.executable}\nimport os,struct\nos.write(1,struct.pack('<cQQI',b'R',0,0,2)+b'v0')"
            )
            program.chmod(0o700)
            with pytest.raises(Exception, match="this node has v0"):
                spark.range(10_000).distinct().count()
        finally:
            server.terminate()


STATEMENTS = {
    "distinct": ("SELECT count(*) FROM (SELECT DISTINCT string(id % 3000000) FROM range(9000000))", 3_000_000),
    "join": (
        "SELECT /*+ SHUFFLE_HASH(b) */ count(*) FROM range(9000000) a JOIN range(0, 27000000, 3) b USING (id)",
        3_000_000,
    ),
    "merge": (
        (
            "MERGE INTO {} t USING range(2000000, 4000000) s ON t.id = s.id "
            "WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, 1)"
        ),
        2_000_000,
    ),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_node_is_killed(spark, cluster, name, tmp_path):
    table, (sql, answer) = f"delta.`{tmp_path}`", STATEMENTS[name]
    if name == "merge":
        spark.sql(f"CREATE TABLE {table} USING delta AS SELECT id, 0 n FROM range(3000000)")
    (node,) = cluster.worker_nodes
    eventually(lambda: spark.range(10_000).distinct().count() and workers_of(node))
    with ThreadPoolExecutor() as threads:
        doomed = workers_of(node)
        used = sum(sum(worker.cpu_times()[:2]) for worker in doomed)
        running = threads.submit(lambda: spark.sql(sql.format(table)).first()[0])
        eventually(lambda: sum(sum(worker.cpu_times()[:2]) for worker in doomed) > used + 0.02)
        for worker in doomed:
            worker.kill()
        cluster.remove_node(node, allow_graceful=False)
        assert running.result() == answer
    cluster.add_node(**ray_nodes.NODE)
    if name == "merge":
        assert tuple(spark.sql(f"SELECT count(*), sum(n) FROM {table}").first()) == (4_000_000, 2_000_000)
        assert spark.sql(f"DESCRIBE HISTORY {table}").count() == 2
