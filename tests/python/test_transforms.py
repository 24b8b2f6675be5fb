"""Presets, views and plug-ins, end to end. tests/peers compares the pixels with torchvision's."""

import subprocess

import numpy as np
import pytest
from harness import PROJECT, joined, make_picture, report, run, stoker
from PIL import Image

EXAMPLE = PROJECT / "examples" / "plugin" / "salt_and_pepper.c"
MODES = [("--workers", 0), ("--workers", 2), ("--workers", 2, "--thread-pool")]


def stream(*words):
    return stoker("run", *words).stdout


@pytest.mark.parametrize(
    ("preset", "side"), [("torchvision-v2", 176), ("deit", 224), ("cifar", 32)]
)
def test_classification_presets(folder, preset, side):
    words = folder, "--preset", preset, "--batch-size", 8
    batch = run(*words)[0]
    assert batch["image"].shape == (8, 3, side, side)
    assert batch["image"].dtype == np.float32
    if preset != "cifar":
        np.testing.assert_allclose(batch["label"].sum(axis=1), 1, atol=1e-6)
    assert len({stream(*words, *mode) for mode in MODES}) == 1


def test_an_empty_compose_changes_nothing(folder):
    plain = stream(folder, "--transform", "CenterCrop(8)")
    assert stream(folder, "--transform", "Compose([]), CenterCrop(8)") == plain


SCRIPTS = {
    "imagenet": (
        """normalize = transforms.Normalize(mean=[0.485, 0.456, 0.406],
                                            std=[0.229, 0.224, 0.225])
        transforms.Compose([transforms.RandomResizedCrop(32), transforms.ToTensor(), normalize])""",
        "RandomResizedCrop(32), ToTensor(), Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)",
    ),
    "simclr": (
        """s, size = 0.5, 32
        jitter = transforms.ColorJitter(0.8 * s, 0.8 * s, 0.8 * s, 0.2 * s)
        view = T.Compose([T.RandomResizedCrop(size=size), T.RandomApply([jitter], p=0.8)])
        Views([view] * 2)""",
        "Views([[RandomResizedCrop(32), RandomApply([ColorJitter(.4, .4, .4, .1)], .8)]] * 2)",
    ),
    "notebook": (
        """stats = ((0.4914, 0.4822, 0.4465), (0.2, 0.2, 0.2))
        tfms = tt.Compose([tt.RandomCrop(32), tt.ToTensor(), tt.Normalize(*stats,inplace=True)])""",
        "RandomCrop(32), ToTensor(), Normalize((0.4914, 0.4822, 0.4465), 0.2)",
    ),
    "hugging-face": (
        """processor.size = {"height": 24, "width": 32}
        Resize((processor.size["height"], processor.size["width"]),
               InterpolationMode("bicubic"))""",
        "Resize((24, 32), 'bicubic')",
    ),
    "timm": (
        """mean = IMAGENET_DEFAULT_MEAN
        aa_params = dict(img_mean=tuple([min(255, round(255 * x)) for x in mean]))
        [CenterCrop(32), rand_augment_transform('rand-m9-mstd0.5', aa_params)]""",
        "CenterCrop(32), rand_augment_transform('rand-m9-mstd0.5', {'img_mean': (124, 116, 104)})",
    ),
}


@pytest.mark.parametrize(("script", "plain"), SCRIPTS.values(), ids=SCRIPTS)
def test_a_pasted_script_equals_its_plain_spelling(folder, script, plain):
    assert stream(folder, "--transform", script) == stream(folder, "--transform", plain)


def test_dino_makes_ten_views(folder):
    (batch,) = run(folder, "--preset", "dino", "--emit", "crop")
    assert [batch[f"image.{view}"].shape[-1] for view in range(10)] == [224] * 2 + [96] * 8
    assert len({batch[f"crop.{view}"].tobytes() for view in range(10)}) == 10


def test_clip_gives_captions(folder, tmp_path):
    (tmp_path / "pairs.csv").write_text(f"path,txt\n{folder}/ant/0000.jpg,an ant\n")
    (batch,) = run(tmp_path / "pairs.csv", "--preset", "clip")
    assert batch["image"].shape == (1, 3, 224, 224)
    assert batch.texts("txt") == ["an ant"]


def build_plugin(folder, *changes):
    source = EXAMPLE.read_text()
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    command = ["cc", "-shared", "-fPIC", f"-I{PROJECT}/include", "-xc", "-", "-o", folder / "it.so"]
    subprocess.run(command, input=source.encode(), check=True)
    return folder / "it.so"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return build_plugin(tmp_path_factory.mktemp("plugin"))


def test_a_plugin_gets_its_arguments_and_each_sample_its_own_draws(folder, plugin):
    text = "CenterCrop(40), RandomPosterize(7, 1), SaltAndPepper(0.2, salt=1)"
    words = folder, "--plugin", plugin, "--transform", text
    is_salt = joined(run(*words), "image")[:, 0] == 255
    assert is_salt.mean() == pytest.approx(0.2, abs=0.01)
    assert len({row.tobytes() for row in is_salt}) == len(is_salt)
    assert len({stream(*words, *mode) for mode in MODES}) == 1


def test_a_plugin_changes_only_its_own_view(folder, plugin):
    text = "CenterCrop(40), Views([SaltAndPepper(0.5), Identity(), SaltAndPepper(0)])"
    (batch,) = run(folder, "--plugin", plugin.name, "--transform", text, cwd=plugin.parent)
    plain = joined(run(folder, "--transform", "CenterCrop(40)"), "image")
    assert (batch["image.0"] != plain).mean() > 0.4
    np.testing.assert_array_equal(batch["image.1"], plain)
    np.testing.assert_array_equal(batch["image.2"], plain)


def test_a_plugins_schema_serves_the_listing_and_errors(folder, plugin):
    operators = {entry["name"]: entry for entry in report("env", "--operators", "--plugin", plugin)}
    assert operators["SaltAndPepper"]["arguments"][0] == {
        "name": "amount",
        "type": "a number, from 0 to 1",
        "default": "0.05",
    }
    failed = stoker("run", folder, "--plugin", plugin, "--transform", "SaltAndPepper(2)", status=2)
    assert "amount must be a number, from 0 to 1, not 2" in failed.stderr


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (("{STOKER_PLUGIN_VERSION,", "{99,"), 2, "built for plug-in version 99"),
        (("*stoker_plugin(", "*other("), 2, "define stoker_plugin()"),
        ((".apply = sprinkle,", ""), 2, "needs a name, a version, help and apply"),
        (('"SaltAndPepper"', '"Resize"'), 2, "an operator Resize already"),
        (("return NULL;", 'return "too salty";'), 1, "SaltAndPepper: too salty"),
    ],
)
def test_a_faulty_plugin_gets_one_line(folder, tmp_path, change, status, message):
    words = "--plugin", build_plugin(tmp_path, change), "--transform", "SaltAndPepper()"
    (line,) = stoker("run", folder, *words, status=status).stderr.splitlines()
    assert message in line


def test_a_missing_plugin_is_named(folder):
    assert "--plugin absent.so" in stoker("run", folder, "--plugin", "absent.so", status=2).stderr


@pytest.mark.parametrize(
    "source", ["coco-tiny/annotations/instances_train2017.json", "rec-detect/train.rec"]
)
def test_detection_keeps_real_boxes_inside_their_images(shared_data, source):
    batches = run(shared_data / "sets" / source, "--preset", "detection", "--batch-size", 4)
    for batch in batches:
        assert batch["boxes.offsets"].tolist() == batch["labels.offsets"].tolist()
        for boxes, (height, width) in zip(batch.ragged("boxes"), batch["size"], strict=True):
            assert ((boxes >= 0) & (boxes <= [width, height] * 2)).all()
            assert (boxes[:, 2:] - boxes[:, :2] >= 1).all()
    assert len(joined(batches, "boxes.values")) > len(batches)


def test_segmentation_pads_masks_with_255_and_images_with_black(tmp_path):
    for name, mode, value in [("images", "RGB", "white"), ("masks", "L", 3)]:
        (tmp_path / name).mkdir()
        Image.new(mode, (30, 20), value).save(tmp_path / name / "0.png")
    words = "--mask", tmp_path / "masks" / "{key}.png", "--epoch-size", 16
    (batch,) = run(tmp_path / "images", "--preset", "segmentation", *words)
    assert batch["mask"].shape == (16, 480, 480)
    assert (batch["mask"] == 255).any()
    np.testing.assert_array_equal(batch["mask"], np.where(batch["image"][:, 0] > 0, 3, 255))


@pytest.mark.parametrize("batchify", ["pad", "list"])
@pytest.mark.parametrize(
    "words",
    [("--dtype", "f32"), ("--dtype", "f16", "--layout", "nhwc"), ("--color", "gray")],
    ids=" ".join,
)
def test_images_of_unknown_size_are_cast_as_others_are(tmp_path, batchify, words):
    sizes = [(151, 120), (97, 131), (5, 3)]
    for number, size in enumerate(sizes):
        make_picture(number, *size).save(tmp_path / f"{number}.png")
    means = [0.4] if "gray" in words else [0.4, 0.5, 0.6]
    finish = f"ToTensor(), Normalize({means}, {means})"
    (batch,) = run(tmp_path, "--transform", finish, "--batchify", batchify, *words)
    for row, (width, height) in enumerate(sizes):
        transform = f"CenterCrop(({height}, {width})), {finish}"
        wanted = run(tmp_path, "--transform", transform, *words)[0]["image"][row]
        if batchify == "list":
            got = batch["image.values"][slice(*batch["image.offsets"][row : row + 2])]
        else:
            got = batch["image"][row]
            wanted = np.pad(wanted, [(0, n) for n in np.subtract(got.shape, wanted.shape)])
        assert got.tobytes() == wanted.tobytes()
