"""The questions that vectors answer about axes, associations and covariates.

What only some questions need is imported when they are asked, so that the others start sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from corpusstore.api.handles.results import (
    Splits,
    Words,
    flatten,
)
from corpusstore.api.handles.vector_readers import VectorReaders
from corpusstore.errors import SettingError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.records import Record
from corpusstore.settings import NONE

if TYPE_CHECKING:
    from corpusstore.queries.poles import Listed


class AxisQuestions(VectorReaders):
    """The methods of `Vectors` that measure words along a contrast of word lists or of fields."""

    @Question
    def axis(
        self,
        *words: Words,
        plus: Listed,
        minus: Listed,
        split: Splits = None,
        strict: bool = True,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Each word's cosine with the mean of the unit vectors of `plus` less that of `minus`.

        Those are lists, files, or words with commas between them. In a shared space it is the mean
        cosine of the word's single uses, with an interval, as for `similarity`.

        >>> vectors.axis("nurse", "engineer", plus="she,her", minus="he,him")
        """
        from corpusstore.queries.axes import positions
        from corpusstore.queries.poles import Contrast

        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        model = self.with_unseen(asked := flatten(words), cluster)
        spaces = [shared.pooled] if shared else model.parts(split)
        poles = Contrast.of(self.labels, spaces, {"--plus": plus, "--minus": minus})
        records: Iterable[Record]
        records = positions(model.labels, spaces, shared, asked, poles, strict)
        source = f"{model._source_by(shared)}; axis of {poles.text}"
        if plot is not None:
            from corpusstore.queries.figures import values_across_splits as draw

            records = list(records)
            draw(records, "position", "Position on the axis", self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def weat(
        self,
        x: Listed,
        y: Listed,
        a: Listed,
        b: Listed,
        *,
        split: Splits = None,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Whether the words `x` lie nearer to `a`, and `y` to `b`: an effect size, and its p.

        Each list is given as for `axis`. In a shared space, each split also gets an interval.

        >>> vectors.weat("math,algebra", "art,poetry", "he,him", "she,her")
        """
        from corpusstore.queries.poles import Contrast
        from corpusstore.queries.weat import in_own_spaces, in_shared_splits

        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        spaces = [shared.pooled] if shared else self.parts(split)
        targets = Contrast.of(self.labels, spaces, {"X": x, "Y": y})
        attributes = Contrast.of(self.labels, spaces, {"A": a, "B": b})
        records = (
            in_shared_splits(shared, targets, attributes)
            if shared
            else in_own_spaces(spaces, targets, attributes)
        )
        source = f"{self._source_by(shared)}; {targets.text}, on {attributes.text}"
        if plot is not None:
            from corpusstore.queries.figures import values_across_splits as draw

            draw(records, "effect_size", "WEAT effect size", self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def regress(
        self,
        *words: Words,
        on: str | Sequence[str],
        cluster: str | None = None,
        strict: bool = True,
    ) -> Answer:
        """How far each of the fields `on` moves a word's uses, with the others held constant.

        Errors are clustered by the field `cluster`, or by document. All splits are taken together.
        Unless `strict`, a word that cannot be fitted gets an empty row instead of an error.

        >>> vectors.regress("immigration", on="party,year", cluster="name")
        """
        from corpusstore.queries.regressions import read_fields, regressions

        if self.shared and self.shared.changes.get("split_by", NONE) != NONE:
            raise SettingError("A regression has no splits; give --on in place of --split-by.")
        fields, whole = read_fields(on), self.grouped(NONE) if self.shared else self
        uses = whole.uses(cluster)
        method = f"regression of uses on {fields}, with 95% intervals by {uses.groups.unit}"
        records = regressions(uses, flatten(words), fields, strict)
        return Answer(records, f"{whole.source}; {method}")
