"""NumPy's rules for axes and broadcasting."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._call import Array, Shape

Axis: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None


class Layout(NamedTuple):
    axes: Shape  # in the caller's order
    bits: int
    length: int  # of one result's data
    out: Shape


def read_axis(axis: Any) -> Shape | int | None:
    """Makes an axis of plain integers, and so fit to key a cache."""
    if axis is None or type(axis) is int:
        return axis
    if isinstance(axis, tuple | list):
        return tuple(map(operator.index, axis))
    return operator.index(axis)


@functools.lru_cache(maxsize=1024)
def lay_out(
    shape: Shape, axis: Shape | int | None, keepdims: bool, groups: int | None
) -> Layout:
    """An axis of `groups`, if there are any, replaces the first that is reduced."""
    if axis is None or (not shape and axis in (0, -1)):
        axes = tuple(range(len(shape)))
    else:
        axes = normalize_axis_tuple(axis, len(shape))
    first = min(axes, default=len(shape))
    after = [
        1 if k in axes else shape[k]
        for k in range(first + 1, len(shape))
        if keepdims or k not in axes
    ]
    between = [groups] if groups is not None else [1] if keepdims and axes else []
    return Layout(
        axes,
        sum(1 << k for k in axes),
        math.prod(shape[k] for k in axes),
        (*shape[:first], *between, *after),
    )


@functools.lru_cache(maxsize=1024)
def broadcast(a: Shape, b: Shape) -> Shape:
    return np.broadcast_shapes(a, b)


@functools.lru_cache(maxsize=1024)
def check_fit(name: str, own: Shape, shape: Shape) -> None:
    ends = zip(reversed(own), reversed(shape))
    if len(own) > len(shape) or any(mine not in (1, whole) for mine, whole in ends):
        raise ValueError(
            f"{name} has the shape {own}, which cannot be broadcast to {shape}"
        )


def align(xp: Any, name: str, operand: Array, shape: Shape, axes: Shape) -> Array:
    """What has the shape of the reduced axes lies along them, as in numpy.average."""
    own = tuple(operand.shape)
    if own == shape:
        return operand
    if 0 < len(own) < len(shape) and own == tuple(shape[k] for k in axes):
        padded = operand.reshape(own + (1,) * (len(shape) - len(own)))
        return xp.moveaxis(padded, tuple(range(len(own))), axes)
    check_fit(name, own, shape)
    return operand


def fold(
    xp: Any, operands: Iterable[Array], shape: Shape, axes: Shape
) -> tuple[Shape, list[Array]]:
    """Reshapes operands, by a copy if need be, to three axes. The second is reduced."""
    first = min(axes)
    moved = tuple(sorted(axes)), tuple(range(first, first + len(axes)))
    after = [extent for k, extent in enumerate(shape) if k > first and k not in axes]
    parts = shape[:first], [shape[k] for k in axes], after
    folded = tuple(map(math.prod, parts))
    return folded, [
        a
        if a is None
        else xp.moveaxis(xp.broadcast_to(a, shape), *moved).reshape(folded)
        for a in operands
    ]
