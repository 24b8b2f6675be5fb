"""python seed_indexes.py FOLDER: seeds for indexes.c, each one edit to both files."""

import sys
from pathlib import Path

for place in range(0, 256, 8):
    for kind, cut in (("set", 0), ("cut", 0x80)):
        Path(sys.argv[1], f"{kind}-{place}").write_bytes(2 * bytes([place, cut, 0xFF]))
