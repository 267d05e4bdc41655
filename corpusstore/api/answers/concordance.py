"""The stored passages behind a word or a cell, so that a number can be traced to its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.api.answers.records import Records, apart, check_count
from corpusstore.api.selection import choose_splits
from corpusstore.errors import SettingError
from corpusstore.matrix.origins import as_counted
from corpusstore.storage import names
from corpusstore.storage.blocks import by_block
from corpusstore.storage.results import Result
from corpusstore.text.corpus import NO_WORD, StoredCorpus

if TYPE_CHECKING:
    import pandas as pd

    from corpusstore.matrix.count.occurrences import Hits

NO_WORD_SIGN = "…"
MOST_WIDTH = 1000
_COLUMNS = ["split", "left", "word", "right", "position"]
_PAIR_COLUMNS = ["offset", "weight"]


@dataclass(frozen=True)
class _Split:
    label: str


def concordance(
    source: Result,
    word: str,
    near: str | None = None,
    split: str | int | None = None,
    n: int | None = None,
    width: int = 8,
) -> tuple[Records, int]:
    """The first `n` hits in a corpus, or in the text that some counts rest on, and their number.

    With `near`, a hit is a pair, and the weights of all hits add up to that cell of the counts.
    """
    from corpusstore.matrix.count.occurrences import Finder, not_in_corpus

    check_count(1 if n is None else n)
    check_count(width, "--width")
    if width > MOST_WIDTH or not all(isinstance(each, str) for each in (word, near or "")):
        raise SettingError(f"Give words as strings, and a --width of at most {MOST_WIDTH:,}.")
    corpora, settings = as_counted(source)
    finder = Finder(corpora, settings)
    wanted = choose_splits(list(map(_Split, finder.splits)), split)
    called = {key: name for name, key in names.current(source.location).items()}
    records: Records = []
    total = 0
    for hits in finder.find(word, near, [finder.splits.index(each.label) for each in wanted]):
        total += len(hits.positions)
        shown = hits.first(None if n is None else n - len(records))
        about = {"corpus": called.get(hits.corpus.result.key)} if len(corpora) > 1 else {}
        records += (about | each for each in _passages(shown, finder.splits, width))
    if not total and not finder.knows(word):
        raise not_in_corpus(word)
    return records, total


def concordance_table(
    source: Result, word: str, near: str | None, split: str | int | None, n: int | None, width: int
) -> "pd.DataFrame":
    """It has its columns even without hits, so that an empty cell's weights add up to 0."""
    import pandas as pd

    records, _ = concordance(source, word, near, split, n, width)
    columns = _COLUMNS + _PAIR_COLUMNS * (near is not None)
    return pd.DataFrame(records, columns=None if records else columns)


def _passages(hits: "Hits", splits: list[str], width: int) -> Iterator[dict[str, Any]]:
    """Each hit with the tokens around it in its segment, as ingested, and its metadata."""
    if not len(hits.positions):
        return
    corpus, at = hits.corpus, hits.positions
    others = at if hits.others is None else hits.others
    low = max(int(np.minimum(at - width, others).min()), 0)
    high = min(int(np.maximum(at + width, others).max()) + 1, corpus.size)
    tokens = np.concatenate([each for *_, each in corpus.tokens(low, high)])
    segments = np.append(corpus.segments(low, high), high)
    own = np.searchsorted(segments, at, "right")
    starts = np.maximum(np.minimum(at - width, others), segments[own - 1]) - low
    stops = np.minimum(np.maximum(at + width, others) + 1, segments[own]) - low
    passages = [tokens[start:stop] for start, stop in zip(starts, stops, strict=True)]
    spelling = _spellings(corpus, np.unique(np.concatenate(passages)))
    metadata = corpus.metadata(np.searchsorted(corpus.document_starts, at, "right") - 1)
    for i, (passage, place) in enumerate(zip(passages, (at - low - starts).tolist(), strict=True)):
        words = [spelling[token] for token in passage.tolist()]
        record: dict[str, Any] = {
            "split": splits[hits.splits[i]],
            "left": " ".join(words[:place]),
            "word": words[place],
            "right": " ".join(words[place + 1 :]),
            "position": int(at[i]),
        }
        if hits.others is not None:
            record |= {"offset": int(others[i] - at[i]), "weight": hits.weights[i].item()}
        fields = apart(metadata[i], [*record, "corpus"], "document_{}")
        yield record | dict(zip(fields, metadata[i].values(), strict=True))


def _spellings(corpus: StoredCorpus, tokens: NDArray[Any]) -> dict[int, str]:
    known = tokens[tokens != NO_WORD].astype(np.intp)
    found = {NO_WORD: NO_WORD_SIGN}
    for block, own in by_block(corpus.result.layout["vocabulary"], known):
        words = corpus.result.read(block, "word")[known[own] - block["start"]]
        found |= zip(known[own].tolist(), words, strict=True)
    return found
