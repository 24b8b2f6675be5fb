"""stoker.Loader: epochs, places, samplers and keywords."""

import itertools
import json
import pickle
import shutil

import harness
import numpy as np
import pytest
import stoker
from loaders import contents, indices, small_loader


@pytest.fixture(scope="module")
def epochs(folder):
    """What an undisturbed shuffled loader gives in its first four loops."""
    with small_loader(folder, shuffle=True) as loader:
        return [contents(loader) for _ in range(4)]


@pytest.mark.parametrize(
    "mode", [{"workers": 2}, {"workers": 0}, {"thread_pool": True}, {"prefetch": 0}], ids=str
)
def test_gives_the_bytes_of_stoker_run(folder, mode):
    options = {"transform": "RandomResizedCrop(8), ToTensor()", "emit": ["key", "crop"], "seed": 3}
    words = ("--transform", options["transform"], "--emit", "key,crop", "--seed", 3, "--shuffle")
    loader = small_loader(folder, shuffle=True, **options, **mode)
    frames = harness.run(folder, *words, "--batch-size", 4, "--epochs", 2)
    for batch, frame in zip([*loader, *loader], frames, strict=True):
        assert all(np.array_equal(batch[name], frame[name]) for name in frame.tensors)
        assert batch["key"] == frame.texts("key") and batch.state == frame.metadata["state"]


def test_tells_what_scripts_ask(folder):
    loader = small_loader(folder)
    assert (len(loader), len(loader.dataset), len(loader.sampler)) == (6, 23, 23)
    assert loader.classes == loader.dataset.classes == ["ant", "bee", "cat"]
    assert loader.dataset.class_to_idx["cat"] == 2
    assert (loader.batch_size, loader.num_workers, loader.drop_last) == (4, 1, False)


def test_length_follows_rollover(folder):
    loader = small_loader(folder, last_batch="rollover")
    assert [(len(loader), len(list(loader))) for _ in range(3)] == [(5, 5), (6, 6), (6, 6)]


def test_a_loop_after_break_is_the_next_epoch(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    iter(loader)
    for batch in loader:
        assert contents([batch]) == epochs[0][:1]
        break
    assert contents(loader) == epochs[1] != epochs[0]


def test_a_newer_iterator_ends_the_older(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    older, newer = iter(loader), iter(loader)
    assert contents([next(older), next(older)]) == epochs[0][:2]
    first = next(newer)
    assert list(older) == []
    assert contents([first, *newer]) == epochs[1]
    assert list(newer) == []


def test_set_epoch(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    for epoch in (2, 2, 0):
        loader.sampler.set_epoch(epoch)
        assert contents(loader) == epochs[epoch]
    assert contents(loader) == epochs[1]
    with pytest.raises(ValueError, match="count from 0"):
        loader.set_epoch(-1)


def state_after(folder, count, **options):
    """The state after `count` batches of epoch 1, as it comes back from a file."""
    with small_loader(folder, **options) as loader:
        list(loader)
        batches = iter(loader)
        for _ in range(count):
            next(batches)
    return json.loads(json.dumps(loader.state_dict()))


@pytest.mark.parametrize(
    ("count", "set_epoch", "epoch", "first"),
    [(2, None, 1, 2), (2, 1, 1, 2), (2, 2, 2, 0), (6, None, 2, 0), (6, 1, 1, 6), (6, 2, 2, 0)],
)
def test_continues_behind_the_saved_batch(folder, epochs, count, set_epoch, epoch, first):
    saved = state_after(folder, count, shuffle=True)
    loader = small_loader(folder, shuffle=True, workers=2)
    loader.load_state_dict(saved)
    assert loader.state_dict() == saved
    if set_epoch is not None:
        loader.set_epoch(set_epoch)
    assert contents(loader) == epochs[epoch][first:]
    assert contents(loader) == epochs[epoch + 1]


def test_a_tail_too_short_for_larger_batches_rolls_over_after_a_resume(folder):
    before = small_loader(folder, last_batch="rollover", batch_size=2)
    list(itertools.islice(before, 10))
    after = small_loader(folder, last_batch="rollover", batch_size=8)
    after.load_state_dict(before.state_dict())
    assert indices(after) == []
    assert indices(after)[0] == [20, 21, 22, 0, 1, 2, 3, 4]


def test_resume_keyword_keeps_its_place(folder, epochs):
    loader = small_loader(
        folder, shuffle=True, resume=state_after(folder, 2, shuffle=True)["state"]
    )
    loader.set_epoch(1)
    assert [contents(loader), contents(loader)] == [epochs[1][2:], epochs[2]]


def test_a_state_before_any_batch_and_foreign_ones(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    loader.load_state_dict(small_loader(folder).state_dict())
    with pytest.raises(stoker.UsageError, match="seed"):
        loader.load_state_dict(state_after(folder, 1, shuffle=True, seed=1))
    with pytest.raises(stoker.UsageError, match="what state_dict returned"):
        loader.load_state_dict("text")
    assert contents(loader) == epochs[0]


def test_a_pickled_loader_has_its_own_engine(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    list(loader)
    copy = pickle.loads(pickle.dumps(loader))
    assert contents(loader) == epochs[1]
    loader.close()
    assert contents(copy) == epochs[1]


def test_fewer_samples_than_ranks(tmp_path):
    harness.write_class_folders(tmp_path, 2)
    batches = [list(small_loader(tmp_path, rank=rank, world_size=3)) for rank in range(3)]
    assert [batch["valid"].tolist() for (batch,) in batches] == [[True], [True], [False]]
    with pytest.raises(stoker.Error, match="no batch"):
        list(small_loader(tmp_path, rank=0, world_size=3, drop_last=True))


class Shifting:
    """Seven samples, which start further on with each epoch."""

    epoch = 0

    def __iter__(self):
        return iter(np.arange(7) + self.epoch)

    def __len__(self):
        return 7

    def set_epoch(self, epoch):
        self.epoch = epoch


def test_a_sampler_is_read_again_each_epoch(folder):
    loader = small_loader(folder, sampler=Shifting())
    assert len(loader) == 2 and indices(loader) == [[0, 1, 2, 3], [4, 5, 6]]
    loader.sampler.set_epoch(5)
    assert indices(loader) == [[5, 6, 7, 8], [9, 10, 11]]
    assert indices(small_loader(folder, sampler=range(9, 1, -1), rank=1, world_size=2)) == [
        [8, 6, 4, 2]
    ]


def test_an_endless_sampler_is_cut_to_the_epoch_size_and_repeated(folder):
    loader = small_loader(folder, sampler=itertools.count(), epoch_size=5, repeats=2)
    assert len(loader) == 2
    assert [indices(loader), indices(loader)] == [[[0, 0, 1, 1], [2]], [[5, 5, 6, 6], [7]]]


def test_a_sampler_rolls_over_and_resumes(folder):
    options = {"sampler": Shifting(), "last_batch": "rollover"}
    loader = small_loader(folder, **options)
    expected = [[[0, 1, 2, 3]], [[4, 5, 6, 0], [1, 2, 3, 4]], [[5, 6, 0, 1], [2, 3, 4, 5]]]
    assert [(len(loader), indices(loader)) for _ in range(3)] == [(len(e), e) for e in expected]
    loader.load_state_dict(state_after(folder, 1, **options))
    assert [indices(loader), indices(loader)] == [expected[1][1:], expected[2]]


def test_a_sampler_that_changed_under_a_checkpoint_warns(folder, recwarn):
    saved = json.loads(json.dumps(state_after(folder, 1, sampler=range(12))))
    same, other = (small_loader(folder, sampler=order) for order in (range(12), range(12)[::-1]))
    same.load_state_dict(saved)
    assert len(list(same)) == 2 and not recwarn
    other.load_state_dict(saved)
    with pytest.warns(UserWarning, match="another order than before") as caught:
        list(other)
    assert caught[0].filename == __file__
    assert len(list(other)) == 3 and not recwarn


def test_a_loop_past_the_given_epochs_warns(folder):
    loader = small_loader(folder, epochs=1)
    assert len(list(loader)) == 6
    with pytest.warns(UserWarning, match="empty, since epochs=1"):
        assert list(loader) == []


def test_a_split_is_the_data_set(folder):
    loaders = [small_loader(folder, sampler=f"split:{part}") for part in ("0-70", "70-100")]
    counts = [sum(map(len, indices(loader))) for loader in loaders]
    assert [len(loader.dataset) for loader in loaders] == counts and sum(counts) == 23


@pytest.mark.parametrize(
    "classes",
    [
        ["cat", "eel", "bee", "ant"],
        np.array(["cat", "eel", "bee", "ant"]),
        {"ant": np.int64(3), "bee": 2, "cat": 0, "eel": 1},
        dict(enumerate(["cat", "eel", "bee", "ant"])),
    ],
    ids=range(4),
)
def test_classes_may_be_a_list_or_a_dict(folder, classes, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    loader = pickle.loads(pickle.dumps(small_loader(folder, classes=classes, batch_size=23)))
    ((_, labels),) = loader
    assert labels.tolist() == [3] * 8 + [2] * 8 + [0] * 7
    assert loader.classes == ["cat", "eel", "bee", "ant"]
    assert list(tmp_path.iterdir()) == []


def test_batches_may_grow_from_epoch_to_epoch(folder):
    batches = [[3], [1, 2]]
    loader = small_loader(folder, batch_size=None, batch_sampler=batches)
    assert len(loader) == 2 and indices(loader) == batches
    batches.append(list(range(20)))
    assert indices(loader) == batches


def test_ranks_count_the_batches_they_get(folder):
    batches = [[0, 1], [2, 3, 4, 5], [6, 7, 8]]
    for rank in (0, 1):
        options = {"batch_sampler": batches, "rank": rank, "world_size": 2}
        loader = small_loader(folder, batch_size=None, **options)
        assert len(loader) == len(list(loader))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sampler": [0], "shuffle": True}, "excludes shuffle"),
        ({"batch_sampler": [[0]]}, "excludes batch_size"),
        ({"batch_sampler": [[0]], "batch_size": None, "drop_last": True}, "excludes drop_last"),
        ({"drop_last": True, "last_batch": "pad"}, "disagree"),
        ({"num_workers": 2}, "disagree"),
        ({"sampler": type("DistributedSampler", (list,), {})()}, "shard the data twice"),
        ({"transform": 224}, "nor callable"),
        ({"collate_fn": list, "batchify": "pad"}, "excludes batchify"),
        ({"dataset": "other"}, "another name"),
        ({"classes": {"ant", "bee"}}, "names in order"),
    ],
    ids=range(10),
)
def test_refused_at_construction(folder, options, cause):
    with pytest.raises(ValueError, match=cause):
        small_loader(folder, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bach_size": 1}, "bach_size; did you mean batch_size"),
        ({"last_batch": "drop"}, "last_batch.*discard"),
        ({"sampler": [0.5]}, "sample numbers"),
        ({"sampler": [23]}, "23"),
        ({"sampler": iter([])}, "not a generator"),
    ],
    ids=range(5),
)
def test_refused_on_first_use(folder, options, cause):
    with pytest.raises(stoker.Error, match=cause):
        list(small_loader(folder, **options))


def test_dataloader_keywords_and_variables(folder, monkeypatch):
    monkeypatch.setenv("STOKER_SOURCE", str(folder))
    monkeypatch.setenv("STOKER_BATCH_SIZE", "5")
    monkeypatch.setenv("STOKER_SHUFFLE", "1")
    loader = stoker.Loader(
        shuffle=False,
        transform="Resize((8, 8))",
        dtype=np.float16,
        num_workers=2,
        prefetch_factor=3,
        drop_last=True,
        timeout=0,
        persistent_workers=True,
        pin_device_id=0,
        collate_fn=None,
    )
    batches = list(loader)
    assert indices(batches) == np.arange(20).reshape(4, 5).tolist()
    assert batches[0]["image"].dtype == np.float16
    assert (loader.info()["workers"], loader.info()["prefetch"]) == (2, 6)


def test_dataloader_defaults_may_be_spelled_out(folder, monkeypatch):
    monkeypatch.setenv("STOKER_LAST_BATCH", "discard")
    assert len(small_loader(None, dataset=folder, drop_last=False, pin_memory_device="")) == 6


def test_a_bad_file_is_named_after_the_batches_before_it(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "bee" / "0009.jpg").write_bytes(b"not an image")
    loader = small_loader(copy)
    for _ in range(2):
        seen = []
        with pytest.raises(stoker.DataError, match=r"0009\.jpg"):
            seen.extend(batch.number for batch in loader)
        assert seen == [0, 1] and loader.state_dict()["batch"] == 1


def test_an_assigned_transform_holds_from_the_next_loop(folder, epochs):
    loader = small_loader(folder, shuffle=True)
    loop = iter(loader)
    first = next(loop)
    loader.transform = "RandomResizedCrop(5)"
    assert contents([first, *loop]) == epochs[0]
    later = list(loader)
    assert {(batch.epoch, batch["image"].shape[-1]) for batch in later} == {(1, 5)}
    with pytest.raises(stoker.UsageError, match="nor callable"):
        loader.transform = 224
    assert loader.transform == loader.dataset.transform == "RandomResizedCrop(5)"
    loader.dataset.transform = "RandomResizedCrop(8)"
    assert contents(loader) == epochs[2]


def test_an_assignment_that_would_be_ignored_is_refused(folder):
    loader = small_loader(folder)
    for name in "shuffle", "seed", "on_error", "pin_memory", "collate_fn", "framework":
        with pytest.raises(stoker.UsageError, match=f"{name} can't be changed"):
            setattr(loader, name, 1)
    for owner, name in (
        (loader, "batch_size"),
        (loader, "sampler"),
        (loader.dataset, "target_transform"),
        (loader.sampler, "epoch"),
    ):
        with pytest.raises(AttributeError):
            setattr(owner, name, 1)
    loader.best_loss, loader.name = 0.5, "train"
    assert (loader.best_loss, loader.name) == (0.5, "train")


def test_more_paths_than_a_command_line_holds(folder):
    paths = sorted(folder.glob("*/*.jpg"))
    long_paths = [f"{path.parent}{'/.' * 60}/{path.name}" for path in paths] * 2200
    loader = small_loader(long_paths, sampler=[50_599], emit="key")
    assert len(loader.dataset) == 50_600
    assert next(iter(loader))["key"][0].endswith(("0022", "0022.jpg"))
