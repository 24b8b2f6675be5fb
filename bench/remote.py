"""The CLIP preset on tar shards behind a slow server: against a disk, and against webdataset.

Run it with the `torch` environment that bench/run installs, and `stoker` on PATH.
"""

import argparse
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

from compare import PROJECT, add_common_arguments, print_table, run_suite
from data import Data
from suites import Entry, ours

SHARDS = 4


def write_shards(data: Data) -> Path:
    folder = data.work / "captioned"
    folder.mkdir(exist_ok=True)
    for shard in range(SHARDS):
        with tarfile.open(folder / f"{shard}.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            for number, path in enumerate(data.files[shard::SHARDS]):
                caption = f"a photo of {path.parent.name}".encode()
                for field, content in (("jpg", path.read_bytes()), ("txt", caption)):
                    member = tarfile.TarInfo(f"{shard}-{number:06}.{field}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser)
    parser.add_argument("--delay", type=float, default=0.03, help="seconds added to each request")
    arguments = parser.parse_args()
    data = Data(arguments.photos.resolve(), None, PROJECT / "build" / "bench")
    folder, names = write_shards(data), f"{{0..{SHARDS - 1}}}.tar"
    words = [sys.executable, f"{PROJECT}/bench/delay_server.py", str(folder), str(arguments.delay)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = f"{server.stdout.readline().strip()}/{names}"
            entries = [
                ours(", from disk", folder / names, "clip"),
                ours(", from the server", url, "clip"),
                Entry("webdataset, from the server", "with_webdataset", "torch", url, "clip"),
            ]
            rows = run_suite(entries, arguments, data.work)
        finally:
            server.kill()
    print_table("remote", rows)
    print(f"\nStoker keeps {rows[1]['rate'] / rows[0]['rate']:.0%} of its rate from disk.")
    (data.work / "remote.json").write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
