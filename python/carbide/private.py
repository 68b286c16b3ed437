"""Runs a server for one Python process."""

import importlib.metadata
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping

from pyspark.sql.connect.session import SparkSession


def binary() -> str:
    """Returns the one that was installed with this package, or else the one on the PATH."""
    try:
        files = importlib.metadata.files("carbide") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    found = next((str(file.locate()) for file in files if file.name == "carbide"), shutil.which("carbide"))
    if not found:
        raise FileNotFoundError("The carbide binary is neither installed with this package nor on the PATH.")
    return found


def start(conf: Mapping[str, object], memory: str | None, threads: int | None) -> SparkSession:
    flags = [f"--conf={key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in conf.items()]
    flags += [f"--{name}={value}" for name, value in (("memory", memory), ("threads", threads)) if value is not None]
    token = secrets.token_hex(16)
    # It ends when its input does, so also when this process is killed. Ctrl-C is for this process alone.
    server = subprocess.Popen(
        [binary(), "serve", "--listen=127.0.0.1:0", "--ui=off", "--until-eof", f"--python={sys.executable}", *flags],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"CARBIDE_TOKEN": token},
        start_new_session=True,
    )
    assert server.stdin and server.stderr  # noqa: PT018
    lifeline, greeting = server.stdin, server.stderr.readline()
    if "sc://" not in greeting:
        raise RuntimeError((greeting + server.communicate()[1]).strip())
    threading.Thread(target=sys.stderr.writelines, args=(server.stderr,), daemon=True).start()

    class PrivateSession(SparkSession):
        def stop(self) -> None:
            try:
                super().stop()
            finally:
                lifeline.close()
                server.wait()

    spark = PrivateSession(f"{greeting.split()[-1]}/;authorization=Bearer%20{token}")
    # As a builder would, so that pyspark.sql.functions and getOrCreate use it.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    SparkSession._set_default_and_active_session(spark)
    return spark
