"""LetterBox, the way back to the original image, box formats and filters, and YOLO's presets."""

import numpy as np
import pytest
from coco_objects import write_annotations
from harness import run, stoker
from mosaic_data import INNER, write_marked
from PIL import Image

SIZES = [(64, 37), (45, 80), (20, 18), (64, 41), (64, 43)]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    return write_marked(tmp_path_factory.mktemp("marked"), SIZES)


def one_batch(source, transform, *words):
    (batch,) = run(source, "--transform", transform, "--layout=nhwc", "--workers=0", *words)
    return batch


@pytest.mark.parametrize(
    ("arguments", "places", "sizes"),
    [
        (
            "32",
            [(0, 7, 32, 25), (7, 0, 25, 32), (0, 1, 32, 30), (0, 6, 32, 26), (0, 5, 32, 27)],
            32,
        ),
        ("32, scaleup=False", [(0, 7, 32, 25), (7, 0, 25, 32), (6, 7, 26, 25)], 32),
        ("(40, 32), center=False", [(0, 0, 32, 18), (0, 0, 22, 40)], [(40, 32)] * 2),
        ("32, round_up=True", [(0, 6, 32, 25), (7, 0, 25, 32), (0, 1, 32, 30)], 32),
        ("32, stride=8", [(0, 3, 32, 21), (3, 0, 21, 32)], [(24, 32), (32, 24)]),
    ],
)
def test_letter_box_rounds_halves_to_even_and_pads_the_odd_pixel_last(
    marked, arguments, places, sizes
):
    words = "--batchify=pad", "--mask=seg/{key}.png", f"--epoch-size={len(places)}"
    batch = one_batch(marked, f"LetterBox({arguments})", *words)
    assert np.all(batch["size"] == sizes)
    for row, (left, top, right, bottom) in enumerate(places):
        assert batch.ragged("boxes")[row][0].tolist() == pytest.approx(places[row])
        is_padding = np.ones(batch["size"][row], bool)
        is_padding[top:bottom, left:right] = False
        height, width = is_padding.shape
        assert np.array_equal((batch["image"][row, :height, :width] == 114).all(2), is_padding)
        assert np.array_equal(batch["mask"][row, :height, :width] == 255, is_padding)


@pytest.mark.parametrize(
    "transform",
    [
        "LetterBox(50)",
        "Resize((31, 77))",
        "Resize(40), Pad(30), CenterCrop(120)",
        "Mosaic(33, p=0)",
    ],
)
def test_to_original_takes_boxes_back(marked, transform):
    batch = one_batch(marked, transform, "--emit=to_original")
    for boxes, (scale, shift), size in zip(
        batch.ragged("boxes"), batch["to_original"], SIZES, strict=True
    ):
        assert np.allclose(boxes * scale + shift, [(0, 0, *size), INNER], atol=1e-4)


@pytest.mark.parametrize("transform", ["RandomRotation(9)", "Mosaic(16)", "MixUp()"])
def test_to_original_is_no_number_where_there_is_no_way_back(marked, transform):
    batch = one_batch(marked, f"{transform}, Resize((8, 8))", "--emit=to_original")
    assert np.isnan(batch["to_original"]).all()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("'XYWH'", [47, 4, 12, 9]),
        ("tv_tensors.BoundingBoxFormat.CXCYWH", [53, 8.5, 12, 9]),
        ("'cxcywh', normalize=True", [53 / 64, 8.5 / 37, 12 / 64, 9 / 37]),
        ("'XYXY', True", [47 / 64, 4 / 37, 59 / 64, 13 / 37]),
    ],
)
def test_boxes_come_in_the_format_asked_for(marked, arguments, expected):
    transform = f"ConvertBoundingBoxFormat({arguments}), RandomHorizontalFlip(1)"
    batch = one_batch(marked, transform, "--epoch-size=1")
    assert batch["boxes.values"][1].tolist() == pytest.approx(expected)


def test_a_format_holds_for_all_samples_and_not_for_previews(marked, tmp_path):
    convert = "ConvertBoundingBoxFormat('CXCYWH', True)"
    refusal = stoker("info", marked, "--transform", f"RandomApply([{convert}])", status=2)
    assert "only some samples' boxes" in refusal.stderr
    for name, more in ("a.png", ""), ("b.png", convert):
        stoker("preview", marked, "--transform", f"Mosaic(32), {more}", "--output", tmp_path / name)
    assert np.array_equal(Image.open(tmp_path / "a.png"), Image.open(tmp_path / "b.png"))


@pytest.mark.parametrize(
    ("steps", "arguments", "kept"),
    [
        # 64x37 to its middle half: the inner box keeps 1 of 12 columns, and all its rows.
        ("CenterCrop((37, 32))", "min_visibility=0.08", [0, 1]),
        ("CenterCrop((37, 32))", "min_visibility=0.09", [0]),
        (
            "Resize((20, 128)), CenterCrop((20, 96)), CenterCrop((20, 64))",
            "min_visibility=0.09",
            [0],
        ),
        ("CenterCrop((37, 32))", "min_visibility=0.51", []),
        ("CenterCrop((37, 32))", "max_ratio=9", [0]),
        ("CenterCrop((37, 32))", "max_ratio=9.1", [0, 1]),
    ],
)
def test_boxes_that_are_mostly_cut_off_or_thin_can_be_dropped(marked, steps, arguments, kept):
    batch = one_batch(marked, f"{steps}, SanitizeBoundingBoxes({arguments})", "--epoch-size=1")
    assert batch["labels.values"].tolist() == kept


@pytest.mark.parametrize("words", [(), ("--emit=masks",), ("--cache=decoded", "--epochs=2")])
def test_a_box_can_become_the_extent_of_what_shows_of_its_polygon(tmp_path, words):
    outlines = [
        [[0, 0, 40, 0, 0, 40]],  # its slope crosses the crop
        [[0, 0, 40, 0, 40, 40, 0, 40]],  # it covers the crop, and no edge shows
        [[0, 0, 40, 0, 40, 5, 5, 5, 5, 40, 0, 40]],  # it goes round the crop
        [[0, 0, 40, 0, 40, 5], [12, 40, 12, 22, 18, 22, 18, 40]],  # 3% of its box stay
        [[0, 0, 40, 0, 40, 5], [12, 40, 12, 28, 18, 28, 18, 40]],  # under 1%
        [[0] * 6],  # this and the rest keep their boxes
        {"size": [40, 40], "counts": [5, 5, 1590]},
        [],
    ]
    objects = [{"segmentation": one, "category_id": i} for i, one in enumerate(outlines)]
    source = write_annotations(tmp_path, [((40, 40), objects)])
    steps = "Resize(80), CenterCrop((40, 32)), RandomHorizontalFlip(1)"
    sanitize = "SanitizeBoundingBoxes(min_visibility=0.1, polygon_visibility=0.01)"
    for batch in run(source, "--transform", f"{steps}, {sanitize}", "--workers=0", *words):
        assert batch["labels.values"].tolist() == [0, 1, 3, 5, 6, 7]
        whole = [0, 0, 32, 40]
        wanted = [[0, 0, 32, 36], whole, [20, 24, 32, 40], whole, whole, whole]
        np.testing.assert_allclose(batch["boxes.values"], wanted, atol=1e-4)


def test_the_training_presets_boxes_fit_their_masks(marked):
    words = marked, "--preset=yolo-train", "--epoch-size=3", "--workers=0"
    (batch,), (bare,) = run(*words, "--emit=masks"), run(*words)
    assert np.array_equal(batch["boxes.values"], bare["boxes.values"])
    for box, mask in zip(batch["boxes.values"], batch["masks.values"], strict=True):
        if mask.sum() > 100**2:  # a mask is as coarse as its image, whose pixels grow to up to 48
            (rows,), (columns,) = mask.any(1).nonzero(), mask.any(0).nonzero()
            assert np.abs(box - [columns[0], rows[0], columns[-1], rows[-1]]).max() < 96


def test_the_validation_preset_rounds_the_short_side_up(tmp_path):
    source = write_annotations(tmp_path, [((30, 10), [{}])])
    (batch,) = run(source, "--preset=yolo-val", "--workers=0")
    assert batch["boxes.values"].tolist() == [[0, 213, 640, 427]]


def test_the_presets(marked):
    (train,) = run(marked, "--preset=yolo-train", "--epoch-size=3", "--workers=0")
    (val,) = run(marked, "--preset=yolo-val", "--epoch-size=1", "--workers=0")
    assert train["image"].shape == (3, 3, 640, 640)
    boxes = train["boxes.values"]
    assert len(boxes) > 6
    assert 0 <= boxes.min() <= boxes.max() <= 640
    assert (boxes[:, 2:] - boxes[:, :2]).min() >= 2
    assert val["image"][0, 0, 0, 0] == np.float32(114 / 255)
    assert val["boxes.values"][0].tolist() == [0, 135, 640, 505]
    assert np.allclose(val["to_original"], [[0.1] * 4, [0, -13.5] * 2])
