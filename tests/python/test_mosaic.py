"""Operators that take further samples: Mosaic, and MixUp with boxes."""

import numpy as np
import pytest
from container_files import tar_bytes
from harness import joined, run, stoker
from mosaic_data import INNER, draws, write_marked
from paired_data import COUNT, TEMPLATES, caption_of, fields_text, write_paired
from PIL import Image
from stoker import Loader, UsageError, compile

SIDE = 32
SIZES = [(32, 24), (20, 32), (32, 32), (32, 19), (27, 32), (32, 30)]  # which Mosaic leaves alone
MOSAIC = f"Mosaic({SIDE})"
SEG = "--mask", "seg/{key}.png"


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    return write_marked(tmp_path_factory.mktemp("marked"), SIZES)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    sizes = [(70 + 9 * i, 120 - 11 * i) for i in range(8)] + [(32, 21), (19, 17)]
    return write_marked(tmp_path_factory.mktemp("photos"), sizes, "jpg")


def one_batch(source, transform, *words):
    (batch,) = run(source, "--transform", transform, "--layout=nhwc", "--workers=0", *words)
    return batch


def members(batches):
    """For each row, the samples that show in it."""
    rows = (labels for batch in batches for labels in batch.ragged("labels"))
    return [(labels[labels % 2 == 0] // 2).tolist() for labels in rows]


def corners_of(position, indices):
    x, y = (int(SIDE / 2 + SIDE * draw) for draw in draws(position, 3)[1:])
    return [
        (x - (1 - i % 2) * SIZES[index][0], y - (1 - i // 2) * SIZES[index][1])
        for i, index in enumerate(indices)
    ]


def pasted(parts, corners, fill):
    """On a sheet of twice SIDE."""
    sheet = np.full((4 * SIDE, 4 * SIDE, *parts[0].shape[2:]), fill)
    for part, (left, top) in zip(parts, np.add(corners, SIDE), strict=True):
        sheet[top : top + len(part), left : left + part.shape[1]] = part
    return sheet[SIDE:-SIDE, SIDE:-SIDE]


def test_four_samples_meet_at_a_point_with_all_their_fields(marked):
    fields = "--fields", "twin=image:{key}.png,depth=map:seg/{key}.png"
    batch = one_batch(marked, MOSAIC, *SEG, *fields, "--epoch-size=24")
    dropped = 0
    for row, indices in enumerate(members([batch])):
        assert indices[0] == row % len(SIZES)
        corners = corners_of(row, indices)
        images, masks = (
            [np.asarray(Image.open(marked.parent / f"{folder}{i}.png")) for i in indices]
            for folder in ("", "seg/")
        )
        assert np.array_equal(batch["image"][row], pasted(images, corners, 114))
        assert np.array_equal(batch["twin"][row], batch["image"][row])
        assert np.array_equal(batch["mask"][row], pasted(masks, corners, 255))
        assert np.array_equal(batch["depth"][row, ..., 0], pasted(masks, corners, 0))
        boxes = [
            np.add(box, corner * 2).clip(0, 2 * SIDE)
            for index, corner in zip(indices, corners, strict=True)
            for box in ((0, 0, *SIZES[index]), INNER)
        ]
        kept = [box for box in boxes if all(box[2:] > box[:2])]
        dropped += len(boxes) - len(kept)
        assert np.array_equal(batch.ragged("boxes")[row], kept)
    assert dropped > 0


def test_instance_masks_and_key_points_follow_their_tiles(marked):
    options = {"emit": "masks,keypoints,area", "batchify": "list", "workers": 0}
    with Loader(marked, **options) as plain, Loader(marked, transform=MOSAIC, **options) as loader:
        own, batch = next(iter(plain)).targets, next(iter(loader))
    for row, target in enumerate(batch.targets):
        labels = target["labels"]
        corners = corners_of(row, labels[labels % 2 == 0] // 2)
        for i, label in enumerate(labels):
            corner = corners[sum(labels[: i + 1] % 2 == 0) - 1]
            stored = {name: items[label % 2] for name, items in own[label // 2].items()}
            assert np.array_equal(target["masks"][i], pasted([stored["masks"]], [corner], 0))
            points = np.add(stored["keypoints"], (*corner, 0))
            points[((points < 0) | (points >= 2 * SIDE)).any(1)] = 0
            assert np.array_equal(target["keypoints"][i], points)
            assert target["area"][i] == stored["area"]

    with Loader(marked, transform="RandomHorizontalFlip(), MixUp()", **options) as loader:
        for target in next(iter(loader)).targets:
            assert len(target["masks"]) == 4
            for mask, box, points in zip(
                *map(target.get, ("masks", "boxes", "keypoints")), strict=True
            ):
                left, top, right, bottom = box.astype(int)
                assert 0 < mask.sum() == mask[top:bottom, left:right].sum()
                assert left <= points[0, 0] < points[1, 0] < right


def test_a_sample_that_stays_alone_is_centred_on_the_same_sheet(photos):
    batch = one_batch(photos, f"Mosaic({SIDE}, p=0.5)", "--epoch-size=40")
    alone = one_batch(photos, f"Mosaic({SIDE}, p=0)", "--epoch-size=40")
    assert batch["image"].shape == alone["image"].shape == (40, 2 * SIDE, 2 * SIDE, 3)
    are_alone = [len(indices) == 1 for indices in members([batch])]
    assert 10 < sum(are_alone) < 30
    assert np.array_equal(batch["image"][are_alone], alone["image"][are_alone])
    # 70x120 becomes 18.67x32, rounded up.
    assert alone.ragged("boxes")[0][0].tolist() == pytest.approx([22, 16, 41, 48])


def test_partners_depend_on_the_position_alone(photos):
    transform = f"Mosaic({SIDE}, resize_once=True), RandomAffine(0, None, (0.5, 2), None, 2, 114)"
    words = (
        photos,
        "--transform",
        f"{transform}, CenterCrop(24), MixUp()",
        "--shuffle",
        "--epochs=2",
    )

    def rows(*more):
        batches = run(*words, *more)
        images = [image.tobytes() for image in joined(batches, "image")]
        return list(zip(images, members(batches), strict=True)), batches

    expected, batches = rows("--batch-size=4", "--workers=0")
    assert [len(indices) for _, indices in expected] == [8] * 20
    assert len({tuple(indices[1:]) for _, indices in expected}) == 20
    assert rows("--batch-size=3", "--workers=2", "--io=uring", "--cache-size=0")[0] == expected
    assert rows("--thread-pool", "--cache=decoded")[0] == expected
    assert rows("--batch-size=5", "--world-size=2", "--rank=1")[0] == expected[1::2]
    assert rows("--resume", batches[0].metadata["state"])[0] == expected[4:]


def test_partners_that_are_read_ahead_need_not_be_used(photos):
    words = "--transform", f"Mosaic({SIDE}, 0.5), RandomApply([MixUp()], 0.3)", "--batch-size=4"
    expected = stoker("run", photos, *words, "--io=pread").stdout
    assert stoker("run", photos, *words, "--io=uring").stdout == expected


def test_fields_of_any_scale_and_depth_follow(tmp_path):
    """`big` is made an enlarged copy of the image."""
    root = write_paired(tmp_path)
    for i in range(COUNT):
        small = Image.open(root / f"big/{i}.jpg").reduce(4)
        small.resize((4 * small.width, 4 * small.height), Image.BILINEAR).save(
            root / f"big/{i}.jpg"
        )
        small.save(root / f"images/{i}.png")
    warp = "RandomAffine(0, (0.1, 0.1), (0.8, 1.5), None, 'bilinear', 114)"
    words = (
        f"Mosaic(60, resize_once=True), {warp}, RandomCrop(50)",
        "--fields",
        fields_text(TEMPLATES),
    )
    batch = one_batch(root / "images", *words)
    means = batch["big"].reshape(COUNT, 50, 4, 50, 4, 3).mean((2, 4))
    assert abs(means - batch["image"]).mean() < 2
    assert batch["depth"].max() > 255
    assert batch.texts("caption") == [caption_of(i) for i in range(COUNT)]


def test_partners_come_only_from_the_samples_in_use(marked, tmp_path):
    (tmp_path / "some.txt").write_text("1\n4\n5\n")
    words = marked, "--transform", MOSAIC, "--epochs=6"
    for more, used in (f"--sampler=@{tmp_path}/some.txt", {1, 4, 5}), ("--epoch-size=2", {0, 1}):
        assert {i for row in members(run(*words, more)) for i in row[1:]} == used
    with Loader(marked, sampler=[3, 0] * 4, transform=MOSAIC, workers=0) as loader:
        assert set(np.concatenate(next(iter(loader))["labels"]) // 2) == {0, 3}


def test_a_bad_partner_is_named_or_replaced_and_costs_no_row(tmp_path):
    source = write_marked(tmp_path, SIZES)
    (tmp_path / "4.png").write_bytes((tmp_path / "4.png").read_bytes()[:-400])
    (tmp_path / "5.png").unlink()
    # A crop of the corner shows few tiles, and a bad one must be found all the same.
    words = source, "--transform", f"{MOSAIC}, RandomCrop(4), MixUp()", "--epochs=3"
    message = stoker("run", *words, status=1).stderr
    assert "0.png: its partner" in message
    assert "4.png" in message or "5.png" in message

    result = stoker("run", *words, "--on-error=skip")
    assert "skipped 6 bad samples (2 different)" in result.stderr
    assert stoker("run", *words, "--on-error=skip", "--cache=decoded").stdout == result.stdout
    for rule, count in ("skip", 4), ("replace", 6):
        batches = run(*words, f"--on-error={rule}")
        assert [len(batch["index"]) for batch in batches] == [count] * 3
        assert {i for row in members(batches) for i in row} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "warp",
    [
        "RandomAffine(0, (0.3, 0.3), (0.4, 2), interpolation='bilinear', fill=114)",
        "RandomAffine(0, (0.1, 0.1), (0.8, 1.25), fill=7), RandomHorizontalFlip()",
        "RandomVerticalFlip(), RandomAffine(40, None, (0.5, 1.5), 10, 'bicubic', 114)",
        "RandomPerspective(p=1, fill=114), RandomRotation(20, expand=True), Resize(50)",
    ],
)
def test_decoding_only_what_shows_changes_no_byte(photos, warp):
    """RandomSolarize(256) changes nothing either, but needs all the pixels."""
    lazy, whole = (
        stoker("run", photos, *SEG, "--transform", f"{MOSAIC}, {step}, {warp}, RandomCrop(28)")
        for step in ("RandomHSV(0, 0, 0)", "RandomSolarize(256, p=1)")
    )
    assert lazy.stdout == whole.stdout


def test_resizing_once_moves_nothing(tmp_path):
    """On ramps one interpolation gives what two do, so a shift by a fraction of a pixel shows."""
    sizes = [(32, 24), (48, 40), (24, 26), (40, 61)]
    source = write_marked(tmp_path, sizes)
    for i, (width, height) in enumerate(sizes):
        y, x = np.mgrid[:height, :width]
        ramps = np.dstack([x * (255 // width), y * (255 // height), np.full_like(x, 10 + 60 * i)])
        Image.fromarray(ramps.astype(np.uint8)).save(tmp_path / f"{i}.png")

    def batch_of(once, degrees=0):
        warp = f"RandomAffine({degrees}, (0.1, 0.1), (0.5, 1.5), None, 'bilinear', 114)"
        transform = f"Mosaic({SIDE}, resize_once={once}), {warp}, CenterCrop({SIDE})"
        return one_batch(source, transform, *SEG, "--epoch-size=40")

    once, twice = batch_of(True), batch_of(False)
    for name in "boxes.values", "labels.values", "mask":
        assert np.array_equal(once[name], twice[name])
    change = once["image"].astype(int) - twice["image"]
    off_seams = change[change[..., 2] == 0][:, :2]
    assert off_seams.size > 0.85 * change[..., :2].size
    assert (abs(off_seams) > 2).mean() < 0.01
    assert 0.2 < off_seams.mean() < 0.7  # a warp truncates, and a resize rounds
    assert np.array_equal(batch_of(True, 10)["image"], batch_of(False, 10)["image"])


def test_resizing_once_keeps_its_bound_in_tiles_that_are_not_scaled(marked):
    warp = "RandomAffine(0, (0.1, 0.1), (0.5, 1.5), None, 'bilinear', 114)"
    once, twice = (
        one_batch(marked, f"Mosaic({SIDE}, resize_once={flag}), {warp}") for flag in (True, False)
    )
    changes = abs(once["image"].astype(int) - twice["image"])
    for change, boxes, labels in zip(
        changes, once.ragged("boxes"), once.ragged("labels"), strict=True
    ):
        for left, top, right, bottom in boxes[labels % 2 == 0].round().astype(int):
            assert change[top:bottom, left:right][1:-1, 1:-1].max(initial=0) <= 2


@pytest.mark.parametrize("filter_name", ["opencv_bilinear", "lanczos", "box", "nearest"])
def test_only_the_first_warp_joins_the_resize(photos, filter_name):
    mosaic = f"Mosaic(20, interpolation='{filter_name}', resize_once=True)"
    warp = "RandomAffine(0, (0.5, 0.5), (0.02, 6), None, 'bilinear', 114)"
    lazy, whole = (
        one_batch(photos, f"{mosaic}, {warp}, {step}, {warp}", "--epoch-size=64")["image"]
        for step in ("RandomHSV(0, 0, 0)", "RandomSolarize(256, p=1)")
    )
    assert np.array_equal(lazy, whole)


def test_mix_up_keeps_the_objects_of_both(marked):
    batch = one_batch(marked, "MixUp(32), CenterCrop(32)", "--sampler=interval:1")
    alone = one_batch(marked, "RandomApply([MixUp()], p=0)", "--batchify=pad")
    weights = set()
    for row, (own, other) in enumerate(members([batch])):
        if max(SIZES[own][0], SIZES[other][0]) + max(SIZES[own][1], SIZES[other][1]) < 2 * SIDE:
            continue
        boxes = alone.ragged("boxes")
        assert np.array_equal(batch.ragged("boxes")[row], [*boxes[own], *boxes[other]])
        first, second, mixed = *alone["image"][[own, other]].astype(float), batch["image"][row]
        if own != other:
            weight = np.sum((mixed + 0.5 - first) * (second - first)) / np.sum(
                (second - first) ** 2
            )
            assert abs(first + weight * (second - first) - mixed).max() < 1.2
            weights.add(weight)
    assert len(weights) > 1
    assert all(0.25 < weight < 0.75 for weight in weights)


def test_a_partner_goes_through_the_steps_before(marked):
    batch = one_batch(marked, f"RandomApply([Grayscale(3), RandomApply([{MOSAIC}], 1)], 1)")
    assert np.array_equal(batch["image"][..., 0], batch["image"][..., 2])
    assert [len(row) for row in members([batch])] == [4] * len(SIZES)


def test_set_transform_turns_it_off(marked):
    with Loader(marked, preset="yolo-train", batch_size=3, workers=1) as loader:
        recipe = loader.info()["transform"].replace("640", str(SIDE))
        for text, is_on in (recipe, True), (recipe.replace("p=1.0", "p=0"), False):
            loader.set_transform(text)
            strangers = [
                set(labels // 2) - {index}
                for batch in loader
                for index, labels in zip(batch["index"], batch["labels"], strict=True)
            ]
            assert len(strangers) == len(SIZES)
            assert any(strangers) == is_on


def test_python_code_works_on_either_side(marked):
    def negative(image):
        return image.point(lambda value: 255 - value)

    def first_image(transform, **options):
        with Loader(marked, transform=transform, workers=0, **options) as loader:
            return next(iter(loader))["image"]

    invert = "RandomInvert(1)"
    plain = first_image(MOSAIC)
    assert np.array_equal(first_image([MOSAIC, negative, "RGB()"]), 255 - plain)
    assert np.array_equal(first_image([MOSAIC, invert]), 255 - plain)
    assert np.array_equal(first_image([negative, f"Mosaic({SIDE}, fill=141)"]), 255 - plain)
    assert np.array_equal(first_image(MOSAIC, map_sample=lambda sample: sample), plain)


def test_what_has_no_other_samples_refuses(marked, tmp_path):
    (tmp_path / "shard.tar").write_bytes(
        tar_bytes([("0.png", (marked.parent / "0.png").read_bytes())])
    )
    for words, cause in [
        (("run", f"pipe:cat {tmp_path}/shard.tar"), "Mosaic draws other samples at random"),
        (("stats", marked), "Mosaic needs other samples"),
    ]:
        assert cause in stoker(*words, "--transform", MOSAIC, status=2).stderr
    many = stoker("info", marked, "--transform", f"Compose([{MOSAIC}] * 3)", status=2)
    assert "over 31 others" in many.stderr
    assert "'mask'" in stoker("info", marked, *SEG, "--transform=MixUp()", status=2).stderr
    with pytest.raises(UsageError, match="Mosaic needs other samples"):
        compile(MOSAIC)(marked.parent / "0.png")
