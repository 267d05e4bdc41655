"""The scores of a store's models as one table: plain, by item, summarised or tested."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.evaluation.items import item_records
from corpusstore.api.evaluation.scoring import GROUPS, scores, source_of_scores
from corpusstore.api.evaluation.summaries import ScoredModel, paired_test_records, summary_records
from corpusstore.api.handles import Splits, Vectors
from corpusstore.api.handles.results import flatten
from corpusstore.api.store import Store, open_store
from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import Record
from corpusstore.selection.groups import FACTOR_GROUPS
from corpusstore.selection.subjects import Names
from corpusstore.settings import PresetSettings, SvdSettings, given, takes
from corpusstore.settings.scoring import ModelSettings, SweepSettings
from corpusstore.tasks.loading import TaskLike, load_tasks

_COMPARED = (*FACTOR_GROUPS, ModelSettings, SweepSettings)


@Question
@takes(*FACTOR_GROUPS, ModelSettings, *GROUPS, PresetSettings)
def evaluate_by_name(
    store: StoreLike | None,
    *tasks: TaskLike,
    corpus: Names = None,
    split: Splits = None,
    answers: PathLike | None = None,
    items: bool = False,
    across_splits: bool = False,
    smooth: bool = False,
    choose: str | None = None,
    against: str | Sequence[str] = (),
    over: str | None = None,
    into: StoreLike | None = None,
    **settings: Any,
) -> Answer:
    """Score the stored models that `settings` select. The keywords are the command's options.

    >>> evaluate_by_name("work.zarr", "men", corpus="wiki", against="power=1")
    """
    store, corpora = open_store(store), flatten([corpus or ()])
    summarised = across_splits or smooth or choose
    if sum(map(bool, (items, against, summarised))) > 1 or (over and not against):
        raise SettingError(
            "Use --items, or --against with --over, or --across-splits, --smooth and --choose."
        )
    if against and len(corpora) > 1:
        raise SettingError("--against tests one corpus's model; give --corpus once.")
    options, scoring = settings | {"corpus": corpora, "split": split}, given(settings, *GROUPS)
    models, loaded = _models(store, options), load_tasks(tasks or None, answers, **scoring)
    source = source_of_scores(models.values(), scoring)
    if against:
        changed = _changed(options, flatten([against]))
        (vectors,), (other,) = models.values(), _models(store, changed).values()
        first = ScoredModel(vectors, split, into, scoring)
        second = ScoredModel(other, changed["split"], into, given(changed, *GROUPS))
        source += f"; against {source_of_scores([other], second.settings)}"
        return Answer(paired_test_records(first, second, loaded, over), source)
    if not (items or summarised):
        return Answer(scores(models, loaded, split, into, **scoring), source)

    def records(vectors: Vectors) -> Iterable[Record]:
        if items:
            return item_records(vectors, loaded, split, **scoring)
        model = ScoredModel(vectors, split, into, scoring)
        return summary_records(model, loaded, across_splits, smooth, choose)

    return Answer(
        (each | {"corpus": label} for label, model in models.items() for each in records(model)),
        source,
    )


def _models(store: Store, options: dict[str, Any]) -> dict[str, Vectors]:
    """The settings of sweeps choose no stored result."""
    choosing = given(options, *FACTOR_GROUPS, ModelSettings)
    return store.find_models(options["corpus"], split=options["split"], **choosing)


def _changed(options: dict[str, Any], changes: Sequence[str]) -> dict[str, Any]:
    known = {"corpus", "split", *(each.name for g in _COMPARED for each in fields(g))}
    changed = {}
    for change in changes:
        name, _, value = change.lstrip("-").partition("=")
        name = name.replace("-", "_")
        if name in changed:
            raise SettingError(
                f"--against names {name} twice, and tests one other model; give one."
            )
        changed[name] = value
        if name not in known or not value:
            raise SettingError(
                f"--against takes an option of the model, as in power=1, window=2, corpus=books "
                f"or rows=true, not {change!r}."
            )
    if ModelSettings.among(changed).rows:
        of_svd = given(options, SvdSettings, SweepSettings)
        options = {name: value for name, value in options.items() if name not in of_svd}
    return options | changed
