"""As much of CuPy as test_libraries.py uses, over the fake driver of tests/driver.

That driver runs work only when it is awaited, so a call on the wrong stream is wrong.
"""

import ctypes
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace

import numpy as np

DLPACK_CUDA, NON_BLOCKING = 2, 1
driver = ctypes.CDLL("libcuda.so.1")
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


class Counters(ctypes.Structure):
    """fake_counters, of tests/driver/fake/control.h."""

    _fields_ = [
        ("before", ctypes.c_long * 25),
        ("pending", ctypes.c_long),
        ("after", ctypes.c_long * 2),
    ]


driver.fake_cuda_counters.restype = Counters
context = c_void_p()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)


class Device:
    id = 0

    def __enter__(self):
        pass

    def __exit__(self, *_):
        pass

    def synchronize(self):
        call("cuCtxSynchronize")


class Stream:
    def __init__(self, non_blocking):
        handle = c_void_p()
        call("cuStreamCreate", byref(handle), NON_BLOCKING if non_blocking else 0)
        self.ptr = handle.value

    def __enter__(self):
        streams.append(self)

    def __exit__(self, *_):
        streams.pop()

    @property
    def done(self):
        return not driver.fake_cuda_counters().pending


streams = [SimpleNamespace(ptr=0)]
cuda = SimpleNamespace(
    Device=Device, Stream=Stream, get_current_stream=lambda: streams[-1]
)


def copy(to, source, size, wait=True):
    stream = c_void_p(streams[-1].ptr)
    if size:
        call("cuMemcpyAsync", c_void_p(to), c_void_p(source), c_size_t(size), stream)
    if wait:
        call("cuStreamSynchronize", stream)


def RawKernel(code, name):
    assert name == "late_copy"
    return lambda grid, block, a: copy(
        a[0].address, a[1].address, a[0].view.nbytes, False
    )


class ndarray:
    """`view` is NumPy's view of the device's memory, which it must never read."""

    device = Device()

    def __init__(self, view):
        self.view, self.address = view, view.ctypes.data
        self.shape, self.ndim, self.dtype = view.shape, view.ndim, view.dtype
        self.strides, self.itemsize = view.strides, view.itemsize

    def __dlpack__(self, *, stream):
        assert stream == -1
        capsule = self.view.__dlpack__()
        device_type = capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(c_void_p)
        ctypes.c_int.from_address(device_type).value = DLPACK_CUDA
        return capsule

    def get(self):
        if not self.view.size:
            return np.empty(self.shape, self.dtype)
        low, high = np.lib.array_utils.byte_bounds(self.view)
        span = np.empty(high - low, np.uint8)
        copy(span.ctypes.data, low, span.size)
        return np.ndarray(
            self.shape, self.dtype, span, self.address - low, self.strides
        )

    def __getitem__(self, index):
        return ndarray(self.view[index])

    def __setitem__(self, index, value):
        assert index is ... and self.view.flags.c_contiguous
        host = np.array(value.get(), self.dtype, order="C")
        copy(self.address, host.ctypes.data, host.nbytes)

    def __eq__(self, other):
        return asarray(self.get() == other)

    def __int__(self):
        return int(self.get())

    def astype(self, dtype):
        return asarray(self.get().astype(dtype))

    def reshape(self, shape):
        return asarray(self.get().reshape(shape))


def empty(shape, dtype):
    size, address = max(np.empty(shape, dtype).nbytes, 1), c_void_p()
    call("cuMemAlloc_v2", byref(address), c_size_t(size))
    memory = (ctypes.c_char * size).from_address(address.value)
    return ndarray(np.ndarray(shape, dtype, memory))


def asarray(host):
    host = np.array(host, order="C")
    array = empty(host.shape, host.dtype)
    copy(array.address, host.ctypes.data, host.nbytes)
    return array


def through_the_host(function):
    return lambda *args: asarray(
        function(*(a.get() if isinstance(a, ndarray) else a for a in args))
    )


ascontiguousarray, broadcast_to, where, zeros, zeros_like = map(
    through_the_host,
    (np.ascontiguousarray, np.broadcast_to, np.where, np.zeros, np.zeros_like),
)


def moveaxis(array, source, destination):
    return ndarray(np.moveaxis(array.view, source, destination))


def is_available():
    return True
