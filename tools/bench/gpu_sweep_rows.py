"""The GPU sweep's rows: the layouts, operations and fields of sweep/, as PyTorch tensors."""

import importlib
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

torch = importlib.import_module("torch")
DEVICE = "cuda"


@dataclass(frozen=True)
class Layout:
    """An array of outer x n x inner elements, whose middle axis is reduced or scanned."""

    name: str
    outer: int
    n: int
    inner: int
    segments: tuple[int, int] | None = None  # their least and greatest lengths
    halo: int = 0  # if set, the result is one: of all but so wide a rim
    narrow_only: bool = False


def layouts(size: int) -> list[Layout]:
    cube = round(size ** (1 / 3))
    return [
        Layout("flat", 1, size, 1),
        *(Layout(f"rows-of-{n}", size // n, n, 1) for n in (3, 12, 50, 300, 5000)),
        *(
            Layout(f"long-rows-of-{n}", size // n, n, 1, narrow_only=True)
            for n in (1024, 2048, 4096, 8192)
        ),
        *(Layout(f"{n}-by-n", 1, n, size // n) for n in (3, 12, 100, 1024)),
        *(Layout(f"n-by-{k}", 1, size // k, k) for k in (3, 20)),
        Layout("n-by-8-by-16", size // 128, 8, 16),
        Layout("n-by-20-by-3", size // 60, 20, 3),
        Layout("n-by-128-by-128", size // 16384, 128, 128),
        Layout("interior-30", size // 34**2, 34, 34, halo=2),
        Layout("interior-cube", cube, cube, cube, halo=2),
        Layout("segments-of-3", 1, size, 1, (0, 6)),
        Layout("segments-of-100", 1, size, 1, (1, 200)),
        Layout("8-segments-by-n", 1, 96, size // 96, (12, 12)),
        Layout("segments-by-1024", 1, size // 1024, 1024, (16, 16)),
        Layout("n-by-12-segments", size // 365, 365, 1, (30, 31)),
    ]


@dataclass(frozen=True)
class Operation:
    name: str
    type: str
    op: str
    map: str = "none"
    filters: tuple[str, ...] = ()
    components: int = 0

    @property
    def scans(self) -> bool:
        return self.name.startswith("cum")

    @property
    def reads_y(self) -> bool:
        return self.op in ("dot", "dotc", "cov") or self.map.endswith("diff")

    @property
    def weighted(self) -> bool:
        return self.name.startswith("weighted")

    @property
    def narrow(self) -> bool:
        return self.type in ("i8", "i16", "f16", "bf16")


def operations() -> Iterator[Operation]:
    mask, skips = ("mask",), ("skip-nan",)
    yield from [
        Operation("sum", "i32", "sum", filters=mask),
        Operation("sum", "i64", "sum"),
        Operation("sum-sq-diff", "i32", "sum", "squared_diff"),
        Operation("max", "i32", "max"),
        Operation("max", "u8", "max"),
        Operation("argmax", "i64", "argmax"),
        Operation("any", "u8", "any"),
        Operation("count", "i32", "count_nonzero"),
        Operation("cumsum", "i32", "sum"),
    ]
    for short in ("i8", "i16"):
        yield Operation("sum", short, "sum")
        yield Operation("sum-sq", short, "sum", "square")
    for half in ("f16", "bf16"):
        yield Operation("sum", half, "sum")
        yield Operation("nrm2", half, "nrm2")
        yield Operation("var", half, "var")
    for real in ("f32", "f64"):
        yield from [
            Operation("sum", real, "sum", filters=mask + skips),
            Operation("mean", real, "mean", filters=mask + skips),
            Operation("var", real, "var", filters=skips),
            Operation("nrm2", real, "nrm2"),
            Operation("weighted-mean", real, "mean", filters=mask + skips),
            Operation("weighted-var", real, "var", filters=skips),
            Operation("cov", real, "cov"),
            Operation("dot", real, "dot", filters=mask),
            Operation("sum-sq-diff", real, "sum", "squared_diff"),
            Operation("prod", real, "prod"),
            Operation("max", real, "max", filters=mask),
            Operation("argmax", real, "argmax", filters=skips),
            Operation("max-abs-diff", real, "max", "abs_diff"),
            Operation("max-length", real, "max", "length", components=3),
            Operation("cumsum", real, "sum", filters=skips),
            Operation("cummax", real, "max"),
            Operation("sum", "c" + real, "sum"),
            Operation("dotc", "c" + real, "dotc"),
            Operation("maxabs", "c" + real, "maxabs"),
        ]


DTYPES = {
    "f32": torch.float32,
    "f64": torch.float64,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "cf32": torch.complex64,
    "cf64": torch.complex128,
    "i8": torch.int8,
    "i16": torch.int16,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
}
DEPTHS = {"f32": 149, "cf32": 149, "f64": 1074, "cf64": 1074, "f16": 24, "bf16": 133}


def count(n: int) -> Any:
    return torch.arange(n, dtype=torch.float64, device=DEVICE)


@dataclass
class Places:
    """`depth` is how many powers of two reach from 1 to the type's least value."""

    shape: tuple[int, int, int, int]
    depth: int

    def index(self) -> Any:
        return count(math.prod(self.shape)).view(self.shape)

    def overall(self) -> Any:
        return self.index() / math.prod(self.shape)

    def normal(self, seed: int = 0) -> Any:
        torch.manual_seed(seed)
        return torch.randn(self.shape, dtype=torch.float64, device=DEVICE)

    def gaussian(self, from_centre: Any) -> Any:
        return torch.exp2(-4.4 * self.depth * from_centre**2)

    def odd_pulse(self) -> Any:
        outer, n, inner, _ = self.shape
        along = ((count(n) - (n - 1) / 2) / n).view(1, n, 1, 1)
        line = count(outer * inner).view(outer, 1, inner, 1)
        return ((2 + line.sin()) * (along * self.gaussian(along))).expand(self.shape)


FIELDS: dict[str, Callable[[Places], Any]] = {
    "normal": lambda p: p.normal(),
    "constant": lambda p: p.index().fill_(0.1),
    "zeros": lambda p: p.index().zero_(),
    "sparse": lambda p: p.normal(1).where(p.normal() > 2.3, 0),
    "sine": lambda p: (p.index() * (2 * math.pi / 1000)).sin(),
    "pulse": lambda p: p.gaussian(p.overall() - 0.5),
    "odd-pulse": lambda p: p.odd_pulse(),
    "decay": lambda p: p.normal() * torch.exp2(-p.depth * p.overall()),
    "log-normal": lambda p: (10 * p.normal()).exp(),
    "offset": lambda p: 288 + 1e-3 * p.normal(),
    "anomaly": lambda p: (288 + p.normal()) - 288,
    "some-nan": lambda p: p.normal(1).where(p.normal() < 2.33, math.nan),
    "first-inf": lambda p: p.normal().where(p.index() > 0, math.inf),
}
INTEGER_FIELDS = 5


@cache
def sea(shape: tuple[int, int, int]) -> Any:
    """About a third is land."""
    p = Places((*shape, 1), 0)
    i = p.index()
    return ((i * 0.013).sin() + (i * 0.0031).sin() + 0.3 * p.normal(2) <= 0.5)[..., 0]


@cache
def offsets_of(layout: Layout) -> Any:
    if not layout.segments:
        return None
    least, most = layout.segments
    torch.manual_seed(3)
    enough = 3 * layout.n // (least + most) + 64
    ends = torch.randint(least, most + 1, (enough,), device=DEVICE).cumsum(0)
    return torch.cat([ends[:1] * 0, ends[ends < layout.n], ends[:1] * 0 + layout.n])


@dataclass
class Arrays:
    """Each has the layout's three axes, and a vector has a fourth. Weights are in y."""

    x: Any
    y: Any
    mask: Any

    def each(self, change: Callable[[Any], Any]) -> "Arrays":
        parts = (self.x, self.y, self.mask)
        return Arrays(*(a if a is None else change(a) for a in parts))


@dataclass
class Row:
    op: Operation
    layout: Layout
    filter: str
    field: str

    @property
    def name(self) -> str:
        op = self.op
        return f"{op.name} {op.type} {self.layout.name} {self.filter} {self.field}"

    def typed(self, values: Any) -> Any:
        dtype = DTYPES[self.op.type]
        if dtype.is_complex:
            return torch.view_as_complex(values.contiguous()).to(dtype)
        if not dtype.is_floating_point:
            values = (values * 100).long()
        values = values.to(dtype).contiguous()
        return values if self.op.components else values[..., 0]

    def arrays(self) -> Arrays:
        op, halo = self.op, self.layout.halo
        shape = (self.layout.outer, self.layout.n, self.layout.inner)
        reals = 2 if DTYPES[op.type].is_complex else op.components or 1
        places = Places((*shape, reals), DEPTHS.get(op.type, 0))
        x, y = FIELDS[self.field](places), None
        if op.weighted:
            y = self.typed((0.5 * places.normal(4)).exp())
        elif op.reads_y:
            y = self.typed((x * (1 + 0.1 * places.normal(4))).where(x.isfinite(), 1))
        if self.filter != "plain":
            fill = 1e36 if self.filter == "mask" else math.nan
            x = x.where(sea(shape)[..., None], fill)
        a = Arrays(self.typed(x), y, sea(shape) if self.filter == "mask" else None)
        return a.each(lambda v: v[halo:-halo, halo:-halo, halo:-halo]) if halo else a


def rows(size: int, every_field: bool) -> Iterator[Row]:
    """Every operation on every layout, under each of its filters. The name draws the field."""
    for layout in layouts(size):
        for op in operations():
            if layout.narrow_only and not op.narrow:
                continue
            fields = list(FIELDS)[: None if "f" in op.type else INTEGER_FIELDS]
            for how in () if op.scans and layout.halo else ("plain", *op.filters):
                draw = zlib.crc32(Row(op, layout, how, "").name.encode())
                for field in fields if every_field else [fields[draw % len(fields)]]:
                    yield Row(op, layout, how, field)
