#!/usr/bin/env python3
"""Prints, as CSV, Warpfold's speed on a GPU over its best peer's, for each row of the sweep.

The peers are PyTorch and CuPy, which call CUB and cuBLAS where those serve. Where neither has
such a call, the peer is our own flat pass over as many bytes. Each row's results, or a sample
spread over them, must have the bits that the CPU backend gives.
"""

import argparse
import ctypes
import importlib
import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

from binding import Context
from gpu_sweep_rows import DEVICE, DTYPES, Arrays, Operation, Row, offsets_of, rows
from gpu_sweep_rows import torch as torch

Work = Callable[[], object]
BATCH, SAMPLES = 4, 3
SLOW = 2e-3  # seconds; one call of such work is sample enough
CHECKED_ELEMENTS = 1 << 20


def seconds(work: Work) -> float:
    def sample(calls: int) -> float:
        before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        if calls > 1:
            work()  # keeps the GPU busy, so that Python's share of a launch is not timed
        before.record()
        for _ in range(calls):
            work()
        after.record()
        after.synchronize()
        return float(before.elapsed_time(after)) / 1e3 / calls

    once = min(sample(1), sample(1))  # the first may load or compile kernels
    return once if once > SLOW else min(sample(BATCH) for _ in range(SAMPLES))


def pytorch_peer(row: Row, a: Arrays) -> Work | None:
    x, name, offsets = a.x, row.op.name, offsets_of(row.layout)
    axis = None if row.layout.halo else 1
    if row.filter == "skip-nan":
        plain = name == "sum" and offsets is None
        return (lambda: x.nansum(axis)) if plain else None
    if offsets is not None:
        if name not in ("sum", "mean", "max", "prod") or not x.is_floating_point():
            return None
        each = offsets.expand(len(x), -1).contiguous()
        return lambda: torch.segment_reduce(x, name, offsets=each, axis=1, unsafe=True)
    calls: dict[str, Work] = {
        "sum": lambda: x.sum(axis),
        "mean": lambda: x.mean(axis),
        "var": lambda: x.var(axis, correction=0),
        "nrm2": lambda: torch.linalg.vector_norm(x, 2, axis),
        "maxabs": lambda: torch.linalg.vector_norm(x, math.inf, axis),
        "prod": lambda: x.prod(axis) if axis else x.prod(),
        "max": lambda: x.amax(axis or ()),
        "argmax": lambda: x.argmax(axis),
        "any": lambda: x.any(axis),
        "count": lambda: x.count_nonzero(axis),
        "cumsum": lambda: x.cumsum(1, dtype=x.dtype),
    }
    if row.layout.n <= 1 << 16:  # it gives a line to one block, or to one thread
        calls["cummax"] = lambda: x.cummax(1)
    elif row.layout.inner > 1:
        del calls["cumsum"]
    if row.layout.name == "flat" and a.y is not None:
        calls["dot"] = calls["dotc"] = lambda: torch.vdot(x.view(-1), a.y.view(-1))
    return calls.get(name)


def cupy_peer(row: Row, a: Arrays) -> Work | None:
    """Its own reductions of several axes are far behind PyTorch's, and slow to compile."""
    cupy = importlib.import_module("cupy")
    name, layout = row.op.name, row.layout
    if row.filter != "plain" or layout.segments or layout.halo:
        return None
    if min(layout.outer, layout.inner) > 1 or a.x.is_complex():
        return None
    if row.op.type.endswith("f16"):  # it lacks bf16, and f16 is to be beside PyTorch
        return None
    x = cupy.from_dlpack(a.x).squeeze()
    axis = None if x.ndim == 1 else int(layout.outer > 1)
    if name == "cumsum":
        return lambda: x.cumsum(axis, dtype=x.dtype)
    if name in ("sum", "mean", "max", "argmax", "prod") and layout.inner == 1:
        return lambda: getattr(x, name)(axis)
    return None


def output_of(row: Row, x: Any, offsets: Any) -> Any:
    op, dtype = row.op, DTYPES[row.op.type]
    if op.scans:
        return torch.zeros_like(x)
    if op.op == "any":
        dtype = torch.int32
    elif op.op == "argmax" or ("f" not in op.type and op.op != "max"):
        dtype = torch.int64
    elif op.op == "maxabs":
        dtype = dtype.to_real()
    elif op.narrow:
        dtype = torch.float32
    shape = (x.shape[0], 1 if offsets is None else len(offsets) - 1, x.shape[2])
    return torch.zeros(
        (1, 1, 1) if row.layout.halo else shape, dtype=dtype, device=DEVICE
    )


def work_of(ctx: Context, row: Row, a: Arrays) -> tuple[Work, Any]:
    offsets = offsets_of(row.layout)
    out = output_of(row, a.x, offsets)
    skips, whole = row.filter == "skip-nan", row.layout.halo > 0
    return ctx.call(row.op, a, out, offsets, skips, whole), out


def is_right(cpu: Context, row: Row, a: Arrays, out: Any) -> bool:
    outer, n, inner = a.x.shape[:3]
    step = 1 if row.layout.halo else (outer * n * inner // CHECKED_ELEMENTS) | 1

    def sampled(v: Any) -> Any:
        part = v[::step] if outer > inner else v[:, :, ::step]
        return part.clone(memory_format=torch.contiguous_format)

    a = a.each(sampled)
    work, expected = work_of(cpu, row, a)
    work()
    found, expected = (v.flatten().view(torch.uint8) for v in (sampled(out), expected))
    return bool(torch.equal(found, expected))


def flat_pass(gpu: Context, op: Operation, moved: int) -> float:
    """A sum of floats, or a scan of integers."""
    flat = (
        Operation("cumsum", "i32", "sum") if op.scans else Operation("", "f32", "sum")
    )
    n = moved // (8 if op.scans else 4)
    x = torch.ones((1, n, 1), dtype=DTYPES[flat.type], device=DEVICE)
    out = torch.empty_like(x if op.scans else x[:, :1])
    return seconds(gpu.call(flat, Arrays(x, None, None), out))


def measure(gpu: Context, cpu: Context, row: Row, alone: bool) -> tuple[float, bool]:
    a = row.arrays()
    work, out = work_of(gpu, row, a)
    ours = seconds(work)
    right = is_right(cpu, row, a, out)
    operands = (a.x, a.y, a.mask, offsets_of(row.layout), out)
    flat = flat_pass(gpu, row.op, sum(v.nbytes for v in operands if v is not None))
    peers = {}
    if not alone and row.filter != "mask":
        peers = {"PyTorch": pytorch_peer(row, a), "CuPy": cupy_peer(row, a)}
    times = [(seconds(call), name) for name, call in peers.items() if call]
    best, peer = min(times, default=(flat, "flat"))
    print(
        f"{row.name},{ours * 1e6:.1f},{flat * 1e6:.1f},{peer},{best * 1e6:.1f},"
        f"{best / ours:.3f},{'ok' if right else 'WRONG'}",
        flush=True,
    )
    return best / ours, right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libwarpfold.so")
    parser.add_argument(
        "filters",
        nargs="*",
        type=str.lower,
        help="run the rows whose name holds every filter; a comma separates alternatives",
    )
    parser.add_argument("--all", action="store_true", help="every field on every row")
    parser.add_argument("--alone", action="store_true", help="only the flat peer")
    parser.add_argument(
        "--bits", type=int, choices=range(20, 29), default=26, help="2^BITS elements"
    )
    arguments = parser.parse_intermixed_args()
    wanted = [
        row
        for row in rows(1 << arguments.bits, arguments.all)
        if all(
            any(p.strip() in row.name for p in f.split(",")) for f in arguments.filters
        )
    ]
    if not wanted:
        parser.error("no row matches the filters")
    try:
        library = ctypes.CDLL(arguments.library)
        gpu, cpu = Context(library, "cuda"), Context(library, "cpu")
    except (OSError, RuntimeError) as error:
        parser.error(str(error))
    print("row,µs,flat pass's,peer,peer's,speed,result")
    results = [measure(gpu, cpu, row, arguments.alone) for row in wanted]
    speeds = [speed for speed, _ in results]
    wrong = sum(not right for _, right in results)
    print(
        f"{torch.cuda.get_device_name()}: {len(speeds)} rows, {wrong} wrong;",
        f"median {statistics.median(speeds):.2f} (target 0.95);",
        f"{sum(s >= 0.8 for s in speeds) / len(speeds):.1%} at 0.8 or more (90%);",
        f"worst {min(speeds):.2f} (0.4)",
        file=sys.stderr,
    )
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
