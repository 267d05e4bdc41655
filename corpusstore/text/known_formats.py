"""The table of formats. Every command loads it, so a reader is imported only when it is used."""

from dataclasses import dataclass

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
    """

    reader: str | None = None
    suffix: str | None = None
    opening: bytes | None = None
    holds: str = TEXT
    by_line: bool = False
    heading: bytes | None = None
    is_free_of_markup: bool = False
    boundary: str = "auto"


_TAG_LINE = rb"<[^\n]*>\s*\n"
# The element of vertical text that holds its documents. <corpus> only wraps them all.
OUTERMOST_TAG = (
    rb"(?i)\A(?:\s|<[?!].*|<corpus\b.*|<.*/>)*+(<(?!(?:s|p|sentence|paragraph)[ >])[\w:.-]+[ >])"
)
# Twitter's archives, new and old, make a script of an array by assigning it.
ASSIGNMENT = rb"\s*+(?:window\.YTD|Grailbird\.data)\.[\w.]++\s*+=(?=\s*+\[)"
_OBJECT = rb'\s*+\[?\s*+\{\s*+(?=")'
FORMATS = {
    "text": Format("plain:read_text", r"\.txt"),
    "mediawiki": Format(
        "mediawiki:read_mediawiki",
        r"\.xml(-p\d+p\d+[^/.]*)?",
        rb"\W*(xml [^>]*>\s*)?<mediawiki[ >]",
        is_free_of_markup=True,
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
}
