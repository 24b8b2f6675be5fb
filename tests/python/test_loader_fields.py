"""Fields from `fields=`, through a Loader and through the stream."""

import io

import harness
import numpy as np
import pytest
import stoker
from PIL import Image

FIELDS = {"depth": "map:{key}.png", "caption": "text:words", "blob": "bytes:words"}
WORDS = ["plain", "naïve, déjà vu", "x"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Sample i has a depth of 1000 + i everywhere."""
    root = tmp_path_factory.mktemp("fields")
    for i in range(len(WORDS)):
        harness.make_picture(i, 20 + i, 16).save(root / f"{i}.jpg")
        Image.fromarray(np.full((16, 20 + i), 1000 + i, np.uint16)).save(root / f"{i}.png")
    rows = "".join(f'{i}.jpg,{i},"{words}"\n' for i, words in enumerate(WORDS))
    (root / "list.csv").write_text(f"path,label,words\n{rows}")
    return root / "list.csv"


def from_loader(table, **options):
    return next(iter(stoker.Loader(table, fields=FIELDS, workers=0, **options)))


def from_stream(table, **options):
    fields = ",".join(f"{name}={value}" for name, value in FIELDS.items())
    flags = [f"--{name}={value}" for name, value in options.items()]
    stream = harness.stoker("run", table, "--fields", fields, *flags).stdout
    return next(stoker.read(io.BytesIO(stream)))


each_way = pytest.mark.parametrize("first_batch", [from_loader, from_stream])


@each_way
def test_text_is_str_and_bytes_stay_bytes(table, first_batch):
    batch = first_batch(table, transform="CenterCrop(8)", emit="words")
    assert batch["caption"] == batch["words"] == WORDS
    assert batch["blob"] == [words.encode() for words in WORDS]
    assert batch["depth"][:, 0, 0, 0].tolist() == [1000, 1001, 1002]


@each_way
def test_a_pixel_field_has_views(table, first_batch):
    batch = first_batch(table, transform="Views([CenterCrop(8), CenterCrop(4)])")
    assert [view.shape for view in batch["depth"]] == [(3, 1, 8, 8), (3, 1, 4, 4)]
    assert batch["depth"][1] is batch["depth.1"] and batch["caption"] == WORDS


@each_way
def test_a_pixel_field_is_listed(table, first_batch):
    depths = first_batch(table, batchify="list").to("cpu")["depth"]
    assert [depth.shape for depth in depths] == [(1, 16, 20), (1, 16, 21), (1, 16, 22)]
    assert [depth.max() for depth in depths] == [1000, 1001, 1002]
