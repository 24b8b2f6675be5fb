"""Runs clang-tidy on the C and C++ files that have changed since they last passed on this machine.

A file has changed if it, a header of ours that it reaches, its flags or clang-tidy has. With
--all, every file counts as changed, and the path analysis goes deeper.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
BUILD = PROJECT / "build" / "dev"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoker-tidy"
INCLUDE_FOLDERS = [PROJECT / name for name in ("src", "include", "tests")]
FLAGS = (
    f"-I{PROJECT / 'tests'}",
    "-Wno-missing-prototypes",
    "-Wreserved-identifier",
    # At its default depth, the path analysis takes most of CI's time.
    *("-Xclang", "-analyzer-config", "-Xclang"),
    f"max-nodes={20000 if '--all' in sys.argv else 4000}",
)
COMMAND = ["clang-tidy", f"-p={BUILD}", "--quiet", *(f"--extra-arg={flag}" for flag in FLAGS)]


def output_of(*words: str) -> str:
    return subprocess.check_output(words, cwd=PROJECT, text=True)


@cache
def headers_of(path: Path) -> list[Path]:
    names = re.findall(r'(?m)^\s*#\s*include\s*["<](.*?)[">]', path.read_text())
    places = (folder / name for name in names for folder in (path.parent, *INCLUDE_FOLDERS))
    return [place.resolve() for place in places if place.is_file()]


def files_reached(source: Path) -> list[Path]:
    reached = [source]
    for path in reached:
        reached += [header for header in headers_of(path) if header not in reached]
    return reached


def compiler_flags() -> dict[Path, str]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]): entry["command"] for entry in entries}


def stamp_of(source: Path, circumstances: str) -> Path:
    """Equal in every checkout."""
    texts = [circumstances, *(f"{path}\n{path.read_text()}" for path in files_reached(source))]
    return PASSED / hashlib.sha256("\0".join(texts).replace(str(PROJECT), "").encode()).hexdigest()


def check(source: Path, stamp: Path) -> bool:
    result = subprocess.run([*COMMAND, source], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        stamp.unlink(missing_ok=True)
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main(wants_all: bool) -> int:
    sources = [PROJECT / name for name in output_of("git", "ls-files", "*.c", "*.cpp").splitlines()]
    tool = (
        f"{COMMAND} {output_of('clang-tidy', '--version')} {(PROJECT / '.clang-tidy').read_text()}"
    )
    flags = compiler_flags()
    stamps = {source: stamp_of(source, tool + flags.get(source, "")) for source in sources}
    changed = {source: stamp for source, stamp in stamps.items() if wants_all or not stamp.exists()}
    print(f"==> clang-tidy: {len(changed)} of {len(sources)} files are new to it", flush=True)
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, changed, changed.values()))
    return 0 if all(results) else 1


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--all"]):
        sys.exit(__doc__)
    sys.exit(main(wants_all=len(sys.argv) > 1))
