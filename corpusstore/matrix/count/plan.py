"""The plan of a count: how much memory each step takes, and how the corpus is cut into chunks."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.matrix import merged
from corpusstore.matrix.count.pairs import PIECE_CELLS
from corpusstore.matrix.count.partials import CELLS_AT_ONCE
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import CountSource, Scope
from corpusstore.matrix.writing import write_task_bytes
from corpusstore.settings import NONE, CountSettings
from corpusstore.storage.indexing import ranges_for_workers
from corpusstore.text.corpus import StoredCorpus

# The most tokens in a chunk. Chunks are longer if their partial counts go to the disk anyway.
CHUNK_TOKENS = 1 << 25
_LONGER_ON_DISK = 4
# The share of the budget for chunks, where the rest can hold a useful part of the partial counts.
_SHARE_FOR_CHUNKS = 2 / 3
# That is so while the corpus has at most this many pairs for each byte of the budget.
_PAIRS_PER_BYTE = 4
_NGRAM_BLOCKS_IN_CHUNK = 16

# Bytes while the words are chosen. A task reads one block of tokens and tallies its words.
_BLOCK_TOKENS = 1 << 21
_PER_TOKEN_READ = 24
_PER_TOKEN_JOINED = 56
_PER_WORD_TALLIED = 8
_PER_WORD_RANKED = 70
_PER_WORD_MERGED = 130
_PER_DOCUMENT = 60

# Bytes while counting, for each...
_PER_LABEL = 150  # target and column, of which the driver holds the words;
_PER_WORD_TRANSLATED = 8  # word of a corpus whose words are numbered anew;
_PER_PHRASE = 300  # phrase that is joined;
_PER_CONTEXT_MARGIN = 32  # word of the corpus and side of the window, in a task;
_PER_ROW_AND_COLUMN = 64  # row and column of the matrix, in a task's vectors;
_PER_POSITION = 4  # token of a chunk, for its place in the order of words;
_PER_CELL_COUNTED = 12  # cell in the buffer that the counting kernel fills;
PER_CELL_MERGED = 28  # cell that a merge has loaded or summed;
_PER_TOTAL = 32  # entry of the totals that a task adds up as it merges rows.
# Numbering a block's tokens anew takes this many times the block's own memory.
_TRANSLATING = 4
# And joining its phrases this many.
_JOINING = 8


class TextRange(NamedTuple):
    """Blocks `first` to `last` of the source with that number, which one task counts."""

    source: int
    first: int
    last: int


def plan_choice_of_words(
    corpora: Sequence[StoredCorpus], settings: CountSettings, run: Run
) -> None:
    """A whole corpus of running text under its own words needs next to no memory, and no plan."""
    changed = settings.record().keys() - CountSettings().record().keys()
    is_ngrams = corpora[0].is_ngrams
    if changed or len(corpora) > 1 or is_ngrams:
        words = sum(corpus.vocabulary_size for corpus in corpora)
        documents = sum(corpus.document_count for corpus in corpora)
        tokens = min(max(corpus.size for corpus in corpora), _BLOCK_TOKENS)
        merges = len(corpora) > 1 or settings.stem != NONE or settings.lemmatise != NONE
        joins = settings.phrases != NONE
        per_word = _PER_WORD_MERGED if merges or joins or is_ngrams else _PER_WORD_RANKED
        per_token = _PER_TOKEN_JOINED if joins else _PER_TOKEN_READ
        task = per_token * tokens + _PER_WORD_TALLIED * words
        run.plan("Choosing the words", task, per_word * words + _PER_DOCUMENT * documents)
        run.begin("Choosing the words")


def plan_chunks(scope: Scope, reached: Sequence[int], run: Run) -> list[TextRange]:
    """Share out the budget, and cut each source, from the block that it has `reached`, into equal
    chunks that fit it."""
    most = _plan_memory(scope, run)
    chunks = []
    for number, (source, start) in enumerate(zip(scope.sources, reached, strict=True)):
        own = ranges_for_workers(len(source.blocks) - start, most, run.workers)
        chunks += [TextRange(number, start + first, start + last) for first, last in own]
    return chunks


def _plan_memory(scope: Scope, run: Run) -> int:
    """Tell `run` what tasks need, and return the most blocks that a chunk may have."""
    window, sources = scope.words.window, scope.sources
    # No buffer holds more cells than there are pairs, and pages that are never touched are free.
    pairs = scope.size * sum(window.reach)
    # Splits are counted and merged one at a time, so many small ones need only small buffers.
    split_pairs = sum(map(_max_split_tokens, sources)) * sum(window.reach)
    # Each partial count that a merge loads has all rows, however few of them are filled.
    loaded = min(split_pairs + window.targets * sum(len(each.blocks) for each in sources), pairs)
    translated = sum(each.numbers is not None for each in scope.words.translations)
    joiners = [each.joiner for each in sources if isinstance(each, TextSource) and each.joiner]
    reading = _JOINING if joiners else _TRANSLATING if translated else 1
    block_bytes = max(source.block_bytes for source in sources)
    block_tokens = max(source.blocks[0].stop for source in sources)
    margins = _PER_CONTEXT_MARGIN * window.stride * window.vocabulary
    vectors = _PER_ROW_AND_COLUMN * (window.targets + window.width)
    fixed = (
        MB
        + _PER_LABEL * (window.targets + window.columns)
        + _PER_WORD_TRANSLATED * translated * window.vocabulary
        + sum(each.numbers.nbytes + _PER_PHRASE * len(each.labels) for each in joiners)
    )
    to_merge = (
        margins
        + vectors
        + PER_CELL_MERGED * min(CELLS_AT_ONCE + merged.MAX_SPAN_CELLS, loaded)
        + _PER_TOTAL * (3 * window.targets + window.columns)
    )
    to_write = write_task_bytes(len(scope.splits), window.targets + window.columns, pairs)

    def to_count(blocks: int) -> int:
        return (
            vectors
            + block_bytes * (blocks + reading)
            + _PER_CELL_COUNTED * min(PIECE_CELLS, split_pairs)
            # The margins are put away before the tokens' positions take their memory.
            + max(margins - _PER_POSITION * block_tokens * blocks, 0)
        )

    share, tokens = _SHARE_FOR_CHUNKS, CHUNK_TOKENS
    if pairs > _PAIRS_PER_BYTE * run.budget.usable:
        # Longer chunks then use the memory better, since their sums have fewer cells in all.
        share, tokens = 1, _LONGER_ON_DISK * CHUNK_TOKENS
    room = int((run.budget.usable - fixed) * share) // run.budget.workers
    # Blocks of n-grams are read one at a time, however long their chunk is.
    text_blocks = max(len(each.blocks) if isinstance(each, TextSource) else 0 for each in sources)
    fitting = bisect(range(1, tokens // block_tokens + 1), room, key=to_count)
    most = max(fitting, 1) if text_blocks else _NGRAM_BLOCKS_IN_CHUNK
    run.plan("Counting", max(to_count(min(most, text_blocks)), to_merge, to_write), fixed)
    return most


def _max_split_tokens(source: CountSource) -> int:
    return int(source.splitter.split_sizes.max()) if isinstance(source, TextSource) else source.size
