"""The data that the servers hand out."""

import gzip
import shutil
import zipfile

import numpy as np
import pytest
from container_files import pixels, png, tar_bytes, tfrecord_bytes, write_recordio
from file_server import FileServer

SIDE = 40  # so that a shard is several times the head that is probed


def shard(numbers):
    return tar_bytes(m for n in numbers for m in ((f"{n}.png", png(n, SIDE)), (f"{n}.cls", n % 7)))


@pytest.fixture(scope="session", autouse=True)
def nothing_but_loopback(tmp_path_factory):
    """No proxy, none of the user's own AWS files or tokens, and no hub but a test's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HOME"):
            patch.delenv(name, raising=False)
        patch.setenv("HF_ENDPOINT", "none")
        yield


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """Tests don't change it."""
    root = tmp_path_factory.mktemp("served")
    for i in range(3):
        data = shard(range(30 * i, 30 * i + 30))
        (root / f"s{i}.tar").write_bytes(data)
        (root / f"z{i}.tgz").write_bytes(gzip.compress(data))
    write_recordio(root / "a.rec", [(n, n % 7, png(n, SIDE)) for n in range(30)], with_list=True)
    listed = (root / "a.idx").read_text().splitlines(keepends=True)
    (root / "a.idx").write_text("".join(reversed(listed)))  # so that it matters
    (root / "a.tfrecord").write_bytes(tfrecord_bytes({"image": png(n)} for n in range(30)))
    np.save(root / "a.npy", np.stack([pixels(n, SIDE) for n in range(30)]))
    names = [f"images/{n % 3}/{n} é#?%41+&.png" for n in range(30)]
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        for n, name in enumerate(names):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(png(n, SIDE))
            archive.write(root / name, name)
    rows = "".join(f"{name},{n % 3}\n" for n, name in enumerate(names))
    (root / "list.csv").write_text(f"path,label\n{rows}")
    return root


@pytest.fixture
def server(served, tmp_path):
    """Of a copy, which the test may change."""
    with FileServer(shutil.copytree(served, tmp_path / "served")) as server:
        yield server
