"""The one way to ask a server for a file. No error or log holds a URL's login or query."""

import logging
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from corpusstore.storage.addresses import OFFLINE_VARIABLE, is_barred, is_loopback

CONTACT_VARIABLE = "CORPUSSTORE_CONTACT"
_PIECE = 1 << 18
_BUSY = 429, 502, 503, 504
_RETRIES = 5
# Seconds. Rate limits are commonly counted over a minute, or over five.
_LONGEST_WAIT = 300
_NOTICEABLE_WAIT = 5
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
_log = logging.getLogger("corpusstore")


class FetchError(Exception):
    """Its message is only the cause. `status` is the server's, if it answered."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status, self.is_busy = status, status in _BUSY


class _Retry(Retry):
    """Waits as long as a busy server asks, unless that is longer than a user would."""

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        try:
            seconds = super().get_retry_after(response) or 0
        except (InvalidHeader, ValueError, OverflowError):
            return None
        if seconds > _LONGEST_WAIT:
            raise FetchError(
                f"the server is busy (status {response.status}) and asks for a wait of over "
                f"{_LONGEST_WAIT // 60} minutes; try again later",
                response.status,
            )
        if seconds >= _NOTICEABLE_WAIT:
            _log.warning("The server is busy; waiting %.0f seconds, as it asks.", seconds)
        return seconds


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
    session.headers.update({"Accept-Encoding": "identity"})
    again = _Retry(
        _RETRIES,
        connect=0,
        read=1,  # A server may close an idle connection just as it is used again.
        other=0,
        status_forcelist=_BUSY,
        backoff_factor=0.5,
        raise_on_status=False,
    )
    for scheme in "http://", "https://":
        session.mount(scheme, _Adapter(pool_maxsize=32, max_retries=again))
    return session


@cache
def _user_agent(contact: str) -> str:
    """In the form that Wikimedia asks for: the program, whom to contact, and the library."""
    comment = f" ({quote(contact, ' @:/;,+=?&#%', errors='replace')})" if contact else ""
    return f"corpusstore/{version('corpusstore')}{comment} {requests.utils.default_user_agent()}"


@contextmanager
def get(url: str, **headers: str) -> Iterator[requests.Response]:
    """An answer that holds the file, or the `Range` of it. Read it with `pieces`."""
    contact = os.environ.get(CONTACT_VARIABLE, "").strip()
    headers["User-Agent"] = _user_agent(contact)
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
            cure = "; try again later" if status in _BUSY else ""
            if status in (403, 429) and not contact:
                cure += f"; if it wants contact details, set {CONTACT_VARIABLE} to your e-mail"
            raise FetchError(f"the server answered with status {status}{cure}", status)
        yield answer


def is_encoded(answer: requests.Response) -> bool:
    """Whether the body is sent compressed, which some servers do although we ask them not to."""
    return bool(re.search("gzip|deflate|br|zstd", answer.headers.get("Content-Encoding", ""), re.I))


def pieces(answer: requests.Response, decode: bool = True) -> Iterator[bytes]:
    """The body, with its Content-Encoding undone or else as it was sent."""
    try:
        yield from answer.raw.stream(_PIECE, decode_content=decode)
    except HTTPError:
        raise FetchError("the transfer broke off") from None
