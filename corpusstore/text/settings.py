"""The settings of ingest."""

import re
from dataclasses import dataclass, replace
from typing import Any

from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import (
    ENCODING,
    FILE,
    FLAG,
    NONE,
    TEXT,
    WORDS,
    Kind,
    choice,
    or_none,
    whole,
)
from corpusstore.text.known_formats import FORMATS

_FORMATS = choice("auto", *FORMATS)
_NAMED = choice("words", "letters", "tweet", "whitespace")
_TOKENISER = replace(
    _NAMED,
    expected=f"{_NAMED.expected}, or from Python a function",
    parse=lambda value: value if callable(value) else _NAMED.parse(value),
)
# A region, as in pt-BR, changes none of the rules.
_LANGUAGE = Kind(
    "CODE", "a language's code", lambda value: re.split("[-_]", value)[0].lower() or None
)


@dataclass(frozen=True)
class IngestSettings(Settings):
    """How files become tokens."""

    title = "Reading"

    format: str = declare(
        "auto",
        replace(_FORMATS, placeholder="NAME"),
        f"The reader, {_FORMATS.expected}; auto goes by a file's suffix and first bytes.",
        always=True,
    )
    tokens: Any = declare(
        "words",
        _TOKENISER,
        "The tokeniser; whitespace is for text that is already tokenised.",
        always=True,
    )
    boundary: str = declare(
        "auto",
        choice("auto", "line", "paragraph", "document"),
        "What no window crosses; auto is line, or paragraph in hard-wrapped documents.",
        always=True,
    )
    keep_case: bool = declare(False, FLAG, "Do not lower-case.", always=True)
    language: str = declare(
        NONE,
        or_none(_LANGUAGE),
        "The text's language, such as fr or tr. It brings its elisions and letter case, and is "
        "what auto means for --stem, --lemmatise, --delete and --stop-contexts.",
    )
    raw: bool = declare(
        False,
        FLAG,
        "Do not clean: keep markup, line-end hyphens, ligatures, base64 and Gutenberg's licence.",
    )
    encoding: str = declare("utf-8", ENCODING, "The encoding of text files.", always=True)
    text_field: str | None = declare(
        None, TEXT, "The field of records that holds the text; the others become metadata."
    )
    metadata: str | None = declare(None, FILE, "A CSV or TSV table with a row for each file.")
    columns: str | None = declare(
        None, TEXT, "The columns of vertical, tagged or id-text files, such as word,pos,lemma."
    )
    form: str = declare(
        "word", choice("word", "lemma", "lemma-pos"), "What annotated text gives for each token."
    )
    drop_duplicates: bool = declare(False, FLAG, "Drop segments that repeat an earlier one.")
    require_words: str = declare(NONE, WORDS, "Keep only segments with enough words of this list.")
    require_count: int = declare(5, whole(1), "How many tokens --require-words asks for.")
    skip_bad: bool = declare(False, FLAG, "Pass over broken records and files, and count them.")

    @property
    def column_names(self) -> list[str]:
        """The names that --columns gives, which are none without it."""
        return [name.strip().lower() for name in self.columns.split(",")] if self.columns else []

    def record(self) -> dict[str, Any]:
        """Of the table, only its name: an address may hold a password or a signature."""
        recorded = super().record()
        if self.metadata:
            recorded["metadata"] = re.split(r"[/\\@]", re.split(r"[?#]", self.metadata)[0])[-1]
        return recorded
