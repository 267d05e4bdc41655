"""What a run would do, with estimates, for --dry-run. This computes and stores nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from corpusstore.api.handles import Counts, Factors
from corpusstore.compute.budget import OVERHEAD
from corpusstore.matrix.count.window import reach_of
from corpusstore.matrix.count.words import as_stored
from corpusstore.queries.records import Records
from corpusstore.selection import descriptions
from corpusstore.settings import NONE, WordList
from corpusstore.study.materials import Materials
from corpusstore.study.models import Job, Model, Plan, shorter_side
from corpusstore.study.pipeline import Section
from corpusstore.study.questions import Question
from corpusstore.svd.plan import estimate
from corpusstore.text.corpus import StoredCorpus

SIZES = "least_memory", "memory", "disk", "scratch"
# Rough bytes for a cell: as stored, and in the partial counts that are merged.
_BYTES_STORED, _BYTES_MERGED = 2, 16


def steps(plan: Plan, sections: list[Section], materials: Materials) -> Records:
    """A record for each count, SVD and analysis, in the order of the run.

    `memory` is what a step can use. Under a lower budget, down to `least_memory`, it spills up to
    `scratch` bytes. `disk` is what it stores.
    """
    records = {}

    def model(section: Section, job: Job) -> Model | None:
        for own in filter(None, (plan.pooled_from(job), job)):
            if own.counts_key not in records:
                records[own.counts_key] = _count_step(section, own, plan)
        found, factors = job.stored_counts(), None
        counts = Counts(job.name, found) if found else None
        if job.svd:
            record, factors = _svd_step(section, job, plan, counts)
            records.setdefault(job.svd_key, record)
        return Model.of(job, counts, factors) if counts and (factors or not job.svd) else None

    for section in sections:
        to_do = 0
        for jobs in (groups := plan.groups(section)):
            models = list(filter(None, [model(section, job) for job in jobs]))
            question = Question(
                section, models, materials.tasks(section), plan.options[section.name]
            )
            to_do += len(models) < len(jobs) or not question.is_stored()
        if groups:
            about = f"{to_do} of {len(groups)} grid points" if to_do else ""
            corpora = ", ".join(dict.fromkeys(job.name for job in plan.jobs[section.name]))
            records[section.name] = _step(section, section.analysis_name, corpora, about, not to_do)
    return list(records.values())


def _step(
    section: Section, step: str, corpus: str, settings: str, is_stored: bool
) -> dict[str, Any]:
    return {
        "section": section.name,
        "step": step,
        "corpus": corpus,
        "status": "stored" if is_stored else "to do",
        **dict.fromkeys(SIZES),
        "settings": settings,
    }


def _count_step(section: Section, job: Job, plan: Plan) -> dict[str, Any]:
    step = "pool" if plan.pooled_from(job) else "count"
    options, stored = descriptions.options(job.counting.record()), job.stored_counts()
    record = _step(section, step, job.name, options, stored is not None)
    if stored:
        return record
    shape, cells, splits = _matrix_size(job)
    tokens = min(sum(corpus.result.tokens for corpus in job.corpora), 1 << 26)
    return record | {
        "memory": OVERHEAD + 8 * tokens + _BYTES_MERGED * cells * splits,
        "scratch": _BYTES_MERGED * cells * splits,
        "disk": splits * (_BYTES_STORED * cells + 16 * sum(shape)),
    }


def _svd_step(
    section: Section, job: Job, plan: Plan, counts: Counts | None
) -> tuple[dict[str, Any], Factors | None]:
    shape, cells, splits = _matrix_size(job)
    if job.shares_space:
        cells, splits = cells * splits, 1
    settings = plan.svd_settings(job, shorter_side(job, counts) if counts else min(shape))
    found = plan.stored_factors(job, settings)
    recorded = found.result.settings if found else job.record(settings)
    record = _step(section, "svd", job.name, descriptions.options(recorded), found is not None)
    if found is None:
        kept = len(settings.keep.words) if isinstance(settings.keep, WordList) else None
        needs = estimate(shape, cells, settings.rank or 1, kept)
        # Solved splits wait in scratch space until all are stored.
        scratch = needs.scratch + (splits - 1) * needs.stored
        sizes = needs.least_memory, needs.ample_memory, splits * needs.stored, scratch
        record |= dict(zip(SIZES, sizes, strict=True))
    return record, found


def _matrix_size(job: Job) -> tuple[tuple[int, int], int, int]:
    """The shape and cells of one split's matrix, and the number of splits."""
    if stored := job.stored_counts():
        splits = len(stored.split)
        return (stored.targets, stored.contexts), stored.cells // splits, splits
    counting, corpora = job.counting, [StoredCorpus(each.result) for each in job.corpora]
    largest = max(corpora, key=lambda corpus: corpus.size)
    tokens = min(corpus.size for corpus in corpora) * len(corpora)
    tokens = tokens if counting.sample == NONE else int(counting.sample)
    # A sample holds about those words that its share should hold often enough.
    min_count = counting.min_count * max(largest.size // (2 * tokens), 1)
    commonest = int(largest.commonest(1, "frequency")[0])
    words = as_stored(largest, replace(counting, min_count=min(min_count, commonest)))
    window, shares = words.window, words.shares
    included = len(counting.include.words) if isinstance(counting.include, WordList) else 0
    # Tasks' words are of every frequency, so they are taken to lie evenly over log rank.
    ranks = np.geomspace(min(100, len(shares)), len(shares), included).astype(int) - 1
    rows = np.append(shares[: window.targets], shares[ranks[ranks >= window.targets]])
    pairs = tokens / counting.splits * sum(reach_of(counting)) / window.stride
    cells = window.stride * _expected_cells(rows, shares[: window.contexts], pairs)
    return (len(rows), window.columns), cells, counting.splits


def _expected_cells(rows: Any, columns: Any, pairs: float) -> int:
    """Filled cells if words fell at random. Real text repeats itself, and fills fewer."""
    binned = (np.unique(np.log(shares).round(1), return_counts=True) for shares in (rows, columns))
    (row_logs, row_counts), (column_logs, column_counts) = binned
    filled = -np.expm1(-pairs * np.exp(np.add.outer(row_logs, column_logs)))
    return int(row_counts @ filled @ column_counts) + 1
