"""Hands a coordinator's tasks to Ray, and on each worker to a warm Carbide process.

Its arguments are Ray's address, the coordinator's program and that program's build. Tasks and results
are opaque bytes, in the frames of internal/cluster/ray.
"""

import contextlib
import functools
import os
import shutil
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from typing import IO, Any

HEADER = "<cQQI"
MOST_THREADS = 8  # a task has fewer tables to build on more, and a straggler holds up more


def write_frame(out: IO[bytes], kind: bytes, first: int = 0, second: int = 0, payload: bytes = b"") -> None:
    out.write(struct.pack(HEADER, kind, first, second, len(payload)) + payload)
    out.flush()


def read_frame(source: IO[bytes]) -> tuple[bytes, int, int, bytes]:
    header = source.read(struct.calcsize(HEADER))
    if len(header) < struct.calcsize(HEADER):
        raise EOFError("the Carbide process has ended")
    kind, first, second, size = struct.unpack(HEADER, header)
    return kind, first, second, source.read(size)


def start_carbide(program: str, build: str, threads: int) -> Any:
    """Takes the first program of the right build: that at the coordinator's path, or on this node's PATH."""
    import ray

    own = ray.get_runtime_context().get_node_id()
    cpus = next(node["Resources"]["CPU"] for node in ray.nodes() if node["NodeID"] == own)
    flags = ["--threads", str(threads), "--share", str(threads / cpus), "--python", sys.executable]
    found = []
    for path in filter(None, map(shutil.which, (program, "carbide"))):
        process: Any = subprocess.Popen([path, "worker", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with contextlib.suppress(EOFError):
            found.append(read_frame(process.stdout)[3].decode())
            if found[-1] == build:
                return process
        process.communicate()
    raise RuntimeError(f"the coordinator is Carbide {build}, and this node has {', '.join(found) or 'none'}")


def run_task(program: str, build: str, threads: int, stage: bytes, task: bytes) -> bytes:
    # Ray may load this function afresh for each task, so the process is kept elsewhere.
    idle = vars(sys).setdefault("carbide_processes", {})
    process = idle.pop((build, threads), None)
    if process is None or process.poll() is not None:
        process = start_carbide(program, build, threads)
    try:
        write_frame(process.stdin, b"S", payload=stage)
        write_frame(process.stdin, b"T", payload=task)
        result = read_frame(process.stdout)[3]
    except BaseException:
        process.communicate()  # the end of its input stops the task
        raise
    idle[build, threads] = process
    return result


class Coordinator:
    def __init__(self, out: IO[bytes]) -> None:
        self.out, self.lock = out, threading.Lock()
        self.running: dict[int, Any] = {}
        self.threads = 1

    def send(self, kind: bytes, first: int = 0, second: int = 0, payload: bytes = b"") -> None:
        with self.lock:
            write_frame(self.out, kind, first, second, payload)

    def measure(self) -> None:
        import ray

        cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        self.threads = min([count for count in cpus if count] + [MOST_THREADS]) if any(cpus) else 1
        self.send(b"N", sum(count // self.threads for count in cpus), self.threads)

    def keep_measuring(self) -> None:
        while True:
            time.sleep(2)
            self.measure()

    def report(self, number: int, outcome: "Future[bytes]") -> None:
        del self.running[number]
        try:
            self.send(b"R", number, payload=outcome.result())
        except BaseException as loss:  # noqa: BLE001 - the coordinator decides what a loss means
            self.send(b"L", number, payload=str(getattr(loss, "cause", None) or loss).encode())

    def serve(self, program: str, build: str) -> None:
        import ray

        self.measure()
        threading.Thread(target=self.keep_measuring, daemon=True).start()
        # The coordinator repeats lost tasks itself, so that it can count them.
        remote = functools.cache(
            lambda cpus: ray.remote(num_cpus=cpus, max_retries=0, scheduling_strategy="SPREAD")(run_task)
        )
        stages = {}
        while True:
            kind, number, stage, payload = read_frame(sys.stdin.buffer)
            if kind == b"S":
                stages[stage] = payload if len(payload) < 1 << 16 else ray.put(payload)
            elif kind == b"F":
                stages.pop(stage, None)
            elif kind == b"T":
                threads = self.threads
                task = self.running[number] = remote(threads).remote(program, build, threads, stages[stage], payload)
                task.future().add_done_callback(functools.partial(self.report, number))
            elif (task := self.running.get(number)) is not None:
                ray.cancel(task)


def main() -> None:
    address, program, build = sys.argv[1:]
    coordinator = Coordinator(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # for whatever Ray and Python functions print
    try:
        import ray

        ray.init(address=address, logging_level="ERROR")
    except Exception as error:  # noqa: BLE001 - the coordinator reports it
        coordinator.send(b"L", payload=f"{type(error).__name__}: {error} (in {sys.executable})".encode())
        return
    with contextlib.suppress(EOFError):
        coordinator.serve(program, build)


if __name__ == "__main__":
    main()
