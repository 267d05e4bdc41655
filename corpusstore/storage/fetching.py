"""The one way to ask a server for a file. No error or log holds a URL's login or query."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from corpusstore.storage.addresses import OFFLINE_VARIABLE, is_barred, is_loopback

_PIECE = 1 << 18
# The client's own messages quote the URL. The first of these that fits is said instead.
_CAUSES: dict[type[Exception], str] = {
    requests.exceptions.InvalidSchema: "only http and https are fetched",
    requests.exceptions.SSLError: "the server's certificate is not trusted",
    requests.exceptions.TooManyRedirects: "the redirects loop",
    ValueError: "the address is malformed",
    requests.RequestException: "the server cannot be reached",
}
_asking = ContextVar("asking", default=False)
_trust = cache(ssl.create_default_context)


class FetchError(Exception):
    """Its message is only the cause. `status` is the server's, if it answered."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _Adapter(HTTPAdapter):
    """Every request passes through it, also after a redirect."""

    def send(self, request: Any, *arguments: Any, **options: Any) -> requests.Response:
        if is_barred(request.url):
            raise FetchError(f"{OFFLINE_VARIABLE} is set")
        if is_loopback(request.url):
            options["proxies"] = {}
        return super().send(request, *arguments, **options)

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        """Trust the system's certificates too, where an institution puts its own."""
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, pool | ({"ssl_context": _trust()} if host["scheme"] == "https" else {})


@cache
def _session() -> requests.Session:
    """It keeps connections open, which saves the handshakes for each block of a store."""
    for name in "connectionpool", "connection", "util.retry":
        logging.getLogger(f"urllib3.{name}").addFilter(lambda _: not _asking.get())
    session = requests.Session()
    session.headers.update({"Accept-Encoding": "identity", "User-Agent": "corpusstore"})
    # A server may close an idle connection just as it is used again.
    again = Retry(1, connect=0, other=0, respect_retry_after_header=False)
    for scheme in "http://", "https://":
        session.mount(scheme, _Adapter(pool_maxsize=32, max_retries=again))
    return session


@contextmanager
def get(url: str, **headers: str) -> Iterator[requests.Response]:
    """An answer that holds the file, or the `Range` of it. Read it with `pieces`."""
    before = _asking.set(True)
    try:
        # Left to itself, requests drops a lone token, and prefers ~/.netrc to the URL's login.
        parts = urlsplit(url)
        user, password = (unquote_to_bytes(each or "") for each in (parts.username, parts.password))
        login: Any = (user, password) if user or password else None
        answer = _session().get(url, headers=headers, auth=login, stream=True, timeout=(10, 60))
    except tuple(_CAUSES) as error:
        raise FetchError(next(v for k, v in _CAUSES.items() if isinstance(error, k))) from None
    finally:
        _asking.reset(before)
    with answer:
        if (status := answer.status_code) != 200 and not (status == 206 and "Range" in headers):
            raise FetchError(f"the server answered with status {status}", status)
        yield answer


def pieces(answer: requests.Response) -> Iterator[bytes]:
    try:
        yield from answer.iter_content(_PIECE)
    except requests.RequestException:
        raise FetchError("the transfer broke off") from None
