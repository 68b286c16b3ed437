"""Runs a job for `carbide submit`, as `python job.py` would.

A job written for spark-submit often names a master or sets the JVM's log level. PySpark refuses both on a remote
session, though neither changes a result, so they are accepted here and do nothing.
"""

import runpy
import sys
from pathlib import Path
from typing import Any, NoReturn


class Context:
    """What is left of SparkContext without a JVM."""

    def __init__(self, session: Any) -> None:
        self.appName = session.conf.get("spark.app.name", Path(sys.argv[0]).name)

    def setLogLevel(self, level: str) -> None:
        pass

    def setJobDescription(self, description: str) -> None:
        pass

    def setCheckpointDir(self, folder: str) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"sparkContext.{name} is not supported: Carbide runs DataFrames and SQL, and has no RDDs.")


def accept_local_habits() -> None:
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.session import SparkSession as RemoteSession

    builder: Any = SparkSession.Builder
    configure = builder.config

    def config(self: Any, key: str | None = None, value: Any = None, conf: Any = None, **more: Any) -> Any:
        pairs = dict(conf.getAll()) if conf is not None else more.get("map", {key: value})
        return configure(self, map={k: v for k, v in pairs.items() if k not in (None, "spark.master")})

    builder.config = config
    setattr(RemoteSession, "sparkContext", property(Context))  # noqa: B010


if __name__ == "__main__":
    del sys.argv[0]
    __file__ = sys.argv[0]  # without one, PySpark takes the program for its own tests
    sys.path[:] = [path for path in sys.path if path]  # the job's own folder is in PYTHONPATH
    try:
        accept_local_habits()
    except ImportError as error:
        sys.exit(f"carbide: {sys.executable} cannot import PySpark's client ({error}). Run: pip install pyspark-client")
    runpy.run_path(sys.argv[0], run_name="__main__")
