"""CuPy's arrays, on their GPU's current stream."""

from typing import Any

import cupy

from . import _native
from ._call import Array, Call, Operands, Shape
from ._library import Library, leaves_gaps, on_host

_SAME_STREAM = -1  # DLPack's word for a consumer that needs no ordering


def _check_device(array: Array, name: str, like: Array) -> None:
    if array.device.id != like.device.id:
        raise ValueError(
            f"{name} is on GPU {array.device.id}, but the data is on GPU {like.device.id}"
        )


class _CuPy(Library):
    name = "CuPy"
    xp = cupy
    array_type = cupy.ndarray

    def take(self, value: Any, name: str, like: Array = None) -> Array:
        if not isinstance(value, cupy.ndarray):
            with like.device:
                return cupy.asarray(on_host(value, name))
        if like is not None:
            _check_device(value, name, like)
        # DLPack counts strides in elements, and a complex view may step by halves.
        if value.dtype.kind == "c" and any(s % value.itemsize for s in value.strides):
            return self.contiguous(value)
        return value

    def cast(self, array: Array, to: str) -> Array:
        with array.device:
            return array.astype(to)

    def contiguous(self, array: Array) -> Array:
        with array.device:
            return cupy.ascontiguousarray(array)

    def is_at_hand(self, array: Array) -> bool:
        return False

    def compute(self, call: Call, operands: Operands, shape: Shape) -> Array:
        make = cupy.zeros if leaves_gaps(call, operands) else cupy.empty
        with operands[0].device:
            out = make(shape, call.out_type)
            *capsules, written = [
                a if a is None else a.__dlpack__(stream=_SAME_STREAM)
                for a in (*operands, out)
            ]
            _native.run(call, capsules, written, cupy.cuda.get_current_stream().ptr)
        return out

    def check_out(self, out: Array, like: Array) -> None:
        super().check_out(out, like)
        _check_device(out, "out", like)

    def wait(self, array: Array) -> None:
        with array.device:
            _native.wait(cupy.cuda.get_current_stream().ptr)


LIBRARY = _CuPy()
