"""Converts between Arrow data and what vectorised functions take and return: pandas' objects, or Arrow's own."""

import functools
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa
from pyspark.sql.pandas import types as pandas_types

PANDAS_OPTIONS = {"date_as_object": True, "coerce_temporal_nanoseconds": True}


class Library(Protocol):
    """The objects of one family of functions."""

    def column(self, array: pa.Array) -> Any: ...
    def table(self, batch: pa.RecordBatch) -> Any: ...
    def key(self, array: pa.Array) -> Any: ...
    def from_column(self, result: Any, arrow_type: pa.DataType) -> pa.Array: ...
    def from_scalars(self, results: list[Any], arrow_type: pa.DataType) -> pa.Array: ...
    def from_table(self, result: Any, schema: pa.Schema, extras: bool) -> list[pa.RecordBatch]: ...


@functools.cache
def spark_type(arrow_type: pa.DataType) -> Any:
    return pandas_types.from_arrow_type(arrow_type, prefer_timestamp_ntz=True)


def is_struct(arrow_type: pa.DataType) -> bool:
    return bool(spark_type(arrow_type).typeName() == "struct")


def is_simple(arrow_type: pa.DataType) -> bool:
    """Reports whether Arrow's own conversion to and from pandas is Spark's too."""
    return not pa.types.is_nested(arrow_type) and not pa.types.is_timestamp(arrow_type)


def require(result: Any, wanted: Any, name: str) -> None:
    if not isinstance(result, wanted):
        raise TypeError(f"[UDF_RETURN_TYPE] The function should return a {name}, not {type(result).__name__}.")


def places_of(labels: list[Any], names: list[str], extras: bool) -> list[int]:
    """Matches a result's columns to the declared ones: by name if it has names, and otherwise by place."""
    if not any(isinstance(label, str) for label in labels):
        if len(labels) < len(names) or (len(labels) > len(names) and not extras):
            raise ValueError(
                f"[RESULT_COLUMN_SCHEMA_MISMATCH] The function returned {len(labels)} columns, not {len(names)}."
            )
        return list(range(len(names)))
    missing = [name for name in names if name not in labels]
    unexpected = [] if extras else [label for label in labels if label not in names]
    if missing or unexpected:
        raise ValueError(
            f"[RESULT_COLUMN_NAMES_MISMATCH] The result's columns are not the declared ones. "
            f"Missing: {missing}. Unexpected: {unexpected}."
        )
    return [labels.index(name) for name in names]


class Pandas:
    def __init__(self, zone: str, safe: bool) -> None:
        self.safe = safe
        self.to_pandas = functools.cache(
            lambda t: pandas_types._create_converter_to_pandas(spark_type(t), timezone=zone, struct_in_pandas="dict")
        )
        self.from_pandas = functools.cache(
            lambda t: pandas_types._create_converter_from_pandas(spark_type(t), timezone=zone)
        )

    def series(self, array: pa.Array) -> pd.Series:
        series = array.to_pandas(**PANDAS_OPTIONS)
        return series if is_simple(array.type) else self.to_pandas(array.type)(series)

    def column(self, array: pa.Array) -> Any:
        if is_struct(array.type):
            return self.table(pa.RecordBatch.from_arrays(array.flatten(), [field.name for field in array.type]))
        return self.series(array)

    def table(self, batch: pa.RecordBatch) -> pd.DataFrame:
        frame = batch.to_pandas(use_threads=False, **PANDAS_OPTIONS)
        for place, field in enumerate(batch.schema):
            if not is_simple(field.type):
                frame.isetitem(place, self.to_pandas(field.type)(frame.iloc[:, place]))
        return frame

    def key(self, array: pa.Array) -> Any:
        return self.series(array).iloc[0]

    def from_series(self, series: pd.Series, arrow_type: pa.DataType) -> pa.Array:
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.astype(object)
        if not is_simple(arrow_type):
            series = self.from_pandas(arrow_type)(series)
        try:
            array = pa.Array.from_pandas(series, type=arrow_type, safe=self.safe)
        except pa.ArrowInvalid:
            array = pa.Array.from_pandas(series)
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        return array if array.type == arrow_type else array.cast(arrow_type, safe=self.safe)

    def from_column(self, result: Any, arrow_type: pa.DataType) -> pa.Array:
        if is_struct(arrow_type):
            require(result, pd.DataFrame, "pandas.DataFrame")
            return pa.StructArray.from_arrays(self.arrays(result, list(arrow_type), True), fields=list(arrow_type))
        require(result, pd.Series | pd.Index | pd.api.extensions.ExtensionArray, "pandas.Series")
        return self.from_series(pd.Series(result, copy=False), arrow_type)

    def from_scalars(self, results: list[Any], arrow_type: pa.DataType) -> pa.Array:
        exact = pa.types.is_integer(arrow_type)  # one None would make floats of them all
        return self.from_series(pd.Series(results, dtype=object if exact else None), arrow_type)

    def arrays(self, frame: pd.DataFrame, fields: list[pa.Field], extras: bool) -> list[pa.Array]:
        if frame.empty and len(frame.columns) == 0:
            return [pa.array([], field.type) for field in fields]
        places, columns = (
            places_of(list(frame.columns), [f.name for f in fields], extras),
            [c for _, c in frame.items()],
        )
        if frame.empty:
            return [pa.array([], field.type) for field in fields]
        return [self.from_series(columns[place], field.type) for place, field in zip(places, fields, strict=True)]

    def from_table(self, result: Any, schema: pa.Schema, extras: bool) -> list[pa.RecordBatch]:
        require(result, pd.DataFrame, "pandas.DataFrame")
        return [pa.RecordBatch.from_arrays(self.arrays(result, list(schema), extras), schema=schema)]


class Arrow:
    def column(self, array: pa.Array) -> pa.Array:
        return array

    def table(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch

    def key(self, array: pa.Array) -> pa.Scalar:
        return array[0]

    def from_column(self, result: Any, arrow_type: pa.DataType) -> pa.Array:
        require(result, pa.Array | pa.ChunkedArray, "pyarrow.Array")
        array = result.combine_chunks() if isinstance(result, pa.ChunkedArray) else result
        return array if array.type == arrow_type else array.cast(arrow_type)

    def from_scalars(self, results: list[Any], arrow_type: pa.DataType) -> pa.Array:
        return self.from_column(pa.array([r.as_py() if isinstance(r, pa.Scalar) else r for r in results]), arrow_type)

    def from_table(self, result: Any, schema: pa.Schema, extras: bool) -> list[pa.RecordBatch]:
        require(result, pa.Table | pa.RecordBatch, "pyarrow.Table or RecordBatch")
        if result.num_columns == 0:
            return []
        labels = result.schema.names
        if extras and not set(schema.names).issubset(labels):  # mapInArrow goes by place
            labels = list(range(len(labels)))
        columns = zip(places_of(labels, schema.names, extras), schema, strict=True)
        return [pa.RecordBatch.from_arrays([self.from_column(result[i], f.type) for i, f in columns], schema=schema)]
