"""NumPy's reductions, exact and rounded once, with the same bits on every device.

They take arrays of NumPy, CuPy, PyTorch, JAX and Dask, and give one of the same library
on the same device. `axis`, `dtype`, `out`, `keepdims`, `initial`, `where` and `ddof`
are NumPy's. These are new:

weights
    Real numbers that broadcast to the data, or that have the shape of the reduced axes.
by
    Integer keys, shaped likewise. The reduced axes become one axis of bins, where the
    first of them was. A negative key leaves its element out.
bins
    How many bins there are. The default is the greatest key plus one.
offsets
    Cuts the one reduced axis into segments: result s is of offsets[s]:offsets[s + 1].
"""

from . import _native
from ._call import Array
from ._functions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    cumsum,
    max,
    mean,
    min,
    nanargmax,
    nanargmin,
    nancumsum,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
    prod,
    std,
    sum,
    var,
)
from ._library import library_of
from ._linear import cov, dot, nancov, norm, vdot

__version__ = _native.VERSION
__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cov",
    "cumsum",
    "dot",
    "last_backend",
    "max",
    "mean",
    "min",
    "nanargmax",
    "nanargmin",
    "nancov",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "norm",
    "prod",
    "std",
    "sum",
    "var",
    "vdot",
    "wait",
]


def wait(result: Array) -> Array:
    """Waits for a GPU to write `result`, and returns it.

    Raises ValueError if this thread's queued calls have met bad keys or offsets.
    """
    library_of(result).wait(result)
    return result


def last_backend() -> str:
    """Gives "cuda" or "cpu": where this thread's last call ran."""
    return _native.last_backend()
