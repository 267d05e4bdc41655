"""What the tests must know of the operating system."""

import ctypes
import re
import shlex
import sys

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
_QUOTED = r"""'([^']*)'|"((?:`.|""|[^"`])*)\""""


def split_command(command):
    """The arguments that the system's shell would pass on: Bash's, or PowerShell's on Windows."""
    if not IS_WINDOWS:
        return shlex.split(command)
    words = re.finditer(rf"(?:{_QUOTED}|\S)+", command)
    return [re.sub(_QUOTED, _unquoted, word[0]) for word in words]


def _unquoted(match):
    return match[1] if match[2] is None else re.sub(r'`(.)|"(")', r"\1\2", match[2])
