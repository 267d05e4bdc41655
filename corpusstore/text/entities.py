"""HTML's entities. Helper processes need these, and must not wait for Numba as `markup.py` does."""

import html
from html.entities import html5


def entity_character(name: str) -> str | None:
    """What a name such as "amp;" or "#38;" stands for, if anything."""
    # Left to itself, `unescape` would find &not in "&notes;". It drops control characters.
    return (html.unescape(f"&{name}") or " ") if name.startswith("#") else html5.get(name)
