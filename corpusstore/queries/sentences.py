"""The similarity of pairs of sentences, each of which is the weighted mean of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import stored_list
from corpusstore.queries.records import Record, stream_columns, unique_names
from corpusstore.queries.similarities import check_rows
from corpusstore.queries.stimuli import Stimuli
from corpusstore.svd.use_model import DAMPING
from corpusstore.text.phrases import phrase_of
from corpusstore.text.punctuation import has_pause
from corpusstore.text.tokenisers import Normaliser
from corpusstore.vectors.space import Dense, Numbers, Space, batches, unit

_PAIRS_AT_ONCE = 2048
# The words' vectors that are held together have about this many values.
_VALUES_AT_ONCE = 1 << 22


def of_texts(labels: Labels, splits: Sequence[Space], stimuli: Stimuli) -> Iterator[Record]:
    """The user's rows, each with its cosine and the share of each text that has vectors."""
    check_rows(len(stimuli.rows) * len(splits))
    reader = _Reader(labels)
    for split in splits:
        for some in batches(len(stimuli.rows), _PAIRS_AT_ONCE):
            texts = [reader.targets(text) for side in stimuli.words for text in side[some]]
            sums, known = _summed(split, texts)
            tokens = np.array(list(map(len, texts)))
            first, second = np.split(unit(sums), 2)
            columns = {
                "split": [split.label] * len(first),
                "similarity": np.vecdot(first, second).clip(-1, 1).tolist(),
            }
            coverage = known / np.where(tokens > 0, tokens, np.nan)
            for name, values in (("tokens", tokens), ("coverage", coverage)):
                columns[f"{name}1"], columns[f"{name}2"] = values.reshape(2, -1).tolist()
            names = unique_names(columns, stimuli.rows[0], "model_{}")
            records = stream_columns(dict(zip(names, columns.values(), strict=True)))
            yield from (row | own for row, own in zip(stimuli.rows[some], records, strict=True))


def _summed(split: Space, texts: Sequence[Numbers]) -> tuple[Dense, Dense]:
    """Each text's sum of weighted unit vectors, and how many of its tokens have a vector."""
    words, columns = np.unique(np.concatenate(texts), return_inverse=True)
    rows = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    counts = csr_array((np.ones(len(rows)), (rows, columns)), (len(texts), len(words)))
    # Imported vectors have no frequencies, so their words all weigh the same.
    frequencies = split.frequencies.clip(0)
    weights = DAMPING / (DAMPING + frequencies[words] / (frequencies.sum() or 1))
    sums, known = np.zeros((len(texts), max(split.dims, 1))), np.zeros(len(texts))
    for some in batches(len(words), _VALUES_AT_ONCE // split.dims + 1) if split.dims else ():
        units = unit(split.vectors(words[some]))
        sums += counts[:, some] @ (np.nan_to_num(units) * weights[some, None])
        known += counts[:, some] @ ~np.isnan(units[:, 0])
    return sums, known


@dataclass(frozen=True)
class _Reader:
    """Turns a text into targets as the corpus's text was, with -1 for any other token."""

    labels: Labels

    def targets(self, text: str) -> Numbers:
        words = self._normaliser.tokenise(text)
        if self._is_imported:
            return self.labels.find(words)
        words = self.labels.form(words) if self.labels.form and words else words
        if self._phrases:
            pauses = list(map(has_pause, self._normaliser.split(text)[2:-1:2]))
            words = list(self._joined(words, pauses))
        return self.labels.numbers_of(words)

    def _joined(self, words: list[str], pauses: list[bool]) -> Iterator[str]:
        """Greedily from the left, and the longest phrase first."""
        start = 0
        while start < len(words):
            for stop in range(min(start + self._longest, len(words)), start, -1):
                label = " ".join(words[start:stop])
                may_pause = self._phrases.get(label)
                if may_pause or (may_pause is not None and not any(pauses[start : stop - 1])):
                    break
            yield label
            start = stop

    @cached_property
    def _is_imported(self) -> bool:
        return "imported" in self.labels.result.settings

    @cached_property
    def _normaliser(self) -> Normaliser:
        """Where another program found the tokens, the usual rule for words stands in for it."""
        own = self.labels.normaliser
        if self._is_imported:
            return replace(own, tokens="words", keep_case=True)
        return replace(own, tokens="words") if own.tokens in ("given", "annotated") else own

    @cached_property
    def _phrases(self) -> dict[str, bool]:
        """The labels of joined phrases, and whether punctuation may stand between their words."""
        result = self.labels.result
        if "phrases" not in result.settings:
            return {}
        listed = stored_list(result, "phrases")
        entries = () if listed is None else listed[:]
        phrases = (phrase_of(each, self._normaliser, self.labels.form) for each in entries)
        targets = ((label, False) for label in self.labels.targets.tolist() if " " in label)
        return dict(chain(targets, ((each.label, True) for each in phrases if each.may_pause)))

    @cached_property
    def _longest(self) -> int:
        return max(label.count(" ") for label in self._phrases) + 1
