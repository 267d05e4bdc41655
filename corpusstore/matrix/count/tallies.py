"""How many tokens each split of a text keeps, as a count would read it."""

from functools import partial

import numpy as np

from corpusstore.matrix.count.running_text import Map, TextSource
from corpusstore.matrix.count.sources import Scope
from corpusstore.matrix.count.splits import Positions, SplitRanges
from corpusstore.text.corpus import Block


def kept_tokens(scope: Scope, each: Map) -> Positions:
    """How many tokens of each split remain once words are deleted and subsampled."""

    def of_block(source: TextSource, block: Block) -> Positions | int:
        ranges = source.splitter.assign_splits(block.start, block.stop)
        if not ranges.sizes.any():
            return 0
        ((*_, positions),) = source.read(block.start, block.stop)
        edges = ranges.edges if positions is None else np.searchsorted(positions, ranges.edges)
        return SplitRanges(edges, ranges.splits).totals(len(scope.splits))

    kept = np.zeros(len(scope.splits), np.int64)
    for source in scope.sources:
        assert isinstance(source, TextSource)
        kept += sum(each(partial(of_block, source), source.blocks))
    return kept
