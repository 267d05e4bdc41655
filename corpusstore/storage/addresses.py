"""URLs: which may be contacted, and how they are shown."""

import ipaddress
import os
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

OFFLINE_VARIABLE = "CORPUSSTORE_OFFLINE"
# Parts of a query that choose a file. Any other may be a token or a signature.
_HARMLESS = re.compile(r"(dl|download|export|format|gid|id|persistentId|raw|version)=[^;?]*")
# Zenodo and others put a verb after a file's name.
_ACTION = re.compile(r"(://[^/]*/.*\.[a-zA-Z]\w*)/(?:content|download)/?$")


def is_url(address: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", address))


def public(address: str) -> str:
    """`address` without whatever could be a credential."""
    if not is_url(address):
        return address
    scheme, _, rest = address.partition("://")
    # A password may hold a bare "/", "?" or "#", which makes it look like a port and a path.
    rest = re.sub(r"^(?:[^/?#:[]*:(?!\d+/).*|[^/?#]*)@", "", rest, flags=re.DOTALL)
    place, _, query = rest.partition("#")[0].partition("?")
    kept = "&".join(filter(_HARMLESS.fullmatch, query.split("&")))
    return f"{scheme}://{place}" + (f"?{kept}" if kept else "")


def file_name(address: str) -> str:
    """The name of the file at an address, as one that cannot leave its folder."""
    if is_url(address):
        address = unquote(public(address).partition("?")[0])
        address = _ACTION.sub(r"\1", address)
    last = re.split(r"[/\\]", address.rstrip("/"))[-1]
    return re.sub(r"[^\w.+-]", "_", last)[-100:].lstrip(".") or "file"


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        # HTTP clients end the host at a backslash, and urlsplit does not.
        host = urlsplit(url.replace("\\", "/")).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def is_barred(url: str) -> bool:
    """Whether the user has ruled out contacting `url`."""
    offline = os.environ.get(OFFLINE_VARIABLE, "").lower() not in ("", "0", "false", "no")
    return offline and not is_loopback(url)
