"""stoker check lists every bad sample, and only those."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import make_picture, report, stoker
from image_files import oriented_files


@pytest.fixture
def spoilt(folder, tmp_path):
    """Samples 1, 9 and 22 are bad, and the data of 3 is damaged."""
    root = shutil.copytree(folder, tmp_path / "spoilt")
    paths = sorted(root.glob("*/*.jpg"))
    paths[1].write_bytes(paths[1].read_bytes()[:-100])
    paths[3].write_bytes(paths[3].read_bytes()[:-300] + b"\xff\xd9")
    paths[9].write_bytes(b"")
    paths[22].write_text("<html>Not found</html>")
    return root


def test_a_sound_source_lists_nothing(folder):
    result = stoker("check", folder)
    assert result.stdout == b""
    assert "23 samples" in result.stderr
    lists = {"bad": [], "doubtful": [], "passed_over": []}
    assert report("check", folder) == {"samples": 23, "rotated": 0} | lists


@pytest.mark.parametrize("workers", [0, 3])
def test_bad_samples_are_listed_in_order_with_their_causes(spoilt, workers):
    result = stoker("check", spoilt, "--workers", workers, "--transform", "CenterCrop(2)", status=1)
    wanted = [
        "ant/0001.jpg: truncated JPEG",
        "bee/0009.jpg: the file is empty",
        "0022.jpg: an HTML",
    ]
    for line, part in zip(result.stdout.decode().splitlines(), wanted, strict=True):
        assert part in line
    assert "ant/0003.jpg: damaged JPEG data" in result.stderr
    assert "3 of 23 samples are bad" in result.stderr


def test_the_report_gives_indices_and_names(spoilt):
    found = report("check", spoilt, status=1)
    assert found["samples"] == 23
    assert [entry["index"] for entry in found["bad"]] == [1, 9, 22]
    assert found["bad"][1]["name"] == str(spoilt / "bee" / "0009.jpg")
    assert [entry["index"] for entry in found["doubtful"]] == [3]


def test_rotated_images_are_counted(tmp_path):
    files = oriented_files()
    for name in ("1.jpeg", "6.jpeg", "8.png"):
        (tmp_path / name).write_bytes(files[name])
    assert report("check", tmp_path)["rotated"] == 2
    assert "--exif apply" in stoker("check", tmp_path).stderr
    assert "--exif" not in stoker("check", tmp_path, "--exif", "ignore").stderr


def test_missing_and_misfit_masks_are_bad(tmp_path):
    (tmp_path / "images").mkdir()
    for name in "abc":
        make_picture(0, 20, 10).save(tmp_path / "images" / f"{name}.jpg")
    make_picture(0, 20, 10).convert("L").save(tmp_path / "a.png")
    make_picture(0, 10, 20).convert("L").save(tmp_path / "b.png")
    bad = report("check", tmp_path / "images", "--mask", tmp_path / "{key}.png", status=1)["bad"]
    assert [entry["index"] for entry in bad] == [1, 2]
    assert "b.png: it is 10x20" in bad[0]["message"]
    assert "c.png" in bad[1]["message"]


@pytest.mark.parametrize("shape", [(5, 7), (5, 8, 8, 3)])
def test_arrays_pass(tmp_path, shape):
    np.save(tmp_path / "rows.npy", np.zeros(shape, np.uint8))
    assert report("check", tmp_path / "rows.npy")["samples"] == 5


@pytest.mark.parametrize("command", ["check", "run"])
def test_where_every_sample_fails_the_advice_is_not_to_skip(tmp_path, command):
    (tmp_path / "list.txt").write_text("".join(f"{i}.jpg 0\n" for i in range(9)))
    for advice in ("--root says where they start", "check the source"):
        message = stoker(command, tmp_path / "list.txt", status=1).stderr
        assert advice in message
        assert "--on-error" not in message
        for i in range(9):
            (tmp_path / f"{i}.jpg").write_text("junk")


@pytest.mark.parametrize("command", ["check", "stats"])
def test_a_sampler_is_not_ignored_in_silence(folder, command):
    message = stoker(command, folder, "--sampler", "balanced").stderr
    assert f"{command} reads every sample, whatever --sampler says" in message


def test_stats_measures_a_split_alone(folder, tmp_path):
    split = ["--sampler", "split:0-50"]
    stoker("pack", folder, *split, "--output", tmp_path / "part.tar")
    part = report("stats", folder, *split, "--shuffle", "--repeats", 2)
    assert part == report("stats", tmp_path / "part.tar")
    assert 0 < part["samples"] < 23


def test_chosen_samples_are_listed_by_their_own_numbers(spoilt, tmp_path):
    (tmp_path / "part").write_text("22\n0\n9\n")
    result = stoker("check", spoilt, "--sampler", f"@{tmp_path}/part", "--json", status=1)
    everything = json.loads(stoker("check", spoilt, "--json", status=1).stdout)["bad"]
    assert json.loads(result.stdout)["bad"] == [everything[2], everything[1]]
    assert "check reads the 3 of 23 samples that --sampler chooses" in result.stderr


def test_the_files_that_a_folder_passes_over_are_listed(folder, tmp_path):
    root = shutil.copytree(folder, tmp_path / "set")
    others = {str(root / "bee" / f"{i:03}.txt") for i in range(101)} | {str(root / "loose.jpg")}
    for path in others:
        Path(path).touch()
    assert set(report("check", root)["passed_over"]) == others
    result = stoker("check", root)
    assert result.stdout == b""
    assert len(others & set(re.findall("passed over: (.*)", result.stderr))) == 100
    assert "--json lists them all" in result.stderr
