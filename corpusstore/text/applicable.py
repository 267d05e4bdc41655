"""Which options of ingest suit which input, so that each is either used or refused."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from corpusstore.errors import SettingError
from corpusstore.settings import option
from corpusstore.text.known_formats import ANNOTATED, FORMATS, NGRAMS, TEXT
from corpusstore.text.settings import IngestSettings

# What Python programs give in place of files.
STRINGS, TOKEN_LISTS, RECORDS = "strings", "lists of tokens", "records from Python"
_DECLARE_ENCODING = {"mediawiki", "bnc", "parquet", "docx", "odt", "epub", "pdf", "spreadsheet"}
_HAVE_FIELDS = {"jsonl", "csv", "tsv", "parquet", "spreadsheet", RECORDS}
_HAVE_COLUMNS = {"vertical", "tagged", "id-text"}


def _holds(kind: str) -> str:
    return FORMATS[kind].holds if kind in FORMATS else TEXT


def _has_documents(kind: str) -> bool:
    return _holds(kind) != NGRAMS


class _Use(NamedTuple):
    """Whether an option does anything to a kind of input, and if it does not, what to do."""

    suits: Callable[[str], bool]
    cure: str = "leave it out"


# The options that are not listed suit every input.
USES = {
    "format": _Use(FORMATS.__contains__),
    "tokens": _Use(lambda kind: kind != TOKEN_LISTS),
    "boundary": _Use(_has_documents),
    "encoding": _Use(lambda kind: kind in FORMATS and kind not in _DECLARE_ENCODING),
    "text_field": _Use(_HAVE_FIELDS.__contains__, "leave it out, or name the right --format"),
    "metadata": _Use(_has_documents),
    "columns": _Use(_HAVE_COLUMNS.__contains__, "leave it out, or name the right --format"),
    "drop_duplicates": _Use(_has_documents),
    "require_words": _Use(_has_documents),
}


def check_kind_of_text(settings: IngestSettings, holds: str) -> None:
    """Refuse what needs another kind of text. All the files of a corpus hold the same kind."""
    if settings.form != "word" and holds != ANNOTATED:
        raise SettingError(
            f"--form {settings.form} needs annotated text, not {holds}; count with --lemmatise."
        )
    if callable(settings.tokens) and holds != TEXT:
        raise SettingError(f"A function cannot tokenise {holds}; leave out `tokens`.")


def check_options(settings: IngestSettings, kinds: Iterable[str]) -> None:
    """Refuse an option that suits none of the input's formats, since a folder may mix them.

    Finding a format means opening a file, so no more of `kinds` are taken than it needs.
    """
    defaults = IngestSettings()
    unused = [name for name in USES if getattr(settings, name) != getattr(defaults, name)]
    if settings.metadata and "encoding" in unused:  # It is the table's encoding too.
        unused.remove("encoding")
    seen: dict[str, None] = {}
    for kind in kinds if unused else ():
        seen[kind] = None
        if not (unused := [name for name in unused if not USES[name].suits(kind)]):
            return
    if seen:
        described = " or ".join(dict.fromkeys(map(_describe, seen)))
        raise SettingError(
            f"{option(unused[0])} does not apply to {described}; {USES[unused[0]].cure}."
        )


def _describe(kind: str) -> str:
    if _holds(kind) == NGRAMS:
        return NGRAMS
    return f"the format {kind}" if kind in FORMATS else kind
