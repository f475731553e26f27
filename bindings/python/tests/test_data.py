"""Data as people have it, and their mistakes."""

import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest
import warpfold as wf
from exact import assert_same, awkward

A = awkward((4, 6))


def test_lists_scalars_and_buffers():
    assert wf.sum([[1e100, 1], [-1e100, 0]], where=[1, 1]) == 1
    assert wf.sum(range(5)) == wf.sum(bytearray([4, 6])) == 10
    assert_same(wf.mean(3), np.float64(3))
    assert_same(wf.cumsum(np.float32(3)), np.float32([3]))
    assert_same(wf.sum([]), np.float64(0))


def test_an_array_that_has_only_dlpack():
    class Producer:
        __dlpack__, __dlpack_device__ = A.__dlpack__, A.__dlpack_device__

    assert_same(wf.sum(Producer(), axis=1), wf.sum(A, axis=1))


@pytest.mark.parametrize("dtype", [">f8", ">f2", ">i4", ">c8", "<f8", "<c16"])
@pytest.mark.parametrize("header", [0, 3])
def test_arrays_from_files(tmp_path, dtype, header):
    native = awkward((4, 6), np.dtype(dtype).newbyteorder("="))
    (tmp_path / "a").write_bytes(bytes(header) + native.astype(dtype).tobytes())
    mapped = np.memmap(tmp_path / "a", dtype, "r", header, native.shape)
    for f in wf.sum, wf.var, wf.cumsum:
        assert_same(f(mapped, axis=0), f(native, axis=0))
    assert_same(wf.vdot(native, mapped), wf.vdot(native, native))


def test_a_field_of_packed_records():
    records = np.zeros(6, [("key", ">i2"), ("flag", "?"), ("value", "f8")])
    records["key"], records["flag"], records["value"] = [0, 1] * 3, True, A[0]
    got = wf.sum(records["value"], by=records["key"], where=records["flag"])
    assert_same(got, wf.sum(A[0].reshape(3, 2), axis=0))


def test_views_are_read_where_they_lie():
    a = np.ones((1000, 1000))
    a.flags.writeable = False
    tracemalloc.start()
    try:
        assert wf.sum(a.T[::-2, 1:], where=a[0, 1:] > 0) == 500 * 999
        assert wf.mean(np.broadcast_to(a[0], (3000, 1000)), weights=a[0]) == 1
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", "sum prod mean var std min max any all cumsum".split())
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_masked_arrays(name, axis):
    a = np.ma.masked_invalid([[1, np.nan, 4], [np.inf, np.nan, np.nan], [3, np.nan, 2]])
    got, expected = getattr(wf, name)(a, axis), getattr(a, name)(axis)
    assert_same(np.ma.getmaskarray(got), np.ma.getmaskarray(expected))
    np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(expected, 0))


@pytest.mark.parametrize("dtype", ["f2", "f8", "c8", "i8", "?"])
def test_a_mask_is_the_opposite_of_where(dtype):
    a, b, keep = awkward((4, 6), dtype), awkward((6,), "f4"), awkward((4, 6), "?")
    masked = np.ma.array(a, mask=~keep)
    for f in wf.nansum, wf.mean, wf.nanstd:
        got = f(masked, 1, weights=abs(b))
        assert_same(got, f(a, 1, weights=abs(b), where=keep))
    for f in wf.norm, wf.all, wf.count_nonzero, lambda x, **k: wf.vdot(b, x, **k):
        assert_same(f(masked, axis=1), f(a, axis=1, where=keep))


def test_every_operands_mask_counts():
    def without(k, values):
        return np.ma.array(values, mask=np.arange(5) == k)

    got = wf.sum(
        without(0, [1.0, 2, 4, 8, 16]).astype(">f8"),
        weights=without(1, [1, 1, 1, 1, 3]),
        by=without(2, [0, 0, 999, 1, 1]),
        where=without(3, [True] * 5),
    )
    assert got.tolist() == [None, 48]
    assert wf.mean(np.ma.masked_all(3)) is np.ma.masked
    assert wf.argmin(without(0, [0, 3, 2, 4, 5])) == 2
    assert wf.mean(np.ones((5, 5)).cumsum(0), 0, weights=without(4, [1] * 5))[0] == 2.5


def test_out():
    out = np.zeros((6, 2), ">f8")[:, 0]
    assert wf.sum(A, 0, None, out) is out
    assert_same(out.astype("f8"), wf.sum(A, 0))
    a = A.copy()
    wf.mean(a, axis=0, out=a[0])
    assert_same(a[0], wf.mean(A, axis=0))
    a = A.copy()
    assert_same(wf.cumsum(a, axis=1, out=a), wf.cumsum(A, axis=1))
    assert wf.any([0, 3], out=np.empty((), "f4")) == 1


def test_a_failure_leaves_out_alone():
    out = np.full(2, 7.0)
    with pytest.raises(ValueError, match="key"):
        wf.sum([1.0, 2, 3], by=[0, 1, 2], bins=2, out=out)
    assert out.tolist() == [7, 7]


READ_ONLY = np.broadcast_to(0.0, 6)
MISTAKES = [
    (np.exceptions.AxisError, "axis 2", lambda: wf.sum(A, 2)),
    (np.exceptions.AxisError, "axis -3", lambda: wf.cumsum(A, -3)),
    (ValueError, "repeated axis", lambda: wf.sum(A, (0, -2))),
    (TypeError, "integer", lambda: wf.sum(A, 1.0)),
    (TypeError, "one axis", lambda: wf.cumsum(A, (0, 1))),
    (TypeError, "dtype str", lambda: wf.sum(["a"])),
    (TypeError, "dtype object", lambda: wf.sum([1, None])),
    (TypeError, "dtype datetime64", lambda: wf.max(np.zeros(2, "M8[s]"))),
    (TypeError, "dtype float128", lambda: wf.sum(A, dtype=np.longdouble)),
    (TypeError, "dtype cannot be int64", lambda: wf.mean(A, dtype=int)),
    (TypeError, "dtype cannot be float64", lambda: wf.sum(A * 1j, dtype=float)),
    (TypeError, "dtype cannot be int64", lambda: wf.sum(A * 1j, dtype=int)),
    (TypeError, "max does not take complex", lambda: wf.max(A * 1j)),
    (ValueError, "inhomogeneous", lambda: wf.sum([[1], [2, 3]])),
    (TypeError, "where must hold bools", lambda: wf.sum(A, where=A)),
    (ValueError, r"where has the shape \(4,\)", lambda: wf.sum(A, where=[True] * 4)),
    (ValueError, "needs an initial", lambda: wf.min(A, where=A > 0)),
    (ValueError, "empty", lambda: wf.argmax(A[:0], 0)),
    (ValueError, "all NaN", lambda: wf.nanargmax([np.nan])),
    (OverflowError, "300", lambda: wf.min(np.int8([1]), initial=300)),
    (ValueError, "one number", lambda: wf.sum(A, initial=[1, 2])),
    (ValueError, "ddof must not be negative", lambda: wf.var(A, ddof=-1)),
    (TypeError, "ddof must be a whole", lambda: wf.var(A, ddof=0.5)),
    (TypeError, "out must be a NumPy array", lambda: wf.sum(A, out=[0])),
    (ValueError, r"out has the shape \(4,\)", lambda: wf.sum(A, 0, out=np.empty(4))),
    (ValueError, "read-only", lambda: wf.sum(A, 0, out=READ_ONLY)),
    (TypeError, "out must hold integers", lambda: wf.argmin(A, out=np.empty(()))),
    (ValueError, "weights has the shape", lambda: wf.mean(A, weights=[1, 2])),
    (TypeError, "weights must be real", lambda: wf.mean(A, weights=1j)),
    (TypeError, "by must hold integers", lambda: wf.sum(A, by=A)),
    (ValueError, "by has the shape", lambda: wf.sum(A, by=[0, 1])),
    (ValueError, "bins is 0", lambda: wf.sum(A, by=0, bins=0)),
    (ValueError, "by is not", lambda: wf.sum(A, bins=3)),
    (TypeError, "product of floats", lambda: wf.prod(A, by=0)),
    (ValueError, "together", lambda: wf.sum(A[0], by=0, offsets=[0, 1])),
    (ValueError, "one axis", lambda: wf.sum(A, offsets=[0, 1])),
    (ValueError, "offsets must be a vector", lambda: wf.sum(A[0], offsets=[])),
    (ValueError, "offsets decrease", lambda: wf.sum(A[0], offsets=[3, 1])),
    (ValueError, "past the axis", lambda: wf.cumsum(A[0], offsets=[0, 7])),
    (ValueError, "not aligned", lambda: wf.dot(A, A)),
    (ValueError, "need an axis", lambda: wf.dot(A, A.T, where=False)),
    (ValueError, "differ in size", lambda: wf.vdot(A, A[0])),
    (ValueError, "broadcast", lambda: wf.cov(A, A.T)),
    (ValueError, "ord=2 over 2 axes", lambda: wf.norm(A, 2)),
]


@pytest.mark.parametrize(
    ("error", "cause", "call"), MISTAKES, ids=[m[1] for m in MISTAKES]
)
def test_mistakes(error, cause, call):
    with pytest.raises(error, match=cause):
        call()


def test_other_threads_run_during_a_call():
    ones, entered, results = np.broadcast_to(1.0, 1 << 24), threading.Event(), []

    def work():
        entered.set()
        deadline = time.monotonic() + 20
        while entered.is_set() and time.monotonic() < deadline:
            results.append(wf.sum(ones))
        results.append(entered.is_set())

    # With no forced switches, this thread wakes only if the call lets go of the GIL.
    wf.sum(ones[:1])
    interval, thread = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        entered.wait()
        entered.clear()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert set(results[:-1]) == {1 << 24} and results[-1] is False


def test_importing_brings_in_no_other_array_library():
    code = (
        "import sys, warpfold as wf; wf.sum([1.0]); assert wf.last_backend() == 'cpu'\n"
        "assert not {'torch', 'jax', 'cupy', 'dask'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
