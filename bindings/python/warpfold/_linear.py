"""Functions of two arrays, and norms."""

import math
from typing import Any

from ._call import Array
from ._library import Library, library_of
from ._reduce import Function, reduce, take_pair
from ._shapes import Axis, read_axis
from ._types import Rule

_DOT = Function("dot", "dot", Rule.DOT)
_VDOT = Function("vdot", "dotc", Rule.DOT)
_COV = Function("cov", "cov", Rule.SPREAD)
_NANCOV = Function("nancov", "cov", Rule.SPREAD, skip_nan=True)
_EUCLIDEAN = Function("norm", "nrm2", Rule.NORM)
_VECTOR_NORMS = {
    0: Function("norm", "count_nonzero", Rule.COUNT_NORM),
    1: Function("norm with ord=1", "asum", Rule.NORM),
    2: _EUCLIDEAN,
    math.inf: Function("norm", "maxabs", Rule.NORM),
    -math.inf: Function("norm", "minabs", Rule.NORM),
}


def _pair_as_matrices(
    library: Library, x: Array, y: Array
) -> tuple[Array, Array, Axis]:
    """Views whose broadcast products, summed along the axis, are numpy.dot."""
    if not x.ndim or not y.ndim:
        return x, y, ()
    if x.shape[-1] != y.shape[max(y.ndim - 2, 0)]:
        raise ValueError(
            f"shapes {tuple(x.shape)} and {tuple(y.shape)} are not aligned"
        )
    if y.ndim > 1:
        x = x.reshape((*x.shape[:-1], *(1,) * (y.ndim - 1), x.shape[-1]))
        y = library.xp.moveaxis(y, -2, -1)
    return x, y, -1


def _norm_of(order: Any, axis: Axis, rank: int) -> Function:
    if order is None:
        return _EUCLIDEAN
    axis = read_axis(axis)
    reduced = rank if axis is None else 1 if isinstance(axis, int) else len(axis)
    if reduced == 2 and order == "fro":
        return _EUCLIDEAN
    if reduced == 1 and order in _VECTOR_NORMS:
        return _VECTOR_NORMS[order]
    raise ValueError(
        f"there is no norm with ord={order!r} over {reduced} axes: one axis takes 0, 1, "
        "2, inf or -inf, and two take 'fro'"
    )


# fmt: off
def dot(a: Any, b: Any, out: Array = None, *, axis: Axis = None, dtype: Any = None,
        keepdims: bool = False, initial: Any = None, where: Any = True, by: Any = None,
        bins: int | None = None, offsets: Any = None) -> Array:
    """NumPy's dot, each element exact and rounded once.

    With an axis, the operands are broadcast and their products summed along it.
    """
    library, x, y = take_pair(a, b)
    if axis is None:
        is_plain = where is True and by is None and offsets is None and not keepdims
        if y.ndim > 1 and not is_plain:
            raise ValueError("where, by, offsets and keepdims need an axis if b is a matrix")
        x, y, axis = _pair_as_matrices(library, x, y)
    return reduce(_DOT, x, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets, None, 0, y)


def vdot(a: Any, b: Any, *, axis: Axis = None, dtype: Any = None, out: Array = None,
         keepdims: bool = False, initial: Any = None, where: Any = True, by: Any = None,
         bins: int | None = None, offsets: Any = None) -> Array:
    """The exact sum of conj(a) b over the flattened operands, rounded once.

    With an axis, they are broadcast instead.
    """
    _, x, y = take_pair(a, b)
    if axis is None and x.shape != y.shape:
        if math.prod(x.shape) != math.prod(y.shape):
            raise ValueError(f"shapes {tuple(x.shape)} and {tuple(y.shape)} differ in size")
        y = y.reshape(x.shape)
    return reduce(_VDOT, x, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets, None, 0, y)


def cov(a: Any, b: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
        ddof: float = 1, keepdims: bool = False, *, where: Any = True,
        weights: Any = None, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """The exact covariance of two arrays, rounded once: numpy.cov(a, b)[0, 1]."""
    _, x, y = take_pair(a, b)
    return reduce(_COV, x, axis, dtype, out, keepdims, None, where, by, bins, offsets,
                  weights, ddof, y)


def nancov(a: Any, b: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
           ddof: float = 1, keepdims: bool = False, *, where: Any = True,
           weights: Any = None, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """As `cov`, leaving out each position where a value or the weight is NaN."""
    _, x, y = take_pair(a, b)
    return reduce(_NANCOV, x, axis, dtype, out, keepdims, None, where, by, bins,
                  offsets, weights, ddof, y)


def norm(x: Any, ord: float | str | None = None, axis: Axis = None,
         keepdims: bool = False, *, dtype: Any = None, out: Array = None,
         where: Any = True, by: Any = None, bins: int | None = None,
         offsets: Any = None) -> Array:
    """The exact vector or Frobenius norm, rounded once, as in numpy.linalg.norm."""
    if ord is not None:
        x = library_of(x).take(x, "x")
    f = _norm_of(ord, axis, 0 if ord is None else x.ndim)
    return reduce(f, x, axis, dtype, out, keepdims, None, where, by, bins, offsets)
