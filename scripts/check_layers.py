"""Fails if a folder of src includes a later one, or if libstoker includes a heavy one."""

import re
import sys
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


def main() -> int:
    layers = read_layers()
    faults = [
        f"{path.relative_to(PROJECT)}: {layer} may not include {header}"
        for layer in layers
        for path in sorted((PROJECT / "src" / layer).rglob("*.[ch]*"))
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
        if not is_allowed(layers, layer, header)
    ]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
