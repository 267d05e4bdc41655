"""What lies around positions of a text. They may come in any order, but rising is fastest."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.text.corpus import NO_WORD, StoredCorpus

Positions = NDArray[np.int64]


def documents_at(corpus: StoredCorpus, positions: Positions) -> NDArray[np.intp]:
    """The number of each position's document."""
    return np.searchsorted(corpus.document_starts, positions, "right") - 1


def tokens_around(
    corpus: StoredCorpus, positions: Positions, left: int, right: int
) -> NDArray[np.uint32]:
    """A row for each position, with its token in column `left` and `NO_WORD` past its segment."""
    starts, stops = corpus.segment_bounds(positions)
    places = positions[:, None] + np.arange(-left, right + 1)
    is_inside = (starts[:, None] <= places) & (places < stops[:, None])
    tokens = np.full(places.shape, NO_WORD, np.uint32)
    tokens[is_inside] = corpus.tokens_at(places[is_inside])
    return tokens


def quote(
    corpus: StoredCorpus, positions: Positions, lengths: ArrayLike = 1, width: ArrayLike = 8
) -> tuple[list[str], list[str], list[str]]:
    """The text before, of and after each hit, with up to `width` tokens of its segment a side.

    `width` may also have two rows, with each hit's own for the left and for the right.
    """
    starts, stops = corpus.segment_bounds(positions)
    ends = positions + np.asarray(lengths)
    left, right = np.broadcast_to(width, (2, len(positions)))
    return corpus.quoter.around(
        np.maximum(positions - left, starts), positions, ends, np.minimum(ends + right, stops)
    )


def wider_passages(
    corpus: StoredCorpus, positions: Positions, lengths: ArrayLike, width: int
) -> list[str]:
    """Each hit with up to `width` tokens of its document a side, across the ends of segments."""
    documents, starts = documents_at(corpus, positions), corpus.document_starts
    is_last = documents == len(starts) - 1
    stops = np.where(is_last, corpus.size, starts.take(documents + 1, mode="clip"))
    return corpus.quoter.passages(
        np.maximum(positions - width, starts[documents]),
        np.minimum(positions + np.asarray(lengths) + width, stops),
    )
