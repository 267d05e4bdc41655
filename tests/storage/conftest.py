import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from reference import topical_text

import corpusstore as cs


class PlainHandler(SimpleHTTPRequestHandler):
    """Gives no listings, and ranges only if the server's `ranges` is set."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        file, wanted = Path(self.translate_path(self.path)), self.headers.get("Range")
        if not file.is_file():
            return self.send_error(404)
        content = whole = file.read_bytes()
        self.send_response(206 if wanted and self.server.ranges else 200)
        if wanted and self.server.ranges:
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            last = min(last, first + 30_000) if self.server.ranges == "short ranges" else last
            size = "*" if self.server.ranges == "no size" else len(whole)
            self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
            content = whole[first : last + 1]
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.server.sent += len(content)
        self.wfile.write(content[: self.server.most])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves the test's folder on loopback."""
    handler = partial(PlainHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.sent, server.ranges, server.most = [], 0, False, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def halves(tmp_path_factory):
    """A store, not to be changed, with a corpus and its counts and factors in two splits."""
    store = cs.open_store(tmp_path_factory.mktemp("halves"))
    cs.build(store, [*topical_text(lines=200), "naïve " * 5], name="topics", splits=2, rank=4)
    return store
