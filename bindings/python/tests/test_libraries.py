"""CuPy, PyTorch and JAX give NumPy's bits, in their own arrays. Absent ones are skipped."""

import contextlib
import importlib
import os
from types import SimpleNamespace

import numpy as np
import pytest
import warpfold as wf
from exact import assert_same, awkward

REQUIRE_GPU = os.environ.get("WARPFOLD_TEST_REQUIRE_GPU", "0") not in ("", "0")


def load(name):
    return importlib.import_module(name) if REQUIRE_GPU else pytest.importorskip(name)


def need_gpu(present):
    if not present:
        (pytest.fail if REQUIRE_GPU else pytest.skip)("no GPU")


@contextlib.contextmanager
def using_torch(device):
    torch = load("torch")
    need_gpu(device == "cpu" or torch.cuda.is_available())
    yield SimpleNamespace(
        module=torch,
        put=lambda a: torch.from_numpy(np.array(a)).to(device),
        get=lambda t: t.cpu().numpy(),
        owns=lambda t: isinstance(t, torch.Tensor) and t.device.type == device,
    )


@contextlib.contextmanager
def using_cupy(_):
    cupy = load("cupy")
    need_gpu(cupy.is_available())
    yield SimpleNamespace(
        module=cupy,
        put=cupy.asarray,
        get=lambda a: a.get(),
        owns=lambda a: isinstance(a, cupy.ndarray),
    )


@contextlib.contextmanager
def using_jax(device):
    jax = load("jax")
    need_gpu(device == "cpu" or jax.default_backend() == "gpu")
    place = jax.devices(device)[0]
    with jax.enable_x64(True):
        yield SimpleNamespace(
            module=jax,
            put=lambda a: jax.device_put(a, place),
            get=np.asarray,
            owns=lambda a: isinstance(a, jax.Array) and a.devices() == {place},
        )


USING = {"torch": using_torch, "cupy": using_cupy, "jax": using_jax}
TORCH, JAX = ["torch-cpu", "torch-cuda"], ["jax-cpu", "jax-cuda"]
CUPY = ["cupy-cuda"]


@pytest.fixture
def xp(request):
    name, device = request.param.split("-")
    with USING[name](device) as library:
        library.device = device
        yield library


def on(*groups):
    return pytest.mark.parametrize("xp", sum(groups, []), indirect=True)


def check(xp, f, *arrays, **options):
    moved = {k: xp.put(v) if type(v) is np.ndarray else v for k, v in options.items()}
    got = f(*map(xp.put, arrays), **moved)
    assert xp.owns(got)
    assert_same(xp.get(got), f(*arrays, **options))


A = awkward((5, 300, 4), "f4")
GAPPY = np.where(awkward(A.shape, "?"), A, np.nan).astype("f4")
GAPPY[2, :, 1] = np.nan
KEYS = np.random.default_rng(0).integers(-1, 6, 300)
NAMES = "sum prod mean var std min max argmin argmax any all count_nonzero norm cumsum"


@on(TORCH, CUPY, JAX)
@pytest.mark.parametrize("name", NAMES.split())
def test_functions(xp, name):
    check(xp, getattr(wf, name), A, axis=1)


@on(TORCH, CUPY, JAX)
@pytest.mark.parametrize(
    "name", "nansum nanmean nanvar nanmin nanmax nancumsum".split()
)
def test_nan_forms(xp, name):
    check(xp, getattr(wf, name), GAPPY, axis=1)


@on(TORCH, CUPY, JAX)
@pytest.mark.parametrize("dtype", "f2 f8 c8 i1 i8 ?".split())
def test_dtypes(xp, dtype):
    for f in wf.sum, wf.var, wf.cumsum:
        check(xp, f, awkward((1000,), dtype))


OPTIONS = {
    "where": (wf.mean, {"where": A[0] > 0, "keepdims": True}),
    "initial": (wf.sum, {"initial": 0.1, "dtype": "f8"}),
    "weights": (wf.var, {"weights": abs(awkward((300,))), "ddof": 1}),
    "by": (wf.mean, {"by": KEYS}),
    "bins": (wf.sum, {"by": KEYS, "bins": 8}),
    "offsets": (wf.max, {"offsets": np.array([0, 7, 7, 290])}),
    "segmented scan": (wf.cumsum, {"offsets": np.int32([3, 7, 290])}),
    "lists": (wf.sum, {"weights": list(range(300)), "offsets": [0, 100, 300]}),
}


@on(TORCH, CUPY, JAX)
@pytest.mark.parametrize("case", OPTIONS)
def test_options(xp, case):
    f, options = OPTIONS[case]
    check(xp, f, A, axis=1, **options)


@on(TORCH, CUPY, JAX)
def test_two_operands(xp):
    check(xp, wf.dot, A[0], A[1].T)
    check(xp, wf.cov, A, A[0], axis=1)
    check(xp, wf.vdot, awkward((99,), "c8"), awkward((99,), "c16", seed=1))
    assert_same(
        xp.get(wf.dot([1.0, 2, 3, 4], xp.put(A[0, 0]))), wf.dot([1.0, 2, 3, 4], A[0, 0])
    )


@on(TORCH, CUPY, JAX)
def test_odd_shapes(xp):
    check(xp, wf.sum, A[0, 0, 0, ...])
    check(xp, wf.mean, A[:0], axis=0)
    check(xp, wf.sum, A[:0], axis=1)
    check(xp, wf.sum, awkward((2,) * 9), axis=(1, 7))


@on(TORCH, CUPY, JAX)
def test_bad_offsets_from_the_host_are_raised_at_once(xp):
    with pytest.raises(ValueError, match="offsets decrease"):
        wf.sum(xp.put(A), axis=1, offsets=[5, 3])


@on(TORCH, CUPY, JAX)
def test_a_bad_key_is_raised_by_the_wait_at_the_latest(xp):
    with pytest.raises(Exception, match="key"):
        wf.wait(wf.sum(xp.put(A), axis=1, by=xp.put(KEYS), bins=3))
    assert_same(xp.get(wf.wait(wf.sum(xp.put(A)))), wf.sum(A))


@on(TORCH, CUPY)
def test_views_and_out(xp):
    a, out = xp.put(A), xp.put(np.zeros((2, 2)))
    assert wf.sum(a[1:3, ::7, 1::2], axis=1, out=out) is out
    assert wf.last_backend() == xp.device
    assert_same(xp.get(out), wf.sum(A[1:3, ::7, 1::2], axis=1, dtype="f8"))
    with pytest.raises(TypeError, match="out must be a"):
        wf.sum(a, out=np.empty(()))


@on(CUPY)
def test_negative_strides(xp):
    assert_same(xp.get(wf.cumsum(xp.put(A)[:, ::-1], 1)), wf.cumsum(A[:, ::-1], 1))


@on(TORCH)
def test_what_only_tensors_have(xp):
    torch, z = xp.module, awkward((9,), "c8")
    assert_same(xp.get(wf.sum(xp.put(z).conj())), wf.sum(z.conj()))
    assert_same(xp.get(wf.sum(xp.put(z).conj().imag)), wf.sum(-z.imag))
    assert wf.sum(xp.put(np.uint8([200, 200]))).dtype == torch.int64
    halves = xp.put([256.0, 1, 1, 1]).bfloat16()
    assert wf.sum(halves, dtype=torch.float32).item() == 259
    total = wf.sum(halves, initial=-1)
    assert (total.item(), total.dtype) == (258, torch.bfloat16)
    with pytest.raises(TypeError, match="weights has requires_grad"):
        wf.mean(xp.put(A), weights=xp.put(A).requires_grad_())
    with pytest.raises(TypeError, match="dense"):
        wf.sum(xp.put(A).to_sparse())


@on(["torch-cuda"])
def test_operands_on_two_devices(xp):
    with pytest.raises(ValueError, match="b is on cpu"):
        wf.vdot(xp.put(A), xp.put(A).cpu())


@on(JAX)
def test_jax_without_x64(xp):
    with xp.module.enable_x64(False):
        a, n = xp.put(A), np.int32([2**31 - 1, 5, -7])
        assert_same(wf.argmax(a, 1), wf.argmax(A, 1).astype("i4"))
        assert_same(wf.sum(xp.put(n)), np.sum(n, dtype="i4"))
        assert_same(wf.var(xp.put(n)), wf.var(n, dtype="f4"))
        assert_same(wf.sum(a, 1, offsets=[0, 9]), wf.sum(A, 1, offsets=[0, 9]))
        assert wf.sum(xp.put(np.float32([256, 1, 1])).astype("bfloat16")) == 258


@on(JAX)
def test_jax_transformations(xp):
    jax, a = xp.module, xp.put(A)
    assert_same(jax.jit(lambda x: wf.mean(2 * x, axis=0))(a), wf.mean(2 * A, axis=0))
    assert_same(jax.vmap(wf.var)(a), wf.var(A, axis=(1, 2)))
    with pytest.raises(TypeError, match="no gradients"):
        jax.grad(wf.sum)(a)
    with pytest.raises(TypeError, match="immutable"):
        wf.sum(a, out=a)


LONG = awkward((1 << 17,), "f4")
SPIN = 400_000_000  # cycles: about a fifth of a second


@on(["torch-cuda"])
def test_pytorch_side_stream_whose_input_is_being_written(xp):
    torch, source = xp.module, xp.put(LONG)
    x, stream = torch.zeros_like(source), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        wf.sum(x) * 2  # loading a kernel or allocating may wait
        torch.cuda._sleep(SPIN)
        x.copy_(source)
        twice = wf.sum(x) * 2
        assert not stream.query()
        assert_same(xp.get(twice), 2 * wf.sum(LONG))


@on(CUPY)
def test_cupy_side_stream_whose_input_is_being_written(xp):
    cupy, source = xp.module, xp.put(LONG)
    x, stream = cupy.zeros_like(source), cupy.cuda.Stream(non_blocking=True)
    late_copy = cupy.RawKernel(
        """extern "C" __global__ void
           late_copy(float *to, float *from, long long n, long long spin) {
               for (long long start = clock64(); clock64() - start < spin;) {}
               for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = from[i];
           }""",
        "late_copy",
    )
    cupy.cuda.Device().synchronize()
    with stream:
        wf.sum(x)  # loading a kernel or allocating may wait
        late_copy((1,), (256,), (x, source, np.int64(x.shape[0]), np.int64(SPIN)))
        total = wf.sum(x)
        assert not stream.done
        assert_same(xp.get(total), wf.sum(LONG))


@on(["jax-cuda"])
def test_jax_input_that_is_being_written(xp):
    jax, source = xp.module, xp.put(LONG)
    m = xp.put(np.eye(8192, dtype="f4"))

    @jax.jit
    def late_copy(x, m):
        for _ in range(20):
            m = m @ m
        return x * m.max()

    wf.sum(late_copy(source, m)).block_until_ready()
    # The input is dropped at once, and the next computation may reuse its memory.
    total = wf.sum(late_copy(source, m))
    was_ready = total.is_ready()
    late_copy(xp.put(LONG[::-1] + 1), m)
    assert_same(total, wf.sum(LONG))
    assert not was_ready
