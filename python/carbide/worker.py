"""Runs users' functions for the server, one conversation at a time.

internal/exec/python/process.go describes the messages. This module needs only the standard library, so that it
can report what else is missing.
"""

import fcntl
import json
import os
import socket
import struct
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any

SOCKET = 3
HEADER = struct.Struct("<cQ")
START = struct.Struct("<QQ")
LOAD, CALL, CONVERSE, ROWS, END, ABORT, WANT, DONE, FAILED = (bytes([kind]) for kind in b"LCSREAWDF")


class Aborted(BaseException):
    """The server wants no more rows. It is no Exception, so that a function does not catch it by accident."""


class Worker:
    def __init__(self) -> None:
        connection = socket.socket(fileno=SOCKET)
        connection.set_inheritable(False)
        connection.setblocking(True)
        self.reader, self.writer = connection.makefile("rb"), connection.makefile("wb")
        self.specs: dict[int, dict[str, Any]] = {}
        self.tasks: dict[int, Callable[[int, Iterator[bytes]], Iterator[Any]]] = {}

    def send(self, kind: bytes, payload: Any = b"") -> None:
        self.writer.write(HEADER.pack(kind, len(payload)))
        self.writer.write(payload)
        if kind != ROWS:
            self.writer.flush()

    def receive(self) -> tuple[bytes, bytes]:
        header = self.reader.read(HEADER.size)
        if len(header) < HEADER.size:
            os._exit(0)
        kind, size = HEADER.unpack(header)
        return kind, self.reader.read(size)

    def serve(self) -> None:
        while True:
            kind, payload = self.receive()
            if kind == LOAD:
                spec = json.loads(payload)
                self.specs.pop(spec["forget"], None)
                self.tasks.pop(spec["forget"], None)
                self.specs[spec["token"]] = spec
            else:
                token, partition = START.unpack(payload)
                self.run(token, partition, iter([self.receive()[1]]) if kind == CALL else self.inputs())

    def inputs(self) -> Iterator[bytes]:
        while True:
            self.send(WANT)
            kind, payload = self.receive()
            if kind == ABORT:
                raise Aborted
            if kind == END:
                return
            yield payload

    def run(self, token: int, partition: int, inputs: Iterator[bytes]) -> None:
        try:
            if token not in self.tasks:
                self.tasks[token] = load(self.specs[token])
            for stream in self.tasks[token](partition, inputs):
                self.send(ROWS, stream)
        except Aborted:
            self.send(DONE)
        except BaseException as error:  # noqa: BLE001  # also sys.exit, which must not look like success
            self.send(FAILED, describe(error).encode(errors="replace"))
        else:
            self.send(DONE)


def load(spec: dict[str, Any]) -> Callable[[int, Iterator[bytes]], Iterator[Any]]:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if version != spec["version"]:
        raise RuntimeError(
            f"[PYTHON_VERSION_MISMATCH] The client runs Python {spec['version']}, and {sys.executable} is {version}. "
            "Start the server with --python and an interpreter of the client's version."
        )
    try:
        from carbide import tasks
    except ImportError as error:
        raise RuntimeError(
            f"{sys.executable} cannot import {error.name}. "
            "Start the server with --python and an interpreter that has the client's packages."
        ) from None
    return tasks.Task(spec).run


def describe(error: BaseException) -> str:
    """Returns the traceback from the user's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith("<carbide."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def follow_server() -> None:
    """Ends this process when the server, which holds the other end of standard input, has gone."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform == "linux":  # SIGIO ends even a function that never lets another thread run
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, fcntl.fcntl(lifeline, fcntl.F_GETFL) | os.O_ASYNC)

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    follow_server()
    Worker().serve()
