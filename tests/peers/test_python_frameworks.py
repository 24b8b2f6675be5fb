"""The Python package with PyTorch, torchvision, timm and JAX."""

import ctypes
import io
import shutil
import types

import harness
import jax
import numpy as np
import pytest
import stoker
import timm.data
import torch
from loaders import contents, indices, small_loader
from stoker import _compose, _dlpack, _frameworks, _library
from torch.utils import data
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.datasets import ImageFolder
from torchvision.models import ResNet18_Weights
from torchvision.transforms import v2

FLOATS = "Resize((8, 8)), ToTensor()"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_torch_and_jax_share_the_rings_memory(folder, dtype):
    def first(framework):
        return next(iter(small_loader(folder, transform=FLOATS, dtype=dtype, framework=framework)))

    expected = first("numpy")["image"].astype("f4")
    in_torch, in_jax = first("torch"), first("jax")
    assert in_torch["image"].dtype == dtype and in_torch["valid"].dtype == torch.bool
    assert np.array_equal(in_torch["image"].float(), expected)
    assert isinstance(in_jax["image"], jax.Array)
    assert np.array_equal(in_jax["image"].astype("f4"), expected)
    assert in_torch["image"].data_ptr() == in_torch._tensors["image"].ctypes.data
    assert in_jax["image"].unsafe_buffer_pointer() == in_jax._tensors["image"].ctypes.data


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_arrays_keep_their_batches(folder, framework):
    expected = [batch["image"].copy() for batch in small_loader(folder, batch_size=1)]
    with small_loader(folder, batch_size=1, framework=framework) as loader:
        held = [images for images, _ in loader]
    assert all(map(np.array_equal, held, expected)) and len(held) == 23


def test_to_moves_arrays_and_leaves_text(folder):
    stream = harness.stoker("run", folder, "--batchify", "list", "--emit", "key").stdout
    (batch,) = stoker.read(io.BytesIO(stream), framework="torch")
    moved = batch.to("meta", non_blocking=True)
    assert moved["label"].is_meta and moved["image"][1].is_meta
    assert moved["image"][1].shape == batch["image"][1].shape and moved["key"] == batch["key"]
    for framework in ("torch", "jax"):
        (batch,) = stoker.read(io.BytesIO(stream), framework=framework, device="auto")
        assert batch["index"].tolist() == list(range(23))
        with pytest.raises(stoker.UsageError, match="cuda:999"):
            next(stoker.read(io.BytesIO(stream), framework=framework, device="cuda:999"))


def test_dlpack_capsules_hold_the_batch_until_taken_or_dropped(folder):
    loader = small_loader(folder)
    image = next(iter(loader))["image"]
    lease, expected = types.SimpleNamespace(handle=image.base.handle, device=0), image.copy()
    find = _library.library()["stoker_batch_find"]
    find.restype = ctypes.c_void_p
    exporter = _dlpack.DeviceTensor(lease, find(ctypes.c_void_p(lease.handle), b"image"), ())
    exporter.__dlpack__()
    taken = torch.from_dlpack(exporter.__dlpack__())
    del image, lease, exporter
    list(loader)
    assert np.array_equal(taken, expected)
    del taken
    assert loader.close() == 0


def test_jax_copies_what_it_gets_by_dlpack():
    lent = torch.arange(64.0)
    array = _frameworks.Jax().wrap(lent)
    lent.zero_()
    assert array.unsafe_buffer_pointer() != lent.data_ptr() and array.tolist() == list(range(64))


def test_an_image_folder_is_a_two_line_port(folder):
    dataset = ImageFolder(folder, v1.Compose([v1.Resize(24), v1.CenterCrop(20), v1.ToTensor()]))
    options = {"batch_size": 5, "num_workers": 0, "drop_last": True}
    pairs = zip(stoker.Loader(dataset, **options), data.DataLoader(dataset, **options), strict=True)
    for (images, labels), (their_images, their_labels) in pairs:
        assert torch.equal(labels, their_labels)
        assert torch.equal(images, their_images)


def replace_sample(dataset, number, path=None, label=None):
    old = dataset.samples[number]
    dataset.samples[number] = (path or old[0], old[1] if label is None else label)


EDITS = {
    "reversed": lambda d: d.samples.reverse(),
    "relabelled": lambda d: replace_sample(d, 22, label=0),
    "renumbered": lambda d: setattr(d, "samples", [(p, 2 - n) for p, n in d.samples]),
    "repeated": lambda d: replace_sample(d, 1, d.samples[0][0]),
    "filtered": lambda d: d.samples.pop(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_image_folder_gives_what_it_lists(folder, edit):
    dataset = ImageFolder(folder, v1.Compose([v1.CenterCrop(9), v1.ToTensor()]))
    made_before = stoker.Loader(data.Subset(dataset, [0, 1]), workers=0)
    list(made_before)
    EDITS[edit](dataset)
    with pytest.raises(stoker.UsageError, match="have changed"):
        list(made_before)
    assert_equals_data_loader(dataset)


def assert_equals_data_loader(dataset):
    loader = stoker.Loader(dataset, 50, workers=0)
    ((images, labels),), (theirs,) = loader, data.DataLoader(dataset, 50)
    assert torch.equal(images, theirs[0]) and torch.equal(labels, theirs[1])
    assert loader.dataset.targets == labels.tolist()
    assert torch.equal(loader.dataset[2][0], images[2])
    return loader


def test_timms_data_set_keeps_its_own_order_and_classes(folder, tmp_path):
    for name, files in zip(["10", "9", "deep/2"], sorted(folder.iterdir()), strict=True):
        shutil.copytree(files, tmp_path / name)
    transform = v1.Compose([v1.CenterCrop(9), v1.ToTensor()])
    dataset = timm.data.ImageDataset(str(tmp_path), transform=transform)
    assert assert_equals_data_loader(dataset).classes == ["2", "9", "10"]
    assert_equals_data_loader(data.Subset(dataset, [20, 3, 11]))


def test_samples_can_be_split(folder):
    _, held_out = data.random_split(stoker.Samples(ImageFolder(folder).samples), [19, 4])
    assert indices(small_loader(held_out)) == [held_out.indices]


def test_a_subclass_is_called_and_a_changed_subset_refused(folder):
    own = type("Own", (ImageFolder,), {"__getitem__": lambda *_: 0})(folder)
    for source in own, data.Subset(own, [0]):
        assert next(iter(stoker.Loader(source, 1, workers=0))).tolist() == [0]
    subset = data.Subset(ImageFolder(folder), [1, 2])
    loader = small_loader(subset)
    subset.indices.append(3)
    with pytest.raises(stoker.UsageError, match="have changed"):
        list(loader)


def test_a_changed_transform_holds_from_the_next_loop(folder):
    def side():
        return next(iter(loader))["image"].shape[-1]

    dataset = ImageFolder(folder, v1.CenterCrop(8))
    dataset.classes, dataset.targets = ["a", "b", "c"], None  # which __getitem__ doesn't read
    loader = stoker.Loader(dataset, workers=0)
    assert side() == 8
    dataset.transform = v1.CenterCrop(9)
    assert side() == 9 and loader.transform is dataset.transform
    dataset.transform.size = (10, 10)
    assert side() == 10
    loader.transform = v1.CenterCrop(11)
    assert side() == 11


def test_a_random_split_shuffles_and_resumes(folder):
    def shuffled():
        return small_loader(train, shuffle=True)

    def flat(batches):
        return [index for batch in indices(batches) for index in batch]

    train, held_out = data.random_split(ImageFolder(folder), [17, 6])
    assert flat(small_loader(held_out)) == held_out.indices
    loader = shuffled()
    first, second = flat(loader), flat(loader)
    assert sorted(first) == sorted(second) == sorted(train.indices) and first != second
    assert len(loader.dataset) == 17

    stopped, resumed = shuffled(), shuffled()
    head = flat([next(iter(stopped))])
    resumed.load_state_dict(stopped.state_dict())
    assert head + flat(resumed) == first


def test_a_sampler_or_a_subset_counts_within_a_subset(folder):
    subset = data.Subset(ImageFolder(folder), [20, 5, 9])
    assert indices(small_loader(subset, sampler=[2, 2, 0])) == [[9, 9, 20]]
    assert indices(small_loader(data.Subset(subset, torch.tensor([1, -1])))) == [[5, 9]]
    with pytest.raises(stoker.UsageError, match="Subset excludes sampler='balanced'"):
        small_loader(subset, sampler="balanced")
    with pytest.raises(stoker.UsageError, match="pass it as the source"):
        small_loader(folder, sampler=subset)


def test_torch_samplers(folder):
    def batches():
        generator = torch.Generator().manual_seed(1)
        return data.BatchSampler(data.RandomSampler(range(23), generator=generator), 5, False)

    loader, same = small_loader(folder, batch_size=None, batch_sampler=batches()), batches()
    assert len(loader) == 5 and [indices(loader), indices(loader)] == [list(same), list(same)]
    assert indices(small_loader(folder, sampler=torch.tensor([4, 2]))) == [[4, 2]]
    sharded = data.DistributedSampler(range(23), num_replicas=2, rank=0)
    with pytest.raises(stoker.UsageError, match="shard the data twice"):
        stoker.Loader(folder, batch_sampler=data.BatchSampler(sharded, 4, False))


# Each is evaluated for the object, and also given to the engine as it stands.
IN_BOTH_VERSIONS = [
    "T.Resize(20, T.InterpolationMode.BICUBIC, max_size=30), T.CenterCrop((12, 14))",
    "T.RandomCrop(40, (1, 5, 9, 13), True, (9, 8, 7)), T.RandomVerticalFlip(0.7)",
    "T.RandomCrop(30, (3, 8), padding_mode='reflect'), T.RandomHorizontalFlip(), T.RandomCrop(9)",
    "T.RandomResizedCrop(16, (0.4, 0.9), (0.5, 2.0), T.InterpolationMode.NEAREST)",
    "T.Pad((1, 2, 3, 4), 9), T.Grayscale(3), T.Pad(2, padding_mode='edge')",
    "T.ColorJitter(0.4, (0.9, 1.2), 0, 0.1), T.RandomGrayscale(0.4), T.GaussianBlur(5, (1, 2))",
    "T.RandomRotation(20, expand=True, fill=5), T.RandomPerspective(0.3, 0.9)",
    "T.RandomAffine(9, (0.1, 0.2), (0.8, 1.1), 5), T.RandomAffine(0, shear=(1, 2, 3, 4))",
    "T.RandomInvert(0.3), T.RandomPosterize(3), T.RandomSolarize(100), T.RandomEqualize()",
    "T.RandomAdjustSharpness(2, 0.8), T.RandomAutocontrast(0.6), T.AugMix(5, 2, all_ops=False)",
    "T.RandAugment(3, 5), T.TrivialAugmentWide(fill=3), T.AutoAugment(T.AutoAugmentPolicy.SVHN)",
    "T.RandomApply([T.RandomInvert(1), T.Grayscale(3)], 0.4), T.RandomOrder([T.Pad(1), T.Pad(2)])",
    "T.RandomChoice([T.Compose([T.Pad(1), T.RandomInvert()]), T.Pad(3)], [0.25, 0.75])",
    "T.PILToTensor(), T.ConvertImageDtype(torch.float16), T.Normalize([0.5], [0.2], True)",
    "T.PILToTensor(), T.RandomErasing(0.9, (0.1, 0.2), value=(1, 2, 3))",
    "T.PILToTensor(), T.ConvertImageDtype(torch.float32), T.RandomErasing(value='random')",
]
IN_V2 = [
    "T.RandomShortestSize((20, 30), 40), T.RandomResize(10, 20), T.ScaleJitter((9, 12), (1, 2))",
    "T.RandomZoomOut({tv_tensors.Mask: 255, 'others': 7}), T.RandomPhotometricDistort(p=0.9)",
    "T.RGB(), T.RandomChannelPermutation(), T.ToImage(), T.ToPureTensor()",
    "T.JPEG(30), T.JPEG((5, 50)), T.ToImage(), T.GaussianNoise(0.1, 0.2)",
    "T.ToImage(), T.ToDtype({tv_tensors.Image: torch.float32, 'others': None}, scale=True)",
    "T.Resize((8, 8)), T.ToImage(), T.ToDtype(torch.float32, scale=True), T.RandomErasing(),"
    " T.RandomChoice([T.MixUp(alpha=0.2, num_classes=3), T.CutMix(num_classes=3)])",
]
FOR_BOXES = (
    "T.RandomIoUCrop(0.4), T.ClampBoundingBoxes(), T.SanitizeBoundingBoxes(2),"
    " T.ConvertBoundingBoxFormat('XYXY'), T.Identity()"
)


def evaluate(code, module):
    return eval(f"T.Compose([{code}])", {"T": module, "torch": torch, "tv_tensors": tv_tensors})


def assert_same_batches(source, one, other):
    def run(transform):
        return contents(small_loader(source, batch_size=12, transform=transform, batchify="pad"))

    assert run(one) == run(other)


@pytest.mark.parametrize(
    ("module", "code"),
    [(v1, code) for code in IN_BOTH_VERSIONS] + [(v2, code) for code in IN_BOTH_VERSIONS + IN_V2],
    ids=lambda value: value[2:24] if isinstance(value, str) else value.__name__,
)
def test_an_object_equals_its_source_code(folder, module, code):
    assert_same_batches(folder, evaluate(code, module), code)


@pytest.mark.parametrize("module", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("code", ["T.FiveCrop(9)", "T.TenCrop((8, 9), True)"])
def test_fixed_crops_equal_their_source_code(folder, module, code):
    of_object, of_code = (
        next(iter(small_loader(folder, transform=transform)))["image"]
        for transform in (evaluate(code, module), code)
    )
    assert len(of_object) == (5 if "Five" in code else 10)
    assert [view.tobytes() for view in of_object] == [view.tobytes() for view in of_code]


def test_box_operators_equal_their_source_code(shared_data):
    source = next((shared_data / "sets" / "rec-detect").glob("*.rec"))
    assert_same_batches(source, evaluate(FOR_BOXES, v2), FOR_BOXES)


def test_every_torchvision_operator_of_the_engine_is_read():
    operators = {one["name"] for one in harness.report("env", "--operators")}
    assert {name for name in operators if hasattr(v2, name)} | {"Compose"} == _compose._TORCHVISION


def test_timm_recipes(folder):
    statistics = "ToTensor(), Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"
    options = {"auto_augment": "rand-m7-mstd0.5-inc1", "re_prob": 0.5, "re_mode": "pixel"}
    train = timm.data.create_transform(16, is_training=True, interpolation="bicubic", **options)
    code = f"""
        RandomResizedCrop(16, interpolation="bicubic"), RandomHorizontalFlip(),
        rand_augment_transform(
            "rand-m7-mstd0.5-inc1", hparams={{"img_mean": (124, 116, 104), "interpolation": 3}}),
        {statistics}, RandomErasing(probability=0.5, mode="pixel")"""
    assert_same_batches(folder, train, code)
    val = timm.data.create_transform(28)
    assert_same_batches(folder, val, f"Resize(32), CenterCrop(28), {statistics}")


def test_the_transforms_of_pretrained_weights(folder):
    preset = ResNet18_Weights.DEFAULT.transforms(crop_size=20, resize_size=24)
    images, _ = next(iter(small_loader(folder, transform=preset, framework="torch")))
    expected, _ = next(iter(data.DataLoader(ImageFolder(folder, preset), batch_size=4)))
    assert (images - expected).abs().max() <= 1e-6


def test_an_empty_chain_in_a_container_does_nothing(folder):
    choice = v1.RandomChoice([v1.Compose([]), v1.RandomInvert(1)])
    assert_same_batches(folder, choice, "RandomChoice([Identity(), RandomInvert(1)])")


class OwnFlip(v2.RandomHorizontalFlip):
    pass


@pytest.mark.parametrize(
    ("transform", "name"),
    [
        (v1.Lambda(abs), "Lambda"),
        (v2.RandomApply([OwnFlip()]), "OwnFlip"),
        (v2.ElasticTransform(), "ElasticTransform"),
        (v2.MixUp(labels_getter=len), "MixUp"),
    ],
    ids=range(4),
)
def test_what_isnt_translated_is_called(folder, transform, name):
    members = [v1.CenterCrop(8), transform, v1.ToTensor()]
    if name == "MixUp":
        members.append(members.pop(1))
    assert stoker.Loader(folder, transform=members, workers=0).info()["python"] == [name]
