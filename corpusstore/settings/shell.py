"""Quoting for the commands that messages suggest."""

import shlex


def shell_quote(text: str) -> str:
    """`text` as one argument of a command that the user can paste into their shell."""
    return shlex.quote(text)
