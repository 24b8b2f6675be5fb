"""python seed_protocol.py FOLDER: seeds for protocol.c."""

import struct
import sys
from pathlib import Path

HELLO, DEVICE, READY, BATCH, END, FAILED, DONE, REFUSED, OPEN, REQUEST, RELEASE, COMMAND = range(12)
SEEK, SEEK_EPOCH, SET_ORDER, COUNT_BATCHES = range(4)


def message(kind, item=0, value=0, payload=b""):
    return struct.pack("IIQQ", kind, item, value, len(payload)) + payload


def order(indices, ends=()):
    numbers = len(indices), len(ends), bool(ends), *indices, *ends
    return message(COMMAND, SET_ORDER, 1, struct.pack(f"{len(numbers)}q", *numbers))


RING = message(READY, payload=struct.pack("QQII", 1 << 30, 1 << 20, 6, 3) + b'{"samples": 23}')
SEEDS = [
    [message(HELLO, payload=b"1.0 (protocol 1)"), message(DEVICE, 1, 0, b"cuda:0"), RING],
    [RING, message(BATCH, 2, 4096), message(END), message(FAILED, 2, 0, b"a.jpg: cut short")],
    [message(DONE, value=6), message(REFUSED, 1, 0, b"the seed differs")],
    [message(OPEN, 1, 1), message(REQUEST), message(RELEASE, 2), message(COMMAND, SEEK_EPOCH, 3)],
    [message(COMMAND, SEEK, 0, b"s1-0-4-1-1-7b17df14"), message(COMMAND, COUNT_BATCHES, 2)],
    [order([3, 1, 2]), order([0, 1, 2, 3, 4], [2, 5])],
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], f"seed-{number}").write_bytes(b"".join(seed))
