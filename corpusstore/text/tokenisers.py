"""Tokenisers, and the normaliser that query words share with the corpus.

Ingest cuts bytes into strings at a tokeniser's `cuts`, and gives the tokeniser each distinct
string once. Many strings arrive in one text, a line each, so no token holds a newline.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from corpusstore.settings import NONE
from corpusstore.text.languages import DOTLESS_I, ELISIONS
from corpusstore.text.unspaced import with_words_parted

# Stored text is searched by the rules that read it. The first edition of the rules neither
# expanded ligatures nor divided scripts without spaces.
FIRST_EDITION, EDITION = 1, 2

_LETTER = r"[\p{L}\p{M}\p{N}]"
# A mark belongs to the character before it, so none starts a word: emoji end in one.
_WORD_WITH = rf"[\p{{L}}\p{{N}}]{_LETTER}*(?:(?:%s|[\u200c\u200d]+){_LETTER}+)*"
_WORD = _WORD_WITH % "['’]"
# Catalan has a dot within words, as in "col·legi".
_CATALAN_WORD = _WORD_WITH % "['’]|(?<=[lL])·(?=[lL])"
# From the first letter or digit of a string to the last, with that one's marks.
_STRIPPED = r"[\p{L}\p{N}](?:\S*[\p{L}\p{N}])?\p{M}*"
# What the tokeniser of tweets leaves of links and user names.
MASKS = "[LINK]", "[PERSON]"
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
# The Latin ligatures, and the long s.
LIGATURES = {each: unicodedata.normalize("NFKC", each) for each in "ﬀﬁﬂﬃﬄﬅﬆſ"}
# While text is split, this white space stands between tokens that touch.
_SEAM = "\f"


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

    Only a tokeniser that `finds_words` parts elisions and scripts without spaces. The others are
    for text whose tokens somebody has settled.
    """

    cuts: bytes
    pattern: str
    plain: bytes = (string.ascii_letters + string.digits).encode()
    invisible: str = "\N{SOFT HYPHEN}\N{WORD JOINER}"
    apostrophe: str = "'"
    mask: Callable[[str], str] = str
    revise: Callable[[str], str] = str
    finds_words: bool = False


_LETTERS = Tokeniser(
    _WHITESPACE,
    _STRIPPED,
    string.ascii_letters.encode(),
    revise=_reject_non_letters,
    finds_words=True,
)
TOKENISERS = {
    "words": Tokeniser(
        bytes(code for code in range(128) if not (chr(code).isalnum() or chr(code) == "'")),
        _WORD,
        finds_words=True,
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
    language: str = NONE
    raw: bool = False
    # Where two editions give the same tokens, they give the same corpus.
    edition: int = field(default=EDITION, compare=False)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        """From what a result has stored, among whatever other settings."""
        return cls(
            record["tokens"],
            record["keep_case"],
            record.get("language", NONE),
            record.get("raw", False),
            record.get("edition") or FIRST_EDITION,
        )

    def settings(self) -> dict[str, Any]:
        """Without the later ones at their defaults, which must not change a corpus's key."""
        found: dict[str, Any] = {"tokens": self.tokens, "keep_case": self.keep_case}
        if self.language != NONE:
            found["language"] = self.language
        return found | {"raw": True} if self.raw else found

    def record(self) -> dict[str, Any]:
        """What `of` takes."""
        return self.settings() | {"edition": self.edition}

    @property
    def expands_ligatures(self) -> bool:
        return self.edition > FIRST_EDITION and not self.raw

    def word(self, word: str) -> str:
        """A query or task word as the vocabulary would hold it.

        Of "l'eau" that is "eau", if the corpus's language parts the two, and of "l'" it is "l".
        """
        word = self._clean(word.strip())
        if _SEAM in (parted := self._part_elisions(word)) and not word.split()[1:]:
            word = parted.rstrip(f"'’{_SEAM}").rpartition(_SEAM)[2] or word
        return self._respell(word)

    def tokenise(self, text: str) -> list[str]:
        """The words that a corpus would have for `text`."""
        tokens = self.split(text)[1::2]
        return self.words(tokens).split("\t") if tokens else []

    def split(self, text: str) -> list[str]:
        """The text, cleaned and masked, in pieces. Those at odd places are its tokens."""
        import regex

        tokeniser = TOKENISERS[self.tokens]
        is_catalan = (self.tokens, self.language) == ("words", "ca")
        pattern = f"({_CATALAN_WORD if is_catalan else tokeniser.pattern})"
        text = tokeniser.mask(self._clean(text))
        # Left to itself, `regex` would hand the interpreter to another thread at every token.
        if not tokeniser.finds_words:
            return regex.split(pattern, text, concurrent=False)
        text = self._part_elisions(text.replace(_SEAM, " "))
        if self.edition > FIRST_EDITION:
            text = with_words_parted(text, _SEAM)
        pieces = regex.split(pattern, text, concurrent=False)
        if _SEAM in text:
            pieces[::2] = [gap.replace(_SEAM, "") for gap in pieces[::2]]
        return pieces

    def words(self, tokens: Sequence[str]) -> str:
        """The word of each token that `split` found, with tabs between them."""
        # Case is folded after splitting, since a final sigma depends on where the token ends.
        return self._respell(TOKENISERS[self.tokens].revise("\t".join(tokens)))

    def _clean(self, text: str) -> str:
        for character in TOKENISERS[self.tokens].invisible:
            text = text.replace(character, "")
        for ligature, letters in LIGATURES.items() if self.expands_ligatures else ():
            text = text.replace(ligature, letters)
        return unicodedata.normalize("NFC", text)

    def _part_elisions(self, text: str) -> str:
        if self.language not in ELISIONS or not TOKENISERS[self.tokens].finds_words:
            return text
        return re.sub(ELISIONS[self.language], rf"\g<0>{_SEAM}", text)

    def _respell(self, text: str) -> str:
        return self.fold(text.replace("’", TOKENISERS[self.tokens].apostrophe))

    def fold(self, text: str) -> str:
        """Tokens in the corpus's letter case."""
        if self.keep_case:
            return text
        if self.language in DOTLESS_I:
            text = text.replace("I", "ı")
        # Python would turn the Turkish İ into i and a combining dot, which nobody types.
        text = unicodedata.normalize("NFC", text.replace("İ", "i").lower())
        if self.tokens == "tweet":
            return re.sub(
                r"(?<!\S)\[(?:l[iı]nk|person)\](?!\S)", lambda mark: mark[0].upper(), text
            )
        return text
