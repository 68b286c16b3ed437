"""Spark SQL's engine without a JVM.

`session()` gives a PySpark session on a private server. The other modules are the worker that runs users' functions
and the launcher of `carbide submit`. All run in the user's interpreter, so they keep to Python 3.10, the oldest that
PySpark 4 supports.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


def session(
    conf: Mapping[str, object] | None = None, *, memory: str | None = None, threads: int | None = None
) -> "SparkSession":
    """Starts a server that only this process can use, and returns its session.

    The server ends with `stop()`, or with this process. `memory` is a size such as "2g".
    """
    from carbide.private import start

    return start(conf or {}, memory, threads)
