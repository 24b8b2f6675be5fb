"""nginx and SeaweedFS, with every port on loopback, for as long as a `with` block lasts."""

import json
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import pytest

HOST = "127.0.0.1"
KEY, SECRET = "TESTKEYID", "test/secret+key"

# One process, so that it reads what the user who runs the tests can read.
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1000; }}
http {{
    log_format connections $connection;
    access_log access.log connections;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    root {root};
    server {{ listen {host}:{0}; }}
    server {{ listen {host}:{1}; max_ranges 0; }}
    server {{
        listen {host}:{2} ssl; ssl_certificate tls.crt; ssl_certificate_key tls.key;
        location /downgrade {{ return 302 http://{host}:{0}/s0.tar; }}
    }}
}}
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH; .ci/run installs it")


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def answers(url):
    try:
        urlopen(url, timeout=1).close()
    except OSError as error:
        return isinstance(error, HTTPError)
    return True


@contextmanager
def running(words, folder, url):
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 60
        while not answers(url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def nginx_serving(root, folder):
    nginx, ports = program("nginx"), free_ports(3)
    request = "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test"
    words = [program("openssl"), *request.split(), "-addext", f"subjectAltName=IP:{HOST}"]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(NGINX_CONFIG.format(*ports, root=root, host=HOST))
    url = f"http://{HOST}:{ports[0]}"
    with running([nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"], folder, url):
        yield SimpleNamespace(
            url=url,
            url_without_ranges=f"http://{HOST}:{ports[1]}",
            tls_url=f"https://{HOST}:{ports[2]}",
            certificate=folder / "tls.crt",
            log=folder / "access.log",
        )


def upload(path, url):
    headers = {"Content-Type": "application/octet-stream"}
    urlopen(Request(url, path.read_bytes(), headers, method="PUT"), timeout=60).close()


@contextmanager
def s3_serving(root, folder, bucket_name="data"):
    """Yields the endpoint. The files below `root` are one bucket, for KEY alone."""
    weed = program("weed")
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Read", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    services = ("master", "volume", "filer", "s3")
    names = [f"{service}.port{kind}" for service in services for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    words = [weed, "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-s3"]
    words += ["-master.telemetry=false", "-s3.config=s3.json"]
    words += ["-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    words += ["-filer.saveToFilerLimit=4000000"]  # a new cluster makes no volume for 15 s
    words += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://{HOST}:{ports['s3.port']}"
    with running(words, folder, endpoint):
        bucket = f"http://{HOST}:{ports['filer.port']}/buckets/{bucket_name}"
        files = [path for path in root.rglob("*") if path.is_file()]
        urls = [f"{bucket}/{quote(str(path.relative_to(root)))}" for path in files]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(upload, files, urls))
        yield endpoint
