"""JAX's arrays.

JAX has no current stream, and reuses a buffer as soon as its own work on it is queued.
So a call is made from within a computation of XLA's, which lends its stream.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.buffer_callback import buffer_callback

from . import _native
from ._call import Array, Call, Operands, Shape
from ._library import Library, as_it_is, leaves_gaps, on_host

_DLPACK_CPU = 1
_HALVED = {
    "int64": "int32",
    "uint64": "uint32",
    "float64": "float32",
    "complex128": "complex64",
}


def _without_x64(name: str) -> str:
    return _HALVED.get(name, name)


def _run(call: Call, context: Any, out: Any, zeros: Any, operands: Operands) -> None:
    on_gpu = out.__dlpack_device__()[0] != _DLPACK_CPU
    stream = context.stream if on_gpu else 0
    capsules = [a if a is None else a.__dlpack__() for a in operands]
    _native.run(call, capsules, out.__dlpack__(), stream)
    # Only this thread, which may be XLA's, can learn that keys or offsets were bad.
    if on_gpu and any(a is not None for a in operands[4:]):
        _native.wait(stream)


def _refuse_gradients(*_: Any) -> Any:
    raise TypeError(
        "warpfold computes no gradients; pass the data through jax.lax.stop_gradient"
    )


def _compute(call: Call, operands: Operands, shape: Shape) -> Array:
    # Without x64, a 64-bit integer is written over two words, and the low one is kept.
    held = LIBRARY.held_as()(call.out_type)
    halved = held != call.out_type
    room = jax.ShapeDtypeStruct((*shape, 2) if halved else shape, held)
    zeros = jnp.zeros(room.shape, held) if leaves_gaps(call, operands) else None
    callback = jax.custom_jvp(
        buffer_callback(
            functools.partial(_run, call),
            room,
            vmap_method="sequential",
            input_output_aliases=None if zeros is None else {0: 0},
        )
    )
    callback.defjvp(_refuse_gradients)
    out = callback(zeros, operands)
    return out[..., 0] if halved else out


_compiled = jax.jit(_compute, static_argnums=(0, 2))


class _Jax(Library):
    name = "JAX"
    xp = jnp

    def take(self, value: Any, name: str, like: Array = None) -> Array:
        return (
            value if isinstance(value, jax.Array) else jnp.array(on_host(value, name))
        )

    def held_as(self) -> Callable[[str], str]:
        return as_it_is if jax.config.jax_enable_x64 else _without_x64

    def contiguous(self, array: Array) -> Array:
        return array

    def is_at_hand(self, array: Array) -> bool:
        return False

    def compute(self, call: Call, operands: Operands, shape: Shape) -> Array:
        return _compiled(call, operands, shape)

    def check_out(self, out: Array, like: Array) -> None:
        raise TypeError("JAX's arrays are immutable, so there can be no out")

    def wait(self, array: Array) -> None:
        array.block_until_ready()


LIBRARY = _Jax()
