"""A loopback HTTP server of one folder, which records requests and misbehaves on demand."""

import contextlib
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    target: str
    headers: dict
    client_port: int
    first: int  # the byte that it asks from


@dataclass
class Fault:
    status: int = 0  # answered in place of the file
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    share: float = 1  # of the body, sent before the connection ends
    stalls: bool = False  # it doesn't end, but falls silent


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.client_address[1], int(asked[1]) if asked else 0)
        self.server.requests.append(request)
        fault = self.server.fault(request) or Fault()
        if fault.status:
            self.answer(fault.status, fault.headers, fault.body, fault)
        else:
            self.answer(*self.look_up(asked if self.server.has_ranges else None), fault)

    def look_up(self, asked):
        path = self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        if not path.is_file():
            return 404, {}, b""
        data, headers = path.read_bytes(), {"ETag": f'"{path.stat().st_mtime_ns}"'}
        if not asked:
            return 200, headers, data
        first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        if first >= len(data):
            return 416, {"Content-Range": f"bytes */{len(data)}"}, b""
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return 206, headers, data[first : last + 1]

    def answer(self, status, headers, body, fault):
        self.send_response(status)
        sent = body[: int(len(body) * fault.share)]
        if self.server.is_chunked:
            headers = headers | {"Transfer-Encoding": "chunked"}
            sent = b"%x\r\n%s\r\n" % (len(sent), sent) if sent else b""
            sent += b"0\r\n\r\n" if fault.share == 1 else b""
        else:
            headers = headers | {"Content-Length": len(body)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(sent)
        self.close_connection = fault.share < 1
        if fault.stalls:
            self.rfile.read(1)  # until the client hangs up


class FileServer(ThreadingHTTPServer):
    """`fault(request)` returns a Fault, or None for a proper answer."""

    request_queue_size = 512

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.has_ranges, self.is_chunked = True, False
        self.fault = lambda request: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
