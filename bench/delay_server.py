"""python delay_server.py FOLDER SECONDS: serves on loopback, holding each request back that long.

It prints its URL. It shares the CPUs with what is measured, so it is one loop around sendfile.
"""

import contextlib
import os
import re
import select
import socket
import sys
import threading
import time
from collections import deque
from pathlib import Path

REQUEST = re.compile(rb"GET /(\S*)(?:.*?\nRange: bytes=(\d+)-(\d*))?", re.DOTALL)
LONG_ANSWER = 1 << 20  # more may not fit the socket's buffer, and gets a thread


def send(client: socket.socket, head: bytes, file: int, first: int, end: int) -> None:
    with contextlib.suppress(OSError):
        client.sendall(head, socket.MSG_MORE if first < end else 0)
        while first < end:
            first += os.sendfile(client.fileno(), file, first, end - first)


def answer(client: socket.socket, request: bytes, files: dict[bytes, tuple[int, int]]) -> None:
    asked = REQUEST.match(request)
    if not asked or asked[1] not in files:
        send(client, b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", -1, 0, 0)
        return
    file, size = files[asked[1]]
    first, end = int(asked[2] or 0), min(int(asked[3] or size) + 1, size)
    status = b"200 OK"
    if asked[2]:
        status = b"206 Partial Content\r\nContent-Range: bytes %d-%d/%d" % (first, end - 1, size)
    head = b"HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n" % (status, end - first)
    if end - first > LONG_ANSWER:
        threading.Thread(target=send, args=(client, head, file, first, end), daemon=True).start()
    else:
        send(client, head, file, first, end)


def receive(client: socket.socket) -> bytes:
    """Empty once it has hung up. On loopback a request arrives whole."""
    with contextlib.suppress(OSError):
        return client.recv(8192)
    return b""


def serve(folder: Path, delay: float) -> None:
    files = {
        path.name.encode(): (os.open(path, os.O_RDONLY), path.stat().st_size)
        for path in folder.iterdir()
    }
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    clients: dict[int, socket.socket] = {}
    held: deque[tuple[float, socket.socket, bytes]] = deque()
    poller = select.epoll()
    poller.register(listener, select.EPOLLIN)
    while True:
        for number, _ in poller.poll(max(held[0][0] - time.monotonic(), 0) if held else None):
            if number == listener.fileno():
                client = listener.accept()[0]
                clients[client.fileno()] = client
                poller.register(client, select.EPOLLIN)
            elif request := receive(clients[number]):
                held.append((time.monotonic() + delay, clients[number], request))
            else:
                poller.unregister(clients.pop(number))  # it closes once nothing refers to it
        while held and held[0][0] <= time.monotonic():
            answer(*held.popleft()[1:], files)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), float(sys.argv[2]))
