"""The decoder's modes: stored values, class numbers, and what a photo loses."""

import io
import itertools
import subprocess

import numpy as np
import pytest
from harness import BUILD, DTYPES
from image_files import (
    ORIENTATION,
    PICTURE,
    image_files,
    in_mode,
    noise,
    npy_file,
    numbers,
    saved,
    stored_files,
    tiff_file,
    typed_tiff,
    unfiltered_png,
)
from PIL import Image, ImageOps

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

EXTRA_SAMPLES = 338


@pytest.fixture
def decode(tmp_path):
    def decode_files(mode, files):
        """For each file its pixels and its loss, or None and why it is bad."""
        paths = [tmp_path / str(number) for number in range(len(files))]
        for path, data in zip(paths, files, strict=True):
            path.write_bytes(data)
        out = io.BytesIO(subprocess.check_output([BUILD / "tests" / "decode", mode, *paths]))
        results = []
        for _ in paths:
            dtype, rest = out.readline().decode().rstrip("\n").split(" ", 1)
            if dtype == "bad":
                results.append((None, rest))
                continue
            *shape, loss = rest.split(" ", 3)
            pixels = np.empty([int(side) for side in shape], DTYPES[dtype])
            out.readinto(pixels)
            results.append((pixels, loss))
        return results

    return decode_files


def assert_stored(found, wanted, name):
    pixels, message = found
    wanted = np.atleast_3d(wanted)
    if wanted.dtype.name not in ("uint8", "uint16"):
        wanted = wanted.astype("f4")
    assert message == "", name
    assert pixels.dtype.name == wanted.dtype.name, name
    assert np.array_equal(pixels, wanted, equal_nan=True), name


def in_pillow(data):
    try:
        image = Image.open(io.BytesIO(data))
        image.convert("RGB")
    except (OSError, ValueError):
        return None
    return image


def test_stored_values_come_back(decode):
    files = stored_files()
    results = decode("stored", [data for data, _ in files.values()])
    for (name, (_, values)), found in zip(files.items(), results, strict=True):
        assert_stored(found, values, name)


def test_palettes_and_lossy_formats_store_gray_or_rgb(decode):
    files = image_files()
    starts = ("3-", "P-", "palette", "YCbCr")
    names = [n for n in files if n.endswith(("jpg", "webp", "gif", "bmp")) or n.startswith(starts)]
    names = [name for name in names if not name.endswith("ppm")]
    for name, found in zip(names, decode("stored", [files[n] for n in names]), strict=True):
        is_gray = name.startswith(("L-", "L.", "1.")) or name in ("1-False.gif", "1-True.gif")
        assert_stored(
            found, np.asarray(in_pillow(files[name]).convert("L" if is_gray else "RGB")), name
        )


def test_every_type_is_turned_upright(decode):
    files, wanted, exif = [], [], Image.Exif()
    kinds = [("I;16", "PNG"), ("LA", "PNG"), ("RGBA", "PNG"), ("F", "TIFF")]
    for (mode, kind), orientation in itertools.product(kinds, range(1, 9)):
        exif[ORIENTATION] = orientation
        files.append(saved(in_mode(mode), kind, exif=exif))
        wanted.append(np.asarray(ImageOps.exif_transpose(in_pillow(files[-1]))))
    for number, found in enumerate(decode("stored", files)):
        assert_stored(found, wanted[number], number)


def test_real_files_store_what_pillow_reads(decode, shared_data):
    root = shared_data / "images"
    paths = [*root.glob("rasterio/*.tif"), *root.glob("pngsuite/bas?[0246]?08.png")]
    paths += root.glob("pngsuite/bas?0g16.png")
    only_ours = {"RGBA.uint16.tif": ("uint16", 4), "float.tif": ("float32", 1)}
    assert len(paths) > 15
    for path, found in zip(paths, decode("stored", [p.read_bytes() for p in paths]), strict=True):
        if path.name in only_ours:
            assert (found[0].dtype.name, found[0].shape[2]) == only_ours[path.name]
        else:
            assert_stored(found, np.asarray(in_pillow(path.read_bytes())), path.name)


def test_deep_masks_keep_their_classes(decode):
    classes = numbers("u2", 1)
    with_alpha = np.dstack([classes, noise(16)]).astype("u2")
    files = [unfiltered_png(values.astype(int), 16) for values in (classes, with_alpha)]
    files += [unfiltered_png(classes.repeat(3, 2).astype(int), 16)]
    files += [typed_tiff(with_alpha, tags={EXTRA_SAMPLES: [2]})]
    files += [saved(Image.fromarray(classes[..., 0]), "PPM")]
    for dtype in ("u2", "i4", "u4", "i8", "f4"):
        files += [typed_tiff(classes.astype(dtype)), npy_file(classes[..., 0].astype(dtype))]
    for number, found in enumerate(decode("indices", files)):
        assert_stored(found, classes, number)


def test_a_mask_without_class_numbers_is_bad(decode):
    files, causes = [], []
    for value in (-1, 65536, 0.5, np.nan):
        values = noise(8).astype("i4" if isinstance(value, int) else "f4")
        values[-1, -1] = value
        files += [npy_file(values), typed_tiff(values)]
        causes += [f"the value {value};"] * 2
    files += [npy_file(numbers("u1", 2)), tiff_file(1, 8, 3), unfiltered_png(noise(16, 3), 16)]
    causes += ["holds colours"] * 3
    for cause, (pixels, message) in zip(causes, decode("indices", files), strict=True):
        assert pixels is None
        assert cause in message


def test_a_tiff_that_loses_something_is_read_only_where_pillow_reads_it(decode):
    cases, files = [], []
    extra_kinds = [[], [0], [1], [2], [0, 0], [2, 0], [0, 2], [0, 0, 0], [0, 0, 0, 0]]
    kinds = [(0, 1, "u1 u2 u4 i2 f4"), (1, 1, "u1 u2 u4 i2 i4 f2 f4 f8")]
    kinds += [(2, 3, "u1 u2 f4"), (5, 4, "u1 u2")]
    for photometric, colors, dtypes in kinds:
        for case in itertools.product(dtypes.split(), extra_kinds, (False, True), "<>"):
            dtype, extras, planar, order = case
            if dtype != "u1" or extras not in ([], [1], [2]):
                tags = {EXTRA_SAMPLES: extras} if extras else {}
                values = numbers(dtype, colors + len(extras))
                files.append(typed_tiff(values, photometric, tags, planar=planar, order=order))
                cases.append((photometric, *case))
    wrong = []
    for case, data, (pixels, message) in zip(cases, files, decode("photo", files), strict=True):
        try:
            is_read = bool(Image.open(io.BytesIO(data)))
        except OSError:
            is_read = False
        if (pixels is not None) != is_read or "--color raw" not in message:
            wrong.append((case, message))
    assert wrong == []


@pytest.mark.parametrize(
    ("data", "loss"),
    [
        (unfiltered_png(noise(16), 16), "highest 8 bits"),
        (unfiltered_png(noise(16, 4), 16), "highest 8 bits"),
        (saved(in_mode("I;16"), "PPM"), "highest 8 bits"),
        (tiff_file(1, 12), "highest 8 bits"),
        (saved(in_mode("F"), "PPM"), "clipped"),
        (saved(in_mode("I"), "TIFF"), "clipped"),
        (tiff_file(2, 8, 4, tags={EXTRA_SAMPLES: [0]}), "bands are dropped;"),
        (tiff_file(2, 16, 4, tags={EXTRA_SAMPLES: [0]}), "bands are dropped, and only the highest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_photo_tells_its_loss(decode, data, loss):
    ((pixels, message),) = decode("photo", [data])
    assert pixels is not None
    assert loss in message


def test_alpha_is_no_loss(decode):
    files = [saved(in_mode(mode), kind) for mode in ("LA", "RGBA") for kind in ("PNG", "TIFF")]
    files += [saved(in_mode("CMYK"), "TIFF"), saved(in_mode("RGBA"), "WEBP")]
    assert [loss for _, loss in decode("photo", files)] == [""] * len(files)


def test_an_array_is_a_photo_only_without_loss(decode):
    arrays = [np.asarray(PICTURE), numbers("u1", 4), numbers("u2", 3), numbers("f4", 1)]
    first, *others = decode("photo", [npy_file(array) for array in arrays])
    assert_stored(first, arrays[0], "bytes")
    assert [pixels is None and "--color raw" in message for pixels, message in others] == [True] * 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy_file(np.zeros(5)), "rank 1"),
        (npy_file(np.zeros((2, 2, 2, 2))), "rank 4"),
        (npy_file(np.zeros((3, 70, 70))), "70 bands, not 1 to 64"),
        (npy_file(np.zeros((0, 4))), "4x0 pixels"),
        (npy_file(np.zeros((4, 4), complex)), "complex numbers"),
        (npy_file(np.zeros((4, 4)))[:-1], "truncated"),
        (tiff_file(1, 1, 65), "65 bands are over the limit"),
        (b"PF 16000 16000 -1 ", "bytes, over the limit"),
        (tiff_file(1, 24), "doesn't read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_stored_image_is_named(decode, data, cause):
    ((pixels, message),) = decode("stored", [data])
    assert pixels is None
    assert cause in message
