"""Files that change during a run, and states that meet other data."""

import gzip
import json
import os
import shutil

import numpy as np
import pytest
import stoker as package
from container_files import tar_bytes
from harness import run, stoker, write_class_folders

LENIENT = {"on_error": "skip", "max_errors": -1, "prefetch": 0, "batch_size": 2}


def flat_image(value):
    return b"P5 8 8 255\n" + bytes([value]) * 64


def shard(value, is_labelled=False):
    """Shards of two values differ in nothing but their pixels."""
    members = []
    for n in range(8):
        members += [(f"{n}.pgm", flat_image(value)), (f"{n}.cls", n % 2)][: 1 + is_labelled]
    return tar_bytes(members)


def write_source(path, value):
    if path.suffix == ".npy":
        np.save(path, np.full((8, 8, 8), value, np.uint8))
    elif path.suffix == ".csv":
        (path.parent / "a.pgm").write_bytes(flat_image(0))
        path.write_text("path,label\n" + f"a.pgm,{value}\n" * 8)
    else:
        data = shard(value, is_labelled=True)
        path.write_bytes(gzip.compress(data) if path.suffix == ".tgz" else data)
    os.utime(path, (value, value))


def rewrite(path):
    write_source(path, 2)


def replace(path):
    write_source(path.with_stem("new"), 2)
    path.with_stem("new").replace(path)


def shrink(path):
    os.truncate(path, 20)


@pytest.mark.parametrize("change", [rewrite, replace, shrink])
@pytest.mark.parametrize("name", ["a.npy", "a.tar", "a.tgz", "a.csv"])
def test_a_change_between_epochs_stops_the_run(tmp_path, name, change):
    write_source(path := tmp_path / name, 1)
    with package.Loader(path, **LENIENT) as loader:
        list(loader)
        change(path)
        with pytest.raises(package.Error, match=f"{name}.*the file changed"):
            list(loader)


@pytest.mark.parametrize("io", ["pread", "auto"])
@pytest.mark.parametrize("name", ["a.npy", "a.tar"])
def test_no_sample_is_delivered_after_a_change(tmp_path, name, io):
    write_source(path := tmp_path / name, 1)
    with package.Loader(path, io=io, **LENIENT) as loader:
        batches = iter(loader)
        next(batches)
        rewrite(path)
        with pytest.raises(package.Error, match=f"{name}.*the file changed"):
            next(batches)


def test_a_shard_that_is_removed_is_never_skipped(tmp_path):
    for name in "ab":
        write_source(tmp_path / f"{name}.tar", 1)
    with package.Loader(tmp_path / "*.tar", **LENIENT) as loader:
        batches = iter(loader)
        next(batches)
        (tmp_path / "b.tar").unlink()
        with pytest.raises(package.Error, match=r"b\.tar.*No such file"):
            list(batches)


def test_what_leaves_the_bytes_alone_is_no_change(tmp_path):
    write_source(archive := tmp_path / "a.tar", 1)
    write_source(listed := tmp_path / "a.csv", 1)
    with package.Loader([archive, listed], **LENIENT) as loader:
        list(loader)
        archive.chmod(0o400)
        os.link(archive, tmp_path / "backup")
        listed.write_text(listed.read_text())
        assert len(list(loader)) == 8


@pytest.mark.parametrize("workers", [0, 1])
def test_indexes_that_are_written_over(tmp_path, workers):
    write_class_folders(tmp_path / "photos", 4, size=(400, 400))
    paths = sorted((tmp_path / "photos").glob("*/*"))
    (listed := tmp_path / "a.txt").write_text("".join(f"{path}\n" for path in paths))
    stoker("index", listed, "--index", index := tmp_path / "index")
    if not (seek := tmp_path / "index.seek").exists():
        pytest.skip("the seek index needs AVX2")
    options = LENIENT | {"index": index, "workers": workers, "transform": "CenterCrop(32)"}
    with package.Loader(listed, **options) as loader:
        first = [batch["image"].tobytes() for batch in loader]
        os.truncate(index, 0)
        assert [batch["image"].tobytes() for batch in loader] == first
        os.truncate(seek, 0)
        with pytest.raises(package.Error, match=r"index\.seek: the file changed"):
            list(loader)


@pytest.fixture
def alike(tmp_path):
    """Shards of one size, and a copy of them elsewhere."""
    (tmp_path / "here").mkdir()
    for n in range(3):
        (tmp_path / "here" / f"{n}.tar").write_bytes(shard(n))
        (tmp_path / "here" / f"labelled{n}.tar").write_bytes(shard(n, is_labelled=True))
    shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copy)
    return tmp_path


@pytest.mark.parametrize("way", ["", "pipe:cat "])
def test_a_state_fits_its_own_shards_alone(alike, way):
    first, *rest = run(f"{way}here/{{0,1}}.tar", "--batch-size=4", cwd=alike)
    resume = ["--batch-size=4", "--resume", first.metadata["state"]]
    resumed = run(f"{way}there/{{0,1}}.tar", *resume, cwd=alike)
    assert [frame.metadata for frame in resumed] == [frame.metadata for frame in rest]
    for other in ("1,2", "0,2", "1,0"):
        refusal = stoker("run", f"{way}here/{{{other}}}.tar", *resume, cwd=alike, status=2)
        assert "saved with another source" in refusal.stderr


@pytest.mark.parametrize("way", ["", "pipe:cat "])
def test_a_state_of_version_1_still_resumes(alike, way):
    state = {
        "": "s1-0-4-1-0-0-ee9bba6-872a4242-f4f7",
        "pipe:cat ": "s1-0-4-1-0-0-873e2fa5-bce754c5-f9bd",
    }[way]
    words = [f"{way}here/{{0,1}}.tar", "--batch-size=4"]
    whole, rest = run(*words, cwd=alike), run(*words, "--resume", state, cwd=alike)
    assert [frame.metadata for frame in rest] == [frame.metadata for frame in whole[1:]]


@pytest.mark.parametrize("options", [{}, {"sampler": range(8)}], ids=["own", "given"])
def test_a_state_dict_tells_shards_with_equal_labels_apart(alike, options):
    def resume(name, saved):
        with package.Loader(alike / name, batch_size=2, **options) as loader:
            if saved:
                loader.load_state_dict(saved)
            next(iter(loader))
            return json.loads(json.dumps(loader.state_dict()))

    saved = resume("here/labelled0.tar", None)
    assert resume("there/labelled0.tar", saved)["batch"] == 1
    with pytest.raises(package.UsageError, match="saved with another source"):
        resume("here/labelled1.tar", saved)
