"""The plain C ABI from Python, with nothing but ctypes."""

from ctypes import CDLL, byref, c_char_p, c_double, c_size_t

warpfold = CDLL("libwarpfold.so.0")
warpfold.wf_last_error.restype = c_char_p


def exact_sum(values: list[float]) -> float:
    x = (c_double * len(values))(*values)
    result = c_double()
    if warpfold.wf_sum_f64(None, x, c_size_t(len(x)), byref(result)) != 0:
        raise RuntimeError(warpfold.wf_last_error().decode())
    return result.value


print(exact_sum([1e100, 1.0, -1e100]))
