"""Tokenisers, and the normaliser that query words share with the corpus.

Ingest cuts bytes into strings at a tokeniser's `cuts`, and gives the tokeniser each distinct
string once. Many strings arrive in one text, a line each, so no token holds a newline.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

_LETTER = r"[\p{L}\p{M}\p{N}]"
# A mark belongs to the character before it, so none starts a word: emoji end in one.
_WORD = rf"[\p{{L}}\p{{N}}]{_LETTER}*(?:(?:['’]|[\u200c\u200d]+){_LETTER}+)*"
# From the first letter or digit of a string to the last, with that one's marks.
_STRIPPED = r"[\p{L}\p{N}](?:\S*[\p{L}\p{N}])?\p{M}*"
# In a tweet, a hash sign separates tokens as a space does.
_IN_TWEET = rf"\[(?:LINK|PERSON)\](?!\S)|{_STRIPPED}".replace(r"\S", r"[^\s#＃]")
_IN_LETTERS = r"\p{L}\p{M}\p{P}$+<=>^`|~\u200c\u200d"
_WHITESPACE = bytes(code for code in range(128) if chr(code).isspace())
# Stands for a token that keeps its position but is no word. No text holds it.
REJECTED = "\0"
# In annotated text, this stands between a token's chosen form and its word as it was written.
# Punctuation has no form, and so is no token.
AS_WRITTEN = "\x1f"
_ANNOTATED = rf"(?<![^\t\n])[^\p{{L}}\p{{N}}\t\n{AS_WRITTEN}]*+[\p{{L}}\p{{N}}][^\t\n]*"


def _mask_tweet(text: str) -> str:
    import regex  # Queries only normalise, and are spared this import.

    text = regex.sub(r"(?i)https?://\S+|(?<![\w.])www\.\S+", " [LINK] ", text)
    return regex.sub(r"(?<!\w)[@＠][A-Za-z0-9_]+(?:['’]s\b)?", " [PERSON] ", text)


def _reject_non_letters(tokens: str) -> str:
    import regex

    return regex.sub(rf"(?<![^\t])[{_IN_LETTERS}]*+[^\t][^\t]*", REJECTED, tokens)


def _chosen_forms(tokens: str) -> str:
    return re.sub(rf"{AS_WRITTEN}[^\t]*", "", tokens)


@dataclass(frozen=True)
class Tokeniser:
    """`cuts` are bytes that always end a token. A string of `plain` bytes is a token as it stands.

    From any other string, the `invisible` characters are removed, and `mask` hides what must not be
    kept. Each match of `pattern` is then a token. `revise` is given the tokens with tabs between
    them, and may change any. In its word, a token's curly apostrophes become `apostrophe`.
    """

    cuts: bytes
    pattern: str
    plain: bytes = (string.ascii_letters + string.digits).encode()
    invisible: str = "\N{SOFT HYPHEN}\N{WORD JOINER}"
    apostrophe: str = "'"
    mask: Callable[[str], str] = str
    revise: Callable[[str], str] = str


_LETTERS = Tokeniser(
    _WHITESPACE, _STRIPPED, string.ascii_letters.encode(), revise=_reject_non_letters
)
TOKENISERS = {
    "words": Tokeniser(
        bytes(code for code in range(128) if not (chr(code).isalnum() or chr(code) == "'")), _WORD
    ),
    "letters": _LETTERS,
    "tweet": replace(_LETTERS, pattern=_IN_TWEET, mask=_mask_tweet),
    "whitespace": Tokeniser(_WHITESPACE, r"[^\s\x1c-\x1f]+", invisible="\ufeff", apostrophe="’"),
    # Token lists from Python, joined by tabs. Their tokens may hold spaces.
    "given": Tokeniser(b"\t\n", r"[^\t\n]+", invisible="", apostrophe="’"),
    # The tokens of annotated text and n-grams, joined by tabs.
    "annotated": Tokeniser(b"\t\n", _ANNOTATED, revise=_chosen_forms),
}


@dataclass(frozen=True)
class Normaliser:
    """Spells text as a corpus spells it."""

    tokens: str
    keep_case: bool

    def word(self, word: str) -> str:
        """A query or task word as the vocabulary would hold it."""
        return self._respell(self._clean(word.strip()))

    def tokenise(self, text: str) -> list[str]:
        """The words that a corpus would have for `text`."""
        tokens = self.split(text)[1::2]
        return self.words(tokens).split("\t") if tokens else []

    def split(self, text: str) -> list[str]:
        """The text, cleaned and masked, in pieces. Those at odd places are its tokens."""
        import regex

        tokeniser = TOKENISERS[self.tokens]
        return regex.split(f"({tokeniser.pattern})", tokeniser.mask(self._clean(text)))

    def words(self, tokens: Sequence[str]) -> str:
        """The word of each token that `split` found, with tabs between them."""
        # Case is folded after splitting, since a final sigma depends on where the token ends.
        return self._respell(TOKENISERS[self.tokens].revise("\t".join(tokens)))

    def _clean(self, text: str) -> str:
        for character in TOKENISERS[self.tokens].invisible:
            text = text.replace(character, "")
        return unicodedata.normalize("NFC", text)

    def _respell(self, text: str) -> str:
        return self.fold(text.replace("’", TOKENISERS[self.tokens].apostrophe))

    def fold(self, text: str) -> str:
        """Tokens in the corpus's letter case."""
        if self.keep_case:
            return text
        # Python would turn the Turkish İ into i and a combining dot, which nobody types.
        text = unicodedata.normalize("NFC", text.replace("İ", "i").lower())
        if self.tokens == "tweet":
            return re.sub(r"(?<!\S)\[(?:link|person)\](?!\S)", lambda mark: mark[0].upper(), text)
        return text
