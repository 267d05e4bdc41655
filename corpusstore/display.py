"""How messages show users' text, sizes, and the commands that they suggest."""

import logging
import re
import shlex
import sys
from collections.abc import Sequence

_IS_WINDOWS = sys.platform == "win32"
# PowerShell would cut a bare word that starts with a hyphen at its first dot or colon.
_BARE_ON_WINDOWS = re.compile(r"[\w.\\/][\w.\\/:=+-]*|-[\w-]+")
# Control codes and direction overrides, with which a word could rewrite the screen.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` made safe to show in a terminal, with escapes that JSON reads back."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def make_notice_inert(record: logging.LogRecord) -> bool:
    """A filter for the logger `corpusstore`, whose notices may quote users' text."""
    record.msg, record.args = inert(record.getMessage()), ()
    return True


def format_bytes(size: float) -> str:
    """A size as people read it."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 1000)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} bytes"


def shell_quote(text: str) -> str:
    """`text` as one argument of a command that the user can paste into their shell."""
    return _windows_quote(text) if _IS_WINDOWS else shlex.quote(text)


def shell_program(path: str) -> str:
    """`path` as the start of a command. PowerShell runs a quoted path only after an ampersand."""
    quoted = shell_quote(path)
    return f"& {quoted}" if _IS_WINDOWS and quoted != path else quoted


def _windows_quote(text: str) -> str:
    """Double quotes, which PowerShell and cmd share. Where the two differ, PowerShell decides."""
    if _BARE_ON_WINDOWS.fullmatch(text):
        return text
    escaped = re.sub("[`$“”„]", r"`\g<0>", text).replace('"', '""')
    # A folder's last backslash would escape the closing quote. A slash names the same folder.
    return '"{}"'.format(re.sub(r"\\\Z", "/", escaped))


def first_few(texts: Sequence[str], limit: int) -> str:
    """For a message: the first of `texts`, and how many more there are."""
    first = ", ".join(texts[:limit])
    return f"{first} and {len(texts) - limit:,} more" if len(texts) > limit else first
