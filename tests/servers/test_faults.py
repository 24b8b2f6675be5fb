"""A server that fails: what passes is retried, and what lasts ends the run."""

import itertools
import random
import shutil
import threading
import time

import numpy as np
import pytest
from container_files import cifar_bytes, png, tar_bytes
from file_server import Fault, FileServer
from harness import joined, report, run, stoker
from remote_runs import SOURCES, failure, output


def at_random(seed):
    draw = random.Random(seed)

    def fault(request):
        cut, refusal = Fault(share=draw.random()), Fault(draw.choice([429, 500, 502, 503]))
        stall = Fault(share=0.5, stalls=True)
        return draw.choices([None, cut, refusal, stall], [65, 24, 10, 1])[0]

    return fault


def after_probing(fault):
    """Spares the requests for a file's start."""
    return lambda request: fault if request.first else None


@pytest.mark.parametrize("source", SOURCES[:5])
def test_random_faults_change_no_byte(server, source):
    server.fault = at_random(source)
    assert output(f"{server.url}/{source}", "--timeout=10") == output(server.folder / source)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_server_without_ranges_is_asked_again_from_the_start(server, is_chunked):
    server.has_ranges, server.is_chunked = False, is_chunked
    expected = output(f"{server.url}/{SOURCES[0]}")
    faults = itertools.cycle([Fault(share=0.6), Fault(503), Fault(share=0.3), None])
    server.fault = lambda request: next(faults)
    assert output(f"{server.url}/{SOURCES[0]}") == expected


@pytest.mark.parametrize("stalls", [False, True])
def test_a_retry_starts_at_the_byte_where_it_stopped(server, stalls):
    (server.folder / "a.txt").write_text("a.png\n")
    faults = iter([Fault(share=0.5, stalls=stalls)])
    server.fault = lambda request: next(faults, None) if request.target == "/a.png" else None
    (server.folder / "a.png").write_bytes(data := png(0, 64))
    (batch,) = run(server.folder / "a.txt", "--root", server.url, "--emit=bytes", "--timeout=4")
    assert batch.ragged("bytes")[0].tobytes() == data
    assert [request.first for request in server.requests] == [0, len(data) // 2]


def test_indexing_a_tar_takes_few_requests(server):
    members = zip(map("{}.png".format, range(600)), itertools.repeat(png(0, 64)))
    (server.folder / "long.tar").write_bytes(tar_bytes(members))
    stoker("info", f"{server.url}/long.tar")
    assert len(server.requests) <= 6


def test_a_shipped_index_spares_other_nodes_the_scan(server, tmp_path):
    stoker("index", f"{server.url}/{SOURCES[0]}?token=1", "--index", tmp_path / "built")
    shipped = shutil.copy(tmp_path / "built", tmp_path / "shipped")
    node = {"env": {"XDG_CACHE_HOME": tmp_path / "other"}, "cwd": server.folder}
    server.requests.clear()
    actual = output(f"{server.url}/{SOURCES[0]}?token=2", "--index", shipped, **node)
    assert len(server.requests) == 3 + 2 * 90
    assert actual == output(server.folder / SOURCES[0])
    assert shipped.read_bytes() == (tmp_path / "built").read_bytes()


@pytest.mark.parametrize("words", ["run --workers=0", "run --workers=1", "check --workers=1"])
def test_many_requests_are_in_flight(server, words):
    together = threading.Barrier(16, timeout=20)
    numbers = itertools.count()

    def hold(request):
        if 1 <= next(numbers) <= together.parties:
            together.wait()

    server.fault = hold
    stoker(*words.split(), server.folder / "list.csv", "--root", server.url)
    assert len(server.requests) == 30 and not together.broken


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(403), "HTTP 403: forbidden"),
        (Fault(404), "HTTP 404: not found"),
        (Fault(503), "HTTP 503: the server failed; gave up"),
        (Fault(share=0), "cut short; gave up"),
        (Fault(share=0, stalls=True), "timeout"),
    ],
)
@pytest.mark.parametrize("source", ["s0.tar", "z0.tgz"])
def test_lasting_faults_are_never_skipped(server, source, fault, cause):
    stoker("info", f"{server.url}/{source}")
    server.fault = after_probing(fault)
    message = failure(f"{server.url}/{source}", "--timeout=1")
    assert f"{server.url}/{source}" in message and cause in message


def test_a_late_stall_does_not_hide_the_usual_failure(server):
    faults = iter([Fault(503)] * 7)
    server.fault = lambda request: next(faults, Fault(share=0, stalls=True))
    assert "HTTP 503: the server failed; gave up" in failure(f"{server.url}/s0.tar", "--timeout=4")


def test_a_missing_image_of_a_list_is_never_skipped(server):
    next(server.folder.glob("images/1/*")).unlink()
    assert "HTTP 404" in failure(f"{server.url}/list.csv")


def test_a_record_list_that_is_out_of_reach_is_not_done_without(server):
    server.fault = lambda request: Fault(500) if request.target == "/a.idx" else None
    assert f"{server.url}/a.idx: HTTP 500" in failure(f"{server.url}/a.rec", "--timeout=0.5")


def test_labels_that_are_out_of_reach_are_not_done_without(server):
    shutil.copy(server.folder / "a.npy", server.folder / "images.npy")
    server.fault = lambda request: Fault(304) if request.target == "/labels.npy" else None
    assert f"{server.url}/labels.npy" in failure(f"{server.url}/images.npy")


def test_a_server_that_is_gone(served):
    with FileServer(served) as server:
        url = f"{server.url}/s0.tar"
    assert f"{url}: " in (message := failure(url, "--timeout=0.5")) and "connect" in message


@pytest.mark.parametrize("source", ["s0.tar", "z0.tgz", "a.npy"])
def test_an_object_that_changes(server, source):
    stoker("info", f"{server.url}/{source}")
    server.fault = lambda request: (server.folder / source).touch() if request.first else None
    message = failure(f"{server.url}/{source}")
    assert f"{server.url}/{source}" in message and "the file changed" in message


@pytest.mark.parametrize("has_ranges", [False, True])
@pytest.mark.parametrize("source", ["s0.tar", "z0.tgz", "a.rec"])
def test_a_shard_that_is_cut_short(server, source, has_ranges):
    server.has_ranges = has_ranges
    path = server.folder / source
    path.write_bytes(path.read_bytes()[:100_001])
    message = failure(f"{server.url}/{source}")
    assert f"{server.url}/{source}" in message and "cut short" in message


def test_a_bad_image_is_still_skipped(server):
    next(server.folder.glob("images/1/*")).write_bytes(b"")
    assert len(joined(run(f"{server.url}/list.csv", "--on-error=skip"), "index")) == 29


def test_a_path_in_a_list_runs_no_command(server, tmp_path):
    (tmp_path / "a.csv").write_text("path,label\npipe:touch ran; cat a.png,0\n")
    stoker("run", "a.csv", cwd=tmp_path, status=1)
    stoker("run", "a.csv", "--root", server.url, cwd=tmp_path, status=1)
    assert not (tmp_path / "ran").exists()


def test_urls_that_are_not_read(server):
    assert "pipe:COMMAND" in stoker("info", "gs://bucket/a.tar", status=2).stderr
    for option in ("--index", "--output"):
        words = ["run", server.folder / "s0.tar", option, f"{server.url}/out"]
        assert f"{server.url}/out" in stoker(*words, status=2).stderr


def test_class_names_are_done_without_only_if_they_are_missing(server):
    (server.folder / "a.bin").write_bytes(cifar_bytes([[3], [9]]))
    url = f"{server.url}/a.bin?token=x/y"
    assert stoker("info", url).stderr == ""
    (server.folder / "batches.meta.txt").write_text("\n".join("abcdefghij"))
    server.fault = lambda request: None if request.target.endswith("?token=x/y") else Fault(403)
    assert report("info", url)["classes"] == list("abcdefghij")
    server.fault = lambda request: Fault(503) if "meta" in request.target else None
    assert "batches.meta.txt: HTTP 503" in failure(url, "--timeout=1")


def test_labels_of_an_array_are_asked_for_with_its_query_and_in_time(server):
    np.save(server.folder / "x_a.npy", np.zeros((2, 8, 8), np.uint8))
    np.save(server.folder / "y_a.npy", np.zeros((2, 40000), np.uint8))
    url = f"{server.url}/x_a.npy?token=x/y"
    assert run(url)[0]["label"].shape == (2, 40000)
    server.fault = after_probing(Fault(503))
    assert "y_a.npy: HTTP 503" in failure(url, "--timeout=1")


@pytest.mark.parametrize(
    ("source", "words", "silent"),
    [
        ("x_a.npy", [], "y_a.npy"),
        ("list.csv", ["--mask", "masks/{key}.gif"], ".gif"),
        ("names.csv", [], "first"),
    ],
)
def test_looking_for_a_file_takes_no_longer_than_the_timeout(server, source, words, silent):
    shutil.copy(server.folder / "a.npy", server.folder / "x_a.npy")
    (server.folder / "names.csv").write_text("first,1\nsecond,2\n")
    server.fault = lambda request: Fault(503) if request.target.endswith(silent) else None
    started = time.monotonic()
    assert f"{silent}: HTTP 503" in failure(f"{server.url}/{source}", *words, "--timeout=0.5")
    assert time.monotonic() - started < 15


def test_a_server_without_ranges_gives_a_packed_rec_its_names(server):
    stoker("pack", server.folder / "list.csv", "--output", server.folder / "p.rec")
    server.has_ranges = False
    url = f"{server.url}/p.rec?token=1"
    keys = [
        run(source, "--emit=key")[0].texts("key") for source in (url, server.folder / "list.csv")
    ]
    assert keys[0] == keys[1]
    refused = stoker("run", url, "--world-size=2", "--rank=0", status=2).stderr
    assert "is a stream, since its server takes no range requests" in refused
    server.fault = lambda request: Fault(500) if ".meta" in request.target else None
    assert "p.meta: HTTP 500" in failure(url, "--timeout=0.5")


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        (
            "s*.tar",
            None,
            "HTTP 404: not found; HTTP takes no globs, so name the shards with braces",
        ),
        ("s?.tar", None, "HTTP takes no globs"),
        ("s[0-2].tar", None, "HTTP takes no globs"),
        ("s9.tar?token=1", None, "HTTP 404: not found; check the URL"),
        ("images/", Fault(403), "HTTP 403: forbidden; HTTP can't list a folder"),
        ("images", Fault(200, body=b"<!DOCTYPE HTML>\n<html>"), "HTTP can't list a folder"),
        ("s0.tar", Fault(200, body=b"\n<html>Sign in"), "is a web page, not data; give the link"),
    ],
)
def test_a_url_that_names_no_file_is_explained(server, name, answer, cause):
    server.fault = lambda request: answer
    assert cause in failure(f"{server.url}/{name}")
