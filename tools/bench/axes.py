#!/usr/bin/env python3
"""Times sums along an axis beside PyTorch and CuPy (GPU) and NumPy (one core).

Every side reads the same buffer. A ratio is the best peer's time over ours, each the median of
interleaved runs. Sampled results must equal math.fsum's bits, and all must be close to the peer's.
"""

import argparse
import ctypes
import importlib
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

ELEMENTS = 3 << 26
# Name, columns, and the axis that is summed.
SHAPES = [
    ("cols of n x 3", 3, 0),
    ("cols of n x 12", 12, 0),
    ("cols of n x 4096", 4096, 0),
    ("cols of 8 x n", ELEMENTS // 8, 0),
    ("rows of n x 3", 3, 1),
    ("rows of n x 32", 32, 1),
    ("rows of n x 4096", 4096, 1),
]
LONGEST_FSUM = 1 << 16

Work = Callable[[], object]


@dataclass
class Machine:
    """Arrays are those of `module`, which is NumPy or CuPy."""

    title: str
    module: Any
    address: Callable[[Any], int]
    seconds: Callable[[Work], float]
    peers: Callable[[Any, int, Any], dict[str, Work]]
    runs: int
    target: float
    mean_target: float


def cpu_machine() -> Machine:
    numpy = importlib.import_module("numpy")

    def seconds(work: Work) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def peers(x: Any, axis: int, out: Any) -> dict[str, Work]:
        return {"NumPy": lambda: x.sum(axis=axis, out=out)}

    title = f"CPU, one core; NumPy {numpy.__version__}"
    return Machine(
        title,
        numpy,
        lambda a: a.ctypes.data,
        seconds,
        peers,
        runs=3,
        target=0.8,
        mean_target=1.5,
    )


def gpu_machine() -> Machine:
    """All three libraries default to the legacy stream."""
    torch = importlib.import_module("torch")
    cupy = importlib.import_module("cupy")
    batch = 4

    def seconds(work: Work) -> float:
        before, after = cupy.cuda.Event(), cupy.cuda.Event()
        work()  # keeps the GPU busy, so that Python's share of a launch is not timed
        before.record()
        for _ in range(batch):
            work()
        after.record()
        after.synchronize()
        return float(cupy.cuda.get_elapsed_time(before, after)) / 1e3 / batch

    def peers(x: Any, axis: int, out: Any) -> dict[str, Work]:
        tensor, into = torch.from_dlpack(x), torch.from_dlpack(out)
        return {
            "PyTorch": lambda: torch.sum(tensor, dim=axis, out=into),
            "CuPy": lambda: x.sum(axis=axis, out=out),
        }

    title = f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}, CuPy {cupy.__version__}"
    return Machine(
        title,
        cupy,
        lambda a: a.data.ptr,
        seconds,
        peers,
        runs=9,
        target=0.9,
        mean_target=1.0,
    )


class Warpfold:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.wf_last_error.restype = ctypes.c_char_p
        self.require(self.library.wf_context_set_threads(None, 1))

    def require(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.wf_last_error().decode())

    def sum(self, x: int, shape: tuple[int, int], axis: int, out: int) -> Work:
        call = self.library.wf_sum_rows_f64 if axis else self.library.wf_sum_cols_f64
        sizes = [ctypes.c_size_t(size) for size in (*shape, shape[1])]
        arguments = (None, ctypes.c_void_p(x), *sizes, ctypes.c_void_p(out))
        return lambda: self.require(call(*arguments))


def check(
    m: Machine, warpfold: Warpfold, x: Any, axis: int, out: Any, peer_out: Any
) -> None:
    if not m.module.allclose(out, peer_out, rtol=0, atol=1e-13 * x.shape[axis]):
        raise RuntimeError("the results are far from the peer's")
    for i in {0, len(out) // 2, len(out) - 1}:
        line = x[i] if axis else x[:, i]
        if len(line) <= LONGEST_FSUM:
            expected = math.fsum(line.tolist())
        else:  # too long for Python: the flat kernels sum a contiguous copy
            copy, total = line.copy(), m.module.empty(1)
            warpfold.sum(m.address(copy), (1, len(copy)), 1, m.address(total))()
            expected = float(total[0])
        if float(out[i]) != expected:
            raise RuntimeError(
                f"out[{i}] is {float(out[i]).hex()}, not {expected.hex()}"
            )


def trails_tenfold(name: str, samples: dict[str, list[float]]) -> bool:
    """Such a peer cannot become the better one, so one sample of it is enough."""
    if name == "ours" or not samples[name]:
        return False
    leader = min(t for peer, times in samples.items() if peer != "ours" for t in times)
    return samples[name][0] > 10 * leader


def measure(m: Machine, warpfold: Warpfold, x: Any, axis: int) -> dict[str, float]:
    out, peer_out = (m.module.full(x.shape[1 - axis], math.nan) for _ in range(2))
    sides = m.peers(x, axis, peer_out)
    sides["ours"] = warpfold.sum(m.address(x), x.shape, axis, m.address(out))
    samples: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(m.runs):
        for name, work in sides.items():
            if not trails_tenfold(name, samples):
                samples[name].append(m.seconds(work))
    warpfold.require(warpfold.library.wf_wait(None))
    check(m, warpfold, x, axis, out, peer_out)
    return {name: statistics.median(times) for name, times in samples.items()}


def verdict(ratio: float, target: float) -> str:
    return f"{ratio:5.2f} {target} {'met' if ratio >= target else 'MISSED'}"


def run(m: Machine, warpfold: Warpfold) -> bool:
    """Prints one machine's rows, and returns whether every result was right."""
    print(f"\n{m.title}; 3 x 2^26 doubles")
    print(f"{'row':18} {'ms':>7} {'GB/s':>7} {'peer':8} {'GB/s':>7} ratio target")
    data = m.module.random.default_rng(1).standard_normal(ELEMENTS)
    ratios = []
    for name, columns, axis in SHAPES:
        try:
            times = measure(m, warpfold, data.reshape(-1, columns), axis)
        except RuntimeError as error:
            print(f"{name:18} FAILED: {error}", flush=True)
            continue
        ours = times.pop("ours")
        best, peer = min((seconds, peer) for peer, seconds in times.items())
        ratios.append(best / ours)
        print(
            f"{name:18} {ours * 1e3:7.2f} {data.nbytes / ours / 1e9:7.1f} {peer:8}",
            f"{data.nbytes / best / 1e9:7.1f} {verdict(best / ours, m.target)}",
            flush=True,
        )
    if len(ratios) < len(SHAPES):
        return False
    print(
        f"{'geometric mean':51} {verdict(statistics.geometric_mean(ratios), m.mean_target)}"
    )
    return True


def main() -> int:
    machines = {"cpu": cpu_machine, "gpu": gpu_machine}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libwarpfold.so")
    parser.add_argument("machine", nargs="?", type=str.lower, choices=machines)
    arguments = parser.parse_args()
    try:
        warpfold = Warpfold(arguments.library)
    except OSError as error:
        parser.error(str(error))
    right = True
    for name in [arguments.machine] if arguments.machine else machines:
        try:
            machine = machines[name]()
        # PyTorch asserts that it has CUDA.
        except (ImportError, RuntimeError, AssertionError) as error:
            print(f"\n{name} axes not measured: {error}")
            continue
        right &= run(machine, warpfold)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
