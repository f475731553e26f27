"""Results have the bits of the exact answer, rounded once."""

import itertools
from fractions import Fraction

import exact
import numpy as np
import pytest
import warpfold as wf
from exact import assert_same, awkward, fractions, root, rounded
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp


@st.composite
def vectors(draw, count, dtypes=("f2", "f4", "f8")):
    dtype, length = np.dtype(draw(st.sampled_from(dtypes))), draw(st.integers(0, 12))
    finite = hnp.from_dtype(dtype, allow_nan=False, allow_infinity=False)
    return [draw(hnp.arrays(dtype, length, elements=finite)) for _ in range(count)]


@given(vectors(2))
def test_sums(drawn):
    a, b = drawn
    x, y = fractions(a), fractions(b)
    assert_same(wf.sum(a), rounded(sum(x), a.dtype))
    assert_same(wf.norm(a, 1), rounded(sum(map(abs, x)), a.dtype))
    assert_same(wf.norm(a), rounded(root(exact.dot(x, x)), a.dtype))
    assert_same(wf.dot(a, b), rounded(exact.dot(x, y), a.dtype))
    assert_same(wf.sum(a, weights=b), rounded(exact.dot(x, y), a.dtype))
    prefixes = [rounded(s, a.dtype) for s in itertools.accumulate(x)]
    assert_same(wf.cumsum(a), np.array(prefixes, a.dtype))
    for dtype in "f4", "f8":
        assert_same(wf.sum(a, dtype=dtype), rounded(sum(x), dtype))
        assert_same(wf.sum(a, out=np.empty((), dtype)), rounded(sum(x), dtype))


@given(
    vectors(3, ("f2", "f4", "f8", "i2", "i8", "u8")), st.integers(0, 2), st.booleans()
)
def test_statistics(drawn, ddof, weighted):
    a, b, weights = drawn
    weights = np.maximum(weights, 0) if weighted else None
    dtype = a.dtype if a.dtype.kind == "f" else "f8"
    x, y, w = (
        fractions(a),
        fractions(b),
        fractions(weights) if weighted else [1] * len(a),
    )
    variance, options = exact.cov(x, x, w, ddof), {"ddof": ddof, "weights": weights}
    assert_same(wf.mean(a, weights=weights), rounded(exact.mean(x, w), dtype))
    assert_same(wf.var(a, **options), rounded(variance, dtype))
    assert_same(wf.std(a, **options), rounded(root(variance), dtype))
    assert_same(wf.cov(a, b, **options), rounded(exact.cov(x, y, w, ddof), dtype))


def test_complex_numbers():
    a, b = awkward((50,), "c16"), awkward((50,), "c16", seed=1)
    ar, ai, br, bi = map(fractions, (a.real, a.imag, b.real, b.imag))
    real = exact.dot(ar, br) + exact.dot(ai, bi)
    imaginary = exact.dot(ar, bi) - exact.dot(ai, br)
    assert wf.vdot(a, b) == complex(real, imaginary)
    assert wf.cumsum(a)[-1] == wf.sum(a) == complex(sum(ar), sum(ai))
    assert wf.var(a) == float(sum(exact.cov(p, p, [1] * 50, 0) for p in (ar, ai)))


def test_the_initial_value_joins_before_the_rounding():
    assert wf.sum([1e100, 1.0], initial=-1e100) == 1
    assert wf.cumsum([1e100, 1.0], initial=-1e100).tolist() == [0, 1]


def test_a_float32_mean_down_a_long_axis():
    a = np.broadcast_to(np.float32(0.1), (1 << 22, 2))
    assert_same(wf.mean(a, axis=0), a[0])


def test_skipping_drops_the_weight_too():
    assert wf.nanmean([10, np.nan, 20], weights=[1, 5, 3]) == 17.5
    assert wf.nanvar([10, 7, 20], weights=[1, np.nan, 3]) == 18.75
    assert wf.nansum([10, np.nan, 20], weights=[1, 5, 3]) == 70
    assert wf.nancov([1, np.nan, 3, 5], [2, 0, 6, np.nan]) == 4


GROUPED = "sum mean var std nansum nanmean nanvar any all count_nonzero norm".split()


@pytest.mark.parametrize("name", GROUPED)
def test_a_group_is_the_plain_call_on_its_elements(name):
    f, a = getattr(wf, name), awkward((3, 40, 2))
    a[1, 5, 0] = np.nan
    keys, offsets = np.random.default_rng(0).integers(-1, 4, 40), [2, 2, 9, 38]
    bins = [f(a[:, keys == k], axis=1) for k in range(5)]
    assert_same(f(a, axis=1, by=keys), np.stack(bins[:4], axis=1))
    assert_same(f(a, axis=1, by=keys, bins=5), np.stack(bins, axis=1))
    segments = [f(a[:, i:j], axis=1) for i, j in itertools.pairwise(offsets)]
    assert_same(f(a, axis=-2, offsets=offsets), np.stack(segments, axis=1))


def test_keys():
    x, keys = np.array([1.0, 2, 4, 8]), np.array([2, 0, 2, 1])
    assert wf.sum(x, by=keys).tolist() == [2, 8, 5]
    assert wf.dot(x, x, by=keys).tolist() == [4, 64, 17]
    assert wf.argmax(x, by=keys, bins=4).tolist() == [1, 3, 2, -1]
    assert wf.max(x, by=keys, bins=4).tolist() == [2, 8, 4, -np.inf]
    assert wf.sum(x, by=x > 3).tolist() == [3, 12]
    assert wf.mean(x, by=keys, weights=[3, 1, 1, 1]).tolist() == [2, 8, Fraction(7, 4)]
    assert wf.sum(x, by=[-1] * 4).shape == wf.sum([], by=[]).shape == (0,)
    assert wf.sum([], by=[], bins=2).tolist() == [0, 0]


@pytest.mark.parametrize("padding", [0, 7])
def test_bins_stand_where_the_first_reduced_axis_did(padding):
    a = np.arange(24).reshape((2, 3, 4) + (1,) * padding)
    keys = np.array([[0, 1, 1, 1], [2, 2, 2, 0]])
    expected = [a.swapaxes(1, 2)[keys == k].sum(axis=0) for k in range(3)]
    assert_same(wf.sum(a, axis=(0, 2), by=keys), expected)
    assert_same(wf.sum(a, (0, 2), keepdims=True, by=keys), np.expand_dims(expected, 2))


def test_a_scan_starts_again_at_each_offset():
    assert wf.cumsum([1, 2, 3, 4, 5, 6], offsets=[1, 3, 5]).tolist() == [
        0,
        2,
        5,
        4,
        9,
        0,
    ]
