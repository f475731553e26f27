"""The general calls, on PyTorch tensors of outer x n x inner elements."""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

from gpu_sweep_rows import Arrays, Operation

TYPES = {
    "f32": 1,
    "f64": 2,
    "i32": 3,
    "i64": 4,
    "u8": 7,
    "cf32": 8,
    "cf64": 9,
    "i8": 10,
    "i16": 11,
    "f16": 13,
    "bf16": 14,
}
OPS = {
    "sum": 0,
    "dot": 3,
    "dotc": 4,
    "nrm2": 5,
    "mean": 6,
    "var": 7,
    "prod": 9,
    "max": 11,
    "maxabs": 12,
    "argmax": 14,
    "any": 18,
    "count_nonzero": 20,
    "cov": 21,
}
MAPS = {"none": 0, "square": 2, "abs_diff": 4, "squared_diff": 5, "length": 8}
BACKENDS = {"cpu": 2, "cuda": 3}
SKIP_NAN = 1


class View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", ctypes.POINTER(c_size_t)),
        ("strides", ctypes.POINTER(c_ssize_t)),
        ("memory", c_int),
    )


class Segments(ctypes.Structure):
    _fields_ = (
        ("offsets", c_void_p),
        ("count", c_size_t),
        ("type", c_int),
        ("memory", c_int),
    )


class Reduction(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("op", c_int),
        ("map", c_int),
        ("flags", c_uint),
        ("axes", c_uint),
        *((name, View) for name in ("x", "y", "mask", "out")),
        ("segments", Segments),
        ("initial", c_void_p),
        ("ddof", c_size_t),
        ("components", c_size_t),
        ("x_rest", c_void_p),
        ("y_rest", c_void_p),
        ("keys", View),
        ("bins", c_size_t),
        ("first_key", c_size_t),
        ("weights", View),
    )


class Scan(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("op", c_int),
        ("flags", c_uint),
        ("axis", c_int),
        ("exclusive", c_int),
        ("x", View),
        ("out", View),
        ("segments", Segments),
        ("total", View),
        ("initial", c_void_p),
        ("carry", c_void_p),
    )


def view(a: Any, type_name: str) -> View:
    if a is None:
        return View()
    shape = (c_size_t * 3)(*a.shape[:3])
    strides = (c_ssize_t * 3)(*(step * a.element_size() for step in a.stride()[:3]))
    return View(a.data_ptr(), TYPES[type_name], 3, shape, strides)


class Context:
    def __init__(self, library: ctypes.CDLL, backend: str) -> None:
        self.library, self.handle = library, c_void_p()
        library.wf_last_error.restype = ctypes.c_char_p
        self.require(library.wf_context_create(ctypes.byref(self.handle)))
        self.require(library.wf_context_set_backend(self.handle, BACKENDS[backend]))

    def require(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.wf_last_error().decode())

    def call(
        self,
        op: Operation,
        a: Arrays,
        out: Any,
        offsets: Any = None,
        skip_nan: bool = False,
        whole: bool = False,
    ) -> Callable[[], None]:
        """Works along the middle axis, or over the `whole` array. `out` is contiguous."""
        d: Any
        if op.scans:
            d = Scan(axis=1)
        else:
            d = Reduction(map=MAPS[op.map], axes=0 if whole else 2)
            setattr(d, "weights" if op.weighted else "y", view(a.y, op.type))
            d.mask, d.components = view(a.mask, "u8"), op.components
        d.size, d.op, d.flags = ctypes.sizeof(d), OPS[op.op], SKIP_NAN * skip_nan
        d.x, d.out = view(a.x, op.type), View(out.data_ptr())
        if offsets is not None:
            d.segments = Segments(offsets.data_ptr(), len(offsets) - 1)
        function = self.library.wf_scan if op.scans else self.library.wf_reduce
        return lambda: self.require(function(self.handle, ctypes.byref(d)))

    def sum_by_key(
        self, type_name: str, x: Any, keys: Any, out: Any
    ) -> Callable[[], None]:
        """All three are contiguous, and the keys are int32."""
        function = getattr(self.library, f"wf_sum_by_key_{type_name}")
        values, numbers, sums = (c_void_p(a.data_ptr()) for a in (x, keys, out))
        n, bins = c_size_t(len(x)), c_size_t(len(out))
        return lambda: self.require(
            function(self.handle, values, n, numbers, bins, sums)
        )
