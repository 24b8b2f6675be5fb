"""The C programs of tests/gpu, built with this machine's toolkit, and compute-sanitizer."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from isolation import SkippedError

SOURCES = Path(__file__).resolve().parents[1]
BUILD = SOURCES.parents[1] / "build" / "gpu-check" / "drills"
SANITIZER = ["compute-sanitizer", "--error-exitcode=1", "--track-stream-ordered-races=all"]


def output_of(*words):
    result = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout[-1000:]
    return result.stdout.strip()


def need_tools(inputs, *tools):
    inputs.need_real_gpu()
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        raise SkippedError(f"{missing[0]} isn't on the PATH")


def program(inputs, name):
    need_tools(inputs, "nvcc", "cmake")
    output_of("cmake", "-S", SOURCES, "-B", BUILD, "-DCMAKE_CUDA_ARCHITECTURES=native")
    output_of("cmake", "--build", BUILD, "--parallel", "--target", "stoker_cuda", name)
    return BUILD / "bin" / name


def staging(inputs):
    return output_of(program(inputs, "test_gpu"))


def bandwidth(inputs):
    return "\n" + output_of(program(inputs, "gpu_measure"))


def staging_sanitized(inputs):
    need_tools(inputs, SANITIZER[0])
    return output_of(*SANITIZER, program(inputs, "test_gpu")).splitlines()[-1]


def decoder_sanitized(inputs):
    """On the double, which checks the bounds of its memory itself, nothing goes in front."""
    if not inputs.double:
        need_tools(inputs, SANITIZER[0])

    def digest(name, guard, *words):
        folder = inputs.work / name
        run = "stoker", "run", inputs.photos, "--preset=imagenet-train", "--dtype=f16"
        output_of(*guard, *run, "--epochs=2", "--thread-pool", "--output", folder, *words)
        frames = sorted(folder.iterdir())
        return len(frames), hashlib.sha256(b"".join(map(Path.read_bytes, frames))).digest()

    guard = [] if inputs.double else SANITIZER
    assert digest("by-cpu", []) == digest("by-gpu", guard, "--device=cuda", "--decoder=cuda")


DRILLS = {f.__name__: f for f in (staging, bandwidth, staging_sanitized, decoder_sanitized)}
