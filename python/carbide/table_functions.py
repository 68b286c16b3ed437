"""Runs user-defined table functions: classes with eval, and perhaps analyze, terminate and cleanup."""

import base64
import inspect
import itertools
import json
import pickle
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import udtf
from pyspark.sql.pandas.types import to_arrow_schema

from carbide import columns

if TYPE_CHECKING:
    from carbide.tasks import Task

ROWS_PER_MESSAGE = 10_000
SKIP_REST = getattr(udtf, "SkipRestOfInputTableException", ())  # PySpark 3.5 has none


def analyze(task: "Task", batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Calls analyze with the arguments in one row. It yields the result's schema, and then the rest as JSON."""
    arguments = [
        udtf.AnalyzeArgument(columns.spark_type(field.type), values[0], place == task.spec["table"], constant)
        for place, (field, values, constant) in enumerate(
            zip(batch.schema, task.values(batch), task.spec["constants"], strict=True)
        )
    ]
    result = task.with_keywords(task.function.analyze)(*arguments)
    columns.require(result, udtf.AnalyzeResult, "pyspark.sql.udtf.AnalyzeResult")
    yield pa.RecordBatch.from_pylist([], to_arrow_schema(result.schema))
    needs = {
        "single": result.withSinglePartition,
        "partitionBy": [column.name for column in result.partitionBy],
        "orderBy": [
            {
                "sql": key.name,
                "descending": not key.ascending,
                "nullsFirst": key.ascending if key.overrideNullsFirst is None else key.overrideNullsFirst,
            }
            for key in result.orderBy
        ],
        "select": [{"sql": column.name, "alias": column.alias} for column in result.select],
        "pickled": base64.b64encode(cloudpickle.dumps(result)).decode(),  # type: ignore[no-untyped-call]
    }
    yield pa.record_batch([[json.dumps(needs)]], ["needs"])


class Run:
    """One partition of a table function's input. Each result ends with the place of its row in the batch.

    The first columns of a batch are keys: a new instance of the class starts wherever they change.
    """

    def __init__(self, task: "Task") -> None:
        self.task, self.keys = task, task.spec["keys"]
        self.schema = task.schema.remove(len(task.schema) - 1)
        self.instance: Any = None
        self.skipping = False

    def apply(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        last_key = None
        try:
            for batch in batches:
                first = 0
                for key, count in self.stretches(batch):
                    if self.instance is None or key != last_key:
                        yield from self.finish()
                        self.start()
                    yield from self.evaluate(batch.slice(first, count), first)
                    first, last_key = first + count, key
            yield from self.finish()
        finally:
            self.clean_up()

    def stretches(self, batch: pa.RecordBatch) -> list[tuple[str, int]]:
        if self.keys == 0:
            return [("", batch.num_rows)]
        keys = map(repr, zip(*(array.to_pylist() for array in batch.columns[: self.keys]), strict=True))  # NaN is NaN
        return [(key, sum(1 for _ in rows)) for key, rows in itertools.groupby(keys)]

    def start(self) -> None:
        make, analysis = self.task.function, self.task.spec["analysis"]
        wants_analysis = analysis and len(inspect.getfullargspec(make.__init__).args) == 2
        self.instance = make(pickle.loads(base64.b64decode(analysis))) if wants_analysis else make()
        self.skipping = False

    def finish(self) -> Iterator[pa.RecordBatch]:
        if hasattr(self.instance, "terminate"):
            yield from self.pack((0, result) for result in self.results(self.instance.terminate()))
        self.clean_up()

    def clean_up(self) -> None:
        instance, self.instance = self.instance, None
        if hasattr(instance, "cleanup"):
            instance.cleanup()

    @staticmethod
    def results(returned: Any) -> Iterable[Any]:
        if returned is not None and not isinstance(returned, Iterable):
            raise TypeError(
                f"[UDTF_RETURN_NOT_ITERABLE] A table function should yield rows, not return {type(returned).__name__}."
            )
        return () if returned is None else returned

    def evaluate(self, batch: pa.RecordBatch, first: int) -> Iterator[pa.RecordBatch]:
        calls: Iterable[Any]
        if self.task.spec["vectorised"]:
            table = self.task.spec["table"] + self.keys
            calls = [
                [pa.RecordBatch.from_struct_array(a) if i == table else a for i, a in enumerate(batch.columns)][
                    self.keys :
                ]
            ]
        else:
            arguments = self.task.values(batch)[self.keys :]
            calls = zip(*arguments, strict=True) if arguments else [()] * batch.num_rows
        return self.pack(self.numbered(calls, first))

    def numbered(self, calls: Iterable[Any], first: int) -> Iterator[tuple[int, Any]]:
        function, outer = self.task.with_keywords(self.instance.eval), self.task.spec["outer"]
        for place, arguments in enumerate(calls, first):
            if self.skipping:
                return
            empty = True
            try:
                for result in self.results(function(*arguments)):
                    empty = False
                    yield place, result
            except SKIP_REST:
                self.skipping = True
            if empty and outer:
                yield place, None

    def pack(self, results: Iterator[tuple[int, Any]]) -> Iterator[pa.RecordBatch]:
        if self.task.spec["vectorised"]:
            for _, table in results:
                for batch in self.task.library.from_table(table, self.schema, False):
                    yield pa.record_batch(
                        [*batch.columns, pa.repeat(pa.scalar(0, pa.int32()), len(batch))], self.task.schema
                    )
            return
        while held := [(*self.checked(row), place) for place, row in itertools.islice(results, ROWS_PER_MESSAGE)]:
            fields = zip(self.task.writers, zip(*held, strict=True), strict=True)
            yield pa.record_batch([write(list(values)) for write, values in fields], self.task.schema)

    def checked(self, row: Any) -> Any:
        if row is None:
            return [None] * len(self.schema)
        if isinstance(row, dict):
            return [row.get(name) for name in self.schema.names]
        if not isinstance(row, tuple | list):
            raise TypeError(
                f"[UDTF_INVALID_OUTPUT_ROW_TYPE] A table function should yield tuples, not {type(row).__name__}."
            )
        if len(row) != len(self.schema):
            raise ValueError(
                f"[UDTF_RETURN_SCHEMA_MISMATCH] The function yielded {len(row)} columns, not {len(self.schema)}."
            )
        return row
