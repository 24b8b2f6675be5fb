"""Writes one small file of each container format into the folder that is given."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
import container_files as files


def zipped(members, method):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return out.getvalue()


def saved(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def records(*labels, image=b"abcd" + files.RECORDIO_MAGIC):
    return b"".join(files.recordio_record(i, label, image) for i, label in enumerate(labels))


def seeds():
    folders = [("top/a/1.png", b"one" * 9), ("top/b/" + "x" * 120 + ".jpg", b"two")]
    fields = [("k.png", b"x"), ("k.cls", 1), ("k.txt", "1 2"), ("k.json", '{"a": {"b": 3}}')]
    example = {"image": bytes(12), "height": 2, "width": 2, "label": [1, -2], "txt": [0.5]}
    tfrecord = files.tfrecord_bytes([example] * 2)
    notes = io.BytesIO()
    comment = {"comment": '{"stoker":1,"label":"cls","classes":["a","b"],"columns":["txt"]}'}
    tarfile.open(fileobj=notes, mode="w", pax_headers=comment).close()
    yield from (files.tar_bytes(folders, form)[:5120] for form in (1, 2))
    yield notes.getvalue()[:1024] + files.tar_bytes(fields)[:5120]
    yield files.tar_bytes(fields)[:5120]
    yield from (zipped(folders, method) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    yield from (b"#!" + zipped(folders, method) for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA))
    yield files.tar_bytes([("a.tar", files.tar_bytes([("1.png", b"x")])[:2048])])[:3584]
    dotted = [
        ("k.png", b"x"),
        ("k.cls.gz", gzip.compress(b"1")),
        ("v.1.png", b"x"),
        ("v.2.png", b"y"),
    ]
    yield files.tar_bytes(dotted)[:5120]
    yield from (records(1, 2), records([1, 2], [3, 4]), records([2, 5, 0, 0, 0, 1, 1], [2, 5]))
    yield records([1, 2], image=b"") + records(0, 1)
    yield from (tfrecord, files.tfrecord_bytes([example], packed=False)[12:-4])
    objects = {"objects/bbox": [0.0, 0.0, 1.0, 1.0], "image/object/class/text": b"a"}
    corners = {f"image/object/bbox/{name}": 0.5 for name in ("xmin", "ymin", "xmax", "ymax")}
    yield files.tfrecord_bytes([{"image": b"x"} | objects])
    yield files.tfrecord_bytes([{"image": b"x", "image/object/class/label": 2} | corners | objects])
    yield from (module.compress(tfrecord) for module in (gzip, zlib, bz2, lzma))
    yield gzip.compress(files.tar_bytes(folders))
    yield from (saved(np.zeros((2, 3, 4, 5), "u1")), saved(np.zeros((2, 3), ">f4", order="F")))
    yield files.idx_bytes(np.zeros((2, 3, 3), "u1"))
    yield gzip.compress(files.idx_bytes(np.zeros((2, 3), "i2")))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"container-{number}").write_bytes(seed)
