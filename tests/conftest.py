"""Builds the binary once, and serves it to the newest PySpark client."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import seaweed
from pyspark.sql import SparkSession
from pyspark.sql.connect.client.retries import DefaultPolicy

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps the tests out of the user's own catalog."""
    os.environ["CARBIDE_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("bin") / "carbide"
    subprocess.run(["go", "build", "-o", path, "./cmd/carbide"], cwd=ROOT, check=True)
    return path


@pytest.fixture(scope="session")
def serve(binary: Path) -> Callable:
    """A context manager that runs `carbide serve` on a free port, and gives the process and its address."""

    @contextmanager
    def run(*flags: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
        command = [binary, "serve", "--listen", "127.0.0.1:0", "--ui", "off", "--python", sys.executable, *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"TZ": "UTC"}) as process:
            try:
                greeting = process.stderr.readline()
                assert "sc://" in greeting, greeting
                yield process, greeting.split()[-1]
            finally:
                process.kill()

    return run


@pytest.fixture(scope="session")
def remote(serve: Callable) -> Iterator[str]:
    with serve() as (_, address):
        yield address


@pytest.fixture
def connect() -> Iterator[Callable[[str], SparkSession]]:
    """Opens sessions, which are stopped when the test ends."""
    sessions = []

    def open_session(address: str) -> SparkSession:
        sessions.append(SparkSession.builder.remote(address).create())
        sessions[-1].client.set_retry_policies([DefaultPolicy(max_retries=1)])
        return sessions[-1]

    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    yield open_session
    for session in sessions:
        session.stop()


@pytest.fixture
def spark(connect: Callable[[str], SparkSession], remote: str) -> SparkSession:
    return connect(remote)


@pytest.fixture(scope="session")
def proxy(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., str]]:
    """Starts bench/proxy before a port, and gives its URL."""
    program = tmp_path_factory.mktemp("bin") / "proxy"
    subprocess.run(["go", "build", "-o", program, "./bench/proxy"], cwd=ROOT, check=True)
    running = []

    def start(port: int, *flags: str) -> str:
        running.append(subprocess.Popen([program, "--to", str(port), *flags], stdout=subprocess.PIPE, text=True))
        return running[-1].stdout.readline().strip()

    yield start
    for process in running:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory: pytest.TempPathFactory) -> Iterator[int]:
    """SeaweedFS, with the bucket `lake`."""
    with seaweed.running(tmp_path_factory.mktemp("seaweed")) as port:
        yield port
