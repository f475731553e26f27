"""Reading and checking the optional arguments."""

import numbers
import operator
from typing import Any

import numpy as np

from ._call import Array, Shape
from ._library import Library
from ._shapes import check_fit
from ._types import HALVES, INTEGERS, name_of


def read_count(value: Any, name: str) -> int:
    if type(value) is not int:
        if isinstance(value, float | np.floating) and float(value).is_integer():
            value = int(value)
        if not isinstance(value, numbers.Integral):
            raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < 0:
        raise ValueError(f"{name} must not be negative, but is {value}")
    return operator.index(value)


def read_integers(library: Library, value: Any, name: str, like: Array) -> Array:
    library.check_groups(name)
    array = library.take(value, name, like)
    if name_of(array.dtype) in INTEGERS:
        return array
    if 0 in array.shape:  # an empty list is of floats
        return library.cast(array, "int32")
    raise TypeError(f"{name} must hold integers, not {name_of(array.dtype)}")


def read_where(library: Library, value: Any, like: Array, shape: Shape) -> Array:
    if not hasattr(value, "dtype"):
        value = np.asarray(value, bool)
    mask = library.take(value, "where", like)
    if name_of(mask.dtype) != "bool":
        raise TypeError(f"where must hold bools, not {name_of(mask.dtype)}")
    if (own := tuple(mask.shape)) != shape:
        check_fit("where", own, shape)
    return mask


def read_offsets(library: Library, value: Any, like: Array) -> Array:
    offsets = read_integers(library, value, "offsets", like)
    if offsets.ndim != 1 or not offsets.shape[0]:
        raise ValueError(
            "offsets must be a vector, one longer than the number of segments, but has "
            f"the shape {tuple(offsets.shape)}"
        )
    if name_of(offsets.dtype) not in ("int64", "int32"):
        offsets = library.cast(offsets, library.held_as()("int64"))
    return library.contiguous(offsets)


def read_dtype(dtype: Any, out: Array) -> str | None:
    """A result that is bound for an `out` of floats is rounded straight to them."""
    if dtype is not None:
        return name_of(dtype if type(dtype).__module__ == "torch" else np.dtype(dtype))
    name = name_of(out.dtype)
    return None if name in INTEGERS or name in HALVES else name


def check_out_shape(out: Array, shape: Shape) -> None:
    if tuple(out.shape) != shape:
        raise ValueError(
            f"out has the shape {tuple(out.shape)}, but the result has {shape}"
        )
