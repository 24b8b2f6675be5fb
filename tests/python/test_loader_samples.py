"""Sources that the script holds, batches as dicts, and what scripts ask of `loader.dataset`."""

import os
import pickle
import shutil

import harness
import numpy as np
import pytest
import stoker
from loaders import contents, indices, small_loader


@pytest.fixture(scope="module")
def files(folder):
    return sorted(folder.glob("*/*"))


def labels_of(loader):
    return [label for batch in loader for label in batch["label"].tolist()]


def test_samples_equal_their_folder(folder, files):
    loader = small_loader(stoker.Samples((path, path.parent.name) for path in files), shuffle=True)
    same = small_loader(folder, shuffle=True)
    assert loader.classes == same.classes and loader.dataset.targets == same.dataset.targets
    assert contents(loader) == contents(same)
    assert contents(pickle.loads(pickle.dumps(loader))) == contents(same)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([7, -1, np.int32(2)], [7, -1, 2]),
        (["10", "9", "10"], [0, 1, 0]),
        ([0.5, 1, 2], [0.5, 1.0, 2.0]),
        ([[0, 1], (1, 1), np.zeros(2)], [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]),
    ],
)
def test_kinds_of_label(files, given, expected):
    loader = small_loader(stoker.Samples(zip(files, given, strict=False)), workers=0)
    assert repr(labels_of(loader)) == repr(expected)


def test_paths_are_taken_to_the_letter(files, tmp_path, monkeypatch):
    names = [' a,"b"\\n{1..2}*.jpg ', "line\nend", os.fsdecode(b"\xff.jpg"), "#1"]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in names:
        shutil.copy(files[0], name)
    (batch,) = small_loader(stoker.Samples(names), emit="key")
    assert batch["key"] == names and "label" not in batch
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    with pytest.raises(stoker.DataError, match=r"gone\.jpg"):
        list(small_loader(stoker.Samples(["gone.jpg"])))


def test_a_state_belongs_to_its_samples(files):
    def of(labels):
        return small_loader(stoker.Samples(zip(files, labels, strict=False)), workers=0)

    first, resumed = of(range(9)), of(range(9))
    next(iter(first))
    resumed.load_state_dict(first.state_dict())
    assert indices(resumed) == [[4, 5, 6, 7], [8]]
    with pytest.raises(stoker.UsageError, match="another source"):
        of(range(1, 10)).load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([], "empty"),
        ("a.jpg", "takes a list"),
        ({"a.jpg": 1}, r"items\(\)"),
        ([("a", 0), (1, "b")], "item 1"),
        ([("a", 0), ("b", 1, 2)], "item 1"),
        ([("a", 0), ("b", "cat")], "item 1 has the label 'cat'"),
        ([("a", 0), ("b", None)], "item 1 has the label None"),
        ([("a", 0.5), ("b", float("nan"))], "item 1 has the label nan"),
        ([("a", [1]), ("b", [1, 2])], "equally long"),
        ([("a", {})], "must be numbers"),
        ([("a\0", 0)], "NUL"),
    ],
)
def test_bad_pairs_are_refused(pairs, cause):
    with pytest.raises(stoker.UsageError, match=cause):
        stoker.Samples(pairs)


def test_cut_samples_are_refused(tmp_path):
    packed = bytes(stoker.Samples([("a.jpg", "cat")]))
    for size in (20, 66, len(packed) - 1):
        (tmp_path / "cut").write_bytes(packed[:size])
        with pytest.raises(stoker.DataError, match="is not what"):
            stoker.Loader(tmp_path / "cut").info()


def test_as_dict(folder):
    def first(as_dict):
        return next(iter(small_loader(folder, emit="key", as_dict=as_dict, workers=0)))

    batch, whole, renamed = first(False), first(True), first({"x": "image", "names": "key"})
    assert type(whole) is type(renamed) is dict
    assert list(whole) == batch.keys() and list(renamed) == ["x", "names"]
    assert np.array_equal(renamed["x"], batch["image"]) and renamed["names"] == batch["key"]
    with pytest.raises(stoker.UsageError, match=r"no 'pixels' for 'image', only .*label"):
        first({"image": "pixels"})
    with pytest.raises(stoker.UsageError, match="as_dict takes"):
        first("image")


def test_the_data_set_gives_any_sample_on_any_rank(folder):
    (whole,) = small_loader(folder, batch_size=23, transform="CenterCrop(9)")
    options = {"shuffle": True, "rank": 1, "world_size": 2, "drop_last": True, "as_dict": True}
    with small_loader(folder, transform="CenterCrop(9)", **options) as loader:
        dataset = loader.dataset
        assert dataset.targets == whole["label"].tolist() == [label for _, label in dataset]
        for index in (0, 17, -1):
            assert np.array_equal(dataset[index][0], whole["image"][index])
        dataset.transform = "Views([RandomCrop(5), CenterCrop(6)])"
        assert [view.shape for view in dataset[3][0]] == [(3, 5, 5), (3, 6, 6)]
        assert not np.array_equal(dataset[3][0][0], dataset[3][0][0])
    assert not hasattr(small_loader(folder, label="none").dataset, "targets")


@pytest.mark.parametrize("last_batch", ["keep", "rollover"])
def test_resuming_at_a_numbered_batch(folder, last_batch):
    words = folder, "--shuffle", "--batch-size", 4, "--epochs", 3, "--last-batch", last_batch
    words += "--transform", "RandomResizedCrop(8)"

    def run(*more):
        return [(b["index"].tolist(), b["image"].tobytes()) for b in harness.run(*words, *more)]

    whole = run()
    first_epoch = 6 if last_batch == "keep" else 5
    assert run("--resume", "1:2") == whole[first_epoch + 2 :]
    assert run("--resume", "0:99") == whole[first_epoch:]
