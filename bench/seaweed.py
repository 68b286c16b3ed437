"""Runs SeaweedFS on loopback, as an S3 server that checks signatures and enforces conditional writes."""

import contextlib
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from pyarrow.fs import S3FileSystem

BUCKET, ACCESS_KEY, SECRET_KEY = "lake", "test-access", "test-secret-value"


def settings(endpoint: str) -> dict[str, str]:
    """What a Spark session needs to reach it."""
    given = {"endpoint": endpoint, "access.key": ACCESS_KEY, "secret.key": SECRET_KEY, "path.style.access": "true"}
    return {f"spark.hadoop.fs.s3a.{key}": value for key, value in given.items()}


def file_system(port: int) -> S3FileSystem:
    endpoint = f"http://127.0.0.1:{port}"
    return S3FileSystem(
        access_key=ACCESS_KEY,
        secret_key=SECRET_KEY,
        endpoint_override=endpoint,
        region="us-east-1",
        allow_bucket_creation=True,
    )


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def running(folder: Path) -> Iterator[int]:
    """Gives the port of its S3 interface."""
    user = {"name": "test", "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += [
        "-s3",
        f"-s3.config={folder}/s3.json",
        "-s3.port.iceberg=0",
        "-volume.max=64",
        "-master.volumeSizeLimitMB=1024",
    ]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 90
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                        break
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"SeaweedFS did not start: {(folder / 'log').read_text()[-2000:]}")
                time.sleep(0.2)
            store = file_system(ports["s3.port"])
            store.create_dir(BUCKET)
            for name in "abcd":  # one of which waits some seconds for the bucket's volumes
                with store.open_output_stream(f"{BUCKET}/{name}") as first:
                    first.write(bytes(1 << 20))
                time.sleep(0.3)
            yield ports["s3.port"]
        finally:
            server.kill()
