"""Reduces PyTorch's CUDA tensors through ctypes, on PyTorch's stream. Prints TAP."""

import ctypes
import math
import os
import sys
from ctypes import byref, c_double, c_size_t, c_void_p

import torch

WF_BACKEND_AUTO = 1
lib = ctypes.CDLL(sys.argv[1])
lib.wf_last_backend.restype = lib.wf_last_error.restype = ctypes.c_char_p
ctx = c_void_p()


def call(name, *arguments):
    assert getattr(lib, name)(*arguments) == 0, lib.wf_last_error().decode()


def wide_values():
    x = torch.randn(100_003, dtype=torch.float64, device="cuda")
    return x * torch.exp(20 * torch.randn_like(x))


def sum_into(x, out):
    call("wf_sum_f64", ctx, c_void_p(x.data_ptr()), c_size_t(x.numel()), out)
    assert lib.wf_last_backend(ctx) == b"cuda"


def slice_of_a_tensor_to_the_host():
    x, out = wide_values()[1:], c_double()
    sum_into(x, byref(out))
    assert out.value == math.fsum(x.tolist())


def tensor_to_tensor_on_a_side_stream():
    stream = torch.cuda.Stream()
    call("wf_context_set_stream", ctx, c_void_p(stream.cuda_stream))
    with torch.cuda.stream(stream):
        x = wide_values()
        out = x.new_zeros(1)
        sum_into(x, c_void_p(out.data_ptr()))
        assert (2 * out).item() == 2 * math.fsum(x.tolist())


def main() -> int:
    tests = [slice_of_a_tensor_to_the_host, tensor_to_tensor_on_a_side_stream]
    required = os.environ.get("WARPFOLD_TEST_REQUIRE_GPU", "").strip() not in ("", "0")
    print(f"1..{len(tests)}")
    torch.manual_seed(1)
    call("wf_context_create", byref(ctx))
    call("wf_context_set_backend", ctx, WF_BACKEND_AUTO)
    failures = 0
    for number, test in enumerate(tests, 1):
        if not torch.cuda.is_available() and not required:
            print(f"ok {number} {test.__name__} # SKIP no GPU")
            continue
        try:
            test()
            print(f"ok {number} {test.__name__}")
        except (AssertionError, RuntimeError) as error:
            print(f"not ok {number} {test.__name__}\n# {error!r}")
            failures += 1
    lib.wf_context_destroy(ctx)
    return failures


if __name__ == "__main__":
    sys.exit(main())
