"""The per-chunk step of counting: from stored token blocks to partial counts."""

from collections.abc import Sequence

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.matrix import windows
from corpusstore.matrix.partials import Partial, Piece, Tally
from corpusstore.matrix.rows import Rows
from corpusstore.matrix.splits import Positions, assign
from corpusstore.matrix.windows import Ids, Window
from corpusstore.storage.blocks import Block
from corpusstore.text.corpus import StoredCorpus, segments_in


def count_chunk(
    corpus: StoredCorpus, window: Window, run: Run, chunk: Sequence[Block]
) -> dict[int, Partial]:
    """What the target tokens of consecutive blocks add to each split."""
    start, stop = chunk[0]["start"], chunk[-1]["stop"]
    # Windows reach into the neighbouring chunks.
    low, high = (
        max(start - window.settings.window, 0),
        min(stop + window.settings.window, corpus.size),
    )
    stream, segments = _load(corpus, low, high)
    stretches = assign(start, stop, corpus.size, segments, window.settings)
    edges = stretches.edges - low + np.searchsorted(segments, stretches.edges, "right")

    partials = {}
    for split in np.unique(stretches.splits).tolist():
        own = np.flatnonzero(stretches.splits == split)
        spans = np.column_stack([edges[own], edges[own + 1]])
        margins = windows.context_margins(stream, spans, corpus.vocabulary_size, window)
        starts, positions = windows.group_positions(stream, spans, window.words)
        pieces = windows.sum_rows(stream, starts, positions, window)
        partials[split] = Partial(
            int(np.diff(stretches.edges)[own].sum()),
            Tally.hold(np.diff(starts), run.scratch),
            Tally.hold(margins, run.scratch),
            [Piece.hold(Rows(*piece), run.scratch) for piece in pieces],
        )
        run.advance(partials[split].tokens)
    return partials


def _load(corpus: StoredCorpus, low: int, high: int) -> tuple[Ids, Positions]:
    """The stream of positions `low` to `high`, and the starts of the segments that they lie in."""
    blocks = [each for each in corpus.token_blocks if each["stop"] > low and each["start"] < high]
    opening = 0
    for block in reversed(corpus.token_blocks):
        if block["start"] <= low and segments_in(block):
            starts = corpus.result.read(block, "segment")
            if starts[0] <= low:
                opening = starts[starts <= low][-1]
                break
    stream = np.empty(high - low + sum(map(segments_in, blocks)) + 2, np.uint32)
    stream[0], filled = windows.BOUNDARY, 1
    segments = [np.array([opening], np.int64)]
    for block in blocks:
        first = max(low, block["start"])
        starts = corpus.result.read(block, "segment")
        segments.append(starts[(low < starts) & (starts < high)])
        tokens = corpus.result.read(block, "token")[first - block["start"] : high - block["start"]]
        filled = windows.fill_stream(tokens, segments[-1] - first, stream, filled)
    return stream[: filled + 1], np.concatenate(segments)
