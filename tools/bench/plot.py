#!/usr/bin/env python3
"""Plots GB/s against size from the sweep in `warpfold-bench --csv FILE`. Needs Matplotlib."""

import argparse
import csv
import importlib
from pathlib import Path
from typing import Any

Row = dict[str, str]


def draw(axes: Any, machine: str, rows: list[Row]) -> None:
    for kind, colour in (("f32", "tab:blue"), ("f64", "tab:orange")):
        line = [row for row in rows if row["type"] == kind]
        if not line:
            continue
        sizes = [int(row["bytes"]) for row in line]
        for column, name, style in (
            ("gbs", "Warpfold", "o-"),
            ("peer_gbs", line[0]["peer"], "--"),
        ):
            rates = [float(row[column]) for row in line]
            axes.plot(
                sizes, rates, style, color=colour, markersize=4, label=f"{name}, {kind}"
            )
    axes.set_xscale("log", base=2)
    axes.set(
        title=f"Sum on the {machine.upper()}",
        xlabel="bytes",
        ylabel="GB/s",
        ylim=(0, None),
    )
    axes.grid(alpha=0.3)
    axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    try:
        lines = arguments.csv.read_text().splitlines()
    except OSError as error:
        parser.error(str(error))
    rows = [
        row for row in csv.DictReader(lines) if row.get("row", "").startswith("sweep")
    ]
    if not rows:
        parser.error(f"{arguments.csv} holds no sweep rows")
    if arguments.svg.suffix != ".svg":
        parser.error(f"{arguments.svg} does not end in .svg")

    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "warpfold"})
    machines = sorted({row["machine"] for row in rows}, reverse=True)
    figure, panels = pyplot.subplots(
        1,
        len(machines),
        figsize=(5 * len(machines), 3.6),
        squeeze=False,
        layout="constrained",
    )
    for machine, axes in zip(machines, panels[0], strict=True):
        draw(axes, machine, [row for row in rows if row["machine"] == machine])
    figure.savefig(arguments.svg, metadata={"Date": None})


if __name__ == "__main__":
    main()
