"""Draws one suite's results as bars."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

SHOWN_OF_OURS = ("Stoker", "Stoker, indexed", "Stoker, decoded cache")


def draw_chart(rows: list[dict[str, Any]], title: str, path: Path) -> None:
    rows = [row for row in rows if row["name"] in SHOWN_OF_OURS or "Stoker" not in row["name"]]
    rows.sort(key=lambda row: row["rate"])
    names = [row["name"] + (f" ({row['shortcut']})" if row["shortcut"] else "") for row in rows]
    colours = [
        "#d9541e" if "Stoker" in row["name"] else "#c4c9cf" if row["shortcut"] else "#66717d"
        for row in rows
    ]
    figure = Figure(figsize=(8.5, 0.3 * len(rows) + 0.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [row["rate"] for row in rows], color=colours)
    axes.bar_label(bars, [f"{row['rate']:,.0f}  ({row['ratio']:.1f}x)" for row in rows], padding=4)
    axes.set(xticks=[], xlim=(0, 1.3 * rows[-1]["rate"]))
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(title)
    figure.savefig(path, dpi=100)
