"""Masks, key points and the other fields that go with boxes. tests/peers compares them with
pycocotools and torchvision."""

import io
import json

import numpy as np
import pytest
import stoker
from coco_objects import block, masks_of_boxes, write_annotations, write_blocks
from harness import report, run
from harness import stoker as command
from PIL import Image

ALL = "masks,keypoints,iscrowd,area,difficult"
FLIP = "RandomHorizontalFlip(1)"


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    return write_blocks(tmp_path_factory.mktemp("blocks"))


def first_batch(source, **options):
    with stoker.Loader(source, **{"emit": ALL, "workers": 1} | options) as loader:
        return next(iter(loader))


def listed(target):
    return {name: np.asarray(value).tolist() for name, value in target.items()}


def test_the_stream_has_a_mask_of_the_padded_size_for_each_box(blocks):
    (frame,) = run(blocks, "--emit", ALL, "--batchify", "pad")
    assert np.array_equal(frame["masks.values"], masks_of_boxes(frame["boxes.values"], 28, 40))
    for name in ALL.split(","):
        assert frame[f"{name}.offsets"].tolist() == [0, 2, 2, 3]
    assert frame["keypoints.values"][0].tolist() == [[0, 0, 0], [2, 3, 2], [11, 3, 1]]
    assert frame["iscrowd.values"].tolist() == [0, 1, 0]
    assert frame["area.values"].tolist() == [7.5, 99, 420]
    assert frame["difficult.values"].tolist() == [0, 0, 0]
    info = report("info", blocks, "--emit", ALL, "--transform", "CenterCrop(8)")
    assert info["objects"] == ["masks", "keypoints", "iscrowd", "area"]
    masks = info["fields"]["masks"]
    assert masks == {"role": "masks", "dtype": "U8", "ragged": True, "shape": [8, 8]}


@pytest.mark.parametrize(
    "options",
    [{}, {"cache": "decoded"}, {"map_sample": dict}],
    ids=lambda options: "".join(options) or "plain",
)
@pytest.mark.parametrize("batchify", ["stack", "pad", "list"])
def test_masks_have_their_images_size(blocks, batchify, options):
    transform = f"{FLIP}, CenterCrop(26)" if batchify == "stack" else FLIP
    options = options | {"transform": transform, "batchify": batchify, "workers": 0}
    with stoker.Loader(blocks, emit=ALL, **options) as loader:
        batches = [*loader, *loader]
    for batch in batches:
        assert [len(target["masks"]) for target in batch.targets] == [2, 0, 1]
        for image, target in zip(batch["image"], batch.targets, strict=True):
            assert target["masks"].dtype == np.uint8
            wanted = masks_of_boxes(target["boxes"], *image.shape[1:])
            assert np.array_equal(target["masks"], wanted)


def test_masks_have_their_buckets_size(blocks):
    frames = run(blocks, "--emit", "masks", "--buckets", "48x64,56x40,32x80")
    assert len(frames) == 3
    for frame in frames:
        wanted = masks_of_boxes(frame["boxes.values"], *frame["image"].shape[2:])
        assert np.array_equal(frame["masks.values"], wanted)


def test_masks_past_the_limit_are_refused(tmp_path):
    source = write_annotations(tmp_path, [((8, 8), [block(1, 1, 2, 2)] * 5000)])
    words = "run", source, "--emit", "masks", "--transform", "Resize(1000)"
    assert "5000 of 1000x1000 pixels are over 4 GiB" in command(*words, status=1).stderr


def test_a_dropped_box_takes_its_object_along(blocks):
    transform = "Pad((-14, 0, -6, 0)), SanitizeBoundingBoxes()"
    batch = first_batch(blocks, transform=transform, emit=f"{ALL},image_id", batch_size=1)
    assert listed(batch.targets[0]) == {
        "boxes": [[6, 12, 12, 23]],
        "labels": [1],
        "masks": masks_of_boxes([[6, 12, 12, 23]], 24, 12).tolist(),
        "keypoints": [[[0, 0, 0], [6, 12, 2], [0, 0, 0]]],
        "iscrowd": [1],
        "area": [99],
        "difficult": [0],
        "image_id": 10,
    }


@pytest.mark.parametrize("map_sample", [None, dict])
def test_each_view_has_its_own_objects(blocks, map_sample):
    views = f"Views([Identity(), {FLIP}])"
    batch = first_batch(blocks, transform=views, batch_size=1, map_sample=map_sample)
    (plain,), (flipped,) = batch.targets
    assert plain["keypoints"][0].tolist() == [[0, 0, 0], [2, 3, 2], [11, 3, 1]]
    assert flipped["keypoints"][0].tolist() == [[0, 0, 0], [20, 3, 1], [29, 3, 2]]
    assert np.array_equal(flipped["masks"], plain["masks"][..., ::-1])
    assert np.array_equal(flipped["masks"], masks_of_boxes(flipped["boxes"], 24, 32))


def test_targets_come_from_a_stream_too(blocks):
    stream = command("run", blocks, "--emit", ALL, "--batchify", "list").stdout
    (batch,) = stoker.read(io.BytesIO(stream))
    wanted = first_batch(blocks, batchify="list").targets
    assert list(map(listed, batch.targets)) == list(map(listed, wanted))


@pytest.mark.parametrize(
    ("category", "order"),
    [
        ({"keypoints": ["Nose", "LEye", "REye"]}, [0, 2, 1]),
        ({"keypoints": ["front paw.R", "leg", "Front paw.l"]}, [2, 1, 0]),
        ({"keypoints": ["eyeLeft", "eyeRight", "rear"]}, [1, 0, 2]),
        ({"flip_idx": [0, 1, 2]}, [0, 1, 2]),
        ({"keypoints": ["a", "b", "c"]}, None),
        ({"keypoints": ["nose", "left_eye", "right_ear"]}, None),
        ({"keypoints": []}, None),
        ({"flip_idx": [0, 1, 1]}, None),
    ],
    ids=str,
)
def test_a_flip_needs_to_know_the_sides(tmp_path, category, order):
    points = {"keypoints": [0, 0, 2, 0, 1, 2, 0, 2, 2]}
    source = write_annotations(tmp_path, [((8, 8), [points])], **category)
    words = source, "--emit", "keypoints", "--transform"
    if order:
        assert run(*words, FLIP)[0]["keypoints.values"][0, :, 1].tolist() == order
    else:
        assert "flip_idx" in command("run", *words, FLIP, status=2).stderr


def test_turning_exchanges_no_sides(tmp_path):
    source = write_annotations(tmp_path, [((8, 8), [block(1, 2, 3, 4)])])
    words = "--emit", "keypoints,masks", "--transform", "RandomRotate90()", "--epochs", 16
    frames = run(source, *words)
    assert len({frame["boxes.values"].tobytes() for frame in frames}) == 4
    for frame in frames:
        assert frame["keypoints.values"][0, :, 2].tolist() == [0, 2, 1]
        assert np.array_equal(frame["masks.values"], masks_of_boxes(frame["boxes.values"], 8, 8))


@pytest.mark.parametrize(
    ("member", "value", "field", "cause"),
    [
        ("segmentation", [[1, 2, "x", 4, 5, 6]], "masks", 'id 0, "segmentation" is not'),
        ("segmentation", [[1, 2, 1e30, 4, 5, 6]], "masks", '"segmentation" is not'),
        ("segmentation", {"size": [8, 8], "counts": [60, 5]}, "masks", '"segmentation" is not'),
        ("segmentation", {"size": [8, 8], "counts": "1~"}, "masks", '"segmentation" is not'),
        ("segmentation", {"size": [4, 16], "counts": [64]}, "masks", "16x4, but the image is 8x8"),
        ("keypoints", [1, 2, 2, 1], "keypoints", 'coco.json: in an annotation with the id 0, "key'),
        ("iscrowd", "yes", "iscrowd", '"iscrowd" is not 0 or 1'),
    ],
    ids=str,
)
def test_a_malformed_detail_spoils_only_what_asks_for_it(tmp_path, member, value, field, cause):
    images = [((8, 8), [{member: value}]), ((8, 8), [block(1, 1, 2, 2)])]
    source = write_annotations(tmp_path, images)
    message = command("run", source, "--emit", field, status=1).stderr
    assert "0.jpg" in message
    assert cause in message
    assert run(source, "--emit", field, "--on-error", "skip")[0]["index"].tolist() == [1]
    assert run(source, "--emit", "area")[0]["index"].tolist() == [0, 1]


def test_outlines_as_exporters_write_them(tmp_path):
    square = [1, 1, 4, 1, 4, 3, 1, 3]
    same = [[square], square, [[str(number) for number in square]], [[1, 1, 3, 2]], [square, []]]
    empty = [None, [], [[]], {}]
    objects = [{"segmentation": outline} for outline in same + empty]
    (frame,) = run(write_annotations(tmp_path, [((8, 8), objects)]), "--emit", "masks")
    wanted = [[1, 1, 4, 3]] * len(same) + [[0, 0, 0, 0]] * len(empty)
    assert np.array_equal(frame["masks.values"], masks_of_boxes(wanted, 8, 8))


def test_what_a_source_lacks_is_refused(tmp_path, blocks, folder):
    bare = write_annotations(tmp_path, [((8, 8), [{}])])
    message = command("run", bare, "--emit", "masks", status=2).stderr
    assert "has no masks; its objects have boxes, labels, keypoints, iscrowd, area" in message
    assert "in common" in command("run", bare, blocks, "--emit", "masks", status=2).stderr
    assert "masks" in command("run", folder, "--emit", "masks", status=2).stderr
    with pytest.raises(stoker.UsageError, match="boxes"):
        _ = first_batch(folder, emit=None, batch_size=1).targets


def test_a_column_keeps_its_name(tmp_path):
    source = write_blocks(tmp_path)
    coco = json.loads(source.read_text())
    coco["images"] = [image | {"area": "up"} for image in coco["images"]]
    source.write_text(json.dumps(coco))
    batch = first_batch(source, emit="area", batch_size=1)
    assert batch["area"] == ["up"]
    assert list(batch.targets[0]) == ["boxes", "labels"]
    (tmp_path / "list.csv").write_text("path,area\n0.jpg,north\n")
    piped = {"input": (tmp_path / "list.csv").read_bytes()}
    for (frame,) in (
        run(tmp_path / "list.csv", "--emit", "area"),
        run("/dev/stdin", "--format", "list", "--root", tmp_path, "--emit", "area", **piped),
    ):
        assert frame["area.values"].tobytes() == b"north"


def test_the_key_points_of_a_real_file(shared_data):
    source = shared_data / "sets/coco-keypoints/test_coco.json"
    stored = json.loads(source.read_text())["annotations"]
    targets = first_batch(source, emit=f"{ALL},image_id", batchify="list").targets
    assert sum(len(target["boxes"]) for target in targets) == len(stored)
    for target in targets:
        own = [one for one in stored if one["image_id"] == target["image_id"]]
        for name in ("keypoints", "area", "iscrowd"):
            wanted = np.array([one[name] for one in own], target[name].dtype)
            assert np.array_equal(target[name].reshape(wanted.shape), wanted)


@pytest.mark.parametrize("batchify", ["pad", "list"])
def test_preview_draws_masks_and_key_points(tmp_path, batchify):
    images = [((120, 100), [block(20, 40, 60, 50)]), ((130, 110), [])]
    words = write_annotations(tmp_path, images), "--no-shuffle", "--batchify", batchify

    def tile(*more):
        sheet = command("preview", *words, *more, "--output", "-").stdout
        return np.asarray(Image.open(io.BytesIO(sheet)))[8:108, 8:128]

    plain = tile()
    tinted = (tile("--emit", "masks") != plain).any(axis=2)
    assert np.array_equal(tinted, masks_of_boxes([[22, 42, 78, 88]], 100, 120)[0])  # in the line
    ys, xs = np.nonzero((tile("--emit", "keypoints") != plain).any(axis=2))
    assert set(ys) <= set(range(37, 44))
    assert set(xs) == {*range(17, 24), *range(76, 83)}


def test_categories_without_boxes_are_labels(tmp_path):
    outlined = block(1, 1, 2, 2) | {"bbox": None, "category_id": 4}
    (frame,) = run(write_annotations(tmp_path, [((8, 8), [outlined]), ((8, 8), [{"bbox": []}])]))
    assert frame["label"].tolist() == [4, 1]
    assert "boxes.values" not in frame.tensors
