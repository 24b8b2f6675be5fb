"""Writes containers from their specifications, sharing no code with the product."""

import io
import struct
import tarfile

import numpy as np
from PIL import Image

RECORDIO_MAGIC = struct.pack("<I", 0xCED7230A)


def pixels(number, side=8):
    return np.random.default_rng(number).integers(0, 256, (side, side, 3), dtype=np.uint8)


def png(number, side=8):
    out = io.BytesIO()
    Image.fromarray(pixels(number, side)).save(out, "PNG")
    return out.getvalue()


def png_with_magic(number):
    """RecordIO's magic follows the image, aligned twice in a row and then unaligned."""
    data = png(number)
    return data + bytes(-len(data) % 4) + RECORDIO_MAGIC * 2 + b"x" + RECORDIO_MAGIC


def tar_bytes(members, form=tarfile.PAX_FORMAT):
    """`members` holds (name, content) pairs. A name that ends in a slash is a folder."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members:
            data = content if isinstance(content, bytes) else str(content).encode()
            info = tarfile.TarInfo(name)
            info.size = len(data)
            info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def shard_bytes(numbers):
    """A WebDataset in which sample n has the key n, the image png(n) and the class n."""
    return tar_bytes(m for n in numbers for m in ((f"{n}.png", png(n)), (f"{n}.cls", n)))


def recordio_record(number, label, image):
    labels = label if isinstance(label, list) else []
    header = struct.pack("<IfQQ", len(labels), 0 if labels else label, number, 0)
    payload = header + struct.pack(f"<{len(labels)}f", *labels) + image
    cuts = [at for at in range(0, len(payload), 4) if payload[at : at + 4] == RECORDIO_MAGIC]
    starts, ends = [0] + [at + 4 for at in cuts], [*cuts, len(payload)]
    kinds = [1] + [2] * (len(cuts) - 1) + [3] if cuts else [0]
    return b"".join(
        RECORDIO_MAGIC
        + struct.pack("<I", kind << 29 | end - start)
        + payload[start:end]
        + bytes((start - end) % 4)
        for kind, start, end in zip(kinds, starts, ends, strict=True)
    )


def write_recordio(path, records, with_list=False):
    """`records` holds (id, label or list of labels, image). Returns their offsets."""
    parts = [recordio_record(*record) for record in records]
    offsets = np.cumsum([0] + [len(part) for part in parts[:-1]])
    path.write_bytes(b"".join(parts))
    if with_list:
        lines = (f"{record[0]}\t{at}\n" for record, at in zip(records, offsets, strict=True))
        path.with_suffix(".idx").write_text("".join(lines))
    return offsets


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(field, data):
    return varint(field << 3 | 2) + varint(len(data)) + data


def feature(value, packed):
    values = value if isinstance(value, list) else [value]
    if not values:
        return message(2, b"")
    if isinstance(values[0], bytes):
        return message(1, b"".join(message(1, item) for item in values))
    is_real = isinstance(values[0], float)
    items = [struct.pack("<f", item) if is_real else varint(item) for item in values]
    tag = b"\x0d" if is_real else b"\x08"
    body = message(1, b"".join(items)) if packed else b"".join(tag + item for item in items)
    return message(2 if is_real else 3, body)


def tfrecord_bytes(examples, packed=True):
    out = b""
    for example in examples:
        entries = (
            message(1, message(1, name.encode()) + message(2, feature(value, packed)))
            for name, value in example.items()
        )
        data = message(1, b"".join(entries))
        length = struct.pack("<Q", len(data))
        out += length + masked_crc32c(length) + data + masked_crc32c(data)
    return out


def idx_bytes(array):
    code = {"u1": 0x08, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D}[array.dtype.str[1:]]
    header = struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def cifar_bytes(labels):
    """Row n has the labels labels[n] and the image pixels(n, 32)."""
    rows = (bytes(row) + pixels(n, 32).transpose(2, 0, 1).tobytes() for n, row in enumerate(labels))
    return b"".join(rows)
