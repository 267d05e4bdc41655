"""The table of formats. Every command loads it, so a reader is imported only when it is used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

TEXT, ANNOTATED, NGRAMS = "running text", "annotated text", "n-grams"


@dataclass(frozen=True)
class Format:
    """`reader` is a module of `formats/` and its function, as in "plain:read_text".

    `opening` matches how its files begin, and outranks `suffix`, which ends their names.

    Readers of annotated text yield tokens with tabs between them. N-grams are no documents, and
    have an encoder of their own. Files that are read `by_line` can be cut at any line end. Others
    can be cut before the lines that begin with the group in the first match of `heading`.

    The reader of a format that `is_free_of_markup` has parsed it, so what looks like markup in its
    text is the author's. `boundary` is what `--boundary auto` means, if the format settles that.
    Where it is "paragraph", lines are those of print.

    An `extractor` parses the file first, perhaps in a helper process, and the reader is then also
    given what it yields. Its `library` comes with the extra `documents`, and may crash or take
    much memory. `effort` is about how many bytes of plain text take as long as one of its own.
    """

    reader: str | None = None
    suffix: str | None = None
    opening: bytes | None = None
    holds: str = TEXT
    by_line: bool = False
    heading: bytes | None = None
    is_free_of_markup: bool = False
    boundary: str = "auto"
    extractor: str | None = None
    library: str | None = None
    effort: int = 1


def load(function: str) -> Callable[..., Any]:
    """Import a reader or an extractor."""
    module, name = function.split(":")
    return getattr(import_module(f"corpusstore.text.formats.{module}"), name)


def _document(
    extractor: str, suffix: str | None, opening: bytes | None, effort: int, **others: Any
) -> Format:
    """A format whose extractor yields `Extract`s."""
    plain = Format("extracts:read_extracts", is_free_of_markup=True, boundary="line")
    return replace(
        plain, extractor=extractor, suffix=suffix, opening=opening, effort=effort, **others
    )


_TAG_LINE = rb"<[^\n]*>\s*\n"
# The element of vertical text that holds its documents. <corpus> only wraps them all.
OUTERMOST_TAG = (
    rb"(?i)\A(?:\s|<[?!].*|<corpus\b.*|<.*/>)*+(<(?!(?:s|p|sentence|paragraph)[ >])[\w:.-]+[ >])"
)
# Twitter's archives, new and old, make a script of an array by assigning it.
ASSIGNMENT = rb"\s*+(?:window\.YTD|Grailbird\.data)\.[\w.]++\s*+=(?=\s*+\[)"
_OBJECT = rb'\s*+\[?\s*+\{\s*+(?=")'
# Declarations, instructions and comments may come before the root element.
_PROLOG = rb"(?s)(?:\s|<\?.*?\?>|<!--.*?-->)*+"
# The name of a zip file's first member follows a header of 30 bytes, which decoding may change.
_ZIP = rb"(?s)PK\x03\x04.{20,80}?"
_OFFICE = _ZIP + rb"(?:\[Content_Types\]\.xml|_rels/|docProps/|(?=word/|xl/)).*?"
_OPEN_DOCUMENT = _ZIP + rb"mimetypeapplication/vnd\.oasis\.opendocument\."
FORMATS = {
    "text": Format("plain:read_text", r"\.txt"),
    "mediawiki": Format(
        "mediawiki:read_articles",
        r"\.xml-p\d+p\d+[^/.]*",
        rb"\W*(xml [^>]*>\s*)?<mediawiki[ >]",
        heading=rb"(?s)\A(?:(?!<page).)*\n([ \t]*<page>)",
        is_free_of_markup=True,
        extractor="mediawiki:extract_articles",
        effort=4,
    ),
    "bnc": Format(
        "bnc:read_bnc",
        opening=rb"(?s)\s*+(<\?xml.*?\?>\s*)?+(<!--.*?-->\s*)*+<bncDoc",
        holds=ANNOTATED,
    ),
    "vertical": Format(
        "vertical:read_vertical",
        r"\.(vrt|vert)",
        rb"\s*+(?=(%s)*?<s[ >])(%s)++[^\t\n]+\t" % (_TAG_LINE, _TAG_LINE),
        ANNOTATED,
        heading=OUTERMOST_TAG,
    ),
    "conllu": Format(
        "conllu:read_conllu",
        r"\.conllup?",
        rb"\s*+(# ?global\.columns ?=|(#.*\n)*+1(-\d+)?(\t[^\t\n]*){9}\n)",
        ANNOTATED,
        heading=rb"(?m)^(# ?newdoc)",
    ),
    "tagged": Format("tagged:read_tagged", holds=ANNOTATED),
    "id-text": Format("id_text:read_id_text", by_line=True),
    "google-books": Format(
        opening=rb"(\s*+[^\t\r\n]++\t\d{4}\t\d+\t\d+[ \t]*[\r\n]){3}"
        rb"|\s*+[^\t\n]++\t\d{4},\d+,\d+\s",
        holds=NGRAMS,
        by_line=True,
    ),
    "web1t": Format(
        opening=rb"(\S++( \S++){0,4}\t[1-9]\d*\r?\n){5,}+[^\n]*\Z", holds=NGRAMS, by_line=True
    ),
    "wikiextractor": Format(
        "wikiextractor:read_wikiextractor",
        opening=rb'\s*<doc id="|\{(?=[^\n]*"url": ?"[^"]*\?curid=)(?=[^\n]*"title":)',
    ),
    "tweets": Format(
        "tweets:read_tweets",
        opening=rb'%b|%b(?s:"(?:delete|limit)":\s*\{|"data":\s*[\[{].*"text":|.*"(?:id_str'
        rb'|edit_history_tweet_ids|full_text|extended_tweet|retweeted_status)"\s*:)'
        % (ASSIGNMENT, _OBJECT),
        by_line=True,
    ),
    "jsonl": Format(
        "jsonfiles:read_json", r"\.(jsonl?|ndjson)", _OBJECT + rb'"[^"\n]*"\s*:', by_line=True
    ),
    "csv": Format("delimited:read_csv", r"\.csv"),
    "tsv": Format("delimited:read_csv", r"\.(tsv|tab)"),
    "parquet": Format("parquet:read_parquet", r"\.(parquet|pq)", rb"PAR1\x15"),
    "spreadsheet": Format(
        "spreadsheets:read_spreadsheet",
        r"\.(xls[xmb]?|ods)",
        rb"%bxl/|%bspreadsheet" % (_OFFICE, _OPEN_DOCUMENT[4:]),
        extractor="sheets:extract_columns",
        library="python_calamine",
        effort=16,
    ),
    "tei": _document(
        "tei:extract_tei",
        r"\.(xml|tei)",
        _PROLOG + rb"<(?:!DOCTYPE\s+|\w+:)?(?:TEI|teiCorpus)[\s.>]",
        4,
        boundary="paragraph",
    ),
    "xml": _document("any_xml:extract_xml", None, None, 4),
    "html": _document(
        "webpages:extract_html", r"\.[xs]?html?", _PROLOG + rb"(?i:<(?:!DOCTYPE\s+)?html[\s>])", 4
    ),
    "docx": _document("word:extract_word", r"\.doc[xm]", _OFFICE + rb"word/", 16),
    "odt": _document("opendocument:extract_opendocument", r"\.f?odt", _OPEN_DOCUMENT + b"text", 16),
    "epub": _document("epub:extract_epub", r"\.epub", _ZIP + rb"mimetypeapplication/epub\+zip", 8),
    "pdf": _document(
        "pdf:extract_pdf", r"\.pdf", rb"%PDF-\d", 16, boundary="paragraph", library="pypdfium2"
    ),
    "subtitles": _document(
        "subtitles:extract_subtitles",
        r"\.(srt|vtt|sbv|sub|ass|ssa)",
        rb"WEBVTT\s|\s*+\d+\s+\d+:\d\d:\d\d[,.]\d+ --> \d",
        8,
    ),
    "chat": _document(
        "chat:extract_chat",
        r"\.cha",
        rb"(@(UTF8|(PID|Font|Window|Color words):.*)\s+)*+@Begin\s",
        8,
    ),
}
