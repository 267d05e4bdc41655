"""A corpus: running text or n-grams as word numbers, with its vocabulary and its documents."""

from collections.abc import Mapping
from typing import ClassVar

from corpusstore.storage.arrays import Array
from corpusstore.storage.results import (
    LISTS,
    METADATA,
    SPELLINGS,
    TEXT,
    Result,
    fact,
    result_class,
    variable,
)


@result_class
class CorpusResult(Result):
    """Stages read a corpus in *blocks*, of tokens or of n-grams, whose bounds the text decides."""

    published_settings: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("format", "tokens", "boundary", "keep_case", "encoding", "form"), TEXT),
        **dict.fromkeys(("drop_duplicates", "require_count", "skip_bad", "language", "raw"), TEXT),
        **dict.fromkeys(("text_field", "metadata", "columns"), METADATA),
        "require_words": LISTS,
    }
    kind: str = "corpus"

    word: Array = variable("word", "the vocabulary, commonest first", TEXT)
    frequency: Array = variable("word", "how often the word occurs", TEXT)
    document_start: Array = variable("document", "the position where the document starts", TEXT)
    document_metadata: Array | None = variable(
        "document", "the document's metadata, as JSON", METADATA, optional=True
    )
    block_start: Array = variable(
        "block_boundary", "the first position or n-gram of each block, and then their number", TEXT
    )

    # Running text has these.
    token: Array | None = variable(
        "position", "the word's number, or 4294967295 for no word", TEXT, optional=True
    )
    # A corpus that was stored in format 1 has none. `text/spellings.py` describes them.
    spelling: Array | None = variable(
        "page", "the text of 1,024 positions, with a mark for each token", SPELLINGS, optional=True
    )
    segment_start: Array | None = variable(
        "segment", "the position where the segment starts", TEXT, optional=True
    )
    block_segment: Array | None = variable(
        "block_boundary", "how many segments start before the block", TEXT, optional=True
    )

    # N-grams have these instead. The same n-gram may occur several times.
    ngram_token: Array | None = variable(
        "ngram_position", "the numbers of all n-grams' words, end to end", TEXT, optional=True
    )
    ngram_count: Array | None = variable("ngram", "its count", TEXT, optional=True)
    ngram_document: Array | None = variable("ngram", "its year's document", TEXT, optional=True)
    block_order: Array | None = variable(
        "block", "the number of words in each n-gram of the block", TEXT, optional=True
    )

    documents: int = fact(TEXT)
    segments: int | None = fact(TEXT, optional=True)
    ngrams: int | None = fact(TEXT, optional=True)
    orders: list[int] | None = fact(TEXT, optional=True)
    # The number of positions, whether or not they hold a word.
    tokens: int = fact(TEXT)
    words: int = fact(TEXT)
    commonest: list[str] | None = fact(TEXT, optional=True)
    unknown_tokens: int | None = fact(TEXT, optional=True)
    overlong_tokens: int | None = fact(TEXT, optional=True)
    rejected_tokens: int | None = fact(TEXT, optional=True)
    hard_wrapped_documents: int | None = fact(TEXT, optional=True)
    files_without_row: int | None = fact(optional=True)
    rows_without_file: int | None = fact(optional=True)
    unmatched: list[str] | None = fact(optional=True)
    sentences: int | None = fact(TEXT, optional=True)
    tokens_without_lemma: int | None = fact(TEXT, optional=True)
    # The edition of the tokenisers' rules. A corpus without one has the first.
    edition: int | None = fact(TEXT, optional=True, shown=False)
    # How much markup was removed and how much print restored, by kind.
    cleaned: dict[str, int] | None = fact(TEXT, optional=True)
    # How much was left out for each reason, and the first faults in the input.
    skipped: dict[str, int] | None = fact(TEXT, optional=True)
    faults: list[str] | None = fact(optional=True)
