"""A store as the explorer serves it: its corpora, and the replies to questions about them."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError
from corpusstore.explorer.questions import Question
from corpusstore.explorer.replies import Reply, reply_to
from corpusstore.explorer.views import Asked, Row, fields_of, split_sizes
from corpusstore.explorer.workers import Work, Workers, finish

# The last slow replies are kept, so that going back to one, or downloading it, takes no time.
_KEPT_REPLIES, _MOST_KEPT_ROWS = 6, 1000


class Site:
    """`corpora` are names or keys, of which the first is shown unless another is asked for."""

    def __init__(self, store: cs.Store, corpora: Sequence[str], workers: Workers) -> None:
        self.store, self._workers = store, workers
        self.corpora = {corpus: cs.abilities(store, corpus) for corpus in corpora}
        self._fields: dict[str, list[Row]] = {}
        self._kept: dict[str, Reply] = {}
        self._lock = threading.Lock()

    def asked(self, corpus: str | None, values: Mapping[str, str]) -> Asked:
        corpus = corpus or next(iter(self.corpora))
        if corpus not in self.corpora:
            raise SelectionError(
                f"There is no corpus {corpus!r:.60} here; choose from: {', '.join(self.corpora)}."
            )
        abilities = self.corpora[corpus]
        if corpus not in self._fields:
            has_fields = "fields" in abilities.can
            self._fields[corpus] = finish(self.reply(fields_of(corpus))).rows if has_fields else []
        return Asked(corpus, abilities, self._fields[corpus], values)

    def splits(self, asked: Asked) -> list[str]:
        """The labels that a form offers. If the grouping is mistaken, the panels will say how."""
        if not asked.is_split:
            return []
        if not asked.get("by"):
            return asked.abilities.splits
        with suppress(SettingError, SelectionError):
            return [row["split"] for row in finish(self.reply(split_sizes(asked))).rows]
        return []

    def reply(
        self, question: Question, figure: str | None = None, is_slow: bool = False
    ) -> Work[Reply]:
        key = repr((question, figure))
        if reply := self._kept.get(key):
            return reply
        job = partial(reply_to, self.store, question, figure)
        reply = yield from self._workers.run(job, is_slow)
        if is_slow and len(reply.rows) <= _MOST_KEPT_ROWS:
            with self._lock:
                self._kept = dict([*self._kept.items(), (key, reply)][-_KEPT_REPLIES:])
        return reply
