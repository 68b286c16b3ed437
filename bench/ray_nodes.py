"""Runs a Ray cluster of two nodes, with one CPU each, that listens and connects only on loopback.

As a program, it prints the cluster's address and keeps it until interrupted.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

# Without the first, Ray swaps 127.0.0.1 for the machine's outward address. It reads these as it is imported.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

from ray.cluster_utils import Cluster

NODE = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}


@contextlib.contextmanager
def running() -> Iterator[Any]:
    cluster = Cluster()
    try:
        # Ray's API server asks cloud metadata addresses and reports home, even with usage statistics off.
        with mock.patch("ray._private.node.Node.start_api_server"):
            quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
            cluster.add_node(**NODE, no_monitor=True, _system_config=quick)
        cluster.add_node(**NODE)
        yield cluster
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with running() as started:
        print(started.address, flush=True)
        signal.pause()
