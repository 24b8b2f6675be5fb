"""python seed_protocol.py FOLDER: seeds for protocol.c."""

import struct
import sys
from pathlib import Path

HELLO, DEVICE, READY, BATCH, END, FAILED, DONE, REFUSED, OPEN, REQUEST, RELEASE, COMMAND = range(12)
SEEK, SEEK_EPOCH, SET_ORDER, FOLLOW_ORDER, EPOCH_BATCHES, ORDER_BATCHES = range(6)


def message(kind, item=0, value=0, payload=b""):
    return struct.pack("IIQQ", kind, item, value, len(payload)) + payload


def command(verb, indices=(), ends=(), state=b""):
    numbers = len(indices), 0, len(ends), bool(state), *indices, *ends
    return message(COMMAND, verb, 1, struct.pack(f"{len(numbers)}q", *numbers) + state)


RING = message(READY, payload=struct.pack("QQII", 1 << 30, 1 << 20, 6, 3) + b'{"samples": 23}')
SEEDS = [
    [message(HELLO, payload=b"1.0 (protocol 1)"), message(DEVICE, 1, 0, b"cuda:0"), RING],
    [RING, message(BATCH, 2, 4096), message(END), message(FAILED, 2, 0, b"a.jpg: cut short")],
    [message(DONE, value=6), message(REFUSED, 1, 0, b"the seed differs")],
    [message(OPEN, 1, 1), message(REQUEST), message(RELEASE, 2), command(SEEK_EPOCH)],
    [command(SEEK, state=b"s1-0-4-1-1-7b17df14"), command(EPOCH_BATCHES), command(ORDER_BATCHES)],
    [command(SET_ORDER, [3, 1, 2]), command(FOLLOW_ORDER, [0, 1, 2, 3, 4], [2, 5], b"s1-0")],
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], f"seed-{number}").write_bytes(b"".join(seed))
