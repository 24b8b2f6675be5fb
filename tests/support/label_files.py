"""Writes small detection sets, and reads their labels back as plain lists."""

from pathlib import Path

from container_files import png
from harness import run

SIDE = 8


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_yolo(labels, yaml="names: [cat, dog]\n", root="set"):
    """`labels` maps each name to its file's text, or to None for no file."""
    for number, (name, text) in enumerate(labels.items()):
        write(f"{root}/images/train/{name}.png", png(number))
        if text is not None:
            write(f"{root}/labels/train/{name}.txt", text)
    return write(f"{root}/data.yaml", f"train: images/train\n{yaml}")


def voc_object(name, box, more=""):
    corners = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    inside = "".join(f"<{tag}>{value}</{tag}>" for tag, value in corners)
    return f"<object><name>{name}</name>{more}<bndbox>{inside}</bndbox></object>\n"


def write_voc(objects, root="voc", side=SIDE):
    for number, (key, text) in enumerate(objects.items()):
        write(f"{root}/JPEGImages/{key}.png", png(number, side))
        if text is not None:
            write(f"{root}/Annotations/{key}.xml", f"<annotation>\n{text}</annotation>\n")
    return root


def rows(*words, names=("boxes", "labels"), emit=""):
    """For each sample its key, and then each of `names`."""
    found = []
    for batch in run(*words, "--emit", f"key{emit}", "--batchify", "list", "--workers", 0):
        columns = [[row.tolist() for row in batch.ragged(name)] for name in names]
        found += zip(batch.texts("key"), *columns, strict=True)
    return found
