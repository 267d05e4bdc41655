"""Counts: a sparse matrix for each split, with the margins that weighting needs."""

from corpusstore.storage.arrays import Array
from corpusstore.storage.kinds.matrices import MatrixResult
from corpusstore.storage.results import ALWAYS, fact, result_class, variable

# A query for one row reads a whole chunk of `indices` and of `data`.
CELLS_IN_CHUNK = 1 << 19


@result_class
class CountsResult(MatrixResult):
    """The splits' matrices lie end to end, in compressed sparse rows with sorted columns."""

    kind: str = "counts"

    context: Array = variable("context", "the word that a column counts", ALWAYS)
    indptr: Array = variable(
        "split row_boundary", "each row's first cell, and then the end of the last row", ALWAYS
    )
    indices: Array = variable("cell", "the number of the cell's context", ALWAYS)
    data: Array = variable("cell", "the cell's count", ALWAYS)

    context_frequency: Array = variable("split context", "how often its word occurs", ALWAYS)
    target_margin: Array = variable("split target", "the row's sum over all words", ALWAYS)
    context_margin: Array = variable("split context", "the column's sum over all words", ALWAYS)
    matrix_target_margin: Array = variable("split target", "the stored row's sum", ALWAYS)
    matrix_context_margin: Array = variable("split context", "the stored column's sum", ALWAYS)
    split_tokens: Array | None = variable(
        "split", "the number of tokens in the split", ALWAYS, optional=True
    )
    kept_tokens: Array | None = variable(
        "split", "the number of those that --subsample kept", ALWAYS, optional=True
    )

    # Smoothing sums a power of every word's margin. For words that are too rare to be contexts,
    # a histogram is enough.
    rarer_indptr: Array = variable("split_boundary", "where each split's histogram starts", ALWAYS)
    rarer_margin: Array = variable("rarer", "a margin of words that are no contexts", ALWAYS)
    rarer_words: Array = variable("rarer", "the number of words with that margin", ALWAYS)
    # Histograms cannot be added, so several splits have the same margins word by word as well.
    pooling_indptr: Array | None = variable(
        "split_boundary", "where each split's margins for pooling start", ALWAYS, optional=True
    )
    pooling_column: Array | None = variable(
        "pooling", "the number of a column beyond the last context", ALWAYS, optional=True
    )
    pooling_margin: Array | None = variable("pooling", "its margin", ALWAYS, optional=True)

    tokens: int | None = fact(ALWAYS, optional=True)
    targets: int = fact(ALWAYS)
    contexts: int = fact(ALWAYS)
    cells: int = fact(ALWAYS)
    target_coverage: float | None = fact(ALWAYS, optional=True)
    context_coverage: float | None = fact(ALWAYS, optional=True)
    # How many of the targets are phrases that --phrases joined.
    phrase_targets: int | None = fact(ALWAYS, optional=True)
    # What the `compare` of release 0.3.0 made it for. No name leads to such a control.
    control: str | None = fact(optional=True)
    # The stemmer or lemmatiser, with its version.
    forms: str | None = fact(ALWAYS, optional=True)

    @property
    def is_control(self) -> bool:
        return self.control is not None
