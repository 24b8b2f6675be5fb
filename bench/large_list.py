"""Measures how long a large list takes to open, and what its index costs.

python bench/large_list.py [--stoker PATH] [--rows 1000000 10000000]
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROW_FORMS = {
    "csv": ("path,label\n", "{path},{label}\n"),
    "names": ("path,label\n", "{path},n{label:08}\n"),
    "txt": ("", "{path} {label}\n"),
    "lst": ("", "{row}\t{label}.000000\t{path}\n"),
    "jsonl": ("", '{{"file_name": "{path}", "label": {label}}}\n'),
}
REOPENINGS = 5


@dataclass
class Opening:
    seconds: float
    peak_bytes: int


def write_list(file: Path, form: str, rows: int) -> int:
    """Writes paths as long as ImageNet's, and returns how many bytes they take."""
    header, line = ROW_FORMS[form]
    path_bytes = 0
    with file.open("w") as out:
        out.write(header)
        for row in range(rows):
            label = row * 7919 % 1000
            path = f"n{label:08}/n{label:08}_{row:08}.JPEG"
            path_bytes += len(path)
            out.write(line.format(row=row, path=path, label=label))
    return path_bytes


def open_list(stoker: str, file: Path, cache: Path, rows: int) -> Opening:
    start = time.perf_counter()
    with subprocess.Popen(
        [stoker, "info", file, "--json", "--quiet"],
        stdout=subprocess.PIPE,
        env=os.environ | {"XDG_CACHE_HOME": str(cache)},
    ) as process:
        assert process.stdout
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0 or json.loads(report)["samples"] != rows:
        raise SystemExit(f"{stoker} did not find {rows} samples in {file}")
    return Opening(seconds, usage.ru_maxrss * 1024)


def measure(stoker: str, form: str, rows: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file, cache = Path(folder, f"list.{form}"), Path(folder, "cache")
        path_bytes = write_list(file, form, rows)
        first = open_list(stoker, file, cache, rows)
        again = min(open_list(stoker, file, cache, rows).seconds for _ in range(REOPENINGS))
        index_bytes = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
    return (
        f"| {form} | {rows:,} | {first.seconds:.2f} | {first.peak_bytes / 1e6:.0f} "
        f"| {again:.3f} | {(index_bytes - path_bytes) / rows:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stoker", default="stoker", help="the executable")
    parser.add_argument("--rows", type=int, nargs="+", default=[10**6, 10**7])
    parser.add_argument("--forms", nargs="+", choices=ROW_FORMS, default=["csv"])
    arguments = parser.parse_args()
    print("| List | Rows | First open, s | Its peak, MB | Again, s | Bytes a sample beyond paths |")
    print("|---|---|---|---|---|---|")
    for form in arguments.forms:
        for rows in arguments.rows:
            print(measure(arguments.stoker, form, rows), flush=True)


if __name__ == "__main__":
    main()
