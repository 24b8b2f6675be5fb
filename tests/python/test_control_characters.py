"""No name can drive the terminal, through a message or a report."""

import re
import subprocess

import pytest
from container_files import png
from harness import STOKER

NAME = "\x9b31m\x1b[1m\x07"


@pytest.mark.parametrize("form", ["--no-json", "--json"])
@pytest.mark.parametrize("command", ["info", "check", "stats", "index", "pack", "env"])
def test_names_are_escaped(tmp_path, command, form):
    (folder := tmp_path / NAME / NAME).mkdir(parents=True)
    (folder / "a.png").write_bytes(png(0))
    (folder / f"{NAME}.png").write_bytes(b"no image")
    (listed := tmp_path / f"{NAME}.txt").write_text(f"{folder / 'a.png'}\n")
    words = [STOKER, command, form, "--on-error=skip", "--index", tmp_path / f"{NAME}.index"]
    words += [f"--output={tmp_path / NAME}.tar"] * (command == "pack")
    result = subprocess.run(
        [*words, listed if command == "index" else folder.parent], capture_output=True
    )
    text = (result.stdout + result.stderr).decode()
    assert "31m" in text and not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
