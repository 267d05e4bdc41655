"""A store's files on S3."""

import base64
import hashlib
import os
import time
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any

from corpusstore.errors import StoreError
from corpusstore.storage.addresses import OFFLINE_VARIABLE, is_barred
from corpusstore.storage.folder import FileState
from corpusstore.storage.ranges import RangedFile

_MOST_KEYS = 1000
# Seconds to wait after each conflict between conditional writes.
_PAUSES = 0.1, 0.3, 1, 3, 10


class Bucket:
    """The methods are those of `Location`, which explains them."""

    def __init__(self, root: str, options: Mapping[str, Any]) -> None:
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise StoreError("Stores on S3 need s3fs; run: pip install s3fs") from None
        # Cached listings would hide what other processes commit. To read a file in concurrent
        # parts, s3fs would first ask for its size, which doubles the requests.
        self.system = S3FileSystem(**{"max_concurrency": 1, **options, "use_listings_cache": False})
        self._root = root.rstrip("/")
        if is_barred(self._endpoint()):
            raise StoreError(
                f"Cannot reach s3://{root} while {OFFLINE_VARIABLE} is set; unset that, or for a "
                "server on this machine set AWS_ENDPOINT_URL."
            )

    def _endpoint(self) -> str:
        """Empty for Amazon's own. To ask the client would send it looking for credentials."""
        return (
            self.system.client_kwargs.get("endpoint_url")
            or self.system.endpoint_url
            or os.environ.get("AWS_ENDPOINT_URL_S3")
            or os.environ.get("AWS_ENDPOINT_URL", "")
        )

    def writable(self) -> bool:
        """Only an attempt can tell what a bucket's policy allows."""
        probe = f".{uuid.uuid4().hex}"
        try:
            self.write({probe: b""})
        except PermissionError:
            return False
        with suppress(PermissionError):  # Some buckets allow adding only.
            self.delete([probe])
        return True

    def read(self, path: str, start: int, stop: int | None) -> bytes | None:
        if start == stop:  # S3 ignores an empty range, and sends everything.
            return b""
        with suppress(FileNotFoundError):
            return self.system.cat_file(f"{self._root}/{path}", start=start or None, end=stop)
        return None

    def open(self) -> IO[bytes] | None:
        """The address itself, as one file."""
        with suppress(FileNotFoundError):
            size = self.system.size(self._root)
            return RangedFile.open(partial(self.system.cat_file, self._root, None), size)
        return None

    def children(self, group: str) -> list[str]:
        with suppress(FileNotFoundError):
            paths = self.system.ls(f"{self._root}/{group}".rstrip("/"), detail=False)
            # Consoles and sync tools mark a folder by an object whose name ends in a slash.
            return [path.rpartition("/")[2] for path in paths if not path.endswith("/")]
        return []

    def files(self, group: str) -> dict[str, FileState]:
        found = self.system.find(f"{self._root}/{group}", detail=True)
        return {
            path.removeprefix(f"{self._root}/"): FileState(
                it["size"], it["LastModified"].timestamp()
            )
            for path, it in found.items()
            if it["type"] == "file" and not path.endswith("/")
        }

    def write(self, files: Mapping[str, bytes | memoryview]) -> None:
        self.system.pipe({f"{self._root}/{path}": bytes(data) for path, data in files.items()})

    def replace(self, path: str, content: bytes) -> None:
        self.write({path: content})

    def create(self, path: str, content: bytes) -> None:
        for pause in (*_PAUSES, None):
            try:
                self.system.pipe_file(f"{self._root}/{path}", content, mode="create")
            except OSError as error:
                # s3fs knows a lost race only by a detail that not every server sends.
                code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
                if code == "ConditionalRequestConflict" and pause:  # Nobody has won yet.
                    time.sleep(pause)
                    continue
                if code != "PreconditionFailed":
                    raise
            return

    def sync(self, paths: Collection[str]) -> None:
        """What S3 has acknowledged is safe already."""

    def delete(self, paths: Collection[str]) -> None:
        self.system.s3.meta.events.register("before-sign.s3.DeleteObjects", _add_md5, "md5")
        # s3fs's `rm` would read a store's address as a pattern, and match its neighbours.
        keys = [{"Key": f"{self._root}/{path}".partition("/")[2]} for path in paths]
        for first in range(0, len(keys), _MOST_KEYS):
            batch = {"Objects": keys[first : first + _MOST_KEYS], "Quiet": True}
            bucket = self._root.partition("/")[0]
            answer = self.system.call_s3("delete_objects", Bucket=bucket, Delete=batch)
            for error in answer.get("Errors", []):
                raise PermissionError(error["Message"])


def _add_md5(request: Any, **_: Any) -> None:
    """Some servers demand this header, where botocore now sends only a newer kind of checksum."""
    if "Content-MD5" not in request.headers:
        checksum = hashlib.md5(request.body, usedforsecurity=False).digest()
        request.headers["Content-MD5"] = base64.b64encode(checksum).decode()
