"""Every format on a real S3 server, also when its requests fail."""

import base64
import os
import shutil
import subprocess
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import seaweed
from pyarrow.fs import AzureFileSystem
from pyspark.errors import AnalysisException, PySparkException


@pytest.fixture
def on_s3(connect, remote, proxy, s3_port):
    """Opens a session behind a proxy with some flags, and gives it with a function that returns the requests."""

    def open_session(*flags, endpoint=None):
        spark, endpoint = connect(remote), endpoint or proxy(s3_port, *flags)
        for key, value in (seaweed.settings(endpoint) | {"spark.hadoop.fs.s3a.connection.timeout": "700ms"}).items():
            spark.conf.set(key, value)
        return spark, lambda: urllib.request.urlopen(f"{endpoint}/.requests").read().decode().splitlines()

    return open_session


@pytest.fixture
def path():
    return f"s3a://lake/{uuid.uuid4()}/a table"


def rows(spark, first, end):
    return spark.range(first, end).selectExpr("id", "sha2(string(id), 256) text", "concat('p &', id % 3) part")


def total(frame):
    return tuple(frame.selectExpr("count(*)", "sum(id)", "sum(crc32(concat(text, part)))").first())


@pytest.mark.parametrize("kind", ["parquet", "csv", "json", "delta", "iceberg"])
def test_save_modes_under_faults(on_s3, path, kind):
    spark, _ = on_s3("--faults", "0.05")

    def read():
        return spark.read.format(kind).option("header", True).option("inferSchema", True).load(path)

    def save(frame, mode, **options):
        frame.write.format(kind).mode(mode).options(header=True, **options).partitionBy("part").save(path)

    save(rows(spark, 0, 100), "error")
    with pytest.raises(AnalysisException, match="exists"):
        save(rows(spark, 0, 1), "error")
    save(rows(spark, 100, 200), "append")
    assert total(read()) == total(rows(spark, 0, 200))
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        save(rows(spark, 0, 200_000).where("1 / (199999 - id) > 0"), "overwrite")
    save(rows(spark, 0, 1), "overwrite", partitionOverwriteMode="dynamic")
    assert total(read()) == total(rows(spark, 0, 200).where("id = 0 OR id % 3 > 0"))
    save(rows(spark, 5, 7), "overwrite")
    assert total(read()) == total(rows(spark, 5, 7))


def test_a_large_file_goes_up_in_parts_and_comes_back_in_few_ranges(on_s3, s3_port, path):
    spark, requests = on_s3()
    rows(spark, 0, 400_000).coalesce(1).write.parquet(path)
    assert sum("partNumber" in request for request in requests()) > 1
    assert pq.read_table(path.removeprefix("s3a://"), filesystem=seaweed.file_system(s3_port)).num_rows == 400_000
    assert total(spark.read.parquet(f"{path}/*.parquet")) == total(rows(spark, 0, 400_000))
    assert len(requests()) < 20
    faulty, _ = on_s3("--faults", "0.3")
    assert total(faulty.read.parquet(path)) == total(rows(spark, 0, 400_000))


def test_only_the_partitions_that_pass_are_listed(on_s3, s3_port, path):
    spark, requests = on_s3()
    store, sink = seaweed.file_system(s3_port), pa.BufferOutputStream()
    pq.write_table(pa.table({"id": [1]}), sink)
    contents = sink.getvalue()

    def put(number):
        with store.open_output_stream(f"{path.removeprefix('s3a://')}/day={number % 40:02}/{number}.parquet") as out:
            out.write(contents)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(1200)))
    assert spark.read.parquet(path).where("day = 39").agg({"id": "sum"}).first()[0] == 30
    assert {request.split("day=")[1][:2] for request in requests() if "list-type" in request and "day=" in request} == {
        "39"
    }
    assert spark.read.parquet(path).count() == len(spark.read.parquet(path).inputFiles()) == 1200


def test_a_catalog_table(on_s3, path):
    spark, _ = on_s3()
    spark.sql(f"CREATE DATABASE far LOCATION '{path}'")
    rows(spark, 0, 30).write.partitionBy("part").saveAsTable("far.t")
    spark.sql("INSERT OVERWRITE far.t PARTITION (part = 'p &1') VALUES (7, 'x')")
    spark.sql("ALTER TABLE far.t RENAME TO far.u")
    assert spark.table("far.u").count() == 21
    spark.sql("DROP DATABASE far CASCADE")
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        spark.read.parquet(f"{path}/t").count()


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_racing_commits_under_faults_are_neither_lost_nor_doubled(on_s3, path, kind):
    writers, rounds = [on_s3("--faults", "0.05")[0] for _ in range(3)], 6
    table = f"{kind}.`{path}`"
    writers[0].sql(f"CREATE TABLE {table} USING {kind} AS SELECT -1 id, 0 n")

    def write(number):
        for turn in range(rounds):
            writers[number].sql(f"INSERT INTO {table} VALUES ({number * rounds + turn}, 0)")
            while True:
                try:
                    writers[number].sql(f"UPDATE {table} SET n = n + 1 WHERE id = -1")
                    break
                except PySparkException as error:
                    if "CONCURRENT" not in str(error) and "CONFLICT" not in str(error):
                        raise

    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, range(len(writers))))
    count = len(writers) * rounds
    found = writers[0].sql(f"SELECT count(*), count(DISTINCT id), sum(n) FROM {table}").first()
    assert tuple(found) == (count + 1, count + 1, count)


def test_credentials_are_never_shown(on_s3, path):
    spark, _ = on_s3()
    rows(spark, 0, 3).write.parquet(path)
    shown = [spark.sql(f"EXPLAIN EXTENDED SELECT * FROM parquet.`{path}`").collect(), spark.sql("SET").collect()]
    with pytest.raises(PySparkException, match="403") as refused:
        spark.read.option("fs.s3a.secret.key", f"{seaweed.SECRET_KEY}!").parquet(path).count()
    with pytest.raises(PySparkException, match="cannot hold credentials") as embedded:
        spark.read.parquet(f"s3a://{seaweed.ACCESS_KEY}:{seaweed.SECRET_KEY}@lake/x").count()
    shown += [refused.value, embedded.value, spark.table("system.queries").collect()]
    assert not [text for text in map(str, shown) if seaweed.SECRET_KEY in text or seaweed.ACCESS_KEY in text]


@pytest.fixture
def azure(tmp_path):
    """Gives the settings that reach Azurite, which has the container `lake`."""
    if not shutil.which("azurite-blob"):
        pytest.skip("Azurite is not installed")
    (port,), key = seaweed.free_ports(1), base64.b64encode(b"the test account's key").decode()
    command = ["azurite-blob", "--blobHost=127.0.0.1", f"--blobPort={port}", "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    environment = os.environ | {"AZURITE_ACCOUNTS": f"test:{key}"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"successfully" in line for line in server.stdout)
            host = {"blob_storage_authority": f"127.0.0.1:{port}", "dfs_storage_authority": f"127.0.0.1:{port}"}
            AzureFileSystem(
                "test", account_key=key, blob_storage_scheme="http", dfs_storage_scheme="http", **host
            ).create_dir("lake")
            yield {"fs.azure.account.key": key, "fs.azure.endpoint": f"http://127.0.0.1:{port}/test"}
        finally:
            server.kill()


def test_azure(spark, azure):
    for key, value in azure.items():
        spark.conf.set(key, value)
    for kind, count in {"parquet": 400_000, "delta": 100, "iceberg": 100}.items():
        path = f"abfss://lake@test.dfs.core.windows.net/{kind}/a table"
        rows(spark, 0, 9).write.format(kind).partitionBy("part").save(path)
        rows(spark, 0, count).write.format(kind).partitionBy("part").mode("overwrite").save(path)
        assert total(spark.read.format(kind).load(path)) == total(rows(spark, 0, count))
