"""NumPy's rules for the type of a result, and the types in which C gives it."""

import enum
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SIGNED = frozenset({"int8", "int16", "int32", "int64"})
UNSIGNED = frozenset({"uint8", "uint16", "uint32", "uint64"})
INTEGERS = SIGNED | UNSIGNED | {"bool"}
HALVES = frozenset({"float16", "bfloat16"})
REAL_PART = {"complex64": "float32", "complex128": "float64"}
ALL = INTEGERS | HALVES | {"float32", "float64"} | REAL_PART.keys()


class Rule(enum.IntEnum):
    TOTAL = enum.auto()  # integers widen to 64 bits
    DOT = enum.auto()  # they do not
    SCAN = enum.auto()  # as TOTAL
    MEAN = enum.auto()  # integers give a float
    SPREAD = enum.auto()  # and complex numbers a real one
    NORM = enum.auto()  # likewise, but C has none of integers
    EXTREME = enum.auto()
    INDEX = enum.auto()
    TRUTH = enum.auto()
    COUNT = enum.auto()
    COUNT_NORM = enum.auto()


class Types(NamedTuple):
    x: str  # what x is converted to, if it is not that already
    y: str | None
    computed: str  # what the C library writes
    result: str


@functools.cache
def name_of(dtype: Any) -> str:
    """Names a dtype of NumPy's or PyTorch's, in either byte order."""
    name = str(getattr(dtype, "name", dtype)).removeprefix("torch.")
    if name not in ALL:
        raise TypeError(f"warpfold does not take the dtype {name}")
    return name


def promote(a: str, b: str) -> str:
    if "bfloat16" not in (a, b) or a == b:
        return a if a == b else np.promote_types(a, b).name
    other = a if b == "bfloat16" else b
    common = "float32" if other == "float16" else promote("float16", other)
    return "bfloat16" if common == "float16" else common


def _inexact(name: str) -> str:
    return "float64" if name in INTEGERS else name


def _wide(name: str) -> str:
    """What C makes of a sum of integers. It takes a bool for a uint8."""
    return "int64" if name in SIGNED else "uint64"


def _natural(rule: Rule, x: str, y: str | None, weights: str | None) -> str:
    if rule in (Rule.TOTAL, Rule.DOT, Rule.SCAN):
        common = promote(x, y or x)
        if rule == Rule.DOT or common not in INTEGERS:
            return common
        return "uint64" if common in UNSIGNED else "int64"
    common = promote(_inexact(x), _inexact(y or x))
    common = promote(common, weights or common)
    return common if rule == Rule.MEAN else REAL_PART.get(common, common)


def _of_integers(rule: Rule, x: str, y: str | None, result: str) -> Types:
    if rule not in (Rule.TOTAL, Rule.DOT, Rule.SCAN):
        raise TypeError(f"the result is not an integer, so dtype cannot be {result}")
    if x in REAL_PART or y in REAL_PART:
        raise TypeError(f"the result is complex, so dtype cannot be {result}")
    # Wrapping at the end equals wrapping all along, so most integers need no copy.
    if x not in INTEGERS or result == "bool" or (y or x) != x:
        x = result
    if rule != Rule.SCAN:
        return Types(x, y and x, _wide(x), result)
    return Types(x, None, x if x == result != "bool" else _wide(x), result)


def _of_floats(rule: Rule, x: str, y: str | None, result: str, double: str) -> Types:
    is_complex = rule not in (Rule.SPREAD, Rule.NORM) and bool(
        {x, y} & REAL_PART.keys()
    )
    if is_complex and result not in REAL_PART:
        raise TypeError(f"the result is complex, so dtype cannot be {result}")
    if result in HALVES:
        x = result  # C rounds to 16 bits only from that type
    if rule not in (Rule.MEAN, Rule.SPREAD):
        x = double if x in INTEGERS else x
        y = double if y in INTEGERS else y
    return Types(x, y, result if is_complex else REAL_PART.get(result, result), result)


@functools.cache
def settle(
    rule: Rule,
    x: str,
    y: str | None,
    weights: str | None,
    asked: str | None,
    held_as: Callable[[str], str],
) -> Types:
    """`held_as` gives an array library's stand-in for a type that it does without."""
    if rule == Rule.INDEX:
        return Types(x, None, "int64", held_as("int64"))
    if rule == Rule.EXTREME:
        return Types(x, None, "uint8" if x == "bool" else x, x)
    if rule in (Rule.TRUTH, Rule.COUNT, Rule.COUNT_NORM):
        tested = "bool" if x in REAL_PART else x
        if rule == Rule.TRUTH:
            return Types(tested, None, "int32", "bool")
        result = "int64" if rule == Rule.COUNT else _natural(Rule.NORM, x, None, None)
        return Types(tested, None, "int64", held_as(asked or result))
    result = asked or _natural(rule, x, y, weights)
    if result != "uint64" or result not in (asked, x):  # PyTorch has it if it must
        result = held_as(result)
    if result in INTEGERS:
        return _of_integers(rule, x, y, result)
    return _of_floats(rule, x, y, result, held_as("float64"))
