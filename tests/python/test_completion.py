"""Tab completion, typed into real shells."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import PROJECT, report, stoker

SCRIPTS = PROJECT / "etc" / "completions"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source '{SCRIPTS}/stoker.bash'"),
    "zsh": (["zsh", "-fi"], f"fpath+=('{SCRIPTS}'); autoload compinit; compinit -uD; bindkey -e"),
}
COMPLETED = {
    "prev": "preview",
    "run pho": "run photos/",
    "run --batch-si": "run --batch-size",
    "run --no-shu": "run --no-shuffle",
    "run --shuffle pho": "run --shuffle photos/",
    "run --last-batch ro": "run --last-batch rollover",
    "run --last-batch=ro": "run --last-batch=rollover",
    "run --layout=": "run --layout=n",
    "run --preset imagenet-t": "run --preset imagenet-train",
    "run --config jo": "run --config job.env",
    "run --config=jo": "run --config=job.env",
    "run --workers jo": "run --workers jo",
}


def read_until(terminal, pattern):
    text = ""
    while not (found := re.search(pattern, text)):
        text += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.mark.timeout(120)
@pytest.mark.parametrize("name", SHELLS)
def test_a_tab_completes(name, tmp_path):
    if not shutil.which(name):
        pytest.skip(f"{name} isn't installed")
    (tmp_path / "photos").mkdir()
    (tmp_path / "job.env").touch()
    words, set_up = SHELLS[name]
    terminal, shells_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), shells_end)
    environment = os.environ | {"TERM": "vt100", "HOME": str(tmp_path)}
    shell = subprocess.Popen(["setsid", "-c", *words], cwd=tmp_path, env=environment, **streams)
    os.close(shells_end)
    lines = {}
    try:
        os.write(terminal, f"{set_up}; PS1=$((6 * 7))prompt\n".encode())
        read_until(terminal, "42prompt")
        for typed in COMPLETED:
            # Ctrl-A goes to the line's start, and there makes an echo of it.
            os.write(terminal, f"stoker {typed}\t\x01echo $((6 * 7))\n".encode())
            lines[typed] = read_until(terminal, r"42stoker (.*?)\r\n(?s:.*)42prompt")[1].rstrip("/")
    finally:
        shell.kill()
        shell.wait()
        os.close(terminal)
    assert lines == {typed: line.rstrip("/") for typed, line in COMPLETED.items()}


def test_every_option_is_offered_from_its_first_letter():
    flags = {"--help", *(f"--{name}" for name in report("env")["settings"])}
    lists = (stoker("complete", "check", start).stdout for start in {flag[:3] for flag in flags})
    assert {line.split("\t")[0] for line in b"".join(lists).decode().splitlines()} == flags
