"""Users' text, made safe to show in a terminal."""

import re

# Control codes and direction overrides, with which a word could rewrite the screen.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` with those characters escaped, in a way that JSON reads back."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
