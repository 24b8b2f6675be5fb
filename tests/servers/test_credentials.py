"""Credentials reach their own server, and nothing else."""

import base64

import pytest
from container_files import png
from file_server import Fault, FileServer
from harness import stoker
from remote_runs import failure, output

SECRET = "hunter2"


def with_secrets(server, name):
    return f"{server.url.replace('//', f'//me:{SECRET}@')}/{name}?sig={SECRET}/a.b&x=1"


@pytest.fixture
def account(server, monkeypatch):
    """The server stands for S3, with its folder "images" as a bucket."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    (server.folder / "images" / "s0.tar").write_bytes((server.folder / "s0.tar").read_bytes())
    names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    return dict(zip(names, ("KEYID", "secret", SECRET), strict=True))


@pytest.mark.parametrize("source", ["s0.tar", "a.rec", "z0.tgz"])
def test_a_url_s_credentials_are_sent(server, source):
    assert output(with_secrets(server, source)) == output(server.folder / source)
    basic = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert all(request.headers["authorization"] == basic for request in server.requests)
    assert all(request.target.endswith(f"?sig={SECRET}/a.b&x=1") for request in server.requests)


def test_messages_hold_none(server):
    url = with_secrets(server, "none.tar")
    assert failure(url).startswith(f"stoker: {server.url}/none.tar: HTTP 404")
    (server.folder / "bad.png").write_bytes(b"no image")
    (listed := server.folder / "a.txt").write_text(with_secrets(server, "bad.png"))
    results = [stoker("env", url, "--root", url), stoker("env", url, url, "--json")]
    results += [stoker("check", listed, *form, status=1) for form in ([], ["--json"])]
    results += [stoker("run", listed, "--on-error=skip")]
    for result in results:
        text = result.stdout.decode(errors="replace") + result.stderr
        assert server.url in text and SECRET not in text


def test_indexes_and_states_hold_none(server, tmp_path):
    (server.folder / "a.png").write_bytes(png(0))
    listed, outputs = server.folder / "a.csv", []
    for secret in (SECRET, "renewed"):
        listed.write_text(f"url,label\n{with_secrets(server, 'a.png').replace(SECRET, secret)},0\n")
        outputs.append(output(listed))
        for source in (listed, with_secrets(server, "s0.tar")):
            stoker("index", source)
            stoker("index", source, "--index", tmp_path / "cache" / "named")
        files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
        assert files and not any(SECRET.encode() in path.read_bytes() for path in files)
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("is_s3", [False, True])
def test_none_follow_a_redirect_to_another_host(server, served, account, is_s3):
    with FileServer(served) as other:
        server.fault = lambda request: Fault(307, {"Location": f"{other.url}/s0.tar"})
        url = "s3://images/s0.tar" if is_s3 else with_secrets(server, "s0.tar")
        assert output(url, env=account) == output(served / "s0.tar")
    assert all("authorization" in request.headers for request in server.requests)
    for request in other.requests:
        assert set(request.headers) <= {"host", "range", "accept", "accept-encoding", "user-agent"}


@pytest.mark.parametrize("is_s3", [False, True])
def test_redirects_without_end(server, account, is_s3):
    server.fault = lambda request: Fault(302, {"Location": "/again"})
    url = "s3://images/s0.tar" if is_s3 else f"{server.url}/s0.tar"
    assert "redirected without end" in failure(url, env=account)


def test_the_token_is_signed_and_the_bucket_s_region_is_followed(server, account):
    moved = Fault(301, {"x-amz-bucket-region": "eu-north-1"})
    server.fault = lambda asked: None if "/eu-north-1/" in asked.headers["authorization"] else moved
    assert output("s3://images/s0.tar", env=account) == output(server.folder / "s0.tar")
    headers = server.requests[-1].headers
    assert headers["x-amz-security-token"] == SECRET
    assert "x-amz-security-token" in headers["authorization"]


def test_keys_that_are_renewed_in_the_file(server, account, tmp_path):
    def write_keys(key):
        (tmp_path / "new").write_text(
            f"[default]\naws_access_key_id={key}\naws_secret_access_key=s"
        )
        (tmp_path / "new").replace(tmp_path / "credentials")

    def expire(request):
        if "OLD" in request.headers["authorization"]:
            write_keys("NEW")
            return Fault(400, body=b"<Error><Code>ExpiredToken</Code></Error>")

    write_keys("OLD")
    server.fault = expire
    variables = {"AWS_SHARED_CREDENTIALS_FILE": tmp_path / "credentials"}
    assert output("s3://images/s0.tar", env=variables) == output(server.folder / "s0.tar")


def test_a_listing_that_is_cut_short_is_an_error(server, account):
    page = b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"
    for body, cause in {page: "listing is cut short", page[:-5]: "not an S3 listing"}.items():
        server.fault = lambda request, body=body: Fault(200, body=body)
        assert cause in failure("s3://images/*.tar", env=account)
