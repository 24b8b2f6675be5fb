"""The CLIP preset on tar shards behind a slow server: against a disk, and against webdataset.

Start it with `bench/run remote`.
"""

import argparse
import io
import subprocess
import sys
import tarfile
from pathlib import Path

from compare import PROJECT, add_common_arguments, data_for, publish, run_suite
from data import Data
from suites import Entry, uncached

SHARDS = 4
SECONDS = 45
# Requests that are under way finish while a loader is stopped, so a turn must dwarf the delay.
TURN_SECONDS = 1.0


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
    parser = argparse.ArgumentParser(prog="bench/run remote", description=__doc__)
    add_common_arguments(parser)
    parser.add_argument("--delay", type=float, default=0.03, help="seconds added to each request")
    arguments = parser.parse_args()
    data = data_for(arguments)
    folder, names = write_shards(data), f"{{0..{SHARDS - 1}}}.tar"
    words = [sys.executable, f"{PROJECT}/bench/delay_server.py", str(folder), str(arguments.delay)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = f"{server.stdout.readline().strip()}/{names}"
            entries = [
                uncached(" from disk", folder / names, "clip"),
                uncached(" over HTTP", url, "clip"),
                Entry("webdataset over HTTP", "with_webdataset", "torch", url, "clip"),
            ]
            seconds = arguments.seconds or SECONDS
            result = run_suite(entries, arguments.workers, seconds, data, TURN_SECONDS)
        finally:
            server.kill()
    rates = {row["name"]: row["rate"] for row in result["rows"]}
    kept = rates["Stoker over HTTP"] / rates["Stoker from disk"]
    delay = f"{1000 * arguments.delay:.0f} ms"
    result["remark"] = f"With {delay} added to each request, Stoker keeps {kept:.0%} of its rate."
    publish("remote", result)


if __name__ == "__main__":
    main()
