# What the extension uses of <warpfold.h> and <dlpack/dlpack.h>.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef extern from "dlpack/dlpack.h":
    enum:
        kDLCUDA, kDLCUDAManaged
    ctypedef struct DLDevice:
        int device_type
    ctypedef struct DLDataType:
        uint8_t code, bits
    ctypedef struct DLTensor:
        void *data
        DLDevice device
        int32_t ndim
        DLDataType dtype
        int64_t *shape
        int64_t *strides
        uint64_t byte_offset
    ctypedef struct DLManagedTensor:
        DLTensor dl_tensor

cdef extern from "warpfold.h" nogil:
    enum:
        WF_MAX_RANK, WF_SKIP_NAN, WF_ASYNC
    ctypedef enum wf_status:
        WF_OK, WF_ERROR_ARGUMENT, WF_ERROR_UNSUPPORTED, WF_ERROR_MEMORY
    ctypedef enum wf_type:
        WF_F16, WF_BF16, WF_F32, WF_F64, WF_CF32, WF_CF64
        WF_I8, WF_I16, WF_I32, WF_I64, WF_U8, WF_U16, WF_U32, WF_U64
    ctypedef enum wf_op:
        WF_SUM, WF_ASUM, WF_DOT, WF_DOTC, WF_NRM2, WF_MEAN, WF_VAR, WF_STD, WF_COV, WF_PROD
        WF_MIN, WF_MAX, WF_MAXABS, WF_ARGMIN, WF_ARGMAX, WF_ANY, WF_ALL, WF_COUNT_NONZERO, WF_COUNT
    ctypedef enum wf_map:
        WF_MAP_NONE, WF_MAP_ABS
    ctypedef enum wf_memory:
        WF_MEMORY_UNKNOWN, WF_MEMORY_HOST

    ctypedef struct wf_view:
        const void *data
        wf_type type
        int rank
        const size_t *shape
        const ptrdiff_t *strides
        wf_memory memory
    ctypedef struct wf_out_view:
        void *data
        wf_type type
        wf_memory memory
    ctypedef struct wf_segments:
        const void *offsets
        size_t count
        wf_type type
        wf_memory memory
    ctypedef struct wf_reduce_desc:
        size_t size, ddof, bins
        wf_op op
        wf_map map
        unsigned flags, axes
        wf_view x, y, mask, keys, weights
        wf_out_view out
        wf_segments segments
        const void *initial
    ctypedef struct wf_scan_desc:
        size_t size
        wf_op op
        unsigned flags
        int axis
        wf_view x
        wf_out_view out
        wf_segments segments
        const void *initial
    ctypedef struct wf_context

    const char *wf_version()
    const char *wf_last_error()
    const char *wf_last_backend(const wf_context *ctx)
    wf_status wf_context_set_stream(wf_context *ctx, void *stream)
    wf_status wf_wait(wf_context *ctx)
    wf_status wf_reduce(wf_context *ctx, const wf_reduce_desc *desc)
    wf_status wf_scan(wf_context *ctx, const wf_scan_desc *desc)

cdef extern from "bindings/python/states.h" nogil:
    ctypedef struct wf_packed:
        unsigned char *data
        size_t size, room
    ctypedef struct wf_packed_reader:
        const unsigned char *at
        const unsigned char *end

    wf_status wf_states_gather(const wf_reduce_desc *desc, size_t results, wf_packed *to)
    wf_status wf_states_merge(wf_packed_reader *parts, size_t count, wf_packed *to)
    wf_status wf_states_finish(const wf_reduce_desc *desc, size_t results, wf_packed_reader states)
