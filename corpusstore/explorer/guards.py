"""What keeps other sites, and other users of the machine, from reading the corpus.

The secret is the first part of every address. A cookie would not do, since a browser sends it to
every port of the host, and so to any other user's server.
"""

import re
import secrets
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from flask import Request, Response

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    # A figure's shapes carry their styles as attributes.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = (
    "This is not the explorer's address. Open the whole address that it printed when it started. "
    "Each start makes a new one."
)


class Guard:
    """Passes on only the requests that hold the `secret`, and come from the user's own pages."""

    def __init__(self, application: WSGIApplication, secret: str) -> None:
        self._application, self._secret = application, secret

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start_guarded(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start_response(status, [*headers, *_HEADERS.items()], *error)

        is_allowed = _is_from_user(Request(environ)) and secrets.compare_digest(
            (shift_path_info(environ) or "").encode(), self._secret.encode()
        )
        refusal = Response(_REFUSAL, 403, mimetype="text/plain")
        return (self._application if is_allowed else refusal)(environ, start_guarded)


def _is_from_user(request: Request) -> bool:
    """Another site may lead to a page, as the file that opens the browser does, and no more."""
    headers = request.headers
    host = headers.get("Host", "")
    is_own = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    opens_page = headers.get("Sec-Fetch-Dest") == "document"
    has_own_origin = headers.get("Origin") in (None, f"http://{host}")
    return bool(_LOOPBACK.fullmatch(host)) and (is_own or opens_page) and has_own_origin
