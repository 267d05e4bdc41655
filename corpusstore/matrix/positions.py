"""Contexts at exact positions, which stand as further columns beside those of a window.

A wide window tells what a word is about, and its nearest neighbours tell what kind of word it is.
The pairs at distance d are those within d tokens less those within d - 1, so they need only
ordinary counts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import hstack

from corpusstore.errors import SettingError
from corpusstore.matrix.count.counting import count
from corpusstore.matrix.counts import (
    PIECE_CELLS,
    RowBlock,
    SplitMatrix,
    StoredMatrix,
    row_blocks,
)
from corpusstore.matrix.origins import as_counted
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import Margins, WeightSettings, weigh
from corpusstore.settings import NONE, Resources
from corpusstore.storage.kinds import CorpusResult, CountsResult
from corpusstore.storage.location import Location

# Only so many of the commonest words are told apart at each position.
POSITION_CONTEXTS = 10_000
_PPMI = WeightSettings()


def count_positions(
    counts: CountsResult,
    positions: int,
    texts: Sequence[CorpusResult],
    location: Location,
    resources: Resources,
) -> list[StoredMatrix]:
    """For each distance up to `positions`, the pairs within it, with the targets of `counts`.

    `texts` are as for `as_counted`. Nothing is subsampled, as that would move words.
    """
    if not positions:
        return []
    if "imported" in counts.settings or counts.sources:
        raise SettingError(
            "--positions needs the text of one corpus, not a hybrid or imported counts; "
            "use --positions 0."
        )
    corpora, settings = as_counted(counts, texts)
    limit = settings.contexts if isinstance(settings.contexts, int) else POSITION_CONTEXTS
    nearby = settings.with_changes(
        side="separate",
        distance="flat",
        ngram_scaling="ends",
        contexts=min(limit, POSITION_CONTEXTS),
        subsample=NONE,
    )
    windows = (replace(nearby, window=window) for window in range(1, positions + 1))
    return [StoredMatrix(count(corpora, it, location, resources), _PPMI) for it in windows]


@dataclass(frozen=True)
class WithPositions:
    """One split's weighted rows, followed by the PPMI of their contexts at each distance.

    `within` has the split's counts within each distance, from 1 on.
    """

    window: SplitMatrix
    within: Sequence[SplitMatrix]

    @property
    def shape(self) -> tuple[int, int]:
        return self.window.shape[0], sum(part.shape[1] for part in self._parts)

    @cached_property
    def blocks(self) -> list[RowBlock]:
        """As `SplitMatrix.blocks`, but their cells are only an upper bound."""
        rows = np.arange(self.window.shape[0])
        cells = sum(part.row_cells(rows) for part in self._parts)
        return row_blocks(np.append(0, np.cumsum(cells)))

    def weighted_pieces(self, block: RowBlock) -> Iterator[SparseRows]:
        """A few rows at a time."""
        counts = [part.counts_between(block.start, block.stop) for part in self._parts]
        for piece in max(counts, key=lambda rows: len(rows.values)).pieces(PIECE_CELLS):
            window, *within = (rows.between(piece.start, piece.stop) for rows in counts)
            parts = [self.window.weigh(window).to_scipy(self.window.shape[1])]
            parts += [self._weights_at(distance, within) for distance in range(1, len(within) + 1)]
            joined = hstack(parts, format="csr", dtype=np.float64)
            yield SparseRows(piece.start, joined.indptr, joined.indices, joined.data)

    @property
    def _parts(self) -> list[SplitMatrix]:
        return [self.window, *self.within]

    def _weights_at(self, distance: int, within: Sequence[SparseRows]) -> Any:
        """Further positions say less about a word, so they are divided by √distance."""
        rows, width = within[distance - 1], self.within[0].shape[1]
        if distance > 1:
            exact = rows.to_scipy(width) - within[distance - 2].to_scipy(width)
            rows = SparseRows(rows.start, exact.indptr, exact.indices, exact.data)
        weights = weigh(rows, self._margins[distance - 1], _PPMI)
        return weights.to_scipy(width) * distance**-0.5

    @cached_property
    def _margins(self) -> list[Margins]:
        """At each distance, over every word of the corpus."""
        within = [part.margins for part in self.within]
        return within[:1] + [_less(wider, nearer) for nearer, wider in pairwise(within)]


def _less(wider: Margins, nearer: Margins) -> Margins:
    contexts, total = wider.contexts - nearer.contexts, wider.total - nearer.total
    targets = wider.targets - nearer.targets
    return Margins(targets, contexts, total, contexts / (total or 1), wider.frequencies)
