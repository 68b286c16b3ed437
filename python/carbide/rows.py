"""Converts between Arrow arrays and the Python values that plain functions take and return."""

import decimal
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types

Converter = Callable[[Any], Any]
INTEGER_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
DECIMALS = decimal.Context(prec=200, rounding=decimal.ROUND_HALF_UP)


def unchanged(value: Any) -> Any:
    return value


def or_none(convert: Converter) -> Converter:
    return convert if convert is unchanged else lambda value: None if value is None else convert(value)


def make_row(names: list[str], values: list[Any]) -> types.Row:
    row = types.Row(*values)
    row.__fields__ = names
    return row


def argument_converter(kind: Any, binary: type) -> Converter:
    """Returns what turns a value of Array.to_pylist, other than None, into an argument."""
    match kind.typeName():
        case "struct":
            names, fields = kind.names, [or_none(argument_converter(f.dataType, binary)) for f in kind.fields]
            return lambda value: make_row(names, [f(part) for f, part in zip(fields, value.values(), strict=True)])
        case "array":
            element = or_none(argument_converter(kind.elementType, binary))
            return unchanged if element is unchanged else lambda value: list(map(element, value))
        case "map":
            key, item = argument_converter(kind.keyType, bytes), or_none(argument_converter(kind.valueType, binary))
            return lambda value: {key(k): item(v) for k, v in value}
        case "timestamp":
            return lambda value: value.astimezone().replace(tzinfo=None)
        case "variant":
            return lambda value: types.VariantVal(value["value"], value["metadata"])
        case "binary":
            return unchanged if binary is bytes else binary
        case _:
            return unchanged


def reader(kind: Any, binary: type) -> Callable[[pa.Array], list[Any]]:
    """Returns what turns an array into arguments. NumPy makes Python's objects faster than Arrow does."""
    convert, name = or_none(argument_converter(kind, binary)), kind.typeName()

    def read(array: pa.Array) -> list[Any]:
        values: list[Any]
        if name == "timestamp":
            values = list(map(kind.fromInternal, array.cast(pa.int64()).to_pylist()))
        elif name == "string" or (array.null_count == 0 and name in (*INTEGER_BITS, "double", "float", "boolean")):
            values = array.to_numpy(zero_copy_only=False).tolist()
        else:
            values = array.to_pylist() if convert is unchanged else list(map(convert, array.to_pylist()))
        return values

    return read


def java_text(value: Any) -> str:
    """Spells a value as Spark does when a function that should return a string returns something else."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        case float() if value and not 1e-3 <= abs(value) < 1e7:
            mantissa, exponent = np.format_float_scientific(value, trim="0").split("e")
            return f"{mantissa}E{int(exponent)}"
        case list():
            return "[" + ", ".join(map(java_text, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{java_text(k)}={java_text(v)}" for k, v in value.items()) + "}"
        case _:
            return str(value)


def fit_decimal(value: decimal.Decimal, kind: Any) -> decimal.Decimal | None:
    if not value.is_finite() or value.adjusted() > kind.precision:
        return None
    rounded = value.quantize(decimal.Decimal(1).scaleb(-kind.scale), context=DECIMALS)
    return rounded if len(rounded.as_tuple().digits) <= kind.precision else None


def exact_converter(kind: Any) -> Converter:
    """As in Spark, a plain function's result of another type than the declared one is NULL."""

    def only(accepted: Any, convert: Converter = unchanged) -> Converter:
        return lambda value: convert(value) if isinstance(value, accepted) else None

    match name := kind.typeName():
        case _ if name in INTEGER_BITS:
            half = 1 << INTEGER_BITS[name] - 1
            return only(
                int, lambda n: None if type(n) is bool or n >> 63 not in (0, -1) else (n + half) % (2 * half) - half
            )
        case "float" | "double":
            return only(float)
        case "boolean":
            return only(bool)
        case "decimal":
            return only(decimal.Decimal, lambda value: fit_decimal(value, kind))
        case "string":
            return java_text
        case "binary":
            return only((str, bytes, bytearray), lambda value: value.encode() if isinstance(value, str) else value)
        case _:
            return coercing_converter(kind)


def coercing_converter(kind: Any) -> Converter:
    """A function with useArrow has its results converted where they can be, and fails otherwise."""
    match name := kind.typeName():
        case _ if name in INTEGER_BITS:
            return int
        case "float" | "double":
            return float
        case "boolean":
            return lambda value: bool(value) if isinstance(value, int | float) else value
        case "decimal":
            return lambda value: fit_decimal(value, kind) if isinstance(value, decimal.Decimal) else value
        case "string":
            return lambda value: str(value).lower() if isinstance(value, bool) else str(value)
        case "variant":
            return lambda value: {"value": value.value, "metadata": value.metadata}
        case "void":
            return lambda value: None
        case _:
            convert: Converter = kind.toInternal
            return convert


def struct_values(value: Any, names: list[str]) -> Any:
    if isinstance(value, dict):
        return [value.get(name) for name in names]
    if not isinstance(value, tuple | list):
        if not hasattr(value, "__dict__"):
            raise TypeError(f"[UNEXPECTED_TUPLE_WITH_STRUCT] The function returned {value!r} in place of a struct.")
        return struct_values(vars(value), names)
    if len(value) != len(names):
        raise ValueError(f"[STRUCT_ARRAY_LENGTH_MISMATCH] The function returned {len(value)} fields, not {len(names)}.")
    return value


def result_converter(kind: Any, scalar: Callable[[Any], Converter]) -> Converter:
    """Returns what turns any result into a value for pyarrow.array."""
    convert: Converter
    match kind.typeName():
        case "struct":
            names, fields = kind.names, [result_converter(f.dataType, scalar) for f in kind.fields]
            return or_none(lambda v: tuple(f(part) for f, part in zip(fields, struct_values(v, names), strict=True)))
        case "array":
            element = result_converter(kind.elementType, scalar)
            return lambda v: list(map(element, v)) if isinstance(v, list | tuple | bytes | np.ndarray) else None
        case "map":
            key, item = result_converter(kind.keyType, scalar), result_converter(kind.valueType, scalar)
            return lambda v: [(key(k), item(x)) for k, x in v.items()] if isinstance(v, dict) else None
        case _:
            convert = scalar(kind)
            return or_none(lambda value: convert(value.item() if isinstance(value, np.generic) else value))


def writer(kind: Any, arrow_type: pa.DataType, coerce: bool) -> Callable[[list[Any]], pa.Array]:
    """Returns what turns results into an array. Results that all have the usual type go in as they are."""
    convert = result_converter(kind, coercing_converter if coerce else exact_converter)
    name = kind.typeName()
    usual = {type(None), int if name in INTEGER_BITS else {"double": float, "string": str, "boolean": bool}.get(name)}

    def write(results: list[Any]) -> pa.Array:
        if usual.issuperset(map(type, results)):
            try:
                return pa.array(results, arrow_type)
            except (OverflowError, pa.ArrowInvalid):
                pass
        return pa.array(list(map(convert, results)), arrow_type)

    return write
