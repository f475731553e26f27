"""An array library as a call sees it. This is NumPy's, from which the others differ."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._call import Array, Call, Operands, Shape
from ._types import Types, name_of


def as_it_is(name: str) -> str:
    return name


class Library:
    name = "NumPy"
    xp: Any = np  # for broadcast_to, moveaxis and where
    array_type: Any = np.ndarray

    def take(self, value: Any, name: str, like: Array = None) -> Array:
        """Makes an operand an array of this library's, beside `like`, that C can read."""
        if type(value) is not np.ndarray and not isinstance(value, np.ma.MaskedArray):
            only_dlpack = hasattr(value, "__dlpack__") and not hasattr(
                value, "__array__"
            )
            value = np.from_dlpack(value) if only_dlpack else np.asarray(value)
        if value.dtype.isnative and value.flags.aligned:
            return value
        return value.astype(value.dtype.newbyteorder("="))

    def held_as(self) -> Callable[[str], str]:
        """Gives the function from a type to that which stands for it in results."""
        return as_it_is

    def cast(self, array: Array, to: str) -> Array:
        return array.astype(to)

    def contiguous(self, array: Array) -> Array:
        return self.xp.ascontiguousarray(array)

    def is_at_hand(self, array: Array) -> bool:
        """Whether its values can be read without a wait."""
        return True

    def bytes_of(self, initial: Any, types: Types) -> bytes:
        value = np.array(
            initial.item() if hasattr(initial, "item") else initial, types.result
        )
        if value.ndim:
            raise ValueError(f"initial must be one number, not {initial!r}")
        if value.dtype.kind == "c" and types.computed != types.result:
            raise TypeError("initial needs complex data if dtype is complex")
        return value.astype(types.computed).tobytes()

    def compute(self, call: Call, operands: Operands, shape: Shape) -> Array:
        make = np.zeros if leaves_gaps(call, operands) else np.empty
        out = make(shape, call.out_type)
        _native.run(call, operands, out, 0)
        return out

    def check_groups(self, name: str) -> None:
        """Raises if this library takes no keys or offsets."""

    def check_out(self, out: Array, like: Array) -> None:
        if not isinstance(out, self.array_type):
            raise TypeError(
                f"out must be a {self.name} array, not {type(out).__name__}"
            )

    def wait(self, array: Array) -> None:
        pass


def leaves_gaps(call: Call, operands: Operands) -> bool:
    """A scan does not write the positions that are in no segment."""
    return operands[5] is not None and call.operation == "cumsum"


NUMPY = Library()


def on_host(value: Any, name: str) -> Array:
    """Takes an operand that is on its way to another library."""
    array = NUMPY.take(value, name)
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, so the data must be NumPy's too")
    name_of(array.dtype)
    return array


# Nothing here imports these: an array of theirs shows that the program has.
_OTHERS = (
    ("torch", "Tensor", "._torch"),
    ("cupy", "ndarray", "._cupy"),
    ("jax", "Array", "._jax"),
    ("dask.array", "Array", "._dask"),
)
_known: dict[type, Library] = {}


def _find(value: Any) -> Library:
    for module, array_type, ours in _OTHERS:
        if isinstance(value, getattr(sys.modules.get(module), array_type, ())):
            library: Library = importlib.import_module(ours, __package__).LIBRARY
            return library
    return NUMPY


def library_of(value: Any) -> Library:
    return _known.get(type(value)) or _known.setdefault(type(value), _find(value))
