"""What the C library is asked to do, apart from where the data lies."""

from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

# x, y, the mask, weights, keys and offsets. All but x may be None, and all but the
# offsets, which are contiguous, are broadcast to the call's shape.
Operands: TypeAlias = tuple[Array, ...]


class Call(NamedTuple):
    """Types go by NumPy's names, since PyTorch has a bfloat16 and NumPy may not."""

    operation: str
    skip_nan: bool
    shape: Shape
    axes: int  # a bit for each
    types: tuple[str | None, ...]  # of x, y, the weights, the keys and the offsets
    out_type: str
    ddof: int
    bins: int
    initial: bytes | None
