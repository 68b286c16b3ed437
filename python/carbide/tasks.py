"""Applies each kind of user function to record batches."""

import base64
import collections
import importlib
import inspect
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.taskcontext import TaskContext

from carbide import columns, rows, table_functions

Batches = Iterator[pa.RecordBatch]
# The results of small groups are joined up to this many rows.
ROWS_PER_MESSAGE = 10_000


def encode(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def joined(batches: Iterable[pa.RecordBatch]) -> Batches:
    held: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        held.append(batch)
        if (count := count + batch.num_rows) >= ROWS_PER_MESSAGE:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()
            held, count = [], 0
    if count:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()


def use_artifacts(folder: Path) -> None:
    """Makes the files that the client has added importable and, by their names, readable."""
    os.chdir(folder)
    sys.path[1:1] = [
        str(path) for path in [folder, *folder.glob("*.zip"), *folder.glob("*.egg")] if str(path) not in sys.path
    ]
    importlib.invalidate_caches()
    if files := getattr(sys.modules["pyspark"], "SparkFiles", None):
        files._root_directory, files._is_running_on_worker = str(folder), True


def enter_partition(number: int) -> None:
    context = TaskContext._getOrCreate()
    context._partitionId = context._taskAttemptId = number
    context._stageId = context._attemptNumber = 0
    context._cpus, context._localProperties, context._resources = 1, {}, {}


def require_rows(got: int, wanted: int) -> None:
    if got != wanted:
        raise ValueError(f"[SCHEMA_MISMATCH_FOR_PANDAS_UDF] The function returned {got} rows for {wanted}.")


def groups_of(lists: pa.ListArray) -> Batches:
    """Cuts an array of arrays of structs into one batch for each row, which is empty for NULL."""
    offsets, values = lists.offsets.to_pylist(), pa.RecordBatch.from_struct_array(lists.values)
    return (values.slice(start, end - start) for start, end in itertools.pairwise(offsets))


class Task:
    """One call of a function in a query. The server's python.spec describes it."""

    def __init__(self, spec: dict[str, Any]) -> None:
        if (folder := Path(spec["folder"])).is_dir():
            use_artifacts(folder)
        self.spec = spec
        command = pickle.loads(base64.b64decode(spec["command"]))
        self.function = command[0] if isinstance(command, tuple) else command
        self.schema = pa.ipc.open_stream(base64.b64decode(spec["schema"])).schema
        self.library: columns.Library = (
            columns.Pandas(spec["zone"], spec["safeCasts"]) if spec["pandas"] else columns.Arrow()
        )
        self.apply: Callable[[Batches], Batches] = getattr(self, spec["mode"])
        self.binary: type = bytes if spec["binaryAsBytes"] else bytearray
        self.readers: list[Callable[[pa.Array], list[Any]]] | None = None
        self.writers = [rows.writer(columns.spark_type(f.type), f.type, spec["coerces"]) for f in self.schema]

    def run(self, partition: int, streams: Iterator[bytes]) -> Iterator[pa.Buffer]:
        enter_partition(partition)
        return map(encode, self.apply(pa.ipc.open_stream(stream).read_next_batch() for stream in streams))

    def with_keywords(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Returns a function that takes by place the last arguments, which the query passes by name."""
        names = self.spec["keywords"]
        if not names:
            return function
        return lambda *args: function(*args[: -len(names)], **dict(zip(names, args[-len(names) :], strict=True)))

    def values(self, batch: pa.RecordBatch) -> list[list[Any]]:
        if self.readers is None:
            self.readers = [rows.reader(columns.spark_type(field.type), self.binary) for field in batch.schema]
        return [read(array) for read, array in zip(self.readers, batch.columns, strict=True)]

    def result(self, array: pa.Array, count: int) -> pa.RecordBatch:
        require_rows(len(array), count)
        return pa.RecordBatch.from_arrays([array], schema=self.schema)

    def each_row(self, batches: Batches) -> Batches:
        function = self.with_keywords(self.function)
        for batch in batches:
            arguments = self.values(batch)
            results = list(map(function, *arguments)) if arguments else [function() for _ in range(batch.num_rows)]
            if len(results) < batch.num_rows:
                raise RuntimeError("[STOP_ITERATION_OCCURRED] The function raised StopIteration.")
            yield self.result(self.writers[0](results), batch.num_rows)

    def each_batch(self, batches: Batches) -> Batches:
        function = self.with_keywords(self.function)
        for batch in batches:
            result = function(*map(self.library.column, batch.columns))
            yield self.result(self.library.from_column(result, self.schema[0].type), batch.num_rows)

    def batch_iterator(self, batches: Batches) -> Batches:
        """Cuts what the function yields so that each result answers one batch."""
        owed: collections.deque[int] = collections.deque()
        read = returned = 0

        def arguments() -> Iterator[Any]:
            nonlocal read
            for batch in batches:
                owed.append(batch.num_rows)
                read += batch.num_rows
                parts = tuple(map(self.library.column, batch.columns))
                yield parts[0] if len(parts) == 1 else parts

        inputs, held = arguments(), pa.array([], self.schema[0].type)
        for result in self.function(inputs):
            array = self.library.from_column(result, held.type)
            if (returned := returned + len(array)) > read:
                require_rows(returned, read)
            held = pa.concat_arrays([held, array]) if len(held) else array
            while owed and len(held) >= owed[0]:
                count = owed.popleft()
                yield self.result(held[:count], count)
                held = held[count:]
        next(inputs, None)
        require_rows(returned, read)

    def aggregate(self, batches: Batches) -> Batches:
        function = self.with_keywords(self.function)
        for batch in batches:
            groups = [tuple(map(self.library.column, group.columns)) for group in groups_of(batch[0])]
            if self.spec["iterates"]:
                groups = [(iter([parts[0] if len(parts) == 1 else parts]),) for parts in groups]
            results = [function(*parts) for parts in groups]
            yield self.result(self.library.from_scalars(results, self.schema[0].type), batch.num_rows)

    def partition(self, batches: Batches) -> Batches:
        results = self.function(map(self.library.table, batches))
        columns.require(results, Iterable, "iterator")
        for result in results:
            yield from self.library.from_table(result, self.schema, True)

    def groups(self, batches: Batches) -> Batches:
        """Each row is a group: its keys, and then its rows from each input."""
        count = self.spec["keys"]
        for batch in batches:
            keys, sides = batch.columns[:count], batch.columns[count:]
            takes_key = len(inspect.getfullargspec(self.function).args) > len(sides)
            yield from joined(
                result
                for row, parts in enumerate(zip(*map(groups_of, sides), strict=True))
                for result in self.group(
                    [tuple(self.library.key(k[row : row + 1]) for k in keys)] if takes_key else [], parts
                )
            )

    def group(self, key: list[Any], parts: tuple[pa.RecordBatch, ...]) -> Batches:
        tables = [self.library.table(part) for part in parts]
        if self.spec["iterates"]:
            results = self.function(*key, iter(tables))
        else:
            results = [self.function(*key, *(tables if self.spec["pandas"] else map(pa.table, tables)))]
        for result in results:
            yield from self.library.from_table(result, self.schema, False)

    def table_function(self, batches: Batches) -> Batches:
        return table_functions.Run(self).apply(batches)

    def analyze(self, batches: Batches) -> Batches:
        return table_functions.analyze(self, next(batches))
