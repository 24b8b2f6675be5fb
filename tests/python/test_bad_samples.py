"""--on-error and --max-errors."""

import re
import shutil
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from harness import every_mode, joined, run, split_frames, stoker
from loaders import small_loader
from processes import started
from stoker import DataError

WORDS = ("--transform", "RandomResizedCrop(8)", "--batch-size", 4, "--emit", "key")
BAD = (5, 20, 21, 22)


@pytest.fixture(scope="module")
def damaged(folder, tmp_path_factory):
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("damaged") / "set")
    paths = sorted(copy.glob("*/*.jpg"))
    for index, content in zip(
        BAD, [paths[5].read_bytes()[:-400], b"", b"junk", b"\xff\xd8"], strict=True
    ):
        paths[index].write_bytes(content)
    return copy


@every_mode
def test_failing_names_the_file_after_the_batches_before_it(damaged, mode):
    result = stoker("run", damaged, *WORDS, mode, status=1)
    assert [frame["index"].tolist() for frame in split_frames(result.stdout)] == [[0, 1, 2, 3]]
    assert "0005.jpg" in result.stderr
    assert result.stderr.count("\n") == 1


@every_mode
def test_skip_removes_rows_and_keeps_the_batches(folder, damaged, mode):
    result = stoker("run", damaged, *WORDS, mode, "--on-error", "skip", "--epochs", 2)
    batches = split_frames(result.stdout)[:6]
    assert [len(batch["index"]) for batch in batches] == [4, 3, 4, 4, 4, 0]
    assert np.array_equal(
        joined(batches, "image"), np.delete(joined(run(folder, *WORDS), "image"), BAD, 0)
    )
    assert [key[-6:-4] for key in batches[1].texts("key")] == ["04", "06", "07"]
    assert "skipped 8 bad samples (4 different):" in result.stderr
    assert all(result.stderr.count(f"{index:04}.jpg") == 1 for index in BAD)


def test_replace_takes_a_good_sample_by_position(damaged):
    words = (damaged, *WORDS, "--on-error", "replace")
    batches = run(*words)
    taken = joined(batches, "index")
    assert [i for i in range(23) if taken[i] != i] == list(BAD)
    assert not set(taken) & set(BAD)
    assert joined(batches, "label").tolist() == [index * 3 // 23 for index in taken]
    again = run(*words, "--batch-size", 9, "--workers", 0)
    assert np.array_equal(joined(again, "image"), joined(batches, "image"))


def test_replace_stays_within_the_sampler(damaged, tmp_path):
    (tmp_path / "split").write_text("5 7 20 21")
    words = (damaged, *WORDS, "--on-error", "replace", "--sampler", f"@{tmp_path}/split")
    assert joined(run(*words), "index").tolist() == [7, 7, 7, 7]
    (tmp_path / "split").write_text("5 20")
    assert "no good sample" in stoker("run", *words, status=1).stderr


def test_max_errors_counts_by_epoch(damaged):
    words = (damaged, *WORDS, "--on-error", "skip", "--epochs", 3)
    assert len(run(*words, "--max-errors", 4)) == 18
    assert "--max-errors" in stoker("run", *words, "--max-errors", 3, status=1).stderr


def test_a_stream_replaces_a_batch_that_is_all_bad(damaged):
    words = (*WORDS, "--on-error", "replace", "--batch-size", 1)
    batches = run(f"pipe:tar -C {damaged} --sort=name -c .", *words)
    taken = [int(Path(batch.texts("key")[0]).name[:4]) for batch in batches]
    assert [i for i in range(23) if taken[i] != i] == list(BAD)


def test_an_endless_run_names_them_after_the_epoch(damaged):
    with started(damaged, *WORDS, "--on-error", "skip", "--epochs", 0) as process:
        assert process.stderr.readline() == b"stoker: skipped 4 bad samples:\n"


@pytest.mark.parametrize(
    ("lengths", "summary"),
    [
        ((6, 6), "skipped 8 bad samples in all (4 different)"),
        ((2, 2, 1), "skipped 2 bad samples (1 different):"),
        ((1,), None),
    ],
)
def test_a_loader_counts_only_the_batches_that_were_taken(damaged, capfd, lengths, summary):
    with small_loader(damaged, on_error="skip", prefetch=20) as loader:
        for length in lengths:
            assert len(list(islice(loader, length))) == length
            time.sleep(0.2)  # for the engine to run ahead
    assert re.findall("skipped.*", capfd.readouterr().err)[-1:] == ([summary] if summary else [])


def test_a_named_loader_says_which_variable_to_set(damaged, monkeypatch):
    hint = "STOKER_ON_ERROR doesn't reach a loader named my-val, so set STOKER_MY_VAL__ON_ERROR"
    words = ("run", damaged, *WORDS, "--name", "my-val")
    assert "STOKER_" not in stoker(*words, env={"STOKER_SEED": 1}, status=1).stderr
    monkeypatch.setenv("STOKER_ON_ERROR", "skip")
    assert hint in stoker(*words, status=1).stderr
    with small_loader(damaged, name="my-val") as loader, pytest.raises(DataError, match=hint):
        list(loader)
    stoker(*words, env={"STOKER_MY_VAL__ON_ERROR": "skip"})
