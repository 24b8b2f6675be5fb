"""stoker.compile, without PyTorch. tests/peers has the rest."""

import pickle
import random
import sys

import numpy as np
import pytest
import stoker
from harness import BUILD
from loaders import contents, small_loader
from PIL import Image, ImageOps

pytestmark = pytest.mark.skipif(
    BUILD.name in ("asan", "tsan"), reason="a sanitizer can't be loaded into this interpreter"
)

CROP = "RandomResizedCrop(8)"


def test_compile_takes_an_image_in_any_form(folder):
    path = next(folder.glob("*/*.jpg"))
    fast = pickle.loads(pickle.dumps(stoker.compile("Resize((9, 7)), ToTensor()")))
    picture, unloaded = Image.open(path).convert("RGB"), Image.open(path)
    wanted = np.array(picture.resize((7, 9), Image.BILINEAR)).transpose(2, 0, 1) / np.float32(255)
    for image in (path, str(path), path.read_bytes(), picture, unloaded, np.array(picture)):
        assert np.array_equal(fast(image), wanted)
    assert unloaded.tile  # Pillow has not decoded it
    assert fast(picture.convert("L")).shape == (1, 9, 7)
    assert stoker.compile(["Resize((9, 7))", ImageOps.invert, "CenterCrop(3)"])(path).size == (3, 3)
    with pytest.raises(stoker.DataError, match=r"test_compile\.py: "):
        fast(__file__)


def test_compile_never_overwrites_a_result_that_is_held(folder):
    fast, paths = stoker.compile("CenterCrop(4), ToTensor()"), sorted(folder.glob("*/*"))
    wanted = [fast(path)[0].tolist() for path in paths]
    held = [(fast(paths[0]), fast(path)[0])[1] for path in paths]
    assert [view.tolist() for view in held] == wanted


def test_a_compiled_transform_is_native_in_a_loader(folder):
    loader = small_loader(folder, transform=stoker.compile(CROP))
    assert contents(loader) == contents(small_loader(folder)) and not loader.info()["python"]


def test_compile_draws_from_random(folder):
    fast, path = stoker.compile(f"{CROP}, ToTensor(), RandomErasing(1)"), next(folder.glob("*/*"))
    runs = []
    for _ in range(2):
        random.seed(1)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(1)
        runs.append([fast(path).tolist(), fast(path).tolist()])
    assert runs[0] == runs[1] and runs[0][0] != runs[0][1]
    assert np.any(np.array(runs[0][0]) == 0)
