"""Checks the installed Stoker on a GPU, measures it, and prints a report to paste."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import stoker
import torch
from cases import CASES
from drills import DRILLS
from inputs import Inputs
from isolation import Outcome, run_isolated
from rates import measurements

PARTS = ("drills", "cases", "rates")
SHARED_PHOTOS = Path(__file__).resolve().parents[4] / "shared/data/photos"


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    parser.add_argument("--photos", type=Path, help="class folders of JPEG photos [drawn ones]")
    parser.add_argument("--only", default="", help="a pattern of the lines to run, as 'cases/'")
    parser.add_argument("--double", type=Path, help="the test double, as Stoker's CUDA module")
    arguments = parser.parse_args()
    if not arguments.photos and not arguments.double and SHARED_PHOTOS.is_dir():
        arguments.photos = SHARED_PHOTOS
    return arguments


def name_gpus():
    if not shutil.which("nvidia-smi"):
        sys.exit("gpu-check: there is no nvidia-smi, so no NVIDIA driver")
    words = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    return subprocess.check_output(words, text=True).strip()


def print_heading(arguments):
    print("GPU:", "none, the test double" if arguments.double else name_gpus())
    print(f"Stoker {stoker.__version__} at {shutil.which('stoker')}; PyTorch {torch.__version__}")
    print(f"{len(os.sched_getaffinity(0))} CPUs; photos: {arguments.photos or 'drawn'}\n")


def main():
    arguments, start = parse_arguments(), time.monotonic()
    print_heading(arguments)
    if arguments.double:
        import pretend

        pretend.to_have_cuda(arguments.double)
    counts = Counter()
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        inputs = Inputs(Path(work), arguments.photos, arguments.double)
        many = max(1, len(os.sched_getaffinity(0)) // 3)
        parts = zip(PARTS, (DRILLS, CASES, measurements(inputs)), (1, many, 1), strict=True)
        for part, checks, at_once in parts:
            named = {f"{part}/{name}": partial(check, inputs) for name, check in checks.items()}
            chosen = {name: run for name, run in named.items() if re.search(arguments.only, name)}
            for name, outcome, text in run_isolated(chosen, at_once):
                print(f"{outcome.value:7} {name}: {text}".removesuffix(": "), flush=True)
                counts[outcome] += 1
    summary = ", ".join(f"{counts[outcome]} {outcome.value.lower()}" for outcome in Outcome)
    print(f"\n{summary}, in {time.monotonic() - start:.0f} s")
    return counts[Outcome.FAILED] > 0 or counts[Outcome.PASSED] == 0


sys.exit(main())
