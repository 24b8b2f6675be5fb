"""Draws one suite's results as bars."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def draw_chart(rows: list[dict[str, Any]], title: str, path: Path) -> None:
    rows = sorted(rows, key=lambda row: row["rate"])
    names = [row["name"] for row in rows]
    colours = ["#d9541e" if "Stoker" in name else "#66717d" for name in names]
    figure = Figure(figsize=(8.5, 0.3 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [row["rate"] for row in rows], color=colours)
    axes.bar_label(bars, [f"{row['rate']:,.0f}  ({row['ratio']:.1f}x)" for row in rows], padding=4)
    axes.set(xticks=[], xlim=(0, 1.3 * rows[-1]["rate"]))
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(title)
    figure.savefig(path, dpi=100)
