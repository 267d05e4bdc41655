"""Scripts that are written without spaces, whose words ICU finds with its dictionaries."""

from functools import cache
from typing import Any

_SCRIPTS = "".join(rf"\p{{scx={name}}}" for name in ("Han", "Hiragana", "Katakana")) + "".join(
    rf"\p{{{name}}}" for name in ("Thai", "Lao", "Khmer", "Myanmar")
)
# No character before this one belongs to those scripts.
_FIRST = "\N{THAI CHARACTER KO KAI}"


@cache
def _run() -> Any:
    import regex

    letter = rf"[[{_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]&&[{_FIRST}-\U0010ffff]]"
    return regex.compile(rf"({letter}[{letter}\p{{M}}]*)", regex.VERSION1)


def with_words_parted(text: str, separator: str) -> str:
    """`text` with `separator` around each word of such a script.

    ICU sees each run of letters alone, so its words do not depend on what stands around it.
    """
    if text.isascii() or len(parts := _run().split(text)) == 1:
        return text
    from icu4py.breakers import WordBreaker

    words = separator.join(WordBreaker("\n".join(parts[1::2]), "und"))
    parts[1::2] = words.split(f"{separator}\n{separator}")
    return separator.join(parts)
