#!/usr/bin/env python3
"""Times the Python package: `small` calls, a 3-D `field` on the CPU, and the `gpu`.

Run it with OMP_NUM_THREADS=1 and NUMBA_NUM_THREADS=1. Each figure is the median of
interleaved runs, and the field's are of processor time. Peers that are not installed
are left out.
"""

import argparse
import ctypes
import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import warpfold as wf

Work = Callable[[], object]
FIELD = (64, 512, 512)
GPU_ELEMENTS = 1 << 27


def installed(*names: str) -> dict[str, Any]:
    found = filter(importlib.util.find_spec, names)
    return {name: importlib.import_module(name) for name in found}


def race(
    works: dict[str, Work],
    runs: int,
    calls: int = 1,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Seconds a call. The first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(runs + 1):
        for name, work in works.items():
            start = clock()
            for _ in range(calls):
                work()
            times[name].append((clock() - start) / calls)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def small() -> None:
    v = np.random.default_rng(0).random(100)
    m = v.reshape(10, 10)
    names = (
        "sum prod mean var min argmax any count_nonzero cumsum nansum nanmean nanmax"
    )
    cases: dict[str, Callable[[Any], Work]] = {
        name: partial(lambda name, xp: partial(getattr(xp, name), v), name)
        for name in names.split()
    }
    cases["sum, axis=0"] = lambda xp: partial(xp.sum, m, axis=0)
    cases["sum, where"] = lambda xp: partial(xp.sum, v, where=v > 0.5)
    cases["dot"] = lambda xp: partial(xp.dot, v, v)
    cases["norm"] = lambda xp: partial(getattr(xp, "linalg", xp).norm, v)
    print("| 100 doubles | NumPy, µs | Warpfold, µs | More |\n|---|--:|--:|--:|")
    for name, case in cases.items():
        theirs, ours = race({"np": case(np), "wf": case(wf)}, 101, 50).values()
        row = (f"{1e6 * t:.1f}" for t in (theirs, ours, ours - theirs))
        print(f"| {name} | {' | '.join(row)} |")


def field(runs: int) -> None:
    modules = {"NumPy": np, "Warpfold": wf, **installed("bottleneck", "numbagg")}
    others = list(modules)[1:]
    for dtype in "float32", "float64":
        rng = np.random.default_rng(0)
        whole = rng.normal(15, 5, FIELD).astype(dtype)
        gappy = np.where(rng.random(FIELD) < 0.1, np.nan, whole)
        print(
            f"\n| {dtype} {FIELD}, speed over NumPy's on axes 0, 1, 2 | {' | '.join(others)} |"
        )
        print("|---" * len(modules) + "|")
        every: dict[str, list[float]] = {name: [] for name in others}
        for f in "sum mean var nansum nanmean nanvar".split():
            data = gappy if f.startswith("nan") else whole
            ratios: dict[str, list[float]] = {name: [] for name in others}
            for axis in range(data.ndim):
                works: dict[str, Work] = {
                    name: partial(getattr(module, f), data, axis=axis)
                    for name, module in modules.items()
                    if hasattr(module, f)
                }
                seconds = race(works, runs, clock=time.process_time)
                for name in works.keys() - {"NumPy"}:
                    ratios[name].append(seconds["NumPy"] / seconds[name])
                    every[name].append(ratios[name][-1])
            cells = (", ".join(f"{r:.2f}" for r in row) for row in ratios.values())
            print(f"| {f} | {' | '.join(cells)} |", flush=True)
        means = (f"{statistics.geometric_mean(row):.2f}" for row in every.values())
        print(f"| Geometric mean | {' | '.join(means)} |")


def gpu(library: str) -> None:
    """A typed C call, through ctypes, reads the same memory."""
    import cupy

    c = ctypes.CDLL(library)

    def queued(work: Work, calls: int) -> None:
        last = [work() for _ in range(calls)][-1]
        getattr(last, "block_until_ready", lambda: None)()
        cupy.cuda.runtime.deviceSynchronize()

    def compare(name: str, adopt: Callable[[Any], Any], dtype: str) -> None:
        pattern = np.random.default_rng(0).random(1 << 20).astype(dtype)
        x = cupy.tile(cupy.asarray(pattern), GPU_ELEMENTS // pattern.size)
        out = cupy.empty((), dtype)
        in_c = partial(
            c.wf_sum_f32 if dtype == "float32" else c.wf_sum_f64,
            None,
            ctypes.c_void_p(x.data.ptr),
            ctypes.c_size_t(GPU_ELEMENTS),
            ctypes.c_void_p(out.data.ptr),
        )
        in_python = partial(wf.sum, adopt(x))
        assert in_c() == 0 and float(in_python()) == float(out.get())
        for how, calls in ("100 queued", 100), ("each awaited", 1):
            works: dict[str, Work] = {
                "C": partial(queued, in_c, calls),
                name: partial(queued, in_python, calls),
            }
            theirs, ours = (t / calls for t in race(works, 5 + 100 // calls).values())
            figures = f"{1e6 * theirs:.1f} | {1e6 * ours:.1f} | {ours / theirs:.3f}"
            print(f"| {name}, {dtype}, {how} | {figures} |", flush=True)

    print("| Sum of 2^27 | C, µs | Python, µs | Ratio |\n|---|--:|--:|--:|")
    for name in filter(importlib.util.find_spec, ["cupy", "torch", "jax"]):
        module = importlib.import_module(name)
        if name == "jax":
            module.config.update("jax_enable_x64", True)
            module = module.numpy
        for dtype in "float32", "float64":
            compare(name, module.from_dlpack, dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["small", "field", "gpu"])
    parser.add_argument("--runs", type=int, default=5, help="for field")
    parser.add_argument("--library", default="libwarpfold.so.0", help="for gpu")
    options = parser.parse_args()
    if options.part == "small":
        small()
    elif options.part == "field":
        field(options.runs)
    else:
        gpu(options.library)


if __name__ == "__main__":
    main()
