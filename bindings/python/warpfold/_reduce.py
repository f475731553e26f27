"""From a function's arguments to calls of the C library, and on to its result."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.ma import MaskedArray

from ._arguments import (
    check_out_shape,
    read_count,
    read_dtype,
    read_integers,
    read_offsets,
    read_where,
)
from ._call import Array, Call, Operands, Shape
from ._library import NUMPY, Library, library_of
from ._masks import unmask
from ._native import MAX_RANK
from ._shapes import Axis, align, broadcast, fold, lay_out, read_axis
from ._types import INTEGERS, REAL_PART, Rule, Types, name_of, settle

_REAL_ONLY = frozenset({"prod", "min", "max", "argmin", "argmax", "cov", "asum"})
_NEED_ELEMENTS = frozenset({"min", "max", "argmin", "argmax", "minabs"})
_TAKE_DTYPE = frozenset({Rule.TOTAL, Rule.DOT, Rule.MEAN, Rule.SPREAD, Rule.NORM})


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Function:
    name: str
    operation: str
    rule: Rule
    skip_nan: bool = False


_GREATEST = Function("max", "max", Rule.EXTREME)
_ANY = Function("any", "any", Rule.TRUTH)


class _Plan(NamedTuple):
    """All that follows from the operands' dtypes."""

    operation: str
    types: Types
    names: tuple[str | None, ...]  # for Call.types
    converts_x: bool
    converts_y: bool


@functools.cache
def _plan(
    f: Function, asked: str | None, held_as: Callable[[str], str], *dtypes: Any
) -> _Plan:
    x, y, weights, keys, offsets = (d if d is None else name_of(d) for d in dtypes)
    assert x is not None
    if f.operation in _REAL_ONLY and (x in REAL_PART or y in REAL_PART):
        raise TypeError(f"{f.name} does not take complex numbers")
    if weights in REAL_PART:
        raise TypeError(f"weights must be real, not {weights}")
    types = settle(f.rule, x, y, weights, asked, held_as)
    if keys and f.operation == "prod" and types.x not in INTEGERS:
        raise TypeError("a product of floats takes no by, as their order would matter")
    return _Plan(
        "dot" if y and f.operation == "sum" else f.operation,
        types,
        (types.x, types.y, weights, keys, offsets),
        types.x != x,
        types.y != y,
    )


def _count_bins(keys: Array) -> int:
    greatest = -1 if 0 in keys.shape else reduce(_GREATEST, keys)
    return 0 if greatest is np.ma.masked else max(int(greatest) + 1, 0)


def _take_offsets(library: Library, value: Any, like: Array, extent: int) -> Array:
    offsets = read_offsets(library, value, like)
    if library is not NUMPY and library_of(value) is NUMPY:
        # A GPU would find a mistake too late to raise it, so the CPU tries them first.
        reduce(_ANY, np.empty((0, extent), bool), 1, offsets=value)
    return offsets


def _count_kept(
    library: Library, call: Call, operands: Operands, shape: Shape
) -> Array:
    counting = call._replace(operation="count", out_type="int64", ddof=0, initial=None)
    return library.compute(counting, operands, shape)


def _mark_all_nan(
    library: Library, call: Call, operands: Operands, shape: Shape, result: Array
) -> Array:
    """C gives an infinity for the extreme of no numbers, and NumPy gives NaN."""
    if library is NUMPY and not np.count_nonzero(np.isinf(result)):
        return result
    empty = _count_kept(library, call, operands, shape) == 0
    return library.cast(library.xp.where(empty, math.nan, result), call.out_type)


def _deliver(library: Library, result: Array, out: Array) -> Array:
    if out is not None:
        out[...] = result
        return out
    return result[()] if library is NUMPY and not result.ndim else result


def reduce(
    f: Function,
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    by: Any = None,
    bins: int | None = None,
    offsets: Any = None,
    weights: Any = None,
    ddof: Any = 0,
    y: Array = None,
) -> Array:
    """If there is a `y`, it and `a` have been through `take_pair`."""
    library = library_of(a)
    x = library.take(a, "a") if y is None else a
    shape = tuple(x.shape)
    if y is not None and y.shape != shape:
        shape = broadcast(shape, tuple(y.shape))
    axis = read_axis(axis)
    axes, bits, length, out_shape = lay_out(shape, axis, bool(keepdims), None)

    mask = None if where is True else read_where(library, where, x, shape)
    if weights is not None:
        weights = library.take(weights, "weights", x)
        weights = align(library.xp, "weights", weights, shape, axes)
        if f.rule == Rule.TOTAL:
            y, weights = weights, None
    groups, keys = None, None
    if by is not None:
        if offsets is not None:
            raise ValueError("by and offsets cannot be given together")
        keys = read_integers(library, by, "by", x)
        groups = _count_bins(keys) if bins is None else read_count(bins, "bins")
        keys = align(library.xp, "by", keys, shape, axes)
    elif bins is not None:
        raise ValueError("bins is given, but by is not")
    elif offsets is not None:
        if len(axes) != 1:
            raise ValueError(f"offsets cut one axis, but {len(axes)} are reduced")
        offsets = _take_offsets(library, offsets, x, length)
        groups = offsets.shape[0] - 1
    if groups is not None:
        out_shape = lay_out(shape, axis, bool(keepdims), groups).out
    elif initial is None and f.operation in _NEED_ELEMENTS:
        if not length:
            raise ValueError(f"{f.name} of an empty axis has no result")
        if mask is not None and f.rule == Rule.EXTREME:
            raise ValueError(f"{f.name} has no identity, so where needs an initial")

    asked = None
    if out is not None:
        library.check_out(out, x)
        check_out_shape(out, out_shape)
        if f.rule == Rule.INDEX and name_of(out.dtype) not in INTEGERS:
            raise TypeError(f"out must hold integers, not {name_of(out.dtype)}")
    if dtype is not None or (out is not None and f.rule in _TAKE_DTYPE):
        asked = read_dtype(dtype, out)
    operation, types, names, converts_x, converts_y = _plan(
        f,
        asked,
        library.held_as(),
        x.dtype,
        y if y is None else y.dtype,
        weights if weights is None else weights.dtype,
        keys if keys is None else keys.dtype,
        offsets if offsets is None else offsets.dtype,
    )
    if converts_x:
        x = library.cast(x, types.x)
    if converts_y:
        y = library.cast(y, types.y or types.x)

    strided, is_masked = unmask((x, y, mask, weights, keys))
    if not axes:  # C always reduces one
        strided = [a if a is None else a[..., None] for a in strided]
        shape, axes, bits = (*shape, 1), (len(shape),), 1 << len(shape)
    if len(shape) > MAX_RANK:
        shape, strided = fold(library.xp, strided, shape, axes)
        bits = 1 << 1
    if bins is None and keys is not None and not groups:
        # Every key skips its element, and C takes no elements without bins.
        strided = [a if a is None else a.reshape(-1)[:0] for a in strided]
        shape, bits = (0,), 1
    operands = (*strided, offsets)
    call = Call(
        operation,
        f.skip_nan,
        shape,
        bits,
        names,
        types.computed,
        ddof if type(ddof) is int and ddof >= 0 else read_count(ddof, "ddof"),
        0 if keys is None else (groups or 0),
        None if initial is None else library.bytes_of(initial, types),
    )
    result = library.compute(call, operands, out_shape)

    if f.skip_nan and types.x not in INTEGERS:
        if f.rule == Rule.EXTREME and initial is None:
            result = _mark_all_nan(library, call, operands, out_shape, result)
        elif f.rule == Rule.INDEX and groups is None and strided[2] is None:
            if library.is_at_hand(result) and (result < 0).any():
                raise ValueError(f"{f.name} of a slice that is all NaN has no result")
    if types.result != types.computed:
        result = library.cast(result, types.result)
    if is_masked and f.rule not in (Rule.INDEX, Rule.COUNT):
        kept = _count_kept(library, call._replace(skip_nan=False), operands, out_shape)
        too_few = kept <= (call.ddof if weights is None else 0)
        result = MaskedArray(result, too_few if initial is None else False)
    return _deliver(library, result, out)


def take_pair(a: Any, b: Any) -> tuple[Library, Array, Array]:
    """Makes both arrays of one library: the first's, unless that is NumPy."""
    library = library_of(a)
    if library is NUMPY and (other := library_of(b)) is not NUMPY:
        y = other.take(b, "b")
        return other, other.take(a, "a", y), y
    x = library.take(a, "a")
    return library, x, library.take(b, "b", x)


def scan(
    f: Function, a: Any, axis: Any, dtype: Any, out: Array, initial: Any, offsets: Any
) -> Array:
    library = library_of(a)
    x = library.take(a, "a")
    axis = read_axis(axis)
    if isinstance(axis, tuple):
        raise TypeError(f"{f.name} takes one axis, not a tuple")
    if axis is None or not x.ndim:
        x = x.reshape(-1)
    shape = out_shape = tuple(x.shape)
    axes, bits, length, _ = lay_out(shape, axis, False, None)
    if offsets is not None:
        offsets = _take_offsets(library, offsets, x, length)
    if out is not None:
        library.check_out(out, x)
        check_out_shape(out, out_shape)
    asked = None if dtype is None and out is None else read_dtype(dtype, out)
    operation, types, names, converts_x, _ = _plan(
        f,
        asked,
        library.held_as(),
        x.dtype,
        None,
        None,
        None,
        offsets if offsets is None else offsets.dtype,
    )
    mask = None
    if isinstance(x, MaskedArray):
        mask, x = np.ma.getmaskarray(x).copy(), x.filled(0)
    if converts_x:
        x = library.cast(x, types.x)
    if len(shape) > MAX_RANK:
        shape, (x,) = fold(library.xp, [x], shape, axes)
        bits = 1 << 1
    start = None if initial is None else library.bytes_of(initial, types)
    call = Call(operation, f.skip_nan, shape, bits, names, types.computed, 0, 0, start)
    result = library.compute(call, (x, None, None, None, None, offsets), out_shape)
    if types.result != types.computed:
        result = library.cast(result, types.result)
    return _deliver(library, result if mask is None else MaskedArray(result, mask), out)
