"""S3 keys that a profile's credential_process prints."""

import json
import re
import sys
import time

import pytest
from file_server import Fault
from harness import stoker
from remote_runs import failure, output

# Each run's key is the time at which it expires.
PROCESS = """
import datetime, json, sys, time
end = time.time() + float(sys.argv[2])
zone = datetime.timezone(datetime.timedelta(hours=-5))
open(sys.argv[1], "a").write("run\\n")
print(json.dumps({
    "Version": 1, "AccessKeyId": str(end), "SecretAccessKey": "hunter2", "SessionToken": str(end),
    "Expiration": datetime.datetime.fromtimestamp(end, zone).isoformat(),
}))
"""
EXPIRED = Fault(400, body=b"<Error><Code>ExpiredToken</Code></Error>")
SHARDS = "s3://data/s{0..2}.tar"


@pytest.fixture
def profile(server, tmp_path, monkeypatch):
    (server.folder / "data").symlink_to(".")
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "job")
    return lambda command: (tmp_path / "config").write_text(
        f"[profile job]\ncredential_process = {command}\n"
    )


@pytest.fixture
def keys_for(profile, tmp_path):
    """Sets their seconds, and returns what counts the runs."""
    (script := tmp_path / "print keys.py").write_text(PROCESS)

    def set_lifetime(seconds):
        profile(f'{sys.executable} -S "{script}" {tmp_path / "runs"} {seconds}')
        return lambda: (tmp_path / "runs").read_text().count("run")

    return set_lifetime


def expiry(request):
    key = re.search(r"Credential=([\d.]+)/", request.headers["authorization"])[1]
    assert request.headers["x-amz-security-token"] == key
    return float(key)


@pytest.mark.parametrize("mode", ["--workers=2", "--thread-pool"])
def test_it_runs_once_for_all_shards_and_workers(server, keys_for, mode):
    count_runs = keys_for(3600)
    assert output(SHARDS, mode) == output(server.folder / "s{0..2}.tar")
    assert count_runs() == 1 and len({expiry(request) for request in server.requests}) == 1


def test_keys_are_renewed_before_they_expire(server, keys_for):
    keys_for(6)
    left = []

    def outlast_first_keys(request):
        left.append(expiry(request) - time.time())
        is_first = expiry(request) == expiry(server.requests[0])
        time.sleep(0.2 if is_first else 0)
        return Fault(503) if is_first and request.first else None

    server.fault = outlast_first_keys
    assert output(SHARDS, "--workers=1") == output(server.folder / "s{0..2}.tar")
    assert min(left) > 0 and len({expiry(request) for request in server.requests}) > 1


def test_keys_that_are_refused_early_are_renewed_once(server, keys_for):
    count_runs = keys_for(3600)
    server.fault = lambda request: (
        EXPIRED if request.first and expiry(request) == expiry(server.requests[0]) else None
    )
    assert output(SHARDS, "--thread-pool") == output(server.folder / "s{0..2}.tar")
    assert count_runs() == 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"Version": 2}, '"Version": 1'),
        ({"AccessKeyId": None}, "AccessKeyId"),
        ({"Expiration": "soon"}, "its Expiration is no time"),
        ({"Expiration": "2001-01-01T00:00:00Z"}, "expired already"),
    ],
)
def test_faulty_output_is_named_but_not_quoted(server, profile, changes, cause):
    keys = {"Version": 1, "AccessKeyId": "KEY", "SecretAccessKey": "hunter2"} | changes
    profile(f"echo '{json.dumps(keys)}'")
    message = failure(SHARDS)
    assert "credential_process" in message and cause in message and "hunter2" not in message
    assert not server.requests


def test_a_process_that_fails_or_hangs(profile):
    profile("exit 3")
    assert "credential_process: the command failed with exit status 3" in failure(SHARDS)
    profile("sleep 60")
    assert "credential_process: timed out" in failure(SHARDS, "--timeout=0.2")


def test_a_refusal_without_keys_says_so(server):
    server.fault = lambda request: Fault(403, body=b"<Error><Code>AccessDenied</Code></Error>")
    for source in ("s3://data/a.tar", "s3://data/*.tar"):
        result = stoker("info", source, env={"AWS_ENDPOINT_URL": server.url}, status=1)
        assert "no credentials were found" in result.stderr
