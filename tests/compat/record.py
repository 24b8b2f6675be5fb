"""Records what a build does, for the tests in this folder to hold later builds to.

    python tests/compat/record.py build/dev '*resize*' 'preview-*'
    python tests/compat/record.py OLD/build/release --release OLD

The first form records the cases that match, after a change that is meant. The second records
everything, and writes released/ anew, from the checkout of a release.
"""

import argparse
import importlib
import json
import os
import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

import cases
import interface
import programs
from harness import split_frames
from observe import HERE, KINDS, Workplace, read_recorded


def write_json(path, entries):
    """An entry a line, so that a diff names the cases that changed."""
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_cases(place, patterns):
    for kind, (observe, table) in KINDS.items():
        path = HERE / "recorded" / f"{kind}.json"
        old = read_recorded(kind) if path.exists() else {}
        new = {
            name: observe(place, words)
            for name, words in table.items()
            if any(fnmatch(name, pattern) for pattern in patterns)
        }
        for name in new:
            if new[name] != old.get(name):
                print("changed:" if name in old else "new:", name)
        both = old | new
        write_json(path, {name: both[name] for name in table if name in both})


def write_released_files(place, checkout, package):
    released = place.released
    shutil.rmtree(released)
    shutil.copytree(checkout / "include", released / "include")
    for name in ("frames", "packed", "indexes"):
        (released / name).mkdir()
    for name, words in cases.FRAMES.items():
        (released / "frames" / f"{name}.stream").write_bytes(place.stream(words))
        place.stream(f"{words} --output ../released/frames/{name}")
    for name, words in cases.PACKED.items():
        place.run(f"pack {words} --output ../released/packed/{name}")
    for name in cases.INDEXED:
        place.run(f"index {cases.STREAMS[name]} --index ../released/indexes/{name}")
    firsts = {name: split_frames(place.stream(cases.STREAMS[name]))[0] for name in cases.RESUMED}
    states = {name: first.metadata["state"] for name, first in firsts.items()}
    states["Loader"] = programs.save_loader_state(place, package)
    write_json(released / "states.json", states)
    shutil.rmtree(HERE / "released")
    shutil.copytree(released, HERE / "released")


def record_interface(place, package):
    state = json.loads((place.released / "states.json").read_text())["Loader"]
    frames = {name: place.released / "frames" / name for name in cases.FRAMES}
    results = {
        "options": interface.list_options(place),
        "operators": interface.list_operators(place),
        "symbols": interface.list_symbols(place),
        "python": interface.list_python_names(package),
        "frames": {n: interface.describe_batches(package.read(path)) for n, path in frames.items()},
        "programs": {
            "plugin": programs.run_plugin(place),
            "client": programs.run_client(place),
            "loader": programs.resume_loader(place, package, state),
        },
    }
    for kind, entries in results.items():
        write_json(HERE / "recorded" / f"{kind}.json", entries)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="the folder that holds bin/stoker")
    parser.add_argument("patterns", nargs="*", help="names of cases, with wildcards")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    if bool(arguments.patterns) == bool(arguments.release):
        parser.error("give either patterns or --release")

    executable = arguments.build.resolve() / "bin" / "stoker"
    path = f"{executable.parent}{os.pathsep}{os.environ['PATH']}"
    with TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(PATH=path, XDG_CACHE_HOME=f"{folder}/cache")
        place = Workplace(executable, Path(folder).resolve())
        if arguments.release:
            sys.dont_write_bytecode = True
            sys.path.insert(0, str(arguments.release / "src" / "python"))
            package = importlib.import_module("stoker")
            write_released_files(place, arguments.release, package)
            record_interface(place, package)
        record_cases(place, arguments.patterns or ["*"])


if __name__ == "__main__":
    main()
