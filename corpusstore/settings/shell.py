"""Quoting for the commands that messages suggest."""

import re
import shlex
import sys

_IS_WINDOWS = sys.platform == "win32"
# PowerShell would cut a bare word that starts with a hyphen at its first dot or colon.
_BARE_ON_WINDOWS = re.compile(r"[\w.\\/][\w.\\/:=+-]*|-[\w-]+")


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
