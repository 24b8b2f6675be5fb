"""A user's own Python beside PyTorch, torchvision, Albumentations and OpenCV's wheel."""

import json
import os
import pickle
import random
from dataclasses import dataclass
from pathlib import Path

import albumentations
import cv2
import datasets
import numpy as np
import pytest
import stoker
import torch
from coco_objects import write_blocks
from PIL import Image, ImageOps
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, default_collate
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.datasets import (
    CocoDetection,
    ImageFolder,
    VOCDetection,
    wrap_dataset_for_transforms_v2,
)
from torchvision.transforms import v2

NORMALIZE = v1.Normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.4])
SQUARE = v1.Resize((12, 12))


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, dict):
        assert list(got) == list(wanted)
        got, wanted = list(got.values()), list(wanted.values())
    if isinstance(wanted, list | tuple):
        for one, other in zip(got, wanted, strict=True):
            assert_same(one, other)
    elif isinstance(wanted, torch.Tensor | np.ndarray):
        torch.testing.assert_close(got, wanted, rtol=0, atol=2e-6)
    else:
        assert got == wanted


def expect(kind):
    def check(value):
        assert type(value) is kind
        return value

    return check


class Twice(v1.CenterCrop):
    def forward(self, image):
        return super().forward(image), ImageOps.mirror(super().forward(image))


def hooked():
    flip = v1.RandomHorizontalFlip(0)
    flip.register_forward_hook(lambda _, given, result: ImageOps.flip(result))
    return flip


# Each transform, and how many of its members are called.
TRANSFORMS = [
    ([SQUARE, expect(Image.Image), ImageOps.invert, v1.CenterCrop(9), v1.ToTensor(), NORMALIZE], 2),
    ([SQUARE, v1.ToTensor(), expect(torch.Tensor), lambda x: x.flip(0) * 2, NORMALIZE], 2),
    ([SQUARE, v1.ToTensor(), torch.sqrt, v1.RandomVerticalFlip(1), v1.Pad(2), NORMALIZE], 1),
    ([SQUARE, v1.ToTensor(), torch.sqrt, v1.Resize(7), v1.RandomInvert(1), NORMALIZE], 2),
    ([SQUARE, v2.ToImage(), expect(tv_tensors.Image), v2.ToDtype(torch.float32, scale=True)], 1),
    ([SQUARE, v1.functional.to_tensor, NORMALIZE], 1),
    ([SQUARE, lambda image: image.convert("RGBA"), v1.CenterCrop(5), v1.ToTensor()], 1),
    ([SQUARE, v1.RandomApply([v1.CenterCrop(12), ImageOps.invert], p=1), v1.ToTensor()], 1),
    ([SQUARE, v1.FiveCrop(4), lambda crops: torch.stack([v1.ToTensor()(c) for c in crops])], 1),
    ([SQUARE, Twice(4), lambda pair: [v1.ToTensor()(one) for one in pair]], 2),
    ([SQUARE, v1.ToTensor(), lambda x: {"pixels": x, "mean": x.mean()}], 1),
    ([SQUARE, hooked(), v1.ToTensor()], 1),
    ([SQUARE, v1.ToTensor(), NORMALIZE, v1.RandomInvert(1)], 1),
]


@pytest.mark.parametrize("members, called", TRANSFORMS)
def test_a_transform_with_callables_gives_what_calling_it_would(folder, members, called):
    dataset = Subset(ImageFolder(folder, v1.Compose(members)), [22, 3, 11])
    with stoker.Loader(dataset, 3, num_workers=0) as loader:
        assert_same([list(batch) for batch in loader], list(DataLoader(dataset, 3)))
        assert len(loader.info()["python"]) == called
    path = dataset.dataset.samples[3][0]
    assert_same(stoker.compile(dataset.dataset.transform)(path), dataset[1][0])


def test_mixing_follows_a_callable_on_floats(folder):
    transform = [SQUARE, v1.ToTensor(), torch.sqrt, v2.MixUp(num_classes=3)]
    images, labels = next(iter(stoker.Loader(folder, 23, transform=transform, framework="torch")))
    assert images.shape == (23, 3, 12, 12) and labels.shape == (23, 3)
    assert ((labels > 0) & (labels < 1)).any() and torch.allclose(labels.sum(1), torch.ones(23))


class Head:
    def __init__(self):
        self.transform = np.arange(4)

    def __call__(self, data):
        return torch.tensor(list(data[:4]) + self.transform)


def test_an_image_folders_own_functions_are_called(folder):
    class Renamed(ImageFolder):
        def find_classes(self, root):
            names = sorted(os.listdir(root), reverse=True)
            return names, {name: number for number, name in enumerate(names)}

    transform = v1.Compose([SQUARE, v1.ToTensor()])
    for dataset in (
        ImageFolder(folder, transform, loader=lambda path: Image.open(path).convert("L")),
        Subset(ImageFolder(folder, transform, target_transform=torch.eye(3).__getitem__), [9, 2]),
        Renamed(folder, transform),
        ImageFolder(folder, lambda path: torch.tensor([len(path)]), loader=str),
        ImageFolder(folder, Head(), loader=lambda path: Path(path).read_bytes()),
    ):
        batches = list(stoker.Loader(dataset, 8, num_workers=1))
        assert type(batches[0]) is stoker.Batch
        assert_same([list(batch) for batch in batches], list(DataLoader(dataset, 8)))
    plain = ImageFolder(folder, transform)
    assert_same(
        list(stoker.Loader(plain, 8, collate_fn=default_collate)), list(DataLoader(plain, 8))
    )


@dataclass
class Target:
    boxes: tv_tensors.BoundingBoxes


class Mixed(Dataset):
    def __len__(self):
        return 7

    def __getitem__(self, index):
        image = torch.arange(24.0).reshape(2, 3, 4).permute(2, 0, 1) + index
        extras = {"name": f"n{index}", "half": image.bfloat16(), "array": np.full(2, index, "i2")}
        return image, index, index / 3, extras, [True, np.float32(index)]


def as_detections(samples):
    boxes = lambda count: tv_tensors.BoundingBoxes(  # noqa: E731
        torch.ones(count, 4), format="XYWH", canvas_size=(3, 4)
    )
    return tuple((image, Target(boxes(index))) for image, index, *_ in samples)


@pytest.mark.parametrize("mode", [{"num_workers": 2}, {"num_workers": 0}, {"thread_pool": True}])
def test_any_data_set_yields_what_data_loader_would(mode):
    loader = stoker.Loader(Mixed(), batch_size=3, prefetch_factor=2, pin_memory=False, **mode)
    assert_same(list(loader), list(DataLoader(Mixed(), 3)))
    order = [[6, 1], [2]]
    first, _ = stoker.Loader(Mixed(), batch_sampler=order, collate_fn=as_detections, **mode)
    assert [tuple(target.boxes.shape) for _, target in first] == [(6, 4), (1, 4)]
    assert first[0][1].boxes.canvas_size == (3, 4)


def test_a_data_set_that_fetches_batches_is_asked_for_them():
    class Batched(Mixed):
        def __getitems__(self, indices):
            return {"all": torch.tensor(indices)}

    options = {"batch_size": 4, "collate_fn": lambda batch: batch}
    assert_same(list(stoker.Loader(Batched(), **options)), list(DataLoader(Batched(), **options)))


def test_workers_are_seeded_and_held_to_one_thread():
    class Drawing(Mixed):
        def __getitem__(self, index):
            worker = torch.utils.data.get_worker_info()
            threads = torch.get_num_threads(), cv2.getNumThreads()
            assert worker is None or (threads, worker.num_workers) == ((1, 1), 2)
            cv2.blur(np.zeros((600, 600), np.uint8), (3, 3))
            return torch.rand(2), random.random(), np.random.rand()

    cv2.setNumThreads(2)
    cv2.resize(np.zeros((2000, 2000), np.uint8), (1500, 1500))  # starts its threads
    before = torch.get_rng_state()
    runs = [list(stoker.Loader(Drawing(), 4, num_workers=count)) for count in (2, 0)]
    assert torch.equal(before, torch.get_rng_state())
    assert_same(*runs)
    assert len({float(x) for batch in runs[0] for part in batch for x in part.flatten()}) == 28


def test_tensors_that_dont_stack_and_iterables_are_refused():
    ragged = [{"x": torch.zeros(size)} for size in (2, 2, 3)]
    told = r"sample\['x'\]: list\[0\] gives shape \(2,\) and list\[2\] gives shape \(3,\)"
    with pytest.raises(stoker.DataError, match=told):
        list(stoker.Loader(ragged, num_workers=0))

    with pytest.raises(stoker.DataError, match=r"Subset\[1\]: list\[2\]: AssertionError"):
        list(stoker.Loader(Subset([0, 1, "2"], [1, 2]), transform=expect(int), num_workers=0))

    class Endless(IterableDataset):
        def __iter__(self):
            yield 0

        def __len__(self):
            return 3

    with pytest.raises(stoker.UsageError, match="can only be iterated"):
        stoker.Loader(Endless())


def test_a_hugging_face_data_set_with_a_transform_is_called(folder):
    paths = sorted(map(str, folder.glob("*/*")))[:5]
    table = datasets.Dataset.from_dict({"image": paths}).cast_column("image", datasets.Image())
    table.set_transform(lambda rows: {"x": [v1.ToTensor()(SQUARE(one)) for one in rows["image"]]})
    assert_same(list(stoker.Loader(table, 2, num_workers=1)), list(DataLoader(table, 2)))


def test_albumentations_moves_boxes_and_masks_through_map_sample(tmp_path):
    images, annotations = [], []
    for number in range(6):
        pixels = np.zeros((30, 40), np.uint8)
        pixels[5:15, number : number + 8] = 1
        Image.fromarray(pixels * 255).convert("RGB").save(tmp_path / f"{number}.png")
        Image.fromarray(pixels).save(tmp_path / f"mask-{number}.png")
        images.append({"id": number, "file_name": f"{number}.png"})
        box = {"image_id": number, "category_id": 1, "bbox": [number, 5, 8, 10]}
        annotations += [box | {"id": 3 * number + i} for i in range(number % 3)]
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    pipeline = albumentations.Compose(
        [albumentations.HorizontalFlip(), albumentations.RandomCrop(26, 40)],
        bbox_params=albumentations.BboxParams("pascal_voc", label_fields=["labels"]),
    )

    def augment(sample):
        fields = {name: sample[name] for name in ("image", "mask", "labels")}
        result = pipeline(**fields, bboxes=sample["boxes"])
        return result | {"boxes": result.pop("bboxes")}

    def run(workers):
        options = {"mask": tmp_path / "mask-{key}.png", "layout": "nhwc", "workers": workers}
        loader = stoker.Loader(tmp_path / "coco.json", 6, map_sample=augment, **options)
        return [batch for _ in range(2) for batch in loader]

    with pytest.raises(stoker.UsageError, match="Albumentations takes named arrays"):
        stoker.Loader(tmp_path / "coco.json", transform=pipeline)
    batches = run(2)
    for batch, again in zip(batches, run(0), strict=True):
        assert np.array_equal(batch["image"], again["image"])
        assert np.array_equal(batch["image"][..., 0], batch["mask"] * 255)
        assert [len(boxes) for boxes in batch["boxes"]] == [0, 1, 2] * 2
        for mask, boxes in zip(batch["mask"], batch["boxes"], strict=True):
            ys, xs = np.nonzero(mask)
            for box in boxes:
                assert np.allclose(box, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], atol=1e-3)
    assert not np.array_equal(batches[0]["mask"], batches[1]["mask"])


def detection_set(kind, root):
    write_blocks(root)
    if kind == "voc":
        voc = root / "VOCdevkit/VOC2012"
        for name in ("ImageSets/Main", "Annotations"):
            (voc / name).mkdir(parents=True)
        (voc / "JPEGImages").symlink_to(root)
        (voc / "ImageSets/Main/train.txt").write_text("2\n0\n")
        for key in "02":
            xml = f"<annotation><object><name>cat {key}</name></object></annotation>"
            (voc / f"Annotations/{key}.xml").write_text(xml)
        return VOCDetection(root, transform=v1.Compose([SQUARE, v1.ToTensor()]))
    if kind == "coco":
        transform = v1.Compose([SQUARE, ImageOps.mirror, v1.ToTensor()])
        return Subset(CocoDetection(root, root / "coco.json", transform, len), [2, 0, 1])
    joint = v2.Compose([v2.RandomHorizontalFlip(1), v2.ToImage()])
    dataset = CocoDetection(root, root / "coco.json", transforms=joint)
    return wrap_dataset_for_transforms_v2(dataset, ["boxes", "labels", "masks"])


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
@pytest.mark.parametrize(
    ("kind", "called"),
    [
        ("voc", ["VOCDetection's targets"]),
        ("coco", ["CocoDetection's targets", "mirror"]),
        ("wrapped", ["WrappedCocoDetection.__getitem__"]),
    ],
)
def test_torchvisions_detection_sets_give_what_they_would(tmp_path, kind, called, capfd):
    dataset, options = detection_set(kind, tmp_path), {"collate_fn": list}
    with stoker.Loader(dataset, 2, num_workers=1, **options) as loader:
        assert_same(list(loader), list(DataLoader(dataset, 2, **options)))
        assert loader.info()["python"] == [*called, "collate_fn=list"]
    assert ("take batch.targets" in capfd.readouterr().err) == (kind == "wrapped")


def test_compile_serves_a_stock_data_loader(folder, tmp_path):
    transform = v1.Compose([v1.Resize(16), v1.CenterCrop(12), v1.ToTensor(), NORMALIZE])
    fast = pickle.loads(pickle.dumps(stoker.compile(transform)))
    wanted = list(DataLoader(ImageFolder(folder, transform), 8))
    assert_same(list(DataLoader(ImageFolder(folder, fast, loader=str), 8, num_workers=1)), wanted)
    picture = Image.open(next(folder.glob("*/*")))
    small = v1.Compose([SQUARE, v1.ToTensor()])
    for mode in ("L", "P", "RGBA"):
        picture.convert(mode).save(path := tmp_path / f"{mode}.png")
        assert_same(stoker.compile(small)(Image.open(path)), small(Image.open(path)))
    both, mask = v2.Compose([v2.Resize((5, 5)), v2.ToImage()]), torch.ones(picture.size[::-1])
    pair = picture, tv_tensors.Mask(mask)
    assert_same(stoker.compile(both)(*pair), both(*pair))
    crop, draws = stoker.compile(v1.RandomResizedCrop(8)), []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        draws.append(crop(picture).tobytes())
    assert draws[0] == draws[1] != draws[2]
