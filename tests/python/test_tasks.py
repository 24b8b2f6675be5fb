"""check, stats, index and pack run on the engine, and keep its promises."""

import os
import shutil

import pytest
from harness import BUILD, every_mode, report, stoker

COMMANDS = ("check", "stats", "index", "pack")


def words_for(command, source, tmp_path):
    output = ("--output", tmp_path / "out.tar") if command == "pack" else ()
    return (command, source, *output)


@every_mode
@pytest.mark.parametrize("command", COMMANDS)
def test_a_stuck_read_meets_the_timeout(folder, tmp_path, command, mode):
    shutil.copy(folder / "ant/0000.jpg", tmp_path)
    os.mkfifo(tmp_path / "stuck.jpg")
    (tmp_path / "list.txt").write_text("0000.jpg\nstuck.jpg\n")
    words = words_for(command, tmp_path / "list.txt", tmp_path)
    leaks = {"LSAN_OPTIONS": "detect_leaks=0"}  # what a stuck read may still use is never freed
    message = stoker(*words, "--timeout", 0.2, mode, status=1, env=leaks).stderr
    assert "stuck.jpg: timeout" in message
    assert not (tmp_path / "out.tar").exists()


@pytest.mark.parametrize("command", ["stats", "pack"])
def test_a_crash_is_one_bad_sample(folder, tmp_path, command):
    crash = ("--plugin", BUILD / "lib" / "libmischief.so", "--transform", "Mischief(69)")
    words = (*words_for(command, folder, tmp_path), *crash, "--workers", 2)
    assert "0003.jpg: it crashed its worker twice" in stoker(*words, status=1).stderr
    result = report(*words, "--on-error", "skip")
    assert (result["samples"], result["skipped"]) == (22, 1)


def test_a_flag_without_effect_gets_a_warning_and_a_variable_does_not(folder):
    words = ("run", folder, "--preset", "imagenet-val")
    lines = stoker(*words, "--maxcount", 3, "--quality", 5).stderr.splitlines()
    assert lines == [
        f"stoker: warning: --{name} has no effect on stoker run" for name in ("quality", "maxcount")
    ]
    assert stoker(*words, env={"STOKER_MAXCOUNT": 3}).stderr == ""
    assert "--batch-size has no effect" in stoker("check", folder, "--batch-size", 3).stderr
    assert "no effect" not in stoker("check", folder, "--preset", "imagenet-train").stderr
