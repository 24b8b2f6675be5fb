"""--fields: each role, from each kind of source, through everything that a batch goes through."""

import gzip
import io
import json
import os
import shutil
import tarfile

import numpy as np
import pytest
import stoker as package
from harness import every_mode, joined, report, run, stoker
from paired_data import (
    COLUMNS,
    COUNT,
    TEMPLATES,
    caption_of,
    fields_text,
    pictures_of,
    write_paired,
)
from PIL import Image

CROP = ("--transform", "RandomResizedCrop((16, 20)), RandomHorizontalFlip()", "--emit", "crop")
FROM_FILES = ("--fields", fields_text(TEMPLATES))
NUMBERS = {"count": "int:count", "pose": "float:pose"}
PIXELS = ("image", "right", "big", "depth", "seg")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_paired(tmp_path_factory.mktemp("paired"))


@pytest.fixture
def copy(root, tmp_path):
    return shutil.copytree(root, tmp_path / "copy")


def planes(picture):
    return np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1)


def same(first, second, names):
    return all(np.array_equal(joined(first, name), joined(second, name)) for name in names)


def test_every_field_follows_one_crop_and_flip(root):
    (batch,) = run(root / "images", *FROM_FILES, *CROP)
    assert set(batch["crop"][:, 4]) == {0, 1}
    assert (batch["depth"].dtype, batch["seg"].dtype) == (np.float32, np.int64)
    assert batch.texts("caption") == [caption_of(i) for i in range(COUNT)]
    for i, (top, left, height, width, flipped) in enumerate(batch["crop"]):
        for name, picture in pictures_of(root, i).items():
            k = 4 if name == "big" else 1
            part = picture.crop((k * left, k * top, k * (left + width), k * (top + height)))
            part = part.convert("F") if name in ("depth", "seg") else part
            resample = Image.Resampling.NEAREST if name == "seg" else Image.Resampling.BILINEAR
            expected = planes(part.resize((k * 20, k * 16), resample))[..., :: -1 if flipped else 1]
            found = batch[name][i].reshape(expected.shape).astype(float)
            assert np.abs(found - expected).max() <= {"depth": 0.01, "seg": 0}.get(name, 1), name


def test_lists_packed_sets_and_streams_give_the_same(root, tmp_path):
    expected = run(root / "images", *FROM_FILES, *CROP)
    from_list = ("--fields", fields_text(COLUMNS | NUMBERS))
    packed, again, zipped = (tmp_path / name for name in ("a.tar", "b.tar", "a.tar.gz"))
    stoker("pack", root / "all.csv", *from_list, "--output", packed)
    stoker("pack", packed, "--output", again)
    zipped.write_bytes(gzip.compress(packed.read_bytes()))
    for words in (
        (root / "all.csv", *from_list),
        (packed,),
        (packed, *from_list),
        (again,),
        (zipped,),
        ("-",),
    ):
        batches = run(*words, *CROP, input=packed.read_bytes())
        assert same(batches, expected, (*PIXELS, "caption.values", "caption.offsets")), words
        assert batches[0]["count"].tolist() == [2**40 + i for i in range(COUNT)]
        assert np.array_equal(
            batches[0]["pose"], np.float32([[i / 4, -1e-3] for i in range(COUNT)])
        )
    (renamed,) = run(packed, "--fields", "d=map:depth,e=map:depth.png", *CROP)
    assert np.array_equal(renamed["d"], expected[0]["depth"])
    assert np.array_equal(renamed["e"], renamed["d"])


def test_pack_transforms_every_field_and_recordio_keeps_values(root, tmp_path):
    stoker("pack", root / "images", *FROM_FILES, *CROP[:2], "--output", tmp_path / "a.tar")
    packed, direct = run(tmp_path / "a.tar"), run(root / "images", *FROM_FILES, *CROP)
    assert same(packed, direct, ("depth", "seg"))
    assert 0 < np.abs(packed[0]["big"].astype(int) - direct[0]["big"]).mean() < 8
    values = ("--fields", fields_text(NUMBERS | {"caption": COLUMNS["caption"]}))
    stoker("pack", root / "all.csv", *values, "--output", tmp_path / "a.rec")
    names = ("count", "pose", "caption.values")
    assert same(run(tmp_path / "a.rec", *CROP), run(root / "all.csv", *values, *CROP), names)
    refusal = stoker("pack", root / "images", *FROM_FILES, "--output", tmp_path / "b.rec", status=2)
    assert "pack to .tar" in refusal.stderr


def test_members_hold_fields_and_templates_serve_containers(root, tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for i in range(COUNT):
            tar.add(root / f"big/{i}.jpg", f"{i}.hr.jpg")
            tar.add(root / f"images/{i}.png", f"{i}.lr.png")
            text = json.dumps({"score": i / 2, "file": f"depth/{i}.png"}).encode()
            member = tarfile.TarInfo(f"{i}.json")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    fields = "big=image:hr.jpg,score=float:score,depth=map:file,seg=mask:seg/{key}.png"
    expected = run(root / "images", *FROM_FILES, *CROP)
    for source in (tmp_path / "a.tar", f"pipe:cat {tmp_path}/a.tar"):
        batches = run(source, "--fields", fields, *CROP, cwd=root)
        assert same(batches, expected, ("image", "big", "depth", "seg"))
        assert batches[0]["score"].tolist() == [i / 2 for i in range(COUNT)]


@pytest.mark.parametrize(
    "transform",
    [
        "RandomCrop(30, padding=4, fill=9), ColorJitter(.4, .4, .4, .1), GaussianBlur(3),"
        "GaussianNoise()",
        "CenterCrop(24), RandAugment(3), AugMix(), ToTensor(), Normalize([.5], [.2]),"
        "RandomErasing(1, value='random')",
        "Resize((8, 8)), ToTensor(), RandomChoice([MixUp(), CutMix()])",
    ],
)
def test_a_paired_image_gets_all_that_the_image_gets(root, transform):
    words = (root / "images", "--transform", transform, "--batch-size", 3)
    batches = run(*words, "--fields", "twin=image:images/{key}.png")
    assert same(batches, run(*words), ["image"])
    assert np.array_equal(joined(batches, "twin"), joined(batches, "image"))


@pytest.mark.parametrize(
    "transform",
    [
        "Pad(3, padding_mode='edge'), RandomCrop(24), RandomVerticalFlip(), RandomErasing(1)",
        "RandomCrop(60, pad_if_needed=True), CutMix()",
        "CenterCrop(24), RandomRotation((90, 90)), RandomAffine(0, (.3, .3))",
    ],
)
def test_a_larger_field_covers_the_same_region(root, tmp_path, transform):
    for i in range(COUNT):
        small = np.asarray(pictures_of(root, i)["image"])
        Image.fromarray(small.repeat(3, 0).repeat(3, 1)).save(tmp_path / f"{i}.png")
    fields = f"large=image:{tmp_path}/{{key}}.png"
    (batch,) = run(root / "images", "--fields", fields, "--transform", transform)
    assert np.array_equal(batch["large"], batch["image"].repeat(3, 2).repeat(3, 3))


def test_maps_and_masks_take_only_geometry(root):
    geometry = "Pad(2, fill={Mask: 999, 'others': 7}), CenterCrop(70)"
    words = (root / "images", *FROM_FILES, "--transform")
    plain = run(*words, geometry)
    colours = run(
        *words, f"{geometry}, RandomInvert(1), ToTensor(), RandomErasing(1)", "--dtype", "f16"
    )
    assert same(plain, colours, ("depth", "seg"))
    (padded,) = run(*words, "Resize((4, 4)), Pad(2, fill={Mask: 999, 'others': 7})")
    assert [padded[name].flat[0] for name in PIXELS] == [7, 7, 7, 0, 999]
    for transform in ("RandAugment()", "Resize((4, 4)), CutMix()"):
        assert "the field 'depth'" in stoker("run", *words, transform, status=2).stderr


def test_fields_pass_through_views_and_batchify(root):
    words = (root / "images", *FROM_FILES)
    (views,) = run(*words, "--transform", "FiveCrop(20)", "--layout", "nhwc")
    (padded,) = run(*words, "--batchify", "pad")
    (listed,) = run(*words, "--batchify", "list")
    for i in range(COUNT):
        for name, picture in pictures_of(root, i).items():
            whole, side = planes(picture), 80 if name == "big" else 20
            corner = np.atleast_3d(views[f"{name}.3"][i]).transpose(2, 0, 1)
            assert np.array_equal(corner, whole[:, -side:, -side:])
            assert np.array_equal(listed.ragged(name)[i], whole.ravel())
            row = padded[name][i].reshape(-1, *padded[name].shape[-2:])
            expected = np.full_like(row, 255 if name == "seg" else 0)
            expected[:, : whole.shape[1], : whole.shape[2]] = whole
            assert np.array_equal(row, expected)
    assert views.texts("caption")[1] == caption_of(1)


@every_mode
def test_no_byte_depends_on_workers_reading_or_the_cache(root, mode):
    words = (
        "run",
        root / "all.csv",
        "--fields",
        fields_text(COLUMNS | NUMBERS),
        *CROP,
        "--epochs",
        3,
        "--shuffle",
    )
    assert (
        stoker(*words, mode, "--cache", "decoded", "--io", "uring").stdout == stoker(*words).stdout
    )


def test_python_gets_one_type_for_each_role(root):
    fields = TEMPLATES | {"raw": "bytes:images/{key}.txt"}
    with package.Loader(root / "images", fields=fields, transform=CROP[1]) as loader:
        (batch,) = loader
    assert batch["caption"][2] == caption_of(2)
    assert batch["raw"][2] == (caption_of(2) + "\n").encode()
    assert batch["big"].shape == (COUNT, 3, 64, 80)
    described = report("info", root / "images", *FROM_FILES, *CROP)["fields"]
    assert described["depth"] == {
        "role": "map",
        "dtype": "F32",
        "ragged": False,
        "shape": [1, 16, 20],
    }


def test_captions_are_read_as_editors_save_them(copy):
    for i, encoding in enumerate(("utf-8-sig", "utf-16")):
        (copy / f"images/{i}.txt").write_bytes(f"Käfer {i}\r\n".encode(encoding))
    (copy / "images/2.txt").write_bytes(b"")
    (copy / "images/3.txt").write_bytes("жук 3".encode("cp1251"))
    words = (copy / "images", "--fields", "c=text:{key}.txt", *CROP)
    assert "--encoding" in stoker("run", *words, status=1).stderr
    (batch,) = run(*words, "--encoding", "cp1251")
    assert batch.texts("c")[:5] == ["Käfer 0", "Käfer 1", "", "жук 3", caption_of(4)]


def resize_file(path, size):
    Image.open(path).resize(size).save(path)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("depth/0.png", os.remove, "No such file"),
        ("images/4.txt", os.remove, "No such file"),
        ("right/0.png", lambda path: resize_file(path, (41, 55)), "41x55, but the image is 41x56"),
        ("big/0.jpg", lambda path: resize_file(path, (82, 112)), "4 times"),
        ("depth/3.png", lambda path: Image.open(path).convert("RGB").save(path), "3 bands"),
        ("big/5.jpg", lambda path: os.truncate(path, 3000), "truncated"),
    ],
)
def test_a_bad_field_is_a_bad_sample_that_is_named(copy, file, damage, cause):
    damage(copy / file)
    words = (copy / "images", *FROM_FILES)
    folder, index = file.split("/")[0], int(file.split("/")[1][0])
    name = "caption" if folder == "images" else folder
    listed = stoker("check", *words, status=1).stdout.decode()
    for message in (stoker("run", *words, *CROP, status=1).stderr, listed):
        assert all(part in message for part in (f"images/{index}.png", f"its {name}", file, cause))
    survivors = joined(run(*words, *CROP, "--on-error", "skip"), "index")
    assert survivors.tolist() == [i for i in range(COUNT) if i != index]


def test_a_smaller_field_is_told_to_be_the_source(copy):
    words = (copy / "big", "--fields", "small=image:images/{key}.png", *CROP)
    assert "make the small images the source" in stoker("run", *words, status=1).stderr


def test_bad_numbers_and_unknown_columns_are_explained(copy):
    text = (copy / "all.csv").read_text().replace("[0.0, -1e-3]", "[0.0]").replace("[0.25,", "[x,")
    (copy / "all.csv").write_text(text)
    lines = stoker(
        "check", copy / "all.csv", "--fields", "p=float:pose", status=1
    ).stdout.splitlines()
    assert b"0.png: its p: it has 1 number, where other samples have 2" in lines[0]
    assert b"1.png: its p: '[x, -1e-3]' is not a number" in lines[1]
    message = stoker("info", copy / "all.csv", "--fields", "p=float:angle", status=2).stderr
    assert "--fields" in message
    assert "'count', 'pose'" in message


def test_preview_draws_each_field_of_pixels(root, tmp_path):
    def sheet(*words):
        stoker(
            "preview",
            root / "images",
            *CROP[:2],
            "--batch-size",
            1,
            "--output",
            tmp_path / "a.png",
            *words,
        )
        return np.asarray(Image.open(tmp_path / "a.png"))

    alone = sheet()
    for role in ("image", "map"):
        assert sheet("--fields", f"a={role}:right/{{key}}.png").shape[1] > 1.8 * alone.shape[1]
    tinted = sheet("--mask", "seg/{key}.png")
    assert tinted.shape == alone.shape
    assert not np.array_equal(tinted, alone)
