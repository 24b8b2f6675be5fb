"""Shuffled Parquet and Arrow against the folder and against `datasets`; indexing; memory.

Start it with `bench/run tables`.
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import datasets
import psutil
import pyarrow.parquet as pq
import stoker
from compare import add_common_arguments, data_for, publish, run_suite
from data import Data
from PIL import Image
from suites import TRAIN, Entry, ours, uncached

SECONDS = 40
FOLDER_SHARE, TIMES_DATASETS = 0.85, 8
LAYOUTS = {"old": "Snappy dictionaries", "new": "plain pages", "zstd": "zstd", "saved": "Arrow"}


def make_dataset(files: list[bytes], labels: list[int], names: list[str]) -> datasets.Dataset:
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=names)}
    images = [{"bytes": file, "path": f"{i}.jpg"} for i, file in enumerate(files)]
    rows = {"image": images, "label": labels}
    return datasets.Dataset.from_dict(rows, features=datasets.Features(features))


def write_old_layout(dataset: datasets.Dataset, path: Path) -> None:
    """As `datasets` up to 4.0 did: all images of 100 rows in one page."""
    whole_pages = {"dictionary_pagesize_limit": 1 << 30, "data_page_version": "1.0"}
    pq.write_table(dataset.data.table, path, row_group_size=100, **whole_pages)


def write_tables(data: Data) -> Path:
    """Copies of a photo lie far apart, or a dictionary would hold it once."""
    folder = data.work / "tables"
    if not (folder / "saved").exists():
        folder.mkdir(exist_ok=True)
        files = sorted(data.files, key=lambda path: int(path.stem.rpartition("-")[2]))
        names = sorted({path.parent.name for path in files})
        labels = [names.index(path.parent.name) for path in files]
        dataset = make_dataset([path.read_bytes() for path in files], labels, names)
        write_old_layout(dataset, folder / "old")
        dataset.to_parquet(folder / "new")
        pq.write_table(dataset.data.table, folder / "zstd", compression="zstd", write_batch_size=8)
        dataset.save_to_disk(folder / "saved")
    return folder


def indexing_rate(path: Path) -> float:
    """Megabytes a second from the page cache, with the start of the process."""
    seconds = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            variables, start = os.environ | {"XDG_CACHE_HOME": cache}, time.perf_counter()
            subprocess.run(["stoker", "info", path], env=variables, check=True, capture_output=True)
            seconds.append(time.perf_counter() - start)
    return path.stat().st_size / 1e6 / min(seconds)


def engine_megabytes(rows: int, workers: int) -> float:
    """After a shuffled epoch of small images in the old layout, indexed on the way."""
    file = io.BytesIO()
    Image.effect_noise((32, 32), 64).save(file, "JPEG")
    files = [file.getvalue() + str(i).encode() for i in range(rows)]
    with tempfile.TemporaryDirectory() as folder:
        write_old_layout(make_dataset(files, [0] * rows, ["noise"]), Path(folder, "rows"))
        options = {"workers": workers, "index": Path(folder, "index"), "cache_size": 0}
        with stoker.Loader(Path(folder, "rows"), shuffle=True, **options) as loader:
            for _ in loader:
                pass
            engine = psutil.Process().children(recursive=True)
            return sum(process.memory_full_info().pss for process in engine) / 1e6


def list_entries(data: Data, tables: Path) -> list[Entry]:
    """Later epochs decode faster, by the seek points that a run keeps, so reading counts more."""
    peer = Entry("datasets with DataLoader", "with_datasets", "peers", tables / "saved", TRAIN)
    first = [replace(peer, warm_batches=2, share=2)]
    later = [ours(", folder", data.folder, TRAIN, is_baseline=True)]
    for layout, name in LAYOUTS.items():
        has_target = layout in ("old", "new")
        if has_target:
            entry = uncached(f", {name}", tables / layout, TRAIN)
            first.append(replace(entry, target=TIMES_DATASETS))
        entry = ours(f", {name}", tables / layout, TRAIN)
        later.append(replace(entry, target=FOLDER_SHARE if has_target else None))
    entries = [replace(entry, group="First epoch") for entry in first]
    warm = len(data.files) // peer.batch_size + 1
    entries += [replace(entry, group="Later epochs", warm_batches=warm) for entry in later]
    return [replace(entry, environment="peers") for entry in entries]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run tables", description=__doc__)
    add_common_arguments(parser)
    parser.add_argument("--rows", type=int, nargs=2, default=[10_000, 100_000], help="for memory")
    arguments = parser.parse_args()
    datasets.disable_progress_bars()
    data = data_for(arguments)
    tables = write_tables(data)
    seconds = arguments.seconds or SECONDS
    result = run_suite(list_entries(data, tables), arguments.workers, seconds, data)
    remarks = [
        f"{LAYOUTS[layout].capitalize()} are indexed at {indexing_rate(tables / layout):,.0f} MB"
        " a second."
        for layout in ("old", "new")
    ]
    remarks += [
        f"With {rows:,} rows the engine holds {engine_megabytes(rows, arguments.workers):.0f} MB."
        for rows in arguments.rows
    ]
    publish("tables", result | {"remark": " ".join(remarks)})


if __name__ == "__main__":
    main()
