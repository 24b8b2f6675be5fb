"""hf:// URLs, against a hub on loopback."""

import shutil
import time

import pytest
from file_server import Fault, FileServer
from harness import report, stoker, write_class_folders
from hub_server import Hub
from remote_runs import failure, output
from table_rows import STORED

TOKEN = "hf_hunter2"
URL = "hf://datasets/me/pets"


@pytest.fixture
def hub(served, tmp_path, monkeypatch):
    names = {
        "main/data/train-0.tar": "s0.tar",
        "main/data/train-1.tar": "s1.tar",
        "main/data/val-0 é#%41.tar": "s2.tar",
        "main/README.md": "list.csv",
        "refs%2Fpr%2F3/a.tgz": "z0.tgz",
    }
    for name, original in names.items():
        (path := tmp_path / "hub/me/pets" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(served / original, path)
    with Hub(tmp_path / "hub") as hub:
        hub.token = TOKEN
        monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub


@pytest.mark.parametrize(
    ("words", "same"),
    [
        ([URL], "s{0,1}.tar"),
        ([URL + "@main/", "--split=validation"], "s2.tar"),
        ([URL + "/data"], "s{0,1}.tar"),
        ([URL + "/data/train-?.tar"], "s{0,1}.tar"),
        ([URL + "/**/val*"], "s2.tar"),
        ([URL + "/data/train-{1,0}.tar"], "s{1,0}.tar"),
        ([URL + "@refs/pr/3"], "z0.tgz"),
        ([URL + "@refs%2Fpr%2F3/a.tgz"], "z0.tgz"),
    ],
)
def test_a_repository_gives_what_its_files_do(hub, served, words, same):
    assert output(*words) == output(served / same)
    assert hub.storage.requests
    assert not any("authorization" in request.headers for request in hub.storage.requests)


@pytest.mark.parametrize("name", ["large-snappy.parquet", "small-stream.arrow"])
def test_a_repository_of_tables_with_a_disk_cache(hub, name):
    root = hub.folder / "me/tables/main"
    (root / "data").mkdir(parents=True)
    for shard in ("train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"):
        shutil.copy2(STORED / name, root / "data" / f"{shard}.{name.partition('.')[2]}")
    words = ["--transform=Resize(8)", "--disk-cache=1M"]
    batches = [stoker("run", source, *words).stdout for source in ("hf://datasets/me/tables", root)]
    assert batches[0] == batches[1] and len(hub.storage.requests) == 2


@pytest.mark.parametrize("has_metadata", [False, True])
def test_a_repository_of_images(hub, has_metadata):
    root = hub.folder / "me/photos/main"
    for split, count in (("train", 6), ("test", 3)):
        write_class_folders(root / split, count)
        rows = [f"{path.relative_to(root / split)},7\n" for path in (root / split).rglob("*.jpg")]
        if has_metadata:
            (root / split / "metadata.csv").write_text("file_name,label\n" + "".join(rows))
    assert output("hf://datasets/me/photos", "--split=test") == output(root / "test")


@pytest.mark.parametrize("mode", ["--workers=3", "--thread-pool"])
def test_a_file_is_resolved_once(hub, mode):
    output(URL, mode)
    assert len([request for request in hub.requests if "/resolve/" in request.target]) == 2


def test_a_public_repository_needs_no_token(hub, served):
    hub.token = None
    assert output(URL, env={"HF_TOKEN": ""}) == output(served / "s{0,1}.tar")
    assert not any("authorization" in request.headers for request in hub.requests)


def test_links_that_expire_are_resolved_again(hub, served):
    def expire(request):
        hub.signature = "second" if len(hub.storage.requests) > 50 else "first"
        return hub.check_signature(request)

    hub.storage.fault = expire
    assert output(URL, "--workers=0") == output(served / "s{0,1}.tar")
    assert hub.signature == "second"


def test_a_rate_limit_is_waited_out(hub):
    times = []

    def limit(request):
        times.append(time.monotonic())
        headers = {"RateLimit": '"api";r=0;t=1'}
        return Fault(429, headers) if len(times) == 2 else hub.answer(request)

    hub.fault = limit
    assert report("info", URL)["samples"] == 60
    assert times[2] - times[1] >= 1
    assert "420" in stoker("env", URL).stdout.decode()


def test_a_page_on_another_host_gets_no_token(hub):
    with FileServer(hub.folder) as other:
        hub.pages_at = other.url
        other.fault = lambda request: Fault(401)
        assert "HTTP 401" in failure(URL)
        assert [request.headers.get("authorization") for request in other.requests] == [None]


def test_the_token_of_a_login_is_used(hub, tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\r\n")
    assert report("info", URL, env={"HF_TOKEN": "", "HF_HOME": tmp_path})["samples"] == 60


@pytest.mark.parametrize(
    ("source", "variables", "status", "cause"),
    [
        (URL, {"HF_TOKEN": ""}, 1, "no token was found"),
        (URL, {"HF_TOKEN": TOKEN + "x"}, 1, "that HF_TOKEN is valid"),
        (URL, {"HF_TOKEN": TOKEN + "\nx: y"}, 2, "give the token alone"),
        (URL, {"HF_ENDPOINT": "nowhere"}, 2, "HF_ENDPOINT must start with"),
        (URL + "@v9", {}, 1, "no such revision"),
        (URL + "/none", {}, 1, "no such file or folder"),
        (URL + "/data/*.zip", {}, 1, "no file matches"),
        ("hf://datasets/me/none", {}, 1, "check the name"),
        ("hf://me/pets", {}, 2, "write hf://datasets/OWNER/NAME"),
    ],
)
def test_refusals_name_the_cause(hub, source, variables, status, cause):
    message = stoker("info", source, env=variables, status=status).stderr
    assert cause in message and source.partition("*")[0] in message and TOKEN not in message


def test_a_web_page_is_no_listing(hub):
    hub.fault = lambda request: Fault(200, body=b"<html></html>")
    assert "check HF_ENDPOINT" in failure(URL)
