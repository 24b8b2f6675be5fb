"""The release's names are all still there, and programs built against its headers still work."""

import interface
import programs
import pytest
import stoker
from observe import read_recorded, without_additions

LISTS = {
    "options": interface.list_options,
    "operators": interface.list_operators,
    "symbols": interface.list_symbols,
    "python": lambda _: interface.list_python_names(stoker),
}


@pytest.mark.parametrize("kind", LISTS)
def test_names_stay(place, kind):
    recorded = read_recorded(kind)
    assert without_additions(LISTS[kind](place), recorded) == recorded


def test_a_plugin(place):
    assert programs.run_plugin(place) == read_recorded("programs")["plugin"]


def test_a_c_client(place):
    assert programs.run_client(place) == read_recorded("programs")["client"]
