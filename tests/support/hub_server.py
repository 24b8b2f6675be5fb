"""Hugging Face's hub on loopback, as its API documents describe it: a paged tree, files that
redirect to another host, and refusals with an X-Error-Code."""

import json
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from file_server import Fault, FileServer

ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)/(tree|resolve)/([^/]+)/?(.*)")
PAGE_SIZE = 2
LARGEST_IN_GIT = 1000


def refusal(status, code):
    return Fault(status, {"X-Error-Code": code})


class Hub(FileServer):
    """`folder` holds OWNER/NAME/REVISION/..., with the revision escaped. A `token` makes every
    repository private. `storage` is the other host, whose links hold while `signature` does."""

    def __init__(self, folder):
        super().__init__(folder)
        self.token, self.signature = None, "first"
        self.pages_at = self.url
        self.fault = self.answer
        self.storage = FileServer(folder)
        self.storage.fault = self.check_signature

    def __exit__(self, *_):
        self.storage.__exit__()
        super().__exit__()

    def check_signature(self, request):
        return None if request.target.endswith(f"?sig={self.signature}") else Fault(403)

    def answer(self, request):
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return refusal(401, "RepoNotFound")
        target = urlsplit(request.target)
        if not (route := ROUTE.fullmatch(target.path)):
            return None
        repository, action, revision, path = route.groups()
        root = self.folder / repository / revision
        if not root.is_dir():
            return refusal(404, "RevisionNotFound" if root.parent.is_dir() else "RepoNotFound")
        found = root / unquote(path)
        if not (found.is_dir() if action == "tree" else found.is_file()):
            return refusal(404, "EntryNotFound")
        if action == "tree":
            return self.list_tree(root, found, target)
        stored = "/" + quote(str(found.relative_to(self.folder)))
        if found.stat().st_size <= LARGEST_IN_GIT:
            return Fault(307, {"Location": stored})
        return Fault(302, {"Location": f"{self.storage.url}{stored}?sig={self.signature}"})

    def list_tree(self, root, folder, target):
        query = dict(parse_qsl(target.query))
        paths = sorted(folder.rglob("*") if query["recursive"] == "true" else folder.iterdir())
        start, end = int(query.get("cursor", 0)), int(query.get("cursor", 0)) + PAGE_SIZE
        entries = [
            {"type": "file" if path.is_file() else "directory", "path": str(path.relative_to(root))}
            for path in paths[start:end]
        ]
        link = f"{self.pages_at}{target.path}?recursive={query['recursive']}&cursor={end}"
        headers = {"Link": f'<{link}>; rel="next"'} if end < len(paths) else {}
        return Fault(200, headers, json.dumps(entries).encode())
