"""Shapes, dtypes and refusals are NumPy's. The data is small integers, so values are too."""

import warnings

import numpy as np
import pytest
import warpfold as wf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

REALS = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
ALL = [*REALS, "c8", "c16"]
FLOATS = ["f4", "f8"]


@st.composite
def arrays(draw, dtypes, shape=None, nans=False):
    if shape is None:
        few = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3)
        shape = draw(few | few | hnp.array_shapes(min_dims=9, max_dims=9, max_side=2))
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    a = np.array(rng.integers(0, 3, shape), dtype)
    if dtype.kind == "c":
        a += 1j * rng.integers(0, 3, shape)
    if nans and dtype.kind in "fc":
        a[rng.random(shape) < 0.3] = np.nan
    layout = draw(st.sampled_from(["C", "F", "reversed", "spaced"]))
    if layout == "spaced":
        return np.stack([a, a], axis=-1)[..., 0]
    return (
        np.flip(a)
        if layout == "reversed" and shape
        else np.array(a, order="CF"[layout == "F"])
    )


def axes(rank, tuples=True):
    if not rank:
        return st.none()
    one = st.none() | st.integers(-rank, rank - 1)
    return one | hnp.valid_tuple_axes(rank) if tuples else one


def masks(shape):
    ends = st.integers(0, len(shape)).map(lambda k: shape[k:])
    shapes = ends.flatmap(lambda s: st.tuples(*(st.sampled_from([1, n]) for n in s)))
    return shapes.flatmap(lambda s: hnp.arrays(bool, s))


def compare(ours, theirs, *args, rounds=False, **options):
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = theirs(*args, **options)
        except (ValueError, TypeError) as error:
            with pytest.raises(type(error)):
                ours(*args, **options)
            return
    got = ours(*args, **options)
    assert isinstance(got, np.ndarray) == (np.ndim(expected) > 0)
    assert (got.shape, got.dtype) == (np.shape(expected), np.asarray(expected).dtype)
    if rounds:
        slack = 64 * np.finfo(got.dtype).eps
        np.testing.assert_allclose(got, expected, rtol=slack, atol=slack)
    else:
        np.testing.assert_array_equal(got, expected)


def check(data, name, dtypes, optional, tuples=True, rounds=False):
    a = data.draw(arrays(dtypes, nans=data.draw(st.booleans())))
    optional = {"axis": axes(a.ndim, tuples), **optional}
    if "where" in optional:
        optional["where"] = masks(a.shape)
    options = data.draw(st.fixed_dictionaries({}, optional=optional))
    compare(getattr(wf, name), getattr(np, name), a, rounds=rounds, **options)


KEEP = {"keepdims": st.booleans()}
MASKED = {**KEEP, "where": None}
STARTED = {**MASKED, "initial": st.integers(0, 2)}


@pytest.mark.parametrize("name", ["sum", "nansum", "any", "all"])
@given(st.data())
def test_totals(name, data):
    check(data, name, ALL, STARTED if "sum" in name else MASKED)


@pytest.mark.parametrize("name", ["prod", "nanprod", "min", "max", "nanmin", "nanmax"])
@given(st.data())
def test_products_and_extremes(name, data):
    # NumPy's products of floats overflow on the way.
    small = [t for t in REALS if "prod" not in name or t not in ("f2", "f4")]
    check(data, name, small, STARTED)


@pytest.mark.parametrize("name", ["mean", "var", "std", "nanmean", "nanvar", "nanstd"])
@given(st.data())
def test_statistics(name, data):
    check(data, name, ALL, MASKED, rounds=True)


@pytest.mark.parametrize("name", ["argmin", "argmax", "nanargmin", "nanargmax"])
@given(st.data())
def test_indices(name, data):
    check(data, name, REALS, KEEP, tuples=False)


@given(st.data())
def test_count_nonzero(data):
    check(data, "count_nonzero", ALL, KEEP)


@pytest.mark.parametrize("name", ["cumsum", "nancumsum"])
@given(st.data())
def test_scans(name, data):
    check(data, name, ALL, {}, tuples=False)


@pytest.mark.parametrize("name", ["sum", "prod", "cumsum"])
@pytest.mark.parametrize("source", REALS)
def test_every_dtype_of_a_result(name, source):
    a = np.array([[1, 2, 0], [100, 100, 3]]).astype(source)
    for dtype in ALL:
        if source[0] != "f" or dtype[0] != "f" or name != "prod":
            compare(getattr(wf, name), getattr(np, name), a, axis=0, dtype=dtype)


@given(st.data())
def test_dot(data):
    shapes = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=2)
    a, b = (data.draw(arrays(ALL, data.draw(shapes))) for _ in "ab")
    compare(wf.dot, np.dot, a, b)
    compare(wf.vdot, np.vdot, a, b)


@pytest.mark.parametrize("first", ALL)
def test_every_pair_of_dtypes(first):
    for second in ALL:
        a, b = np.array([1, 2, 3]).astype(first), np.array([3, 0, 5]).astype(second)
        compare(wf.dot, np.dot, a, b)
        compare(lambda a, w: wf.sum(a, weights=w), lambda a, w: np.sum(a * w), a, b)
        if second in REALS:
            compare(wf.mean, np.average, a, weights=b, rounds=True)


@given(st.data())
def test_norm(data):
    a = data.draw(arrays(REALS, data.draw(hnp.array_shapes(max_dims=3, max_side=3))))
    axis, keepdims = (
        data.draw(st.integers(-a.ndim, a.ndim - 1)),
        data.draw(st.booleans()),
    )
    for order in None, 0, 1, 2, np.inf, -np.inf:
        compare(wf.norm, np.linalg.norm, a, order, axis, keepdims, rounds=True)
    compare(wf.norm, np.linalg.norm, a, keepdims=keepdims, rounds=True)
    compare(wf.norm, np.linalg.norm, a, "fro", rounds=True)


@given(st.data())
def test_weights_lie_as_in_average(data):
    a = data.draw(arrays(FLOATS, data.draw(hnp.array_shapes(min_dims=2, max_side=3))))
    axis = data.draw(hnp.valid_tuple_axes(a.ndim, min_size=1, max_size=a.ndim - 1))
    weights = data.draw(arrays(FLOATS, tuple(a.shape[k] for k in axis))) + 1
    compare(wf.mean, np.average, a, axis, weights=weights, rounds=True)


def test_cov_is_the_corner_of_numpys_matrix():
    a, b, w = [1.0, 2, 4, 8], [3, 1, 4, 1], [1, 2, 3, 1]
    assert wf.cov(a, b) == pytest.approx(np.cov(a, b)[0, 1])
    assert wf.cov(a, b, weights=w) == pytest.approx(np.cov(a, b, fweights=w)[0, 1])
