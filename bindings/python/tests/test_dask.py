"""Any chunking gives the bits of the unchunked call."""

import pickle

import numpy as np
import pytest
import warpfold as wf
from exact import assert_same, awkward
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

da = pytest.importorskip("dask.array")
NAMES = "sum mean var std nansum nanmean nanvar".split()


def computed(lazy):
    result = lazy.compute(scheduler="sync")
    assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
    return result


def chunks_of(extent):
    cuts = st.lists(st.integers(0, extent), max_size=3)
    return cuts.map(lambda at: tuple(np.diff([0, *sorted(set(at)), extent]).tolist()))


@pytest.mark.parametrize("name", NAMES)
@given(st.data())
def test_any_chunking(name, data):
    shape = data.draw(hnp.array_shapes(max_dims=3, min_side=0, max_side=6))
    a = awkward(shape, data.draw(st.sampled_from("f2 f4 f8 c8 c16 i8 u2 ?".split())))
    if a.dtype.kind in "fc" and a.size:
        a.flat[0] = data.draw(st.sampled_from([0, np.nan, np.inf]))
    optional = {
        "axis": hnp.valid_tuple_axes(a.ndim),
        "keepdims": st.booleans(),
        "where": st.just(awkward(shape[-1:], "?")),
        "weights": st.just(abs(awkward(shape, "f4", seed=1))),
    }
    if "sum" in name:
        optional["initial"] = st.just(3)
    elif "mean" not in name:
        optional["ddof"] = st.just(1)
    options = data.draw(st.fixed_dictionaries({}, optional=optional))
    lazy = da.from_array(a, tuple(data.draw(chunks_of(n)) for n in shape))
    f = getattr(wf, name)
    assert_same(computed(f(lazy, **options)), f(a, **options))


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_more_results_than_are_held_at_once(dtype, axis):
    a = awkward((41, 37, 45), dtype).transpose(2, 0, 1)
    for f in wf.mean, wf.var:
        assert_same(computed(f(da.from_array(a, 40), axis)), f(a, axis))


def test_other_sums():
    a, b = awkward((30, 8)), awkward((8,), seed=1)
    x, y = da.from_array(a, (7, 3)), da.from_array(b, 5)
    assert_same(computed(wf.dot(x, y)), wf.dot(a, b))
    assert_same(computed(wf.cov(x, y, axis=1)), wf.cov(a, b, axis=1))
    assert_same(computed(wf.norm(x)), wf.norm(a))
    assert_same(computed(wf.all(x > -1, axis=1)), wf.all(a > -1, axis=1))


def test_chunks_of_unknown_size_masked_or_from_a_file():
    a = awkward((100,))
    lazy, expected = da.from_array(a, 9), wf.var(a[a > 0])
    assert_same(computed(wf.var(lazy[lazy > 0])), expected)
    assert_same(computed(wf.var(da.ma.masked_less(lazy, 0))), expected)
    assert_same(computed(wf.var(da.from_array(a[a > 0].astype(">f8"), 9))), expected)


def test_what_cannot_be_chunked_says_so():
    lazy = da.ones(10, chunks=3)
    with pytest.raises(NotImplementedError, match="no prod of a Dask array"):
        wf.prod(lazy)
    with pytest.raises(NotImplementedError, match="no by with a Dask array"):
        wf.sum(lazy, by=lazy > 0)


def states_of(result):
    graph = dict(result.dask)
    keys = [k for k in graph if k[0].startswith("warpfold-gather")]
    return [box.item() for box in pytest.importorskip("dask").get(graph, keys)]


def test_states_are_compact():
    a = da.from_array(np.random.default_rng(0).normal(size=(40, 1000)), (20, 1000))
    for f, most in (wf.mean, 30), (wf.var, 65):
        sizes = [len(pickle.dumps(s)) for s in states_of(f(a, axis=0))]
        assert len(sizes) == 2 and max(sizes) < most * 1000


def test_damaged_states_are_refused():
    (states,) = states_of(wf.sum(da.ones((3, 2)), axis=0))
    for other in states.packed[:-1], states.packed * 2, b"\xf0", b"\x01" + b"\x80" * 20:
        with pytest.raises(RuntimeError, match="damaged"):
            wf._native.merge((states.packed, other))


def test_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    a = awkward((60, 50, 4), "f4")
    cases = [(f, axis) for f in (wf.sum, wf.mean, wf.var) for axis in (None, 0, (1, 2))]
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        lazy = da.from_array(a, (7, 20, 3))
        results = client.gather(client.compute([f(lazy, axis) for f, axis in cases]))
    for (f, axis), got in zip(cases, results, strict=True):
        assert_same(got, f(a, axis))


def test_xarray():
    xr = pytest.importorskip("xarray")
    field = xr.DataArray(awkward((12, 5, 6), "f4"), dims=["time", "y", "x"])
    lazy = field.chunk(time=5, x=4).reduce(wf.nanstd, ["time", "x"], ddof=1)
    assert lazy.dims == ("y",) and lazy.chunks
    assert_same(lazy, wf.nanstd(field.data, (0, 2), ddof=1))
    assert_same(field.reduce(wf.mean, "y"), wf.mean(field, 1))
