"""Exact answers from fractions, and comparison by bits."""

import math
from fractions import Fraction

import numpy as np


def rounded(value, dtype):
    """A Fraction rounded to nearest, with ties to even. None stands for NaN."""
    make, info = np.dtype(dtype).type, np.finfo(dtype)
    if not value:
        return make("nan" if value is None else 0)
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(size / unit) * unit
    magnitude = math.inf if size > Fraction(float(info.max)) else float(size)
    return make(-magnitude if value < 0 else magnitude)


def root(value):
    """A Fraction that rounds as the square root of `value` does."""
    if value is None:
        return None
    scale = 2**1200  # finer than any float's last place
    below = math.isqrt(math.floor(value * scale**2))
    inexact = below**2 != value * scale**2
    return Fraction(2 * below + inexact, 2 * scale)


def fractions(array):
    return [Fraction(v) for v in np.ravel(array).tolist()]


def dot(x, y):
    return sum(a * b for a, b in zip(x, y, strict=True))


def mean(x, w):
    return dot(x, w) / sum(w) if sum(w) else None


def cov(x, y, w, ddof):
    if sum(w) <= ddof:
        return None
    mx, my = mean(x, w), mean(y, w)
    return dot([(a - mx) * (b - my) for a, b in zip(x, y)], w) / (sum(w) - ddof)


def assert_same(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert got.tobytes() == expected.tobytes(), f"{got!r} is not {expected!r}"


def awkward(shape, dtype="float64", seed=0):
    """Data whose plain sums depend on their order."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.7
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    spread = 4 if dtype.itemsize == 2 else 30
    parts = rng.normal(size=(2, *shape)) * 2.0 ** rng.integers(-spread, spread, shape)
    return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
