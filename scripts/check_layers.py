"""Fails if a folder of src includes a later one, if libstoker includes a heavy one, or if
includes run in a circle. For that, a header and the source file of its name count as one.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
# Plain data that both halves read. libstoker links only base.
OPEN_TO_CLIENT = ("base/", "client/", "ring/batch.h", "ring/tensors.h", "core/cuda/runtime.h")


def read_layers() -> list[str]:
    text = (PROJECT / "cmake" / "Layers.cmake").read_text()
    return re.findall(r"set\(STOKER_LAYERS ([^)]*)\)", text)[0].split()


def is_allowed(layers: list[str], layer: str, header: str) -> bool:
    if layer == "client":
        return header.startswith(OPEN_TO_CLIENT)
    return header.split("/")[0] in layers[: layers.index(layer) + 1]


def find_circles(includes: list[tuple[Path, str]]) -> list[str]:
    modules: TopologicalSorter[Path] = TopologicalSorter()
    for path, header in includes:
        user, used = path.with_suffix(""), Path(header).with_suffix("")
        if user != used:
            modules.add(used, user)
    try:
        modules.prepare()
    except CycleError as error:
        return [f"a circle of includes: {' -> '.join(map(str, error.args[1]))}"]
    return []


def main() -> int:
    layers, root = read_layers(), PROJECT / "src"
    includes = [
        (path.relative_to(root), header)
        for layer in layers
        for path in sorted((root / layer).rglob("*.[ch]*"))
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    ]
    faults = find_circles(includes) + [
        f"src/{path}: {path.parts[0]} may not include {header}"
        for path, header in includes
        if not is_allowed(layers, path.parts[0], header)
    ]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
