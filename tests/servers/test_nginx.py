"""HTTP and HTTPS, against nginx."""

import pytest
from harness import joined, report, run, stoker
from real_servers import nginx_serving
from remote_runs import SOURCES, failure, output

MODES = ["--workers=0", "--workers=3", "--thread-pool", "--mp-worker-nthreads=2", "--prefetch=0"]


@pytest.fixture(scope="module")
def nginx(served, tmp_path_factory):
    with nginx_serving(served, tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.mark.parametrize("source", SOURCES)
def test_bytes_and_state_equal_the_local_run(nginx, served, source):
    assert output(f"{nginx.url}/{source}") == output(served / source)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source", ["s{0..2}.tar", "z{0..2}.tgz"])
def test_every_kind_of_worker(nginx, served, source, mode):
    assert output(f"{nginx.url}/{source}", mode) == output(served / source)


def test_ranks_and_resuming(nginx, served):
    words = ["--rank=1", "--world-size=2", "--shuffle", "--seed=3", "--batch-size=16"]
    state = run(served / SOURCES[0], *words)[0].metadata["state"]
    words = [*words[:2], "--resume", state]
    assert output(f"{nginx.url}/{SOURCES[0]}", *words) == output(served / SOURCES[0], *words)


def test_a_local_list_with_a_remote_root_or_paths(nginx, served, tmp_path):
    assert output(served / "list.csv", "--root", nginx.url) == output(served / "list.csv")
    urls = tmp_path / "urls.txt"
    urls.write_text(f"{nginx.url}/images/0/0%20%C3%A9%23%3F%2541+&.png\n")
    (row,) = run(urls, "--emit=bytes")[0].ragged("bytes")
    assert row.tobytes() == (served / "images/0/0 é#?%41+&.png").read_bytes()


def test_connections_are_kept(nginx):
    stoker("index", f"{nginx.url}/s0.tar")
    before = len(nginx.log.read_text().split())
    run(f"{nginx.url}/s0.tar", "--workers=1", "--epochs=40")
    connections = nginx.log.read_text().split()[before:]
    assert len(connections) >= 1200
    assert len(set(connections)) < 100


def test_without_ranges_shards_are_a_stream_and_a_list_is_a_list(nginx, served):
    batches = run(f"{nginx.url_without_ranges}/s{{0..2}}.tar")
    assert joined(batches, "index").tolist() == [-1] * 90
    assert (joined(batches, "image") == joined(run(served / SOURCES[0]), "image")).all()
    for source in ("z{0..2}.tgz", "list.csv"):
        assert output(f"{nginx.url_without_ranges}/{source}") == output(served / source)


@pytest.mark.parametrize("command", ["check", "stats"])
def test_reports(nginx, served, command):
    assert report(command, f"{nginx.url}/{SOURCES[0]}") == report(command, served / SOURCES[0])


def test_tls_is_verified(nginx, served, monkeypatch):
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    url, trust = f"{nginx.tls_url}/s0.tar", {"SSL_CERT_FILE": nginx.certificate}
    assert output(url, env=trust) == output(served / "s0.tar")
    assert f"{url}: the server's TLS certificate can't be verified" in failure(url)
    assert "can't be verified" in failure(url.replace("127.0.0.1", "localhost"), env=trust)
    assert "less safe protocol" in failure(f"{nginx.tls_url}/downgrade", env=trust)
