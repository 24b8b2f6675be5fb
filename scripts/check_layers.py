"""Fails if a folder of src includes a later one, if libstoker includes a heavy one, or if
includes or the Python package's imports run in a circle. For that, a header and the source file of
its name count as one.
"""

import ast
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


def read_imports(package: Path) -> list[tuple[Path, str]]:
    """Of one module by another, also within functions and for types alone."""
    return [
        (Path(path.name), name)
        for path in sorted(package.glob("*.py"))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.level
        for name in ([node.module] if node.module else [alias.name for alias in node.names])
    ]


def find_circles(uses: list[tuple[Path, str]], kind: str) -> list[str]:
    modules: TopologicalSorter[Path] = TopologicalSorter()
    for path, name in uses:
        user, used = path.with_suffix(""), Path(name).with_suffix("")
        if user != used:
            modules.add(used, user)
    try:
        modules.prepare()
    except CycleError as error:
        return [f"a circle of {kind}: {' -> '.join(map(str, error.args[1]))}"]
    return []


def main() -> int:
    layers, root = read_layers(), PROJECT / "src"
    includes = [
        (path.relative_to(root), header)
        for layer in layers
        for path in sorted((root / layer).rglob("*.[ch]*"))
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    ]
    faults = find_circles(includes, "includes")
    faults += find_circles(read_imports(root / "python" / "stoker"), "imports")
    faults += [
        f"src/{path}: {path.parts[0]} may not include {header}"
        for path, header in includes
        if not is_allowed(layers, path.parts[0], header)
    ]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
