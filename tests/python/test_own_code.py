"""A user's own Python in the workers, without PyTorch. tests/peers has the rest."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import namedtuple

import numpy as np
import pytest
import stoker
from harness import BUILD
from loaders import contents, small_loader
from PIL import Image, ImageOps

LIBRARY = BUILD / "lib" / "libstoker_python.so"
pytestmark = pytest.mark.skipif(
    BUILD.name in ("asan", "tsan"), reason="a sanitizer can't be loaded into this interpreter"
)

CROP, NORMALIZE = "RandomResizedCrop(8)", "Normalize([0.1, 0.2, 0.3], [0.5, 0.25, 2])"
MODES = [{"workers": 0}, {"workers": 3}, {"workers": 1, "mp_worker_nthreads": 2}]


class Numbers:
    """Each sample is what `make` gives for its number."""

    def __init__(self, make, count=10):
        self.make, self.count = make, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


def numbers(make, count=10, **options):
    defaults = {"batch_size": 4, "workers": 1, "framework": "numpy"}
    return stoker.Loader(Numbers(make, count), **defaults | options)


def draws(index):
    return np.full(3, index), random.random(), np.random.rand()


def plain(batches):
    return [[np.asarray(part).tolist() for part in batch] for batch in batches]


def images(source, transform, **options):
    with small_loader(source, transform=transform, **options) as loader:
        return np.concatenate([batch["image"] for batch in loader])


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def same(image):
    return image


@pytest.mark.parametrize("mode", [{}, {"workers": 0}, {"thread_pool": True}])
def test_a_callable_leaves_the_native_operators_and_their_draws_alone(folder, capfd, mode):
    rest = ["RandomHorizontalFlip()", "ToTensor()", NORMALIZE, "RandomErasing()", "MixUp()"]
    with small_loader(folder, transform=[CROP, same, *rest], **mode) as loader:
        native = small_loader(folder, transform=[CROP, *rest])
        assert [contents(loader), contents(loader)] == [contents(native), contents(native)]
        assert (loader.info()["python"], native.info()["python"]) == (["same"], [])
    assert capfd.readouterr().err == "stoker: runs in Python: same\n"


def test_a_callable_may_return_any_image(folder):
    crops = images(folder, CROP)
    pictures = [Image.fromarray(crop.transpose(1, 2, 0)) for crop in crops]
    for change in (ImageOps.invert, ImageOps.grayscale, np.array, lambda one: one.resize((5, 3))):
        wanted = np.stack([np.atleast_3d(change(picture)) for picture in pictures])
        got = images(folder, [CROP, change, "ToTensor()"], layout="nhwc")
        assert np.array_equal(got, wanted / np.float32(255))
    assert np.array_equal(images(folder, [CROP, ImageOps.invert]), 255 - crops)
    own_cast = lambda one: np.array(one, np.float32).transpose(2, 0, 1)  # noqa: E731
    if "torch" not in sys.modules:  # or else an array is no tensor
        assert np.array_equal(
            images(folder, [CROP, own_cast, "Normalize([1], [2])"]), crops / 2 - 0.5
        )


def test_photos_of_any_width_reach_a_callable_and_return(folder):
    mapped = lambda one: Image.fromarrow(one, "RGB", one.size)  # noqa: E731
    for width in (1, 5, 6, 7, 13):
        crop = f"CenterCrop((3, {width}))"
        got = images(folder, [crop, ImageOps.mirror, "Pad(1)"], workers=0)
        assert np.array_equal(got[..., 1:-1, 1:-1], images(folder, crop, workers=0)[..., ::-1])
    assert np.array_equal(images(folder, [crop, mapped, "Pad(1)"]), got[..., ::-1])


def test_a_callable_alone_beats_a_presets_transform(folder):
    sizes = lambda image: np.array(image.size)  # noqa: E731
    assert images(folder, sizes, preset="imagenet-val")[0].tolist() == [48, 40]
    assert plain(numbers(same, 2, transform=lambda x: x + 1, preset="imagenet-val")) == [[1, 2]]


def test_a_callable_after_to_tensor_gets_floats(folder):
    got = images(folder, [CROP, "ToTensor()", lambda x: x**2, NORMALIZE], dtype="f16")
    mean, std = np.reshape([[0.1, 0.2, 0.3], [0.5, 0.25, 2]], (2, 3, 1, 1))
    assert got.dtype == np.float16
    assert np.allclose(got, ((images(folder, CROP) / 255) ** 2 - mean) / std, atol=2e-3)
    rest = "RandomHorizontalFlip(1), CenterCrop(6), RandomErasing(1, value=7)"
    got, wanted = images(folder, [CROP, "ToTensor()", np.negative, rest]), images(folder, CROP)
    is_erased = got == 7
    assert is_erased.any() and np.all(
        is_erased | (got == wanted[..., 1:7, 6:0:-1] / np.float32(-255))
    )
    with pytest.raises(stoker.UsageError, match="can't follow Python code that works on floats"):
        small_loader(folder, transform=["ToTensor()", same, "RandomInvert()"])


@pytest.mark.parametrize("side", [7, 8])  # only even planes are aligned
@pytest.mark.parametrize("mode", MODES[:2])
def test_normalizing_straight_into_the_batch_changes_no_byte(folder, mode, side):
    transform = [f"RandomResizedCrop({side})", "ToTensor()", np.sqrt, NORMALIZE]
    copied = images(folder, transform, map_sample=same, **mode)
    assert images(folder, transform, **mode).tobytes() == copied.tobytes()


def test_views_reach_a_callable_as_torchvision_hands_them(folder):
    five = images(folder, [CROP, "FiveCrop(4)", lambda crops: np.stack(crops)])
    assert five.shape == (23, 5, 4, 4, 3)
    views = f"Views([{CROP}, CenterCrop(4)])"
    native = next(iter(small_loader(folder, transform=views)))
    called = next(iter(small_loader(folder, transform=[views, ImageOps.invert])))
    for before, after in zip(native["image"], called["image"], strict=True):
        assert np.array_equal(255 - before, after)


def test_masks_follow_the_operators_around_a_callable(folder, tmp_path, capfd):
    for path in folder.glob("*/*"):
        mask = tmp_path / path.relative_to(folder).with_suffix(".png")
        mask.parent.mkdir(exist_ok=True)
        Image.open(path).convert("L").save(mask)

    def masks(*transform):
        loader = small_loader(folder, transform=transform, mask=tmp_path / "{key}.png")
        return [batch["mask"].tolist() for batch in loader]

    for transform in (same, CROP), (CROP, same):
        assert masks(*transform) == masks(CROP)
        assert "same; the transform's code must not flip" in capfd.readouterr().err
    for transform in ([lambda one: one.resize((9, 9)), CROP], [np.array, CROP]):
        with pytest.raises(stoker.UsageError, match="would leave 'mask' behind: use map_sample"):
            masks(*transform)


def test_map_sample_has_its_arrays_and_numbers_stacked_and_the_rest_listed(folder):
    def describe(sample):
        assert list(sample) == ["image", "label", "key", "index"]
        added = {"mean": float(sample["image"].mean()), "words": sample["key"].split("/")}
        return sample | added | {"ids": np.arange(3) + sample["label"]}

    sample = small_loader(folder, emit="key", map_sample=describe).dataset[22]
    assert (sample["words"][0], sample["ids"].tolist()) == ("cat", [2, 3, 4])
    native = small_loader(folder, emit="key")
    for batch, wanted in zip(
        small_loader(folder, emit="key", map_sample=describe), native, strict=True
    ):
        assert batch.state == wanted.state and batch["key"] == wanted["key"]
        for name in ("image", "label", "index", "valid"):
            assert np.array_equal(batch[name], wanted[name])
        assert np.allclose(batch["mean"], wanted["image"].mean(axis=(1, 2, 3)))
        assert np.array_equal(batch["ids"], wanted["label"][:, None] + np.arange(3))
        assert batch.to("cpu")["words"] == [key.split("/") for key in wanted["key"]]


def test_arrays_of_several_sizes_need_batchify(folder):
    def first(**options):
        ragged = lambda sample: {"ids": np.ones((1 + sample["index"], 2))}  # noqa: E731
        return next(iter(small_loader(folder, map_sample=ragged, **options)))["ids"]

    halved = next(iter(small_loader(folder, transform=lambda one: one.reduce(2), batchify="pad")))
    whole = next(iter(small_loader(folder, transform=None, batchify="pad")))
    assert np.array_equal(halved["size"], (whole["size"] + 1) // 2)
    assert first(batchify="pad").sum(axis=(1, 2)).tolist() == [2, 4, 6, 8]
    assert [len(row) for row in first(batchify="list")] == [1, 2, 3, 4]
    told = r"can't stack 'ids': \S+jpg gives shape \(1, 2\) and \S+jpg gives shape \(2, 2\)"
    with pytest.raises(stoker.DataError, match=told):
        first()
    told = r"sample\[1\]: Numbers\[0\] gives shape \(0,\) and Numbers\[1\] gives shape \(1,\)"
    with pytest.raises(stoker.DataError, match=told):
        list(numbers(lambda i: (i, np.ones(i))))


def test_samples_may_be_nested_and_of_local_classes():
    Pair = namedtuple("Pair", "left right")
    make = lambda i: {"pair": Pair(i, np.full(2, i)), "name": f"n{i}"}  # noqa: E731
    batches = list(numbers(make, drop_last=True))
    assert [batch["name"][0] for batch in batches] == ["n0", "n4"]
    assert type(batches[1]["pair"]) is Pair
    assert batches[1]["pair"].right.tolist() == [[4, 4], [5, 5], [6, 6], [7, 7]]
    many = next(
        iter(numbers(lambda i: [np.full(2, i)[::-1] + k for k in range(99)], batchify_fn=same))
    )
    assert np.array(many).sum() == 2 * (6 * 99 + 4 * sum(range(99)))


def test_collate_fn_gets_a_paths_samples_as_an_image_folders(folder):
    loader = small_loader(folder, collate_fn=lambda pairs: [(i.size, n) for i, n in pairs])
    assert next(iter(loader)) == [((8, 8), 0)] * 4


def test_the_queue_fills_while_the_trainer_is_busy(tmp_path):
    with numbers(lambda i: (tmp_path / str(i)).touch() or i, 80, batch_size=8) as loader:
        next(loop := iter(loader))
        deadline = time.monotonic() + 20
        while not (tmp_path / str(8 * (1 + loader.info()["prefetch"]) - 1)).exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert len(list(loop)) == 9


def test_draws_depend_on_the_position_alone_and_spare_the_trainers():
    runs = []
    for mode in MODES:
        before = random.getstate(), np.random.get_state()[1].tolist()
        loader = numbers(draws, shuffle=True, **mode)
        runs.append([plain(loader), plain(loader)])
        assert before == (random.getstate(), np.random.get_state()[1].tolist())
    assert runs[0] == runs[1] == runs[2]
    drawn = [x for epoch in runs[0] for batch in epoch for part in batch[1:] for x in part]
    assert len(set(drawn)) == 40


def test_resuming_is_exact_and_calls_no_skipped_sample():
    whole = plain(numbers(draws, shuffle=True))
    first, called = numbers(draws, shuffle=True), []
    next(iter(first))
    resumed = numbers(lambda i: (called.append(i), draws(i))[1], shuffle=True, thread_pool=True)
    resumed.load_state_dict(first.state_dict())
    assert [batch[0] for batch in plain(resumed)] == [batch[0] for batch in whole[1:]]
    assert len(called) == 6
    resumed = numbers(draws, shuffle=True, workers=2)
    resumed.load_state_dict(first.state_dict())
    assert plain(resumed) == whole[1:]


def test_resuming_is_exact_after_a_callable_gave_another_kind_of_image(folder):
    def gray_at_times(image):
        return image.convert("L") if image.size == (48 + 5 * 7, 40 + 5 * 11 % 45) else image

    def start():
        return small_loader(folder, transform=[gray_at_times, "Grayscale(3)", CROP], workers=0)

    first, resumed = start(), start()
    loop = iter(first)
    next(loop), next(loop)
    resumed.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert "called" in first.state_dict() and contents(resumed) == contents(loop)


def test_an_edited_transform_is_planned_anew(folder):
    loader = small_loader(folder, transform=[CROP, np.array, "ToTensor()"], workers=0)
    assert next(iter(loader))["image"].shape == (4, 3, 8, 8)
    loader.transform.insert(1, "CenterCrop(5)")
    assert next(iter(loader))["image"].shape == (4, 3, 5, 5)


def test_code_runs_where_the_mode_says():
    def places(**mode):
        where = lambda _: (os.getpid(), threading.get_native_id())  # noqa: E731
        return {place for batch in numbers(where, collate_fn=list, **mode) for place in batch}

    here = os.getpid(), threading.get_native_id()
    assert places(workers=0) == {here}
    assert all(pid == here[0] and thread != here[1] for pid, thread in places(thread_pool=True))
    assert all(pid != here[0] for pid, _ in places())
    locks = numbers(lambda _: threading.Lock(), collate_fn=list, workers=0)
    assert [len(batch) for batch in locks] == [4, 4, 2]
    with pytest.raises(stoker.UsageError, match=r"Numbers\[0\]: the sample can't be pickled"):
        list(numbers(lambda _: threading.Lock(), collate_fn=list))


@pytest.mark.parametrize("persistent", [False, True])
def test_each_loop_has_new_workers_unless_they_persist(tmp_path, persistent):
    def start(worker):
        with open(tmp_path / "started", "a") as log:
            log.write(str(worker))

    offset = 0
    options = {"workers": 2, "worker_init_fn": start, "persistent_workers": persistent}
    loader = numbers(lambda i: i + offset, 4, **options)
    assert len(loader) == 1
    offset = 10
    assert [batch.tolist() for batch in loader] == [[10, 11, 12, 13]]
    offset = 20
    assert next(iter(loader))[0] == (10 if persistent else 20)
    assert "".join(sorted((tmp_path / "started").read_text())) == ("01" if persistent else "0011")


def test_a_data_set_may_grow_between_loops():
    loader = numbers(same, 4)
    assert len(list(loader)) == 1
    loader.dataset.count = 9
    assert [batch.tolist() for batch in loader][1:] == [[4, 5, 6, 7], [8]]


def test_spawned_workers_get_the_code_pickled():
    loader = stoker.Loader(range(6), 4, num_workers=1, multiprocessing_context="spawn")
    assert plain(loader) == [[0, 1, 2, 3], [4, 5]]
    with pytest.raises(stoker.UsageError, match="must be picklable"):
        list(numbers(lambda i: i, multiprocessing_context="spawn"))


def fail_on_some(index):
    if index in (4, 5, 6, 7, 9):
        raise KeyError(f"no {index}")
    return index, f"n{index}"


@pytest.mark.parametrize("mode", [{}, {"workers": 0}, {"thread_pool": True}])
def test_an_exception_is_a_bad_sample(mode):
    with pytest.raises(stoker.DataError) as caught:
        list(numbers(fail_on_some, **mode))
    assert str(caught.value).startswith("Numbers[4]: KeyError: 'no 4' (in fail_on_some, ")
    assert 'in fail_on_some\n    raise KeyError(f"no {index}")' in str(caught.value)
    kept = plain(numbers(fail_on_some, on_error="skip", **mode))
    assert kept[1:] == [[[], []], [[8], ["n8"]]]
    assert [len(batch[0]) for batch in numbers(fail_on_some, on_error="replace", **mode)] == [
        4,
        4,
        2,
    ]


def test_the_bad_sample_of_a_fetched_batch_is_named():
    class Batched(Numbers):
        def __getitems__(self, indices):
            return [self[index] for index in indices]

    with pytest.raises(stoker.DataError, match=r"(?s)failed: Batched\[4\]: KeyError.*fail_on_some"):
        list(stoker.Loader(Batched(fail_on_some), 8, workers=0, framework="numpy"))


def test_each_kind_of_code_is_named_with_its_failure(folder):
    for keyword, told in {
        "transform": r"\.jpg: ZeroDivisionError",
        "map_sample": r"\.jpg: ZeroDivisionError",
        "collate_fn": "making its batch failed: ZeroDivisionError",
        "worker_init_fn": "its worker failed to start: ZeroDivisionError",
    }.items():
        with pytest.raises(stoker.Error, match=f"(?s){told}.*Traceback"):
            list(small_loader(folder, **{keyword: lambda _: 1 / 0}))
    with pytest.raises(stoker.UsageError, match="map_sample must return a dict, not a NoneType"):
        list(small_loader(folder, map_sample=lambda _: None, on_error="skip"))


def use_cuda():
    raise RuntimeError("Cannot re-initialize CUDA in forked subprocess.")


@pytest.mark.parametrize(
    "harm, told",
    [
        (lambda: time.sleep(99), "timeout: stuck for 0.3 s"),
        (lambda: os._exit(3), "it crashed its worker twice.*Python runs there: Numbers"),
        (lambda: sys.exit(3), "SystemExit: 3"),
        (use_cuda, ".*multiprocessing_context='spawn'"),
    ],
)
def test_code_that_hangs_or_crashes_is_named_and_leaves_no_process(tmp_path, harm, told):
    def make(index):
        (tmp_path / str(os.getpid())).touch()
        (tmp_path / str(os.getppid())).touch()
        return harm() if index == 5 else index

    with numbers(make, timeout=0.3) as loader:  # noqa: SIM117
        with pytest.raises(stoker.Error, match=rf"Numbers\[5\]: {told}"):
            list(loader)
    assert not [path.name for path in tmp_path.iterdir() if is_running(path.name)]


def test_programs_that_code_starts_can_be_terminated_and_end_with_the_loader():
    def start(_):
        brief, lasting = (subprocess.Popen(["sleep", "99"]) for _ in range(2))
        brief.terminate()
        return brief.wait(), lasting.pid

    with numbers(start, 1, timeout=20) as loader:
        (((status,), (pid,)),) = plain(loader)
        assert status == -signal.SIGTERM and is_running(pid)
    assert not is_running(pid)


def test_an_interrupt_on_the_calling_thread_loses_no_batch():
    pending = [5]

    def make(index):
        if index in pending:
            pending.clear()
            signal.raise_signal(signal.SIGINT)
        return index

    loop = iter(numbers(make, workers=0))
    assert next(loop).tolist() == [0, 1, 2, 3]
    with pytest.raises(KeyboardInterrupt):
        next(loop)
    assert plain(loop) == [[4, 5, 6, 7], [8, 9]]


def test_a_hundred_kills_change_no_byte(tmp_path):
    def once(name):
        if not (tmp_path / name).exists():
            (tmp_path / name).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    def run(harm):
        def make(index):
            sample = draws(index)
            harm(str(index))
            return sample

        def collate(samples):
            samples[0][0][1] += random.randrange(9)  # a second try must not see this
            harm(f"batch-{samples[0][0][0]}")
            return list(zip(*samples, strict=True))

        return plain(numbers(make, 80, workers=2, shuffle=True, collate_fn=collate))

    assert run(once) == run(same)
    assert len(list(tmp_path.iterdir())) == 100


@pytest.mark.parametrize(
    "source, options, told",
    [
        (iter([1]), {}, "can only be iterated.*__getitem__ and __len__"),
        (range(0), {}, "the range has no samples"),
        (range(4), {"emit": "key"}, "range is called for its samples, so emit"),
        (range(4), {"collate_fn": 1}, "collate_fn must be callable"),
        (range(4), {"transform": [3]}, "neither text, nor a list, nor callable"),
        (range(4), {"multiprocessing_context": "frok"}, "is 'frok'"),
    ],
)
def test_what_cant_be_served_is_refused(source, options, told):
    with pytest.raises(stoker.UsageError, match=told):
        list(stoker.Loader(source, **options))


def test_the_library_shows_only_its_own_functions_and_loads_on_need(folder):
    listed = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
    assert {line.split()[-1][:14] for line in listed.splitlines()} == {"stoker_python_"}
    script = (
        f"import stoker; next(iter(stoker.Loader({str(folder)!r}, transform={CROP!r})));"
        "print('libstoker_python' in open('/proc/self/maps').read())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
