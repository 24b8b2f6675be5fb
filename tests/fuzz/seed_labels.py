"""Writes one small file of each kind of detection label into the folder that is named."""

import json
import struct
import sys
from pathlib import Path

from label_files import voc_object
from table_rows import OBJECTS, list_of_structs

TEXTS = [
    "path: a\ntrain: &t [b, c]\nval: *t\nnc: 2\nnames: {1: x, 0: y}\n",
    "train: a\nnames: [x]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n",
    "1 .5 .5 .2 .2\r\n\r\n0\t0.1 0.2 0.1 0.1\n1 .5 .5 .2 .2",
    "0 0 0 1 0 1 1\n",
    "0 .5 .5 1 1 .1 .2 -1 -1\n",
    "0 .5 .5 1 1 .1 .2 2 0 0 0 1 1 1\n",
    "<?xml version='1.0' encoding='GBK'?><annotation>"
    + voc_object("a&amp;b", [1, 2, 3, 4.5], "<difficult>1</difficult><part><name/></part>")
    + "</annotation>",
    json.dumps(OBJECTS[0]),
    json.dumps(list_of_structs(OBJECTS[0])),
]
PACKED = b"\1\0" + struct.pack("<4f", 1, 2, 3, 4) + b"\2\5" + struct.pack("<f", 4)

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
trailer = b"image" + PACKED + struct.pack("<I", len(PACKED)) + b"stkr-obj"
for number, data in enumerate([*(text.encode() for text in TEXTS), PACKED, trailer]):
    (folder / str(number)).write_bytes(data)
