"""S3 as botocore speaks it, against a server that answers as S3's documents allow."""

from urllib.parse import parse_qsl, quote_plus, urlsplit

import pytest
from file_server import Fault
from harness import report, stoker
from remote_runs import failure

KEYS = "aws_access_key_id = KEY\naws_secret_access_key = secret\n"


@pytest.fixture(autouse=True)
def bucket(server, monkeypatch):
    """Every request ends at the server: as the endpoint, or else as the proxy."""
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := server.folder / "data" / "p").mkdir(parents=True)
    for name in ("a.tar", "p/b c+%41\x01é-0.tar", "p/b c+%41\x01é-1.tar"):
        (folder.parent / name).write_bytes((server.folder / "s0.tar").read_bytes())


def with_files(tmp_path, config, credentials=""):
    (tmp_path / "config").write_text(config)
    (tmp_path / "credentials").write_text(credentials)
    paths = {"AWS_CONFIG_FILE": "~/config", "AWS_SHARED_CREDENTIALS_FILE": "~/credentials"}
    return paths | {"HOME": tmp_path}


def listing(keys, token=""):
    contents = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
    more = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    body = f"{contents}{more}<IsTruncated>{str(bool(token)).lower()}</IsTruncated>"
    return f"<ListBucketResult>{body}<EncodingType>url</EncodingType></ListBucketResult>".encode()


@pytest.mark.parametrize("source", ["p", "p/", "p/*.tar"])
def test_pages_may_be_empty_and_keys_are_encoded(server, source):
    keys = [quote_plus(f"p/{path.name}", "/") for path in (server.folder / "data/p").iterdir()]
    pages = {None: listing([], "a+/="), "a+/=": listing(keys[:1], "b"), "b": listing(keys[1:])}

    def answer(request):
        if query := dict(parse_qsl(urlsplit(request.target).query)):
            assert query["encoding-type"] == "url"
            return Fault(200, body=pages[query.get("continuation-token")])

    server.fault = answer
    variables = {"AWS_ENDPOINT_URL": server.url}
    assert report("info", f"s3://data/{source}", env=variables)["samples"] == 60


@pytest.mark.parametrize(("status", "code"), [(400, "RequestTimeout"), (403, "RequestThrottled")])
def test_passing_codes_are_retried(server, status, code):
    faults = iter([Fault(status, body=f"<Error><Code>{code}</Code></Error>".encode())] * 4)
    server.fault = lambda request: next(faults, None)
    variables = {"AWS_ENDPOINT_URL": server.url}
    assert report("info", "s3://data/a.tar", env=variables)["samples"] == 30
    server.fault = lambda request: Fault(400, body=b"<Error><Code>InvalidArgument</Code></Error>")
    assert "gave up" not in failure("s3://data/a.tar", env=variables)


def test_a_region_in_the_error_document_is_followed(server, tmp_path):
    body = b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-north-1</Region></Error>"
    server.fault = lambda r: (
        None if "north" in r.headers["authorization"] else Fault(400, body=body)
    )
    variables = with_files(tmp_path, f"[default]\nendpoint_url = {server.url}\n{KEYS}")
    assert report("info", "s3://data/a.tar", env=variables)["samples"] == 30


@pytest.mark.parametrize(
    ("profile", "config"),
    [
        ("default", "[default]\r\nEndpoint_URL: {url}\r\nREGION:far-1\r\n"),
        ("default", "[DEFAULT]\nregion=far-1\n[profile default] ; note\n  endpoint_url={url}"),
        ("a b", '[profile  "a b"]\n# region = near-1\nregion = far-1\nendpoint_url = {url}'),
        ("a", "[profile a]\nregion = far-1\ns3 =\n  endpoint_url = {url}\n"),
        (
            "a",
            "[profile a]\nsts =\n  region = near-1\n\n  endpoint_url = {url}/wrong\n"
            "region = far-1\nendpoint_url = {url}\n[profile ab]\nregion = near-1",
        ),
        (
            "a",
            "[services own]\nsts =\n endpoint_url = {url}/wrong\ns3 =\n endpoint_url = {url}\n"
            "[profile a]\nendpoint_url = {url}/wrong\nservices = own\nregion = far-1\n",
        ),
    ],
)
def test_spellings_of_the_config_file(server, tmp_path, profile, config):
    credentials = f"[{profile}]\n{KEYS.upper()}aws_security_token: TOKEN\n"
    variables = with_files(tmp_path, config.format(url=server.url), credentials)
    stoker("info", "s3://data/a.tar", env=variables | {"AWS_DEFAULT_PROFILE": profile})
    headers = server.requests[-1].headers
    assert "=KEY/" in headers["authorization"] and "/far-1/" in headers["authorization"]
    assert headers["x-amz-security-token"] == "TOKEN"


def test_keys_get_no_token_from_another_file(server, tmp_path):
    config = f"[default]\nendpoint_url = {server.url}\n{KEYS}aws_session_token = OLD\n"
    stoker("info", "s3://data/a.tar", env=with_files(tmp_path, config, f"[default]\n{KEYS}"))
    assert "x-amz-security-token" not in server.requests[-1].headers


def test_the_bucket_may_be_in_the_host(server, tmp_path):
    host = f"localhost:{server.server_port}"
    config = f"[default]\nendpoint_url = http://{host}\ns3 =\n    addressing_style = virtual\n"
    stoker("info", "s3://data/s0.tar", env=with_files(tmp_path, config))
    assert {request.headers["host"] for request in server.requests} == {f"data.{host}"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("services = own", "[services own], which the config file lacks"),
        ("s3 =\n addressing_style = host", "addressing_style 'host'; write auto, virtual or path"),
        ("aws_access_key_id = KEY", "only one of aws_access_key_id and"),
    ],
)
def test_a_faulty_profile_is_named(server, tmp_path, line, cause):
    variables = with_files(tmp_path, f"[default]\nendpoint_url = {server.url}\n{line}\n")
    assert cause in stoker("info", "s3://data/a.tar", env=variables, status=2).stderr
