"""bench/run report: puts the last results into docs/performance.md, its chart and the README."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[1]
RESULTS = PROJECT / "build" / "bench"
PAGE = PROJECT / "docs" / "performance.md"
AGREEMENT = 0.10
Row = dict[str, Any]


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def figure(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio >= 3 else f"{ratio:.2f}"


def halves_differ_by(row: Row) -> float:
    return float(max(row["halves"]) / min(row["halves"]) - 1)


def cells(row: Row) -> list[str]:
    name = row["name"] + (f" ({row['shortcut']})" if row["shortcut"] else "")
    if not row["ratio"]:
        return [name, "too few rounds", "", "", "", "", ""]
    ratios = row["ratios"]
    spread = f"{figure(row['ratio'])} ({figure(min(ratios))}-{figure(max(ratios))})"
    is_base = row["name"] == row["against"]
    comparison = ["1", ""] if is_base else [spread, f"{halves_differ_by(row):.0%}"]
    costs = [f"{row['busy_cores']:.1f}", f"{row['memory_mb']:,.0f}"]
    return [name, f"{row['rate']:,.0f}", *comparison, str(len(ratios)), *costs]


def table(result: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in result["versions"].items())
    lines = [
        paragraph(f"On {result['machine']}: {versions}. {result.get('remark', '')}"),
        "",
        "| Loader | Images a second | Ratio (range) | Halves differ | Rounds | Busy cores | MB |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    group = ""
    for row in result["rows"]:
        if row["group"] != group:
            group = row["group"]
            lines.append(f"| **{group}** |" + 6 * " |")
        lines.append(f"| {' | '.join(cells(row))} |")
    return "\n".join(lines)


def verdicts(rows: list[Row]) -> str:
    lines, doubtful = [], []
    for row in rows:
        name = f"{row['group']}: {row['name']}".removeprefix(": ")
        if not row["ratio"] or halves_differ_by(row) > AGREEMENT:
            doubtful.append(f"  {name}")
        if row["ratio"] and row["target"]:
            outcome = "met   " if row["ratio"] >= row["target"] else "MISSED"
            ratio = f"{row['ratio']:.2f} times {row['against']}"
            lines.append(f"{outcome} {name}: {ratio}; the target is {row['target']:.2f}")
    agreement = f"The first and second halves agree within {AGREEMENT:.0%}"
    lines.append(f"{agreement}: {'NO. Run longer (--seconds) for' if doubtful else 'yes'}")
    return "\n".join(lines + doubtful)


def headline(result: dict[str, Any]) -> str:
    train = {row["name"]: row for row in result["rows"] if row["group"] == "Train"}
    first, twelve, cached = (
        train[f"Stoker, {name}"]
        for name in ("first epoch", "12 epochs", "decoded cache once filled")
    )
    peer = twelve["against"].partition(",")[0]
    return paragraph(
        f"On {result['machine']}, with ImageNet photos and the usual training recipe, Stoker makes"
        f" {twelve['ratio']:.1f} times the images a second of the fastest CPU loader of equal"
        f" quality ({peer}) over 12 epochs with default settings. In the first epoch"
        f" it is {first['ratio']:.1f} times, and from a filled cache of decoded images"
        f" {cached['ratio']:.0f} times."
    )


def fill(page: Path, suite: str, text: str) -> None:
    """Replaces what stands between the suite's two comments."""
    block = re.compile(rf"(<!-- bench/run {suite} -->\n).*?(<!-- end -->)", re.DOTALL)
    content, count = block.subn(lambda found: f"{found[1]}{text}\n\n{found[2]}", page.read_text())
    if count != 1:
        raise SystemExit(f"{page} must have one <!-- bench/run {suite} --> and an <!-- end -->")
    page.write_text(content)
    print(f"{page.relative_to(PROJECT)}: wrote {suite}")


def main() -> None:
    from chart import draw_chart  # only this needs matplotlib

    for suite in re.findall(r"<!-- bench/run (\S+) -->", PAGE.read_text()):
        path = RESULTS / f"{suite}.json"
        if not path.exists():
            print(f"{suite} hasn't been run, so it stays as it is")
            continue
        result = json.loads(path.read_text())
        fill(PAGE, suite, table(result))
        if suite == "targets":
            train = [row for row in result["rows"] if row["group"] == "Train"]
            if not all(row["ratio"] for row in train):
                raise SystemExit(f"{path} has too few rounds for the chart: run it for longer")
            fill(PROJECT / "README.md", suite, headline(result))
            title = f"ImageNet training recipe, images a second\n{result['machine']}"
            draw_chart(train, title, PROJECT / "docs" / "images" / "train.png")


if __name__ == "__main__":
    main()
