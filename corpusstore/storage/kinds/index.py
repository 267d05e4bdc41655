"""The position index of a corpus. The text can be rebuilt from it, so it is as private as that."""

from corpusstore.storage.arrays import Array
from corpusstore.storage.results import TEXT, Result, fact, result_class, variable


@result_class
class IndexResult(Result):
    """`search/index.py` describes its *shards*, *groups* and *postings*."""

    kind: str = "index"

    posting: Array = variable(
        "entry", "the last byte of a word's number, and three of a position within its shard", TEXT
    )
    group_start: Array = variable(
        "group_boundary shard", "where a group of words starts among the shard's postings", TEXT
    )

    tokens: int = fact(TEXT)
    shard_tokens: int = fact(TEXT, shown=False)
    common_words: int = fact(TEXT, shown=False)
