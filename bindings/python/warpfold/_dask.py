"""Dask's arrays: each chunk gives exact states, which merge in any order, and round once.

Between those steps, a chunk is an array of one object, a `_States`.
"""

import dataclasses
import functools
import math
from typing import Any

import dask.array as da
import numpy as np

from . import _native
from ._call import Array, Call, Operands, Shape
from ._library import NUMPY, Library
from ._masks import unmask

_ADDITIVE = set("sum dot dotc mean var std cov asum nrm2 any all count_nonzero".split())


@dataclasses.dataclass(frozen=True)
class _States:
    shape: Shape  # of the results, with 1 for each reduced axis
    packed: bytes

    def __sizeof__(self) -> int:
        return len(self.packed)

    def boxed(self) -> Array:
        return np.full((1,) * len(self.shape), self, object)


def _gather(call: Call, *chunks: Array) -> Array:
    operands, _ = unmask([c if c is None else NUMPY.take(c, "a") for c in chunks])
    shape = np.broadcast_shapes(*(a.shape for a in operands if a is not None))
    kept = tuple(1 if call.axes >> k & 1 else n for k, n in enumerate(shape))
    call = call._replace(shape=shape)
    packed = _native.gather(call, (*operands, None, None), math.prod(kept))
    return _States(kept, packed).boxed()


def _pass_on(boxes: Array, **_: Any) -> Array:
    return boxes


def _merge(boxes: Array, **_: Any) -> Array:
    packed = _native.merge(tuple(states.packed for states in boxes.flat))
    return _States(boxes.flat[0].shape, packed).boxed()


def _finish(call: Call, box: Array) -> Array:
    states = box.item()
    out = np.empty(states.shape, call.out_type)
    x, y, weights = (name and np.empty(0, name) for name in call.types[:3])
    operands = x, y, None, weights, None, None
    _native.finish(call._replace(shape=(0,), axes=1), operands, states.packed, out)
    return out


class _Dask(Library):
    name = "Dask"
    xp = da

    def take(self, value: Any, name: str, like: Array = None) -> Array:
        if not isinstance(value, da.Array):
            return da.from_array(NUMPY.take(value, name), asarray=False)
        # Dask's blockwise miscounts the chunks of such an axis if some are empty.
        if 0 in value.shape and value.npartitions > 1 and not math.isnan(value.size):
            return da.empty(value.shape, dtype=value.dtype, chunks=-1)
        short = {
            k: -1 for k, n in enumerate(value.shape) if n <= 1 < value.numblocks[k]
        }
        return value.rechunk(short) if short else value

    def check_groups(self, name: str) -> None:
        raise NotImplementedError(f"warpfold takes no {name} with a Dask array")

    def is_at_hand(self, array: Array) -> bool:
        return False

    def compute(self, call: Call, operands: Operands, shape: Shape) -> Array:
        if call.operation not in _ADDITIVE:
            raise NotImplementedError(
                f"warpfold has no {call.operation} of a Dask array; use Dask's own, or "
                "map_blocks"
            )
        rank = len(call.shape)
        every = tuple(range(rank))
        axes = tuple(k for k in every if call.axes >> k & 1)
        arguments: list[Any] = []
        for a in operands[:4]:
            arguments += [a, None if a is None else every[rank - a.ndim :]]
        chunks, _ = da.unify_chunks(*arguments)
        boxes = np.empty((0,) * rank, object)
        states = da.blockwise(
            functools.partial(_gather, call),
            every,
            *arguments,
            adjust_chunks=dict.fromkeys(every, 1),
            meta=boxes,
            token="warpfold-gather",
        )
        merged = da.reduction(
            states,
            _pass_on,
            _merge,
            axis=axes,
            keepdims=True,
            dtype=object,
            meta=boxes,
            name="warpfold-merge",
        )
        results = merged.map_blocks(
            functools.partial(_finish, call),
            chunks=tuple((1,) if k in axes else chunks[k] for k in every),
            meta=np.empty((0,) * rank, call.out_type),
            token="warpfold-finish",
        )
        if len(shape) == rank - len(axes):
            return results.squeeze(axes)
        return results if len(shape) == rank else results.reshape(shape)

    def check_out(self, out: Array, like: Array) -> None:
        raise TypeError("a Dask array's result is lazy, so there can be no out")


LIBRARY = _Dask()
