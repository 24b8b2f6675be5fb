import pytest
from harness import STOKER
from observe import Workplace


@pytest.fixture(scope="session")
def place(tmp_path_factory):
    return Workplace(STOKER, tmp_path_factory.mktemp("compat").resolve())
