"""--color raw: bands and bits through sources, transforms, the core and the commands."""

import io
import tarfile

import numpy as np
import pytest
import stoker as package
from harness import joined, report, run, stoker
from image_files import HEIGHT, WIDTH, npy_file, numbers, saved, typed_tiff, unfiltered_png
from PIL import Image
from stand_in import clean_report, install

IMAGE_DEPTH = 32997
RAW = ("--color", "raw", "--workers", 0)
MEAN, STD = np.linspace(0.1, 0.7, 13), np.linspace(0.05, 0.3, 13)
NORMALIZE = f"ToTensor(), Normalize({MEAN.tolist()}, {STD.tolist()})"


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def make_set(root, dtype, bands=13):
    """Four samples in two classes, each stored another way; and their values as [N,C,H,W]."""
    values = [np.roll(numbers(dtype, bands), shift, 1) for shift in range(4)]
    files = {
        "a/0.tif": typed_tiff(values[0], deflated=False),
        "a/1.tif": typed_tiff(values[1], tiled=True),
        "b/2.tif": typed_tiff(values[2], planar=True, order=">"),
        "b/3.npy": npy_file(values[3]),
    }
    return write(root, files), np.stack(values).transpose(0, 3, 1, 2)


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    return {dtype: make_set(tmp_path_factory.mktemp(dtype), dtype) for dtype in ("u1", "u2", "f4")}


def images(root, transform, *words):
    return joined(run(root, *RAW, "--transform", transform, *words), "image")


def assert_same(found, wanted):
    assert found.dtype == wanted.dtype
    assert np.array_equal(found, wanted, equal_nan=True)


@pytest.mark.parametrize(("dtype", "bands"), [("u1", 4), ("u2", 1), ("u2", 64), ("f4", 3)])
def test_values_come_as_stored(tmp_path, dtype, bands):
    root, values = make_set(tmp_path, dtype, bands)
    for batch in run(root, *RAW, "--cache", "decoded", "--epochs", 2):
        assert_same(batch["image"], values)
        assert batch["label"].tolist() == [0, 0, 1, 1]
    flipped = images(root, "RandomHorizontalFlip(1), RandomVerticalFlip(1)", "--layout", "nhwc")
    assert_same(flipped, values[..., ::-1, ::-1].transpose(0, 2, 3, 1))


def test_crops_cut_what_they_report(sets):
    root, values = sets["u2"]
    for batch in run(root, *RAW, "--transform", "RandomCrop((9, 14))", "--emit=crop", "--epochs=8"):
        for image, whole, (top, left, *_) in zip(
            batch["image"], values, batch["crop"], strict=True
        ):
            assert_same(image, whole[:, top : top + 9, left : left + 14])


def test_to_tensor_divides_exactly_and_leaves_floats(tmp_path, sets):
    every = np.arange(1 << 16, dtype="u2").reshape(256, 256)
    found = images(write(tmp_path, {"a.npy": npy_file(every)}), "ToTensor()")
    assert_same(found[0, 0], every / np.float32(65535))
    assert_same(images(sets["u1"][0], "ToTensor()"), sets["u1"][1] / np.float32(255))
    root, values = sets["f4"]
    assert_same(images(root, "ToTensor()"), values)
    assert_same(images(root, "ToTensor()", "--dtype", "f16"), values.astype("f2"))


def test_padding_is_in_the_units_of_its_place_in_the_list(sets):
    root, values = sets["u2"]
    margins = ((0, 0), (0, 0), (2, 2), (2, 2))
    assert_same(images(root, "Pad(2, fill=4000)"), np.pad(values, margins, constant_values=4000))
    normalised = (values / 65535 - MEAN[:, None, None]) / STD[:, None, None]
    found = images(root, f"{NORMALIZE}, Pad(2)")
    np.testing.assert_allclose(found, np.pad(normalised, margins), atol=4e-6)


def test_whole_numbers_are_rounded_after_a_resize_and_floats_are_not(sets):
    root, values = sets["u2"]
    size = (50, 21)
    planes = [Image.fromarray(plane.astype("f4")) for plane in values[0]]
    wanted = np.stack([plane.resize(size[::-1], Image.Resampling.BICUBIC) for plane in planes])
    assert wanted.min() < 0
    resize = f"Resize({size}, interpolation='bicubic')"
    np.testing.assert_allclose(images(root, resize)[0], wanted.clip(0, 65535), atol=0.52)
    unrounded = images(root, f"ToDtype(torch.float32), {resize}")[0]
    np.testing.assert_allclose(unrounded, wanted, atol=0.02)


@pytest.mark.parametrize("color", ["raw", "rgb"])
def test_quarter_turns_move_every_field(tmp_path, color):
    values = numbers("u2", 5) if color == "raw" else numbers("u1", 3)
    mask = values[..., 0] % 7
    write(tmp_path, {"x/a.tif": typed_tiff(values, 2), "m/a.npy": npy_file(mask)})
    transform = "RandomHorizontalFlip(1), RandomRotate90(), CenterCrop(21)"
    words = ("--color", color, "--mask", tmp_path / "m/{key}.npy", "--transform", transform)
    kept, turns = np.s_[4:25, 8:29], set()
    for batch in run(tmp_path / "x", *words, "--epochs=24", "--layout=nhwc", "--emit=crop"):
        turned = [np.rot90(values[kept][:, ::-1], k) for k in range(4)]
        (k,) = (k for k in range(4) if np.array_equal(batch["image"][0], turned[k]))
        assert np.array_equal(batch["mask"][0], turned[k][..., 0] % 7)
        assert batch["crop"][0, :4].tolist() == [4, 8, 21, 21]
        turns.add(k)
    assert turns == {0, 1, 2, 3}


@pytest.mark.parametrize("size", [(13, 17), (40, 45)])
def test_quarter_turns_follow_a_resize(sets, size):
    root = sets["u2"][0]
    start = f"ToTensor(), Resize({size}), Pad((-1, -2, 0, -3)), RandomVerticalFlip(1)"
    words = ("--transform", f"{start}, RandomRotate90()", "--batch-size=1", "--epochs=3")
    shapes, upright = set(), images(root, start)
    for batch in run(root, *RAW, *words):
        found, wanted = batch["image"][0], upright[batch["index"][0]]
        turned = [np.rot90(wanted, k, (1, 2)) for k in range(4)]
        assert any(one.shape == found.shape and abs(one - found).max() < 1e-6 for one in turned)
        shapes.add(found.shape)
    assert len(shapes) == 2


def test_erasing_and_mixing_take_every_band(sets):
    root, values = sets["u2"]
    erased = images(root, f"RandomErasing(1, value={list(range(1000, 1013))})")
    box = (erased != values).any(1)
    assert box.any((1, 2)).all()
    assert (erased.transpose(0, 2, 3, 1)[box] == np.arange(1000, 1013)).all()
    (batch,) = run(root, *RAW, "--transform", "ToTensor(), MixUp()")
    own = batch["label"][0, 0]
    wanted = (own * values + (1 - own) * np.roll(values, 1, 0)) / 65535
    np.testing.assert_allclose(batch["image"], wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "transform", "words"),
    [
        ("u2", f"RandomResizedCrop(24), RandomRotate90(), {NORMALIZE}", []),
        ("u2", "ToTensor(), Resize(20), RandomErasing(1, value='random')", ["--layout=nhwc"]),
        ("u2", "RandomRotate90(), RandomErasing(1, value=60000), CutMix()", ["--batchify=pad"]),
        ("u1", f"RandomRotation(30, 'bilinear'), {NORMALIZE}, MixUp()", ["--dtype=f16"]),
        ("f4", f"RandomResizedCrop(19, interpolation='bicubic'), {NORMALIZE}", ["--dtype=bf16"]),
    ],
)
def test_the_device_and_plain_c_give_the_same_bytes(tmp_path, sets, dtype, transform, words):
    words = [sets[dtype][0], *RAW, "--transform", transform, "--epochs", 2, *words]
    wanted = stoker("run", *words).stdout
    assert stoker("run", *words, "--simd", "none").stdout == wanted
    result = install(tmp_path).attempt(*words, "--device", "cuda")
    assert clean_report(result.stderr)["launches"] == 2
    assert result.stdout == wanted


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (
            "ColorJitter(0.4)",
            "ColorJitter: needs RGB or gray bytes, but --color raw gives 13 bands",
        ),
        ("RandomApply([GaussianBlur(3)])", "GaussianBlur: needs RGB"),
        ("RandAugment()", "RandAugment: needs RGB"),
        ("Normalize(0, 1)", "needs floats"),
        ("MixUp()", "needs floats"),
        ("ToTensor(), Normalize([1, 2, 3], [1, 2, 3])", "3 values, but the image has 13 channels"),
        ("ToDtype(torch.uint8)", "can't make U8 of pixels that are U16"),
        ("Pad(1, fill=-1)", "0 to 65535"),
    ],
)
def test_what_does_not_fit_is_refused(sets, transform, message):
    assert message in stoker("run", sets["u2"][0], *RAW, "--transform", transform, status=2).stderr


def test_samples_that_differ_from_the_first_are_bad(tmp_path):
    files = {"0.tif": b"", "1.tif": typed_tiff(numbers("u2", 4))}
    files |= {"2.tif": typed_tiff(numbers("u2", 5)), "3.tif": typed_tiff(numbers("f4", 4))}
    files |= {"4.png": unfiltered_png(numbers("u2", 4).astype(int), 16)}
    bad = report("check", write(tmp_path, files), *RAW, status=1)["bad"]
    first = f"but the first image, {tmp_path / '1.tif'}, has 4 of U16"
    assert [entry["index"] for entry in bad] == [0, 2, 3]
    assert f"5 bands of U16, {first}" in bad[1]["message"]
    assert f"4 bands of F32, {first}" in bad[2]["message"]
    kept = joined(run(tmp_path, *RAW, "--on-error", "skip"), "image")
    assert_same(kept[0], kept[1])
    assert "0.tif: the file is empty" in stoker("run", tmp_path / "0.tif", *RAW, status=1).stderr


def test_only_the_tiles_of_a_crop_are_decompressed(tmp_path):
    values = numbers("u2", 2)
    whole = typed_tiff(values, tiled=True)
    write(tmp_path, {"a.tif": whole[:8] + bytes(40) + whole[48:]})  # the top left tile
    assert_same(images(tmp_path, "Pad((-16, 0, 0, 0))", "--layout=nhwc")[0], values[:, 16:])
    assert "can't decode this TIFF" in stoker("check", tmp_path, *RAW, status=1).stdout.decode()


def test_gray_pages_are_bands(tmp_path):
    values = numbers("u2", 3).transpose(2, 0, 1)
    first, *rest = map(Image.fromarray, values)
    write(tmp_path, {"a.tif": saved(first, "TIFF", save_all=True, append_images=rest)})
    assert_same(images(tmp_path, "CenterCrop(21)")[0], values[:, 4:25, 8:29])
    write(
        tmp_path,
        {"a.tif": saved(first, "TIFF", save_all=True, append_images=[first.crop((0, 0, 5, 5))])},
    )
    assert "pages or slices are dropped" in stoker("run", tmp_path, *RAW).stderr
    write(tmp_path, {"a.tif": typed_tiff(numbers("u2", 1), tags={IMAGE_DEPTH: [2]})})
    assert "pages or slices are dropped" in stoker("run", tmp_path, *RAW).stderr


@pytest.mark.parametrize(("height", "status"), [(20, 0), (70, 1)])
def test_pages_may_be_rows(tmp_path, height, status):
    values = np.arange(height * 30 * 5, dtype="u2").reshape(height, 30, 5)
    first, *rest = map(Image.fromarray, values)
    for name in ("raw", "tiff_lzw"):
        first.save(tmp_path / f"{name}.tif", save_all=True, append_images=rest, compression=name)
    assert "give --axes hwc" in stoker("run", tmp_path, *RAW, status=status).stderr
    found = images(tmp_path, "Pad((-1, -2, -3, -4))", "--axes=hwc", "--layout=nhwc")
    assert_same(found, np.stack([values[2:-4, 1:-3]] * 2))


def test_npy_axes(tmp_path):
    values = numbers("f4", 5).transpose(2, 0, 1)
    write(
        tmp_path, {"a.npy": npy_file(values.copy()), "b.npy": npy_file(np.asfortranarray(values))}
    )
    assert_same(images(tmp_path, "", "--axes", "chw"), np.stack([values] * 2))
    assert f"5 rows of {HEIGHT} pixels with {WIDTH} bands" in stoker("run", tmp_path, *RAW).stderr
    assert "--color raw" in stoker("run", tmp_path, status=1).stderr


def test_npy_files_named_as_sources(tmp_path, sets):
    values = sets["u2"][1]
    write(tmp_path, {f"{i}.npy": npy_file(row.copy()) for i, row in enumerate(values)})
    write(tmp_path, {"all/x.npy": npy_file(values.astype(">u2", order="C"))})
    for source, count in (("0.npy", 1), ("*.npy", 4), ("all/x.npy", 4)):
        found = images(tmp_path / source, "RandomVerticalFlip(1)", "--axes", "chw")
        assert_same(found, values[:count, :, ::-1])
    assert "if its rows are samples, give --format npy" in (
        stoker("run", tmp_path / "0.npy", *RAW).stderr
    )
    assert_same(images(tmp_path / "0.npy", "Identity()", "--format=npy")[:, 0], values[0])
    assert "name it as the source" in stoker("run", tmp_path / "all", *RAW, status=1).stderr


def test_a_tar_of_class_folders_as_a_stream(sets):
    root, values = sets["u2"]
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        tar.add(root, "")
    (batch,) = run("-", *RAW, "--label", "none", input=stream.getvalue())
    assert_same(batch["image"], values)


@pytest.mark.parametrize("name", ["set.tar", "set.rec"])
@pytest.mark.parametrize("transform", ["", "Resize(20)"])
def test_pack_loses_nothing(tmp_path, sets, name, transform):
    root = sets["u2"][0]
    stoker("pack", root, *RAW, "--transform", transform, "--output", tmp_path / name)
    assert_same(images(tmp_path / name, ""), images(root, transform))


@pytest.mark.parametrize(("dtype", "scale"), [("u2", 65535), ("f4", 1)])
def test_stats_measure_each_band_without_nan(sets, dtype, scale):
    root, values = sets[dtype]
    values = np.where(np.isfinite(values), values.astype(float), np.nan) / scale
    found = report("stats", root, *RAW)
    np.testing.assert_allclose(found["mean"], np.nanmean(values, (0, 2, 3)), atol=1e-7)
    np.testing.assert_allclose(found["std"], np.nanstd(values, (0, 2, 3)), atol=1e-7)
    normalised = images(root, f"ToTensor(), {found['normalize']}")[:, 1:]
    np.testing.assert_allclose(normalised.std((0, 2, 3)), 1, atol=1e-3)


def test_stats_give_a_usable_line_for_bands_that_never_vary(tmp_path):
    values = np.full((40, 50, 4), [np.nan, 0.1, 0, 2], "f4")
    values[::2, :, 3] = 4
    line = report("stats", write(tmp_path, {"a.npy": npy_file(values)}), *RAW)["normalize"]
    found = images(tmp_path, line)[0, :, 0, 0]
    np.testing.assert_allclose(found, [np.nan, 0, 0, 1], atol=1e-6)


def test_preview_stretches_each_of_three_bands(tmp_path):
    ramp = np.linspace(0, 1, 100)[None, :, None].repeat(100, 0)
    values = (ramp * [40, -300, 0, 9000] + [100, 500, 7, 0]).astype("u2")
    values[0, 0] = 65535
    sheet = stoker("preview", write(tmp_path, {"a.npy": npy_file(values)}), *RAW, "--output", "-")
    colors = {color for _, color in Image.open(io.BytesIO(sheet.stdout)).getcolors(1 << 16)}
    assert {(0, 255, 0), (255, 0, 0)} <= colors


def test_python_gets_the_type_and_paired_images(sets):
    root, values = sets["u2"]
    pairs = root.parent / "pairs.csv"
    pairs.write_text("image,later\na/0.tif,b/3.npy\n")
    options = {"root": root, "color": "raw", "fields": {"later": "image:later"}, "workers": 0}
    with package.Loader(pairs, **options) as loader:
        (batch,) = loader
        assert_same(batch["image"][0], values[0])
        assert_same(batch["later"][0], values[3])
