from collections.abc import Sequence

from ._call import Array, Call

MAX_RANK: int
VERSION: str

def run(call: Call, operands: Sequence[object], out: object, stream: int) -> None:
    """Makes the call. Each array is NumPy's or a DLPack capsule, and `out` is contiguous."""

def wait(stream: int) -> None:
    """Waits for a stream, and raises what this thread's queued calls have found."""

def gather(call: Call, operands: Sequence[object], results: int) -> bytes:
    """Gives the exact states of the call's results, packed."""

def merge(parts: tuple[bytes, ...]) -> bytes:
    """Gives the states of all the chunks together."""

def finish(call: Call, operands: Sequence[object], states: bytes, out: Array) -> None:
    """Rounds states. The call and its operands are the gathering's, but of no elements."""

def last_backend() -> str:
    """Gives "cuda" or "cpu": where this thread's last call ran."""
