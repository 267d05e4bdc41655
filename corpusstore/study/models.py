"""The counts and SVDs behind a pipeline's grid points, and how the points share them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from corpusstore.api import stages
from corpusstore.api.handles import Corpus, Counts, Factors, Vectors
from corpusstore.errors import SettingError
from corpusstore.matrix.count.counting import counts_key, stored_key
from corpusstore.matrix.count.metadata import group_documents
from corpusstore.matrix.count.sources import check_countable
from corpusstore.matrix.counts import StoredMatrix
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import (
    DEFAULT_RANK,
    NONE,
    CountSettings,
    SvdSettings,
    ViewSettings,
    WordList,
    given,
    identity,
)
from corpusstore.settings.scoring import ScoreSettings
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.manifests import find
from corpusstore.storage.names import check_name
from corpusstore.storage.results import digest
from corpusstore.study.grids import Point, at_key
from corpusstore.study.materials import Materials
from corpusstore.study.pipeline import Pipeline, Section
from corpusstore.svd.factorise import factors_key
from corpusstore.svd.factors import split_factors
from corpusstore.svd.sizes import matrix_sizes
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.task import Task
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import forms

Views = dict[str, list[Any]]


@dataclass(frozen=True, eq=False)
class Job:
    """One corpus, or a hybrid of several, at one point. Without `svd`, rows are the vectors."""

    corpora: tuple[Corpus, ...]
    point: Point
    counting: CountSettings
    weighting: WeightSettings
    svd: SvdSettings | None
    scoring: dict[str, Any]

    @property
    def name(self) -> str:
        return "+".join(corpus.name for corpus in self.corpora)

    @cached_property
    def counts_key(self) -> str:
        return self.key_of(self.counting)

    def key_of(self, counting: CountSettings) -> str:
        return counts_key([corpus.key for corpus in self.corpora], counting)

    @cached_property
    def svd_key(self) -> str:
        """Equal for the jobs that one SVD serves."""
        recorded = self.weighting.record() | (self.record(self.svd) if self.svd else {})
        return digest(self.counts_key, identity(recorded))

    @property
    def views(self) -> Views:
        """As asked for. No dims stands for all."""
        if self.svd is None:
            return {"dims": self.point.views.get("dims", [])}
        dims = [] if self.svd.rank else [DEFAULT_RANK]
        usual: Views = {"power": [ViewSettings.power], "drop": [0], "dims": dims}
        return usual | self.point.views

    @property
    def is_part(self) -> bool:
        """Whether it is one of the many splits or samples of a corpus."""
        counting = self.counting
        return counting.splits > 1 or (counting.split_by, counting.sample) != (NONE, NONE)

    def record(self, svd: SvdSettings) -> dict[str, Any]:
        """What its factors record."""
        counted = self.counting.record()
        return counted | self.weighting.record() | svd.record_for(counted)

    @property
    def shares_space(self) -> bool:
        return self.svd is not None and self.svd.shares_space(self.counting.record())

    def stored_counts(self) -> CountsResult | None:
        location, keys = self.corpora[0].result.location, [each.key for each in self.corpora]
        return find(location, "counts", stored_key(location, keys, self.counting))


class Plan:
    """The jobs of the `chosen` sections. Ranks go by the whole pipeline, so that running some
    sections stores the very results that the others need."""

    def __init__(
        self,
        pipeline: Pipeline,
        chosen: Sequence[str],
        corpora: Sequence[Corpus],
        materials: Materials,
    ) -> None:
        self.notes: dict[str, dict[str, None]] = defaultdict(dict)
        self.options: dict[str, dict[str, Any]] = {}
        self.jobs: dict[str, list[Job]] = {}
        self._task_words = materials.task_words
        self._ranks: dict[str, int] = defaultdict(int)
        self._needing_all_words: set[str] = set()
        self._first_countings: dict[str, CountSettings] = {}
        for name, section in pipeline.sections.items():
            with at_key(f"{pipeline.label}: sections.{name}.grid"):
                jobs = list(self._jobs(section, corpora, materials))
            needs_all = section.analysis.reads == "vectors" or any(
                TASK_KINDS[task.kind].needs_every_word for task in materials.tasks(section)
            )
            for job in jobs:
                if job.svd:
                    needed = job.svd.rank or job.views["drop"][-1] + job.views["dims"][-1]
                    with at_key(f"{pipeline.label}: sections.{name}.grid.dims"):
                        SvdSettings(rank=needed)
                    self._ranks[job.svd_key] = max(self._ranks[job.svd_key], needed)
                    if needs_all or job.shares_space or job.svd.letters or not job.is_part:
                        self._needing_all_words.add(job.svd_key)
            if name in chosen:
                self.jobs[name] = jobs
                with at_key(f"{pipeline.label}: sections.{name}.analysis"):
                    self.options[name] = materials.options(section) if jobs else {}
        self._split_jobs: dict[str, list[Job]] = defaultdict(list)
        for job in (job for jobs in self.jobs.values() for job in jobs):
            if job.counting.splits > 1 and not job.counting.shuffle:
                self._split_jobs[job.key_of(replace(job.counting, splits=1))].append(job)

    def pooled_from(self, job: Job) -> Job | None:
        """The job of most splits whose counts add up to this one's."""
        if job.counting.shuffle or job.stored_counts():
            return None
        own = job.counting.splits
        family = self._split_jobs.get(job.key_of(replace(job.counting, splits=1)), [])
        finer = [j for j in family if j.counting.splits > own and j.counting.splits % own == 0]
        return max(finer, key=lambda each: each.counting.splits, default=None)

    def svd_settings(self, job: Job, side: int) -> SvdSettings:
        """For a matrix whose shorter side is `side`. Beyond half of it, words turn orthogonal."""
        assert job.svd
        keeps_all = job.svd.keep != NONE or job.svd_key in self._needing_all_words
        keep = job.svd.keep if keeps_all else self._task_words
        return replace(job.svd, rank=max(min(self._ranks[job.svd_key], side // 2), 1), keep=keep)

    def stored_factors(self, job: Job, settings: SvdSettings) -> Factors | None:
        """An SVD of all words serves for one of the tasks' words."""
        assert job.svd and settings.rank
        if (counts := job.stored_counts()) is None:
            return None
        ranks = [settings.rank] * (1 if job.shares_space else len(counts.split))
        for each in (settings, replace(settings, keep=job.svd.keep)):
            key = factors_key(counts.location, counts.key, job.record(each), ranks)
            if found := find(counts.location, "factors", key):
                return Factors(job.name, found)
        return None

    def counts(self, job: Job, resources: dict[str, Any]) -> Counts:
        if stored := job.stored_counts():
            return Counts(job.name, stored)
        if finer := self.pooled_from(job):
            return self.counts(finer, resources).pool(job.counting.splits, **resources)
        return stages.count(job.corpora, **job.counting.keywords(), **resources)

    def factors(self, job: Job, counts: Counts, resources: dict[str, Any]) -> Factors:
        settings = self.svd_settings(job, shorter_side(job, counts))
        if stored := self.stored_factors(job, settings):
            return stored
        weights = stages.weight(counts, **job.weighting.keywords())
        return stages.svd(weights, **settings.keywords(), **resources)

    def groups(self, section: Section) -> list[list[Job]]:
        """The jobs that are analysed together: each alone for scores, else those of a point."""
        found = defaultdict(list)
        for number, job in enumerate(self.jobs[section.name]):
            is_alone = section.analysis.reads in ("scores", "sweep")
            found[number if is_alone else repr(job.point.labels)].append(job)
        return list(found.values())

    def _with_shared_counts(self, job: Job) -> Job:
        """Limits on targets and contexts that a corpus does not reach all give the same matrix,
        so the first such job's counts, SVD and scores serve the others."""
        lifted: dict[str, Any] = dict.fromkeys(_unreached_limits(job), "all")
        key = job.key_of(replace(job.counting, **lifted))
        return replace(job, counting=self._first_countings.setdefault(key, job.counting))

    def _jobs(
        self, section: Section, corpora: Sequence[Corpus], materials: Materials
    ) -> Iterator[Job]:
        sizes = {corpus.name: StoredCorpus(corpus.result).size for corpus in corpora}
        smallest, note = min(sizes.values()), self.notes[section.name].setdefault
        if len(corpora) < section.analysis.min_corpora:
            note("This section is left out, as it needs several corpora.")
            return
        if section.analysis.takes_tasks and not materials.tasks(section):
            note("This section is left out, as none of its tasks is at hand.")
            return
        mixes: list[tuple[tuple[Corpus, ...], list[Point], int]]
        mixes = [((corpus,), section.points, sizes[corpus.name]) for corpus in corpora]
        if section.hybrids and (obstacle := _obstacle_to_hybrids(corpora)):
            note(f"Hybrids are left out. {obstacle}")
        else:
            mixes.append((tuple(corpora), section.hybrids, smallest * len(corpora)))
        for mix, points, available in mixes:
            seen = set()
            for point in points:
                settings = materials.settings(point.settings)
                if section.analysis.reads == "counts" and section.analysis.takes_tasks:
                    settings["include"] = materials.task_words
                asked = settings.pop("sample", "all")
                if (size := _sample_size(asked, smallest, available)) < available:
                    settings["sample"] = size
                elif not (settings.get("shuffle") or settings.get("subsample", NONE) != NONE):
                    settings.pop("seed", None)
                has_svd = settings.get("svd", True) and section.analysis.reads != "counts"
                job = Job(
                    mix,
                    point,
                    CountSettings.among(settings),
                    WeightSettings.among(settings),
                    SvdSettings.among(settings) if has_svd else None,
                    {"unknown": "penalise"} | given(settings, ScoreSettings),
                )
                _check_job(job, len(corpora))
                job = self._with_shared_counts(job)
                for text in (
                    _notes_on_deleted_words(job, materials.tasks(section))
                    if section.analysis.takes_tasks
                    else ()
                ):
                    note(text)
                if size > available:
                    note(f"{job.name}: a sample of {asked} is lowered to all that there is.")
                # Two sizes that come to the same text would count twice in a ranking.
                place = min(size, available), *(v for k, v in point.labels.items() if k != "sample")
                if place not in seen or not ("sample" in point.labels and size >= available):
                    seen.add(place)
                    yield job


@dataclass(frozen=True)
class Model:
    """What a job made, with those of its views that this holds, and what had to be lowered."""

    job: Job
    counts: Counts
    factors: Factors | None
    views: Views
    notes: list[str]

    @classmethod
    def of(cls, job: Job, counts: Counts, factors: Factors | None) -> Self:
        notes: list[str] = []
        part = stages.weight(counts, **job.weighting.keywords()).parts()[0]
        targets, contexts = part.shape[0], part.shape[1] // part.sides
        for name, size in (("targets", targets), ("contexts", contexts)):
            if isinstance(asked := job.point.settings.get(name), int) and size < asked:
                notes.append(f"{name} is lowered from {asked:,} to the words that there are.")
        if factors:
            rank = min(each.rank for each in split_factors(factors.result) if each.rank)
            views = _views_within_rank(job.views, rank, notes)
        else:
            available = part.kept_words
            if max(dims := job.views["dims"] or [available]) > available:
                notes.append(
                    f"dims is lowered from {max(dims):,} to {available:,}, all the contexts."
                )
            views = {"dims": sorted({min(each, available) for each in dims})}
        return cls(job, counts, factors, views, [f"{job.name}: {each}" for each in notes])

    @property
    def sweep(self) -> dict[str, Any]:
        """The keywords with which it is scored."""
        return self.views | self.job.scoring

    @property
    def vectors(self) -> Vectors:
        """Under the first of its views."""
        if self.factors is None:
            return stages.weight(self.counts, **self.job.weighting.keywords()).vectors()
        return self.factors.vectors(**{name: each[0] for name, each in self.views.items()})


def _check_job(job: Job, corpora: int) -> None:
    """Refuse now what a stage would refuse later, and a comparison that is unfair."""
    stored = [StoredCorpus(each.result) for each in job.corpora]
    check_countable(stored, job.counting)
    forms(job.counting.record(), stored[0].normaliser)
    check_name(job.name)
    if (job.counting.where, job.counting.split_by) != (NONE, NONE):
        group_documents(stored, job.counting)
    if job.scoring["unknown"] == "skip" and (job.is_part or corpora > 1):
        raise SettingError(
            "splits, samples and corpora must all sit the same test; take out `unknown: skip`."
        )


def _unreached_limits(job: Job) -> Iterator[str]:
    """Those of `targets` and `contexts` that surely leave out no word of --min-count."""
    counting, corpus = job.counting, StoredCorpus(job.corpora[0].result)
    # Mixing corpora and merging or joining words could lift more of them above --min-count.
    if len(job.corpora) == 1 and counting.stem == counting.lemmatise == counting.phrases == NONE:
        for name in ("targets", "contexts"):
            if isinstance(limit := getattr(counting, name), int):
                frequencies = corpus.commonest(limit + 1, "frequency")
                if np.count_nonzero(frequencies >= counting.min_count) <= limit:
                    yield name


def _obstacle_to_hybrids(corpora: Sequence[Corpus]) -> str | None:
    try:
        check_countable([StoredCorpus(each.result) for each in corpora], CountSettings())
    except SettingError as error:
        return str(error)
    return None if corpora[1:] else "They need several corpora."


def _notes_on_deleted_words(job: Job, tasks: Sequence[Task]) -> Iterator[str]:
    """A handicap that no split escapes, and that a paired test may call significant."""
    if isinstance(job.counting.delete, WordList):
        normalise = StoredCorpus(job.corpora[0].result).normaliser.word
        deleted = set(map(normalise, job.counting.delete.words))
        for task in tasks:
            if count := len(deleted.intersection(map(normalise, task.words))):
                yield f"{task.name} loses {count} of its words to delete, and so their items."


def shorter_side(job: Job, counts: Counts) -> int:
    """Of the smallest matrix that is factorised and has any counts."""
    sizes = matrix_sizes(StoredMatrix(counts.result, job.weighting), job.shares_space)
    return min(filter(None, (min(size.shape) for size in sizes)), default=0)


def _sample_size(sample: int | str, smallest: int, available: int) -> int:
    if isinstance(sample, int):
        return sample
    return available if sample == "all" else max(round(smallest * float(sample[:-1]) / 100), 1)


def _views_within_rank(views: Views, rank: int, notes: list[str]) -> Views:
    """The views that `rank` components hold. All values of drop keep the same dims."""
    dims = views["dims"]
    drops = [d for d in views["drop"] if d + max(dims, default=1) <= rank or d <= rank // 2]
    if len(drops) < len(views["drop"]):
        first = views["drop"][len(drops)]
        notes.append(f"drop of {first:,} or more is left out, as the rank is {rank:,}.")
    available = rank - max(drops, default=0)
    if drops and max(dims, default=0) > available:
        notes.append(
            f"dims is lowered from {dims[-1]:,} to {available:,}, as the rank is {rank:,}."
        )
    return views | {
        "drop": drops,
        "dims": sorted({min(each, available) for each in dims or [available]}),
    }
