"""The manual's examples that need only NumPy. tests/peers and tests/servers run the others."""

import re

import pytest
import stoker
from manual import EXAMPLES, moving_equivalents
from manual_examples import NOT_RUN, examples_that_need, is_listed, run_example, write_data

MNIST = "t10k-images-idx3-ubyte.gz"


@pytest.mark.parametrize("example", examples_that_need("numpy"), ids=str)
def test_example(example, tmp_path, request):
    write_data(tmp_path)
    if MNIST in example.code:
        for path in request.getfixturevalue("shared_data").glob("sets/mnist/*.gz"):
            (tmp_path / path.name).symlink_to(path)
    run_example(example, tmp_path)


def test_each_excuse_is_for_an_example():
    unused = [entry for entry in NOT_RUN if not any(is_listed(one, entry) for one in EXAMPLES)]
    assert unused == []


def loader_arguments(spelling):
    """None for what is no argument of a loader, or needs PyTorch or a GPU."""
    if '"torch"' in spelling or '"cuda"' in spelling:
        return None
    if re.match(r"[A-Z]\w+\(", spelling):
        return f'"train.csv", transform={spelling!r}'
    if re.match(r"\w+=", spelling):
        return f'"train.csv", {spelling}'
    return spelling if re.match(r'\[?"', spelling) else None


def test_each_equivalent_of_another_loader_gives_a_batch(tmp_path, monkeypatch):
    def first_batch(source, **options):
        with stoker.Loader(source, **{"batch_size": 2, "batchify": "list"} | options) as loader:
            return next(iter(loader))

    monkeypatch.chdir(write_data(tmp_path))
    calls = {loader_arguments(ours) for _, spellings in moving_equivalents() for ours in spellings}
    calls.discard(None)
    assert len(calls) > 50
    for arguments in sorted(calls):
        assert eval(f"load({arguments})", {"load": first_batch})["valid"].any(), arguments
