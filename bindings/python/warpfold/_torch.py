"""PyTorch's tensors, on the CPU or on their GPU's current stream."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

from . import _native
from ._call import Array, Call, Operands, Shape
from ._library import Library, leaves_gaps, on_host
from ._types import Types


def _held_as(name: str) -> str:
    """PyTorch can do next to nothing with a uint64, and its own sums are signed."""
    return "int64" if name == "uint64" else name


def _check(tensor: Array, name: str, like: Array) -> None:
    if tensor.requires_grad:
        raise TypeError(
            f"{name} has requires_grad set, and warpfold computes no gradients; "
            "pass its detach()"
        )
    if not (tensor.is_cuda or tensor.is_cpu) or tensor.layout is not torch.strided:
        raise TypeError(
            f"{name} must be a dense tensor on the CPU or a CUDA GPU, but is "
            f"{tensor.layout} on {tensor.device}"
        )
    if like is not None and tensor.device != like.device:
        raise ValueError(
            f"{name} is on {tensor.device}, but the data is on {like.device}"
        )


def _stream_of(tensor: Array) -> int:
    if not tensor.is_cuda:
        return 0
    return int(torch.cuda.current_stream(tensor.get_device()).cuda_stream)


class _Torch(Library):
    name = "PyTorch"
    xp = torch
    array_type = torch.Tensor

    def take(self, value: Any, name: str, like: Array = None) -> Array:
        if not isinstance(value, torch.Tensor):
            # The copy is writable and has no negative stride, as PyTorch wants.
            return torch.from_numpy(on_host(value, name).copy()).to(like.device)
        _check(value, name, like)
        if value.is_conj() or value.is_neg():
            return value.resolve_conj().resolve_neg()
        return value

    def held_as(self) -> Callable[[str], str]:
        return _held_as

    def cast(self, array: Array, to: str) -> Array:
        if array.dtype is torch.uint64 and to == "int64":
            return array.view(torch.int64)
        return array.to(getattr(torch, to))

    def contiguous(self, array: Array) -> Array:
        return array.contiguous()

    def is_at_hand(self, array: Array) -> bool:
        return not array.is_cuda

    def bytes_of(self, initial: Any, types: Types) -> bytes:
        if types.result != "bfloat16":
            return super().bytes_of(initial, types)
        one = torch.tensor([float(initial)], dtype=torch.bfloat16, device="cpu")
        return bytes(one.view(torch.uint8).tolist())

    def compute(self, call: Call, operands: Operands, shape: Shape) -> Array:
        make = torch.zeros if leaves_gaps(call, operands) else torch.empty
        dtype = getattr(torch, call.out_type)
        out = make(shape, dtype=dtype, device=operands[0].device)
        capsules = [a if a is None else to_dlpack(a) for a in operands]
        _native.run(call, capsules, to_dlpack(out), _stream_of(out))
        return out

    def check_out(self, out: Array, like: Array) -> None:
        super().check_out(out, like)
        _check(out, "out", like)

    def wait(self, array: Array) -> None:
        if array.is_cuda:
            with torch.cuda.device(array.device):
                _native.wait(_stream_of(array))


LIBRARY = _Torch()
