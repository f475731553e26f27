"""NumPy's masked arrays."""

from collections.abc import Sequence

import numpy as np

from ._call import Array

_MASK = 2  # its place among the operands


def unmask(operands: Sequence[Array]) -> tuple[Sequence[Array], bool]:
    """Leaves out each position where an operand is masked, and says if any could be."""
    masked = [a for a in operands if isinstance(a, np.ma.MaskedArray)]
    if not masked:
        return operands, False
    plain = [a if a is None else np.asarray(a) for a in operands]
    for a in masked:
        if a.mask is not np.ma.nomask:
            kept = np.logical_not(a.mask)
            earlier = plain[_MASK]
            plain[_MASK] = np.asarray(kept if earlier is None else kept & earlier)
    return plain, True
