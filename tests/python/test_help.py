"""What the program says of itself."""

import re
import shlex

import pytest
from harness import PROJECT, report, stoker

COMMANDS = ("run", "info", "check", "stats", "preview", "index", "pack", "bench", "env")


def test_help_and_the_man_page_list_every_option():
    shown = stoker("--help").stdout.decode()
    assert all(f"--{name}" in shown for name in report("env")["settings"])
    page = (PROJECT / "man" / "stoker.1").read_text()
    assert stoker("--help=roff").stdout.decode() in page, "paste `stoker --help=roff` into it"


def test_without_a_command_one_screen_lists_them():
    result = stoker(status=2)
    assert tuple(re.findall(r"(?m)^  (\w+)  ", result.stderr)) == COMMANDS
    assert result.stderr.count("\n") <= 24
    assert result.stdout == b""


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_shows_an_example_and_its_main_options(command):
    shown = stoker(command, "--help").stdout.decode()
    listed = set(re.findall(r"(?m)^  (--[\w-]+)", shown))
    example = shlex.split(re.search(rf"(?m)^  stoker {command} ([^|>\n]*)", shown)[1])
    stoker("env", *example)
    assert {word for word in example if word.startswith("--")} <= listed
    assert ("--maxcount" in listed) == (command == "pack")
    assert shown.count("\n") <= 56
    assert {f"--{name}" for name in report("env")["settings"]} <= set(re.findall(r"[\w-]+", shown))

    lines = stoker("complete", command, "--").stdout.decode().splitlines()
    assert {line.split("\t")[0] for line in lines} == listed | {"--help"}
