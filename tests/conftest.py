"""Fixtures for every Python test. pyproject.toml puts tests/support and the package on the path."""

import inspect
import os
import signal

import pytest
from harness import BUILD, SHARED_DATA, write_class_folders

LAUNCHER_PREFIXES = (
    "STOKER_",
    "MXNET_",
    "SLURM_",
    "OMPI_",
    "MV2_",
    "PMI_",
    "MPI_",
    "PALS_",
    "AWS_",
)
LAUNCHER_NAMES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "NODE_RANK")


def uses_threads(test):
    """Its name, its parameters or its code speak of them, or it has the mark `threads`."""
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    body = inspect.getsource(test.function).partition("def ")[2]
    return test.get_closest_marker("threads") or "thread" in f"{parameters} {body}".lower()


def pytest_collection_modifyitems(config, items):
    """ThreadSanitizer is slow, and sees nothing of what forked workers share."""
    if BUILD.name == "tsan":
        config.hook.pytest_deselected(items=[test for test in items if not uses_threads(test)])
        items[:] = filter(uses_threads, items)


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """The build under test, a private cache, and none of the caller's settings."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` ignores it
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(LAUNCHER_PREFIXES) or name in LAUNCHER_NAMES:
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(BUILD.parents[1] / "src" / "python"), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=BUILD.name in ("asan", "tsan"))
def without_python_in_workers(monkeypatch):
    """Skips the rest of a test that needs the engine as a library."""
    reason = "a sanitizer can't be loaded into this interpreter"
    monkeypatch.setattr("stoker._native.load_library", lambda *_: pytest.skip(reason))


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """23 JPEG files of different sizes in 3 class folders. Tests don't change it."""
    return write_class_folders(tmp_path_factory.mktemp("folder"), 23)
