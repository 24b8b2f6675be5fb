"""The manual's examples that need PyTorch."""

import pytest
from manual_examples import examples_that_need, run_example, write_data
from real_servers import HOST, free_ports

TRAINER_UNDER_TORCHRUN = """
import stoker
loader = stoker.Loader(framework="torch")
assert loader.info()["world_size"] > 1
assert sum(len(images) for images, labels in loader) > 0
"""


@pytest.mark.parametrize("example", examples_that_need("torch"), ids=str)
def test_example(example, tmp_path, monkeypatch):
    write_data(tmp_path)
    if "torchrun" in example.code:
        (tmp_path / "train.py").write_text(TRAINER_UNDER_TORCHRUN)
        monkeypatch.setenv("PET_MASTER_ADDR", HOST)  # torchrun's options, as variables
        monkeypatch.setenv("PET_MASTER_PORT", str(*free_ports(1)))
    run_example(example, tmp_path)
