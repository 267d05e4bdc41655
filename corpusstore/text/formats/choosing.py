"""How a file's name and first bytes choose its format."""

import re
from functools import lru_cache

from corpusstore.errors import InputError
from corpusstore.text.compression import ANY_COMPRESSION
from corpusstore.text.formats.ngram_names import ngram_format
from corpusstore.text.formats.non_prose import Layout, find_layout, non_prose_error
from corpusstore.text.known_formats import FORMATS, NGRAMS
from corpusstore.text.settings import IngestSettings

# Read as plain text, these would silently count their markup as words.
_UNSUPPORTED_SUFFIX = re.compile(
    r"(\.(?:rtf|doc|pptx?|odp|pages|mht(?:ml)?|mobi|css|eaf|textgrid))" + ANY_COMPRESSION
)
_SUFFIXES = {
    name: re.compile(f"(?:{each.suffix}){ANY_COMPRESSION}")
    for name, each in FORMATS.items()
    if each.suffix
}
_OPENINGS = {name: re.compile(each.opening) for name, each in FORMATS.items() if each.opening}
# These have no markup of their own: labelled phrases or a page about JSON begin as they do.
_FORMATS_WITHOUT_MARKUP = "google-books", "web1t", "jsonl"


def choose_format(label: str, opening: bytes, settings: IngestSettings) -> str:
    """The format that was asked for, or the one that the file calls for."""
    if settings.format != "auto":
        return settings.format
    if named := ngram_format([label], settings.format):
        return named
    lower = label.lower()
    by_suffix = format_by_suffix(lower)
    if not by_suffix and (unread := _UNSUPPORTED_SUFFIX.search(lower)):
        raise InputError(
            f"{label} is a {unread[1]} file, for which there is no reader; "
            "save it as .docx or plain text, or leave it out with a glob such as '*.txt'."
        )
    by_opening = resembled_format(opening)
    # A user who gives --text-field expects records, whatever the suffix says.
    if field := settings.text_field:
        if by_opening in ("tweets", "jsonl"):
            return "jsonl"
        if by_suffix in ("text", None) and _has_column(opening, field):
            return "csv"
    # Vertical text may begin just as WikiExtractor's output does.
    if by_suffix == "vertical":
        return by_suffix
    is_resemblance = by_suffix == "text" and by_opening in _FORMATS_WITHOUT_MARKUP
    chosen = "text" if is_resemblance else by_opening or by_suffix or "text"
    if chosen in ("text", "tsv", "wikiextractor"):
        return _check_layout(chosen, by_opening, label, opening, settings)
    return chosen


def _check_layout(
    chosen: str, resembled: str | None, label: str, opening: bytes, settings: IngestSettings
) -> str:
    """The format that --columns describes, or else `chosen`, unless that would count tags."""
    layout = find_layout(opening)
    if chosen == "wikiextractor" and not (layout and layout.format == "vertical"):
        return chosen
    if names := settings.column_names:
        if "text" in names and "word" not in names:
            return "id-text"
        if layout and layout.format in ("tagged", "vertical"):
            return layout.format
        if b"\t" in opening or b" " not in opening:
            return "vertical"
    if chosen == "tsv":
        return chosen
    if resembled and FORMATS[resembled].holds == NGRAMS:
        layout = Layout(resembled, "n-grams with their counts")
    # Whoever splits at whitespace alone means `run_VERB` to be one word.
    if layout and (layout.format, settings.tokens) != ("tagged", "whitespace"):
        raise non_prose_error(label, layout)
    return chosen


def format_by_suffix(path: str) -> str | None:
    # Only a name's last two suffixes count, and thousands of files share those.
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return _format_by_ending(".".join(["", *name.split(".")[1:][-2:]]))


@lru_cache(maxsize=256)
def _format_by_ending(ending: str) -> str | None:
    return next((name for name, suffix in _SUFFIXES.items() if suffix.search(ending)), None)


def resembled_format(opening: bytes) -> str | None:
    """The first format whose files begin like this."""
    return next((name for name, pattern in _OPENINGS.items() if pattern.match(opening)), None)


def _has_column(opening: bytes, field: str) -> bool:
    cell = rb'(?i)\s*+([^\r\n]*([\t,;|]|" (?=")))?"?%s("?[\t,;|]\S|" "|"?[\r\n])' % re.escape(
        field.encode(errors="replace")
    )
    return re.match(cell, opening) is not None
