"""NumPy's masked arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.ma import MaskedArray

from ._call import Array

_MASK = 2  # its place among the operands


def unmask(operands: Sequence[Array]) -> tuple[Sequence[Array], bool]:
    """Leaves out each position where an operand is masked, and says if any could be."""
    for a in operands:
        if a is not None and isinstance(a, MaskedArray):
            break
    else:
        return operands, False
    plain = [a if a is None else np.asarray(a) for a in operands]
    for a in operands:
        if np.ma.getmask(a) is not np.ma.nomask:
            kept = np.logical_not(a.mask)
            earlier = plain[_MASK]
            plain[_MASK] = np.asarray(kept if earlier is None else kept & earlier)
    return plain, True
