"""All that RFC 9110 lets a server answer, and the redirects and rate limits of hubs."""

import gzip
import itertools
import subprocess
import time
import zlib
from email.utils import formatdate

import pytest
from container_files import png
from file_server import Fault, FileServer
from harness import BUILD, STOKER, joined, run, stoker
from remote_runs import failure, output


def ranged(server, headers=lambda request: {}, most=1 << 30, tells_size=True):
    """Answers with at most `most` bytes, and with no validator but those of `headers`."""

    def answer(request):
        if not (path := server.folder / request.target[1:]).is_file():
            return None
        data = path.read_bytes()
        if request.first >= len(data):
            return Fault(416)
        last = int(request.headers["range"].split("-")[1])
        part = data[request.first : last + 1][:most]
        span = f"{request.first}-{request.first + len(part) - 1}/{len(data) if tells_size else '*'}"
        return Fault(206, headers(request) | {"Content-Range": f"bytes {span}"}, part)

    return answer


def test_a_server_may_send_less_than_a_range(server):
    server.fault = ranged(server, most=3000)
    assert output(f"{server.url}/s0.tar") == output(server.folder / "s0.tar")


@pytest.mark.parametrize("size", [None, 4 << 16])
def test_a_server_may_not_know_the_size(server, size):
    path = server.folder / "s0.tar"
    path.write_bytes(path.read_bytes().ljust(size or 0, b"\0"))
    server.fault = ranged(server, tells_size=False)
    actual, expected = (run(source, "--emit=key") for source in (f"{server.url}/s0.tar", path))
    assert (joined(actual, "image") == joined(expected, "image")).all()


def test_validators_may_come_and_go(server):
    date = {"Last-Modified": "Sun, 06 Nov 1994 08:49:37 GMT"}
    older_forms = ("Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994")
    forms = [date | {"ETag": '"a"'}, {"ETag": 'W/"a"'}, {}]
    cycle = itertools.cycle(forms + [{"Last-Modified": form} for form in older_forms])
    server.fault = ranged(server, lambda request: next(cycle))
    assert output(f"{server.url}/s0.tar") == output(server.folder / "s0.tar")


def test_a_date_alone_shows_a_change(server):
    stoker("info", url := f"{server.url}/a.npy")
    server.fault = ranged(server, lambda r: {"Last-Modified": formatdate(1 + r.first, usegmt=True)})
    assert "the file changed" in failure(url)


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    "headers", [{}, {"ETag": 'W/"a"'}, {"Last-Modified": formatdate(4e9, usegmt=True)}], ids=str
)
def test_a_list_without_a_strong_validator_is_read_again(server, tmp_path, headers, is_named):
    server.fault = ranged(server, lambda request: headers)
    (tmp_path / "a.png").write_bytes(png(0))
    (tmp_path / "last").write_text("9000")
    words = ["--root", tmp_path, f"--sampler=@{tmp_path}/last"]
    words += ["--index", tmp_path / "index"] * is_named
    for label in (1, 2):
        (server.folder / "a.csv").write_text("path,label\n" + "a.png,0\n" * 9000 + f"a.png,{label}")
        assert run(f"{server.url}/a.csv", *words)[0]["label"].tolist() == [label]


@pytest.mark.parametrize(
    ("coding", "encode"),
    [
        ("gzip", gzip.compress),
        ("X-GZIP", gzip.compress),
        ("deflate", zlib.compress),
        ("aws-chunked", bytes),
        ("gzip", bytes),
    ],
)
def test_a_content_coding_is_undone(server, coding, encode):
    (listed := server.folder / "a.txt").write_text("".join(f"{n}.png\n" for n in range(6)))
    shares = itertools.cycle([1, 1, 0.5])

    def answer(request):
        number = int(request.target[1])
        headers, data = {"Content-Encoding": coding}, encode(png(number, 64))
        if number == 5:
            headers, data = {}, png(number, 64)
        return Fault(200, headers, data, share=next(shares))

    server.fault = answer
    (batch,) = run(listed, "--root", server.url, "--emit=bytes")
    assert [data.tobytes() for data in batch.ragged("bytes")] == [png(n, 64) for n in range(6)]
    assert {request.headers["accept-encoding"] for request in server.requests} == {"identity"}


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": 1},
        lambda: {"Retry-After": formatdate(time.time() + 2, usegmt=True)},
        lambda: {"Retry-After": time.asctime(time.gmtime(time.time() + 2))},
        lambda: {"RateLimit": '"day";r=9;t=5000, "burst";r=0;t=1'},
        lambda: {"RateLimit-Reset": 1},
    ],
)
def test_a_rate_limit_is_waited_out(server, headers):
    times = []

    def limit(request):
        times.append(time.monotonic())
        return Fault(429, headers()) if len(times) == 1 else None

    server.fault = limit
    stoker("info", f"{server.url}/s0.tar")
    assert 0.9 < times[1] - times[0] < 10


def test_a_wait_past_the_timeout_is_named(server):
    server.fault = lambda request: Fault(429, {"Retry-After": 240})
    message = failure(f"{server.url}/s0.tar", "--timeout=1")
    assert "a wait of 240 s" in message and "raise --timeout" in message
    assert len(server.requests) <= 4


@pytest.mark.parametrize(("uses", "most_redirects"), [(1000, 5), (25, 20), (1, 100)])
def test_a_redirect_is_remembered_until_it_expires(server, served, uses, most_redirects):
    tickets = {}

    def hand_out(request):
        tickets[ticket := f"/s0.tar?ticket={request.client_port}-{time.monotonic_ns()}"] = uses
        return Fault(302, {"Location": store.url + ticket})

    def admit(request):
        tickets[request.target] -= 1
        return Fault(403) if tickets[request.target] < 0 else None

    with FileServer(served) as store:
        server.fault, store.fault = hand_out, admit
        assert output(f"{server.url}/s0.tar", "--workers=1") == output(served / "s0.tar")
    assert len(server.requests) <= most_redirects


@pytest.mark.skipif(BUILD.name != "dev", reason="sanitizers need descriptors of their own")
def test_a_lack_of_descriptors_is_named(server):
    statuses = set()
    for most in range(5, 14):
        script = f"ulimit -n {most}; exec {STOKER} run {server.url}/s0.tar --workers=1 --timeout=1"
        result = subprocess.run(["sh", "-c", script], capture_output=True)
        assert result.returncode == 0 or b"ulimit -n" in result.stderr, (most, result.stderr)
        statuses.add(result.returncode)
    assert 1 in statuses


def test_a_password_is_not_kept_for_the_next_request(server):
    (server.folder / "a.png").write_bytes(png(0))
    with_password = server.url.replace("//", "//me:secret@")
    rows = f"{with_password}/a.png?own=1\n" * 70 + f"{server.url}/a.png\n" * 70
    (listed := server.folder / "a.txt").write_text(rows)
    stoker("run", listed, "--workers=1")
    for request in server.requests:
        assert ("authorization" in request.headers) == ("own" in request.target)
