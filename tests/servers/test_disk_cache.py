"""--disk-cache spares the server, stays within its size, and never changes a byte."""

import os
import signal
import subprocess
import time

import pytest
from container_files import png, shard_bytes
from harness import STOKER, stoker
from remote_runs import RECIPE, SOURCES, output

CACHE = "--disk-cache=8M"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache/stoker/remote.cache"


def count_requests(server, *words):
    server.requests.clear()
    stoker("run", *RECIPE, *words)
    return len(server.requests)


def past_the_head(server):
    """The requests other than those that show a file to be the same."""
    heads = ("bytes=0-65535", "bytes=0-0")
    return [request for request in server.requests if request.headers.get("range") not in heads]


@pytest.mark.parametrize("source", SOURCES)
def test_later_epochs_and_runs_ask_for_no_images(server, cache, source):
    url, alone = f"{server.url}/{source}", ["--workers=2", CACHE]
    stoker("info", url)  # so that both runs find the index
    first_epoch = count_requests(server, url, *alone)
    server.requests.clear()
    assert output(url, CACHE) == output(server.folder / source)
    assert not past_the_head(server)
    cache.unlink()
    server.requests.clear()
    stoker("run", url, *RECIPE, *alone, "--epochs=1")
    assert len(server.requests) == first_epoch


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_server_without_ranges(server, is_chunked):
    server.has_ranges, server.is_chunked = False, is_chunked
    assert output(f"{server.url}/s0.tar", CACHE) == output(f"{server.url}/s0.tar")
    assert count_requests(server, f"{server.url}/s0.tar", CACHE) == 1


def test_ranks_share_it(server):
    url = f"{server.url}/s{{0..2}}.tar"
    stoker("info", url)
    words = [STOKER, "run", url, *RECIPE, CACHE, "--world-size=2", "--thread-pool"]
    ranks = [subprocess.Popen([*words, f"--rank={r}"], stdout=subprocess.DEVNULL) for r in (0, 1)]
    assert [rank.wait() for rank in ranks] == [0, 0]
    server.requests.clear()
    assert output(url, CACHE) == output(server.folder / "s{0..2}.tar")
    assert not past_the_head(server)


def test_what_does_not_fit_leaves_a_steady_part(server, cache):
    url, words = f"{server.url}/list.csv", ["--workers=0", "--prefetch=0", "--disk-cache=100K"]
    assert output(url, *words) == output(server.folder / "list.csv")
    assert 90 << 10 < cache.stat().st_size <= 100 << 10
    cache.unlink()
    assert 30 + 3 * 8 < count_requests(server, url, *words, "--epochs=4") < 30 + 3 * 18
    output(f"{server.url}/a.rec", "--disk-cache=50K")
    assert cache.stat().st_size <= 50 << 10


@pytest.mark.parametrize("source", ["s0.tar", "list.csv"])
def test_a_changed_object_is_fetched_again(server, source):
    before = output(f"{server.url}/{source}", CACHE)
    (server.folder / "s0.tar").write_bytes(shard_bytes(range(30)))
    next((server.folder / "images/0").iterdir()).write_bytes(png(99, 40))
    assert before != output(f"{server.url}/{source}", CACHE) == output(server.folder / source)


def test_damage_costs_only_requests(server, cache):
    url, expected = f"{server.url}/s0.tar", output(server.folder / "s0.tar")
    output(url, CACHE)
    whole = cache.read_bytes()
    flipped = bytes(byte ^ (at % 997 == 996) for at, byte in enumerate(whole))
    for damaged in (flipped, whole[:-9000], whole[:40] + b"\xff" * len(whole), b"text"):
        cache.write_bytes(damaged)
        assert output(url, CACHE) == expected


def test_it_survives_kills(server):
    url = f"{server.url}/list.csv"
    for requests in (5, 15, 25):
        server.requests.clear()
        words = [STOKER, "run", url, *RECIPE, "--epochs=0", CACHE]
        run = subprocess.Popen(words, stdout=subprocess.DEVNULL, start_new_session=True)
        while len(server.requests) < requests and run.poll() is None:
            time.sleep(0.001)
        os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL
    assert output(url, CACHE) == output(server.folder / "list.csv")


def test_a_folder_that_cannot_be_made_gets_a_notice(server):
    variables = {"XDG_CACHE_HOME": server.folder / "a.rec"}
    result = stoker("run", f"{server.url}/s0.tar", *RECIPE, CACHE, env=variables)
    assert result.stdout == output(server.folder / "s0.tar")
    assert result.stderr.count("--disk-cache has no effect") == 1
