# cython: language_level=3, binding=False, auto_pickle=False
"""Fills the C library's descriptions, and calls it without the GIL. See _native.pyi."""

cimport numpy as np
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from warpfold._c cimport *

np.import_array()

cdef enum:
    STRIDED_OPERANDS = 5

cdef dict TYPES = {
    "float16": WF_F16, "bfloat16": WF_BF16, "float32": WF_F32, "float64": WF_F64,
    "complex64": WF_CF32, "complex128": WF_CF64,
    "int8": WF_I8, "int16": WF_I16, "int32": WF_I32, "int64": WF_I64,
    "uint8": WF_U8, "uint16": WF_U16, "uint32": WF_U32, "uint64": WF_U64, "bool": WF_U8,
}
cdef dict OPERATIONS = {
    "sum": WF_SUM, "cumsum": WF_SUM, "prod": WF_PROD, "dot": WF_DOT, "dotc": WF_DOTC,
    "mean": WF_MEAN, "var": WF_VAR, "std": WF_STD, "cov": WF_COV,
    "asum": WF_ASUM, "nrm2": WF_NRM2, "maxabs": WF_MAXABS, "minabs": WF_MIN,
    "min": WF_MIN, "max": WF_MAX, "argmin": WF_ARGMIN, "argmax": WF_ARGMAX,
    "any": WF_ANY, "all": WF_ALL, "count_nonzero": WF_COUNT_NONZERO, "count": WF_COUNT,
}
cdef dict ERRORS = {
    WF_ERROR_ARGUMENT: ValueError, WF_ERROR_UNSUPPORTED: TypeError, WF_ERROR_MEMORY: MemoryError,
}

# An array where it lies. Its extents and strides last as long as the Python object.
cdef struct Array:
    char *data
    wf_memory memory
    int rank
    int64_t *shape
    int64_t *strides  # NULL is contiguous
    size_t stride_unit, item_bytes

cdef struct Description:
    wf_reduce_desc desc
    size_t shape[WF_MAX_RANK]
    ptrdiff_t strides[STRIDED_OPERANDS][WF_MAX_RANK]
    double initial[2]


cdef int check(wf_status status) except -1:
    if status != WF_OK:
        raise ERRORS.get(status, RuntimeError)(wf_last_error().decode(errors="replace"))
    return 0


cdef int locate(source, Array *a) except -1:
    # A capsule is only borrowed, so it keeps its name and frees its own tensor.
    cdef DLTensor *t
    cdef np.ndarray host
    if np.PyArray_Check(source):
        host = <np.ndarray>source
        a[0] = Array(np.PyArray_BYTES(host), WF_MEMORY_HOST, np.PyArray_NDIM(host),
                     <int64_t *>np.PyArray_DIMS(host), <int64_t *>np.PyArray_STRIDES(host),
                     1, np.PyArray_ITEMSIZE(host))
        return 0
    t = &(<DLManagedTensor *>PyCapsule_GetPointer(source, "dltensor")).dl_tensor
    a[0] = Array(<char *>t.data + t.byte_offset, WF_MEMORY_HOST, t.ndim, t.shape, t.strides,
                 t.dtype.bits // 8, t.dtype.bits // 8)
    if t.device.device_type in (kDLCUDA, kDLCUDAManaged):
        a.memory = WF_MEMORY_UNKNOWN  # the driver then says which GPU
    return 0


cdef int bind(wf_view *view, source, name, Description *d, int place) except -1:
    """Broadcasts an operand to the call's shape."""
    cdef Array a
    cdef int axis, rank = d.desc.x.rank
    cdef ptrdiff_t *strides = d.strides[place]
    if source is None:
        return 0
    locate(source, &a)
    if a.rank > rank:
        raise ValueError("an operand has more axes than the call")
    cdef size_t packed = a.item_bytes
    for axis in range(a.rank - 1, -1, -1):
        rank -= 1
        if a.shape[axis] == 1:
            continue
        if <size_t>a.shape[axis] != d.shape[rank]:
            raise ValueError("an operand does not have the call's shape")
        # Unsigned, as CuPy's negative strides are right only modulo 2^64 bytes.
        strides[rank] = <size_t>a.strides[axis] * a.stride_unit if a.strides else packed
        packed *= a.shape[axis]
    view.data = a.data
    view.type = TYPES[name]
    view.strides = strides
    view.memory = a.memory
    return 0


cdef int describe(Description *d, call, operands, out) except -1:
    cdef Array a
    cdef int axis
    cdef tuple shape, types
    cdef bytes initial
    cdef wf_reduce_desc *desc = &d.desc
    memset(d, 0, sizeof(Description))
    operation, skip_nan, shape, desc.axes, types, out_type, desc.ddof, desc.bins, initial = call
    x, y, mask, weights, keys, offsets = operands
    if len(shape) > WF_MAX_RANK:
        raise ValueError("the call has too many axes")
    for axis in range(len(shape)):
        d.shape[axis] = shape[axis]
    desc.size = sizeof(wf_reduce_desc)
    desc.op = OPERATIONS[operation]
    desc.map = WF_MAP_ABS if operation == "minabs" else WF_MAP_NONE
    desc.flags = WF_ASYNC | (WF_SKIP_NAN if skip_nan else 0)
    desc.x.rank = len(shape)
    desc.x.shape = d.shape
    bind(&desc.x, x, types[0], d, 0)
    bind(&desc.y, y, types[1], d, 1)
    bind(&desc.mask, mask, "bool", d, 2)
    bind(&desc.weights, weights, types[2], d, 3)
    bind(&desc.keys, keys, types[3], d, 4)
    if offsets is not None:
        locate(offsets, &a)
        desc.segments = wf_segments(a.data, a.shape[0] - 1, TYPES[types[4]], a.memory)
    if initial is not None:
        desc.initial = memcpy(d.initial, <char *>initial, min(<size_t>len(initial), sizeof(d.initial)))
    desc.out.type = TYPES[out_type]
    if out is not None:
        locate(out, &a)
        desc.out.data = a.data
        desc.out.memory = a.memory
    return 0


def run(call, operands, out, size_t stream):
    cdef Description d
    cdef wf_scan_desc scan
    cdef wf_status status
    describe(&d, call, operands, out)
    check(wf_context_set_stream(NULL, <void *>stream))
    if call[0] != "cumsum":
        with nogil:
            status = wf_reduce(NULL, &d.desc)
    else:
        memset(&scan, 0, sizeof(scan))
        scan.size = sizeof(scan)
        scan.flags = d.desc.flags
        scan.axis = call[3].bit_length() - 1
        scan.x = d.desc.x
        scan.out = d.desc.out
        scan.segments = d.desc.segments
        scan.initial = d.desc.initial
        with nogil:
            status = wf_scan(NULL, &scan)
    check(status)


def wait(size_t stream):
    cdef wf_status status
    check(wf_context_set_stream(NULL, <void *>stream))
    with nogil:
        status = wf_wait(NULL)
    check(status)


cdef bytes collect(wf_status status, wf_packed *packed):
    try:
        check(status)
        return packed.data[:packed.size]
    finally:
        free(packed.data)


cdef wf_packed_reader reader_of(bytes states) except *:
    return wf_packed_reader(<unsigned char *>states, <unsigned char *>states + len(states))


def gather(call, operands, size_t results):
    cdef Description d
    cdef wf_packed packed = wf_packed(NULL, 0, 0)
    cdef wf_status status
    describe(&d, call, operands, None)
    check(wf_context_set_stream(NULL, NULL))
    with nogil:
        status = wf_states_gather(&d.desc, results, &packed)
    return collect(status, &packed)


def merge(tuple parts not None):
    cdef size_t k, count = len(parts)
    cdef wf_packed packed = wf_packed(NULL, 0, 0)
    cdef wf_status status
    cdef wf_packed_reader *readers = <wf_packed_reader *>calloc(count + 1, sizeof(wf_packed_reader))
    if not readers:
        raise MemoryError
    try:
        for k in range(count):
            readers[k] = reader_of(parts[k])
        with nogil:
            status = wf_states_merge(readers, count, &packed)
    finally:
        free(readers)
    return collect(status, &packed)


def finish(call, operands, bytes states not None, np.ndarray out not None):
    cdef Description d
    cdef wf_packed_reader reader = reader_of(states)
    cdef size_t results = np.PyArray_SIZE(out)
    cdef wf_status status
    describe(&d, call, operands, out)
    with nogil:
        status = wf_states_finish(&d.desc, results, reader)
    check(status)


def last_backend():
    return wf_last_backend(NULL).decode()


MAX_RANK = WF_MAX_RANK
VERSION = wf_version().decode()
