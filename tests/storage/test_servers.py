"""Servers that are busy, that hide their files' names, or that compress what they send."""

import base64
import bz2
import gzip
import hashlib
import io
import lzma
import os
import subprocess
import sys
import tarfile
import threading
import uuid
import zipfile
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openpyxl
import pytest
import requests
from reference import segments_of
from urllib3.util import retry

import corpusstore as cs
from corpusstore.catalog.downloads import download, fetch_url
from corpusstore.catalog.names import use_catalogs
from corpusstore.errors import StoreError, UnavailableError
from corpusstore.storage.location import Location
from corpusstore.text.compression import zstd

TEXT, SEGMENTS = b"a b\nc\n", [["a", "b"], ["c"]]
ENTRY = "mine: {{kind: {}, description: D, address: '{}', sha256: '{}', licence: L, citation: C}}"


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `faults` first, and then its `files`, in ranges if asked."""

    def do_GET(self):
        self.server.asked.append(self.headers)
        status, headers, body = (self.server.faults and self.server.faults.pop(0)) or self.file()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def file(self):
        if self.path not in self.server.files:
            return 404, {}, b""
        body, headers = self.server.files[self.path]
        if not (wanted := self.headers.get("Range")):
            return 200, headers, body
        first, last = map(int, wanted.removeprefix("bytes=").split("-"))
        sent = {"Content-Range": f"bytes {first}-{last}/{len(body)}"}
        return 206, headers | sent, body[first : last + 1]

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.faults, server.files = [], [], {}
        server.url = f"http://127.0.0.1:{server.server_port}"

        def put(path, body, **headers):
            server.files[path] = body, {k.replace("_", "-"): v for k, v in headers.items()}
            return server.url + path

        server.put = put
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """What urllib3 would have slept."""
    slept = []
    clock = type("Clock", (), {"sleep": slept.append, "time": lambda: 1_000_000_000})
    monkeypatch.setattr(retry, "time", clock)
    return slept


@pytest.fixture(scope="module")
def published(halves, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    for name in "p", "p.h5":
        cs.publish(halves, folder / name)
    return folder


def offer(host, path, source, pack=bytes, **headers):
    """Serve a file, or all the files of a folder."""
    for file in filter(Path.is_file, [source, *source.rglob("*")]):
        below = "" if file == source else f"/{file.relative_to(source).as_posix()}"
        host.put(path + below, pack(file.read_bytes()), **headers)
    return host.url + path


def neighbours(store):
    return cs.open_store(store).find_vectors().neighbours("a0").to_dict()


def busy(status, wait=None):
    return status, {} if wait is None else {"Retry-After": wait}, b"Busy"


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("wait", "slept"),
    [("7", [7, 7]), (formatdate(1_000_000_060, usegmt=True), [60, 60]), ("soon", [1]), (None, [1])],
)
def test_a_download_waits_as_a_busy_server_asks(host, waits, status, wait, slept):
    host.faults += [busy(status, wait)] * 2
    assert (fetch_url(host.put("/a.txt", TEXT)).read_bytes(), waits) == (TEXT, slept)


@pytest.mark.parametrize("wait", ["86400", "9" * 30, "Fri, 31 Dec 2999 23:59:59 GMT"])
def test_an_absurd_wait_is_refused_at_once(host, waits, wait):
    host.faults.append(busy(429, wait))
    with pytest.raises(UnavailableError, match=r"over 5 minutes; try again later"):
        fetch_url(host.put("/a.txt", TEXT))
    assert (waits, len(host.asked)) == ([], 1)


def test_a_server_that_stays_busy_is_given_up(host, waits):
    host.faults += [busy(503, "2")] * 99
    with pytest.raises(StoreError, match="status 503; try again later"):
        cs.open_store(f"{host.url}/store")
    assert waits == [2] * 5


def test_a_catalog_and_its_file_come_from_a_busy_server(host, waits):
    entry = ENTRY.format("corpus", host.put("/a.txt", TEXT), hashlib.sha256(TEXT).hexdigest())
    host.faults += [busy(429, "1"), None, busy(503, "2")]
    with use_catalogs(host.put("/catalog.yaml", entry.encode())):
        assert (cs.fetch("mine")["mine"].read_bytes(), waits) == (TEXT, [1, 2])


@pytest.mark.parametrize("name", ["p", "p.h5"])
def test_a_store_answers_though_every_request_is_first_refused(
    host, waits, halves, published, name
):
    host.faults += [busy(429, "1"), None, busy(503, "1"), None] * 200
    assert neighbours(offer(host, f"/{name}", published / name)) == neighbours(halves)
    assert len(waits) == len(host.asked) / 2


def test_a_fault_while_hdf5_opens_ends_in_one_line_and_no_crash(host, published):
    host.faults += [None] + [busy(503, "86400")] * 9
    address = offer(host, "/p.h5", published / "p.h5")
    command = sys.executable, "-m", "corpusstore", "ls", "--store", address
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, len(ended.stderr.splitlines())) == (2, 1)
    assert "status 503" in ended.stderr


@pytest.mark.parametrize("path", ["/files/p.h5/content", "/files/123"])
def test_an_hdf5_store_needs_no_suffix(host, halves, published, path):
    address = offer(host, path, published / "p.h5")
    checksum = hashlib.sha256((published / "p.h5").read_bytes()).hexdigest()
    Path("catalog.yaml").write_text(ENTRY.format("store", address, checksum))
    assert neighbours(address) == neighbours("mine") == neighbours(halves)


@pytest.mark.parametrize("name", ["p", "p.h5"])
def test_a_store_may_be_compressed_for_the_transfer(host, halves, published, name):
    address = offer(host, "/123", published / name, gzip.compress, Content_Encoding="gzip")
    assert neighbours(address) == neighbours(halves)


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", content)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("a.txt")).size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped, tarred]
)
def test_corpora_and_vectors_are_unpacked_by_their_first_bytes(host, store, pack):
    assert segments_of(cs.ingest(store, host.put("/content", pack(TEXT)))) == SEGMENTS
    vectors = cs.import_file(store, host.put("/v1.2", pack(b"a 1 0\nb 3 4\n")))
    assert vectors.similarity("a", "b").similarity[0] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("path", "headers", "name"),
    [
        ("/files/rows.csv/content", {}, "rows.csv"),
        ("/123", {"Content_Disposition": 'attachment; filename="../rows.csv"'}, "rows.csv"),
        ("/get.php", {"Content_Disposition": "attachment; filename*=UTF-8''r.csv"}, "r.csv"),
        ("/export", {"Content_Type": "text/csv; charset=utf-8"}, "export.csv"),
    ],
)
def test_a_table_is_known_by_what_the_server_says_of_it(host, store, path, headers, name):
    url = host.put(path, b"year,text\n1900,a b\n", **headers)
    corpus = cs.ingest(store, url)
    assert (segments_of(corpus), list(corpus.documents().path)) == ([["a", "b"]], [name])
    host.files.clear()
    assert fetch_url(url).name == name


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_tasks_and_workbooks_need_no_suffix(host, store):
    assert set(cs.load_task(host.put("/1", b"a\tb\t1\na\tc\t2\nb\tc\t3\n")).words) == set("abc")
    table = host.put("/2", workbook(["file", "year"], ["a", 1900]))
    corpus = cs.ingest(store, host.put("/a.txt", TEXT), metadata=table)
    assert list(corpus.documents().year) == ["1900"]


@pytest.mark.parametrize(
    ("name", "layers", "kept"),
    [("a.txt.gz", 1, 1), ("a.txt.gz", 2, 1), ("a.txt", 1, 0), ("a.txt.gz/content", 1, 1)],
)
def test_content_encoding_is_undone_unless_it_is_the_files_own(host, store, name, layers, kept):
    forms = [TEXT, once := gzip.compress(TEXT), gzip.compress(once)]
    url = host.put(f"/{name}", forms[layers], Content_Encoding="gzip")
    assert segments_of(cs.ingest(store, url)) == SEGMENTS
    download(url, Path("pinned/file"), hashlib.sha256(forms[kept]).hexdigest(), None, True)
    assert Path("pinned/file").read_bytes() == forms[kept]


def test_a_new_file_on_a_server_with_the_old_time_and_size_gives_the_new_text(host, store):
    same = {"Last_Modified": formatdate(0, usegmt=True), "ETag": '"5f000000-3"'}
    for text in "old", "new":
        url = host.put("/a.txt", text.encode(), **same)
        assert segments_of(cs.ingest(store, url, replace=True)) == [[text]]


def test_a_file_is_not_downloaded_again_while_its_server_gives_the_same_hash(host):
    for sent, hashed in (b"one", b"one"), (b"not read", b"one"), (b"two", b"two"):
        url = host.put("/a.txt", sent, ETag=f'"{hashlib.sha256(hashed).hexdigest()}"')
        assert fetch_url(url).read_bytes() == hashed


def test_requests_name_the_release_and_the_users_own_contact(host, monkeypatch):
    url = host.put("/a.txt", TEXT)
    host.faults.append(busy(403))
    with pytest.raises(UnavailableError, match="set CORPUSSTORE_CONTACT"):
        fetch_url(url)
    monkeypatch.setenv("CORPUSSTORE_CONTACT", "zoë@example.org\n")
    fetch_url(url)
    bare, signed = (headers["User-Agent"].split() for headers in host.asked)
    assert bare[0].startswith("corpusstore/0.")
    assert signed == [bare[0], "(zo%C3%AB@example.org)", bare[1]]


class StrictS3(BaseHTTPRequestHandler):
    """Stands before the test's S3 server. It is busy at first, and wants Content-MD5 to delete."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        md5 = base64.b64encode(hashlib.md5(body).digest()).decode()
        if self.server.faults:
            return self.send_error(self.server.faults.pop())
        if self.path.endswith("?delete") and self.headers.get("Content-MD5") != md5:
            return self.send_error(400, "MissingContentMD5")
        url = self.server.behind + self.path
        answer = requests.request(self.command, url, headers=dict(self.headers), data=body)
        self.send_response_only(answer.status_code)
        for header in answer.headers.items():
            self.send_header(*header)
        self.end_headers()
        return self.wfile.write(answer.content)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = relay
    protocol_version = "HTTP/1.1"
    log_message = Handler.log_message


def test_s3_may_be_busy_and_want_content_md5(s3_server):
    address = f"{s3_server}/{uuid.uuid4().hex}"
    with ThreadingHTTPServer(("127.0.0.1", 0), StrictS3) as server:
        server.behind, server.faults = os.environ["AWS_ENDPOINT_URL"], [429, 503]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            store = cs.open_store(
                address, {"endpoint_url": f"http://127.0.0.1:{server.server_port}"}
            )
            counts = cs.count(cs.ingest(store, ["a b"]), min_count=1)
            assert counts.info()["cells"] == 2
            cs.remove(store, "corpus", derived=True)
        finally:
            server.shutdown()
    left = {path.partition("/")[0] for path in Location(address).files("")}
    assert (len(cs.open_store(address).ls()), server.faults) == (0, [])
    assert left == {"zarr.json", "corpusstore"}
