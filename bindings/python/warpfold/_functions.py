"""NumPy's functions of one array. The package's docstring describes their arguments."""

from typing import Any, SupportsIndex

from ._call import Array
from ._reduce import Function, reduce, scan
from ._shapes import Axis
from ._types import Rule

_SUM = Function("sum", "sum", Rule.TOTAL)
_NANSUM = Function("nansum", "sum", Rule.TOTAL, skip_nan=True)
_PROD = Function("prod", "prod", Rule.TOTAL)
_NANPROD = Function("nanprod", "prod", Rule.TOTAL, skip_nan=True)
_MEAN = Function("mean", "mean", Rule.MEAN)
_NANMEAN = Function("nanmean", "mean", Rule.MEAN, skip_nan=True)
_VAR = Function("var", "var", Rule.SPREAD)
_NANVAR = Function("nanvar", "var", Rule.SPREAD, skip_nan=True)
_STD = Function("std", "std", Rule.SPREAD)
_NANSTD = Function("nanstd", "std", Rule.SPREAD, skip_nan=True)
_MIN = Function("min", "min", Rule.EXTREME)
_NANMIN = Function("nanmin", "min", Rule.EXTREME, skip_nan=True)
_MAX = Function("max", "max", Rule.EXTREME)
_NANMAX = Function("nanmax", "max", Rule.EXTREME, skip_nan=True)
_ARGMIN = Function("argmin", "argmin", Rule.INDEX)
_NANARGMIN = Function("nanargmin", "argmin", Rule.INDEX, skip_nan=True)
_ARGMAX = Function("argmax", "argmax", Rule.INDEX)
_NANARGMAX = Function("nanargmax", "argmax", Rule.INDEX, skip_nan=True)
_ANY = Function("any", "any", Rule.TRUTH)
_ALL = Function("all", "all", Rule.TRUTH)
_COUNT_NONZERO = Function("count_nonzero", "count_nonzero", Rule.COUNT)
_CUMSUM = Function("cumsum", "cumsum", Rule.SCAN)
_NANCUMSUM = Function("nancumsum", "cumsum", Rule.SCAN, skip_nan=True)


# The formatter would give each argument a line.
# fmt: off
def sum(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
        keepdims: bool = False, initial: Any = None, where: Any = True, *,
        weights: Any = None, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """The exact sum, rounded once. With weights, that of the exact products."""
    return reduce(_SUM, a, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets, weights)


def nansum(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
           keepdims: bool = False, initial: Any = None, where: Any = True, *,
           weights: Any = None, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """As `sum`, leaving out each position whose value or weight is NaN."""
    return reduce(_NANSUM, a, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets, weights)


def prod(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
         keepdims: bool = False, initial: Any = None, where: Any = True, *,
         by: Any = None, bins: int | None = None, offsets: Any = None) -> Array:
    """The product, as a fixed pairwise tree that cannot overflow on the way."""
    return reduce(_PROD, a, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets)


def nanprod(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
            keepdims: bool = False, initial: Any = None, where: Any = True, *,
            by: Any = None, bins: int | None = None, offsets: Any = None) -> Array:
    """As `prod`, taking each NaN for 1."""
    return reduce(_NANPROD, a, axis, dtype, out, keepdims, initial, where, by, bins,
                  offsets)


def mean(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
         keepdims: bool = False, *, where: Any = True, weights: Any = None,
         by: Any = None, bins: int | None = None, offsets: Any = None) -> Array:
    """The exact mean, or sum(w a) / sum(w), rounded once. That of nothing is NaN."""
    return reduce(_MEAN, a, axis, dtype, out, keepdims, None, where, by, bins, offsets,
                  weights)


def nanmean(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
            keepdims: bool = False, *, where: Any = True, weights: Any = None,
            by: Any = None, bins: int | None = None, offsets: Any = None) -> Array:
    """As `mean`, leaving out each position whose value or weight is NaN."""
    return reduce(_NANMEAN, a, axis, dtype, out, keepdims, None, where, by, bins,
                  offsets, weights)


def var(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
        ddof: float = 0, keepdims: bool = False, *, where: Any = True,
        weights: Any = None, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """The exact variance, sum(w |a - mean|^2) / (sum(w) - ddof), rounded once."""
    return reduce(_VAR, a, axis, dtype, out, keepdims, None, where, by, bins, offsets,
                  weights, ddof)


def nanvar(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
           ddof: float = 0, keepdims: bool = False, *, where: Any = True,
           weights: Any = None, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """As `var`, leaving out each position whose value or weight is NaN."""
    return reduce(_NANVAR, a, axis, dtype, out, keepdims, None, where, by, bins,
                  offsets, weights, ddof)


def std(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
        ddof: float = 0, keepdims: bool = False, *, where: Any = True,
        weights: Any = None, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """The exact root of the exact variance, rounded once. See `var`."""
    return reduce(_STD, a, axis, dtype, out, keepdims, None, where, by, bins, offsets,
                  weights, ddof)


def nanstd(a: Any, axis: Axis = None, dtype: Any = None, out: Array = None,
           ddof: float = 0, keepdims: bool = False, *, where: Any = True,
           weights: Any = None, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """As `std`, leaving out each position whose value or weight is NaN."""
    return reduce(_NANSTD, a, axis, dtype, out, keepdims, None, where, by, bins,
                  offsets, weights, ddof)


def min(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False,
        initial: Any = None, where: Any = True, *, by: Any = None,
        bins: int | None = None, offsets: Any = None) -> Array:
    """The least element, or NaN if there is one. -0 is less than +0."""
    return reduce(_MIN, a, axis, None, out, keepdims, initial, where, by, bins, offsets)


def nanmin(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False,
           initial: Any = None, where: Any = True, *, by: Any = None,
           bins: int | None = None, offsets: Any = None) -> Array:
    """The least element that is not NaN, or NaN if there is none."""
    return reduce(_NANMIN, a, axis, None, out, keepdims, initial, where, by, bins,
                  offsets)


def max(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False,
        initial: Any = None, where: Any = True, *, by: Any = None,
        bins: int | None = None, offsets: Any = None) -> Array:
    """The greatest element, or NaN if there is one. -0 is less than +0."""
    return reduce(_MAX, a, axis, None, out, keepdims, initial, where, by, bins, offsets)


def nanmax(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False,
           initial: Any = None, where: Any = True, *, by: Any = None,
           bins: int | None = None, offsets: Any = None) -> Array:
    """The greatest element that is not NaN, or NaN if there is none."""
    return reduce(_NANMAX, a, axis, None, out, keepdims, initial, where, by, bins,
                  offsets)


def argmin(a: Any, axis: Axis = None, out: Array = None, *, keepdims: bool = False,
           where: Any = True, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """The index of the first least element or NaN, or -1 if none is kept."""
    return reduce(_ARGMIN, a, axis, None, out, keepdims, None, where, by, bins, offsets)


def nanargmin(a: Any, axis: Axis = None, out: Array = None, *, keepdims: bool = False,
              where: Any = True, by: Any = None, bins: int | None = None,
              offsets: Any = None) -> Array:
    """The index of the first least element that is not NaN."""
    return reduce(_NANARGMIN, a, axis, None, out, keepdims, None, where, by, bins,
                  offsets)


def argmax(a: Any, axis: Axis = None, out: Array = None, *, keepdims: bool = False,
           where: Any = True, by: Any = None, bins: int | None = None,
           offsets: Any = None) -> Array:
    """The index of the first greatest element or NaN, or -1 if none is kept."""
    return reduce(_ARGMAX, a, axis, None, out, keepdims, None, where, by, bins, offsets)


def nanargmax(a: Any, axis: Axis = None, out: Array = None, *, keepdims: bool = False,
              where: Any = True, by: Any = None, bins: int | None = None,
              offsets: Any = None) -> Array:
    """The index of the first greatest element that is not NaN."""
    return reduce(_NANARGMAX, a, axis, None, out, keepdims, None, where, by, bins,
                  offsets)


def any(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False, *,
        where: Any = True, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """Whether some element is not zero. A NaN is not."""
    return reduce(_ANY, a, axis, None, out, keepdims, None, where, by, bins, offsets)


def all(a: Any, axis: Axis = None, out: Array = None, keepdims: bool = False, *,
        where: Any = True, by: Any = None, bins: int | None = None,
        offsets: Any = None) -> Array:
    """Whether no element is zero."""
    return reduce(_ALL, a, axis, None, out, keepdims, None, where, by, bins, offsets)


def count_nonzero(a: Any, axis: Axis = None, *, out: Array = None,
                  keepdims: bool = False, where: Any = True, by: Any = None,
                  bins: int | None = None, offsets: Any = None) -> Array:
    """The number of elements that are not zero."""
    return reduce(_COUNT_NONZERO, a, axis, None, out, keepdims, None, where, by, bins,
                  offsets)


def cumsum(a: Any, axis: SupportsIndex | None = None, dtype: Any = None,
           out: Array = None, *, initial: Any = None, offsets: Any = None) -> Array:
    """Each prefix's exact sum, rounded once. It starts again at each offset."""
    return scan(_CUMSUM, a, axis, dtype, out, initial, offsets)


def nancumsum(a: Any, axis: SupportsIndex | None = None, dtype: Any = None,
              out: Array = None, *, initial: Any = None, offsets: Any = None) -> Array:
    """As `cumsum`, taking each NaN for 0."""
    return scan(_NANCUMSUM, a, axis, dtype, out, initial, offsets)
