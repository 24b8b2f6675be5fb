"""S3, against SeaweedFS, which checks every signature."""

import shutil

import pytest
from container_files import png
from harness import report, stoker
from label_files import voc_object, write_voc, write_yolo
from real_servers import KEY, SECRET, s3_serving
from remote_runs import SOURCES, failure, output
from table_rows import STORED

KEYS = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}


@pytest.fixture(scope="module")
def bucket(served, tmp_path_factory):
    root = shutil.copytree(served, tmp_path_factory.mktemp("bucket") / "data")
    for n in range(1100):
        path = root / "many" / ("a" if n < 1050 else "b/deep") / f"{n}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(png(n))
    shutil.copytree(served, root / "shards", ignore=shutil.ignore_patterns("[!s]*"))
    write_yolo({"a": "1 .5 .5 .2 .4", "b": None}, root=root / "yolo")
    write_voc({"a": voc_object("cat", [1, 2, 3, 4])}, root=root / "voc")
    shutil.copy(STORED / "objects.parquet", root)
    return root


@pytest.fixture(scope="module")
def endpoint(bucket, tmp_path_factory):
    with s3_serving(bucket, tmp_path_factory.mktemp("weed")) as url:
        yield url


@pytest.fixture(autouse=True)
def endpoint_is_set(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)


@pytest.mark.parametrize("source", [*SOURCES, "images", "shards", "shards/", "s?.tar", "sh*/*.tar"])
def test_bytes_and_state_equal_the_local_run(bucket, source):
    assert output(f"s3://data/{source}", env=KEYS) == output(bucket / source)


@pytest.mark.parametrize(
    "words", ["yolo/data.yaml --split train", "voc --format voc", "objects.parquet --on-error skip"]
)
def test_objects_equal_the_local_ones(bucket, words):
    source, *options = words.split()
    local = output(bucket / source, *options)
    assert b"boxes.values" in local
    assert output(f"s3://data/{source}", *options, env=KEYS) == local


def test_a_prefix_is_listed_across_pages(bucket):
    assert output("s3://data/many/", env=KEYS) == output(bucket / "many")
    for pattern, count in {"many/a/*.png": 1050, "many/**/*.png": 1100, "many/a": 1050}.items():
        assert report("info", f"s3://data/{pattern}", env=KEYS)["samples"] == count


def test_the_credentials_file(bucket, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws" / "credentials").write_text(
        "[default]\naws_access_key_id = other\naws_secret_access_key = other\n\n"
        f"[train]\n# a comment\naws_access_key_id={KEY}\naws_secret_access_key = {SECRET}\r\n"
    )
    home = {"HOME": tmp_path, "AWS_REGION": "eu-west-1"}
    expected = output(bucket / "s0.tar")
    assert output("s3://data/s0.tar", env=home | {"AWS_PROFILE": "train"}) == expected
    assert output("s3://data/s0.tar", env=home | KEYS) == expected
    assert "HTTP 403" in failure("s3://data/s0.tar", env=home)
    unknown = stoker("info", "s3://data/s0.tar", env=home | {"AWS_PROFILE": "none"}, status=2)
    assert "no keys for 'none'" in unknown.stderr


def test_refusals_name_the_object_and_no_key():
    message = failure("s3://data/s0.tar", env=KEYS | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"})
    assert "s3://data/s0.tar: HTTP 403 SignatureDoesNotMatch" in message
    assert KEY not in message and "wrong-secret" not in message
    assert "HTTP 403" in failure("s3://data/s0.tar")
    assert "HTTP 403" in failure("s3://data/many/")
    assert "s3://data/s3.tar: HTTP 404" in failure("s3://data/s{0..3}.tar", env=KEYS)
    assert "no file matches" in failure("s3://data/none-*.tar", env=KEYS)
