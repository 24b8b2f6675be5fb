"""What a photo of the train recipe costs the host, with --decoder cuda and without.

The GPU is the tests' double, told to do nothing, so this needs none, and says nothing of one. Run
scripts/test first, then this with build/envs/light/bin/python.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from data import Data

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "tests" / "support"))

from stand_in import install  # noqa: E402

DECODERS = {"cpu": [], "cuda": ["--device=cuda", "--decoder=cuda"]}
WARMING_EPOCHS = 4  # by then a run has most of its points
TIMED_EPOCHS = {"cpu": 3, "cuda": 12}


def cpu_seconds(words: list[str]) -> float:
    """Of the command and its workers, the kernel's share included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"GPU_DOUBLE_IDLE": "1"}
    subprocess.run(words, check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds_an_epoch(words: list[str], decoder: str) -> float:
    """A short run is taken from a longer one, which leaves out the start."""
    words, epochs = words + DECODERS[decoder], TIMED_EPOCHS[decoder]
    start = cpu_seconds([*words, f"--epochs={WARMING_EPOCHS}"])
    return (cpu_seconds([*words, f"--epochs={WARMING_EPOCHS + epochs}"]) - start) / epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=PROJECT.parent / "shared/data/photos")
    parser.add_argument("--samples", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    folder = Data(arguments.photos, arguments.samples, None, PROJECT / "build/bench").folder

    with tempfile.TemporaryDirectory() as work:
        stoker = str(install(Path(work)).prefix / "bin" / "stoker")
        indexed, bare = f"--index={work}/indexed", f"--index={work}/bare"
        cpu_seconds([stoker, "index", str(folder), indexed])
        bench = [stoker, "bench", str(folder), "--preset=imagenet-train", "--batch-size=256"]
        cases = {
            "none": [bare, "--cache-size=0"],
            "kept by the run": [bare],
            "from stoker index alone": [indexed, "--cache-size=0"],
        }
        print(f"{'seek points':24}{'CPU path, us':>14}{'cuda, us':>10}{'share':>8}")
        for name, words in cases.items():
            rounds = [
                [seconds_an_epoch([*bench, "--workers=1", *words], each) for each in DECODERS]
                for _ in range(arguments.rounds)
            ]
            cpu, cuda = (
                1e6 * statistics.median(times) / arguments.samples
                for times in zip(*rounds, strict=True)
            )
            print(f"{name:24}{cpu:14.0f}{cuda:10.0f}{cuda / cpu:8.0%}")


if __name__ == "__main__":
    main()
