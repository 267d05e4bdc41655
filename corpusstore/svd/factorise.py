"""The SVD stage: a job decomposes each split, and then one graph stores them all."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.count.pooling import can_pool
from corpusstore.matrix.counts import StoredMatrix, widened
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import list_variables
from corpusstore.matrix.outdated import mended, usable_key, why_outdated
from corpusstore.settings import AUTO, SHARED, Resources, SvdSettings, identity
from corpusstore.storage import hierarchy, names
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import CorpusResult, CountsResult, FactorsResult
from corpusstore.storage.kinds.factors import factor_variables
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import digest
from corpusstore.storage.writing import WRITE_TASK_BYTES
from corpusstore.svd.sizes import MatrixSize, matrix_sizes, usual_rank

if TYPE_CHECKING:
    from corpusstore.svd.jobs import SolvedSplit

VERSION = 1
_log = logging.getLogger("corpusstore")


def factorise(
    matrix: StoredMatrix,
    settings: SvdSettings,
    location: Location,
    resources: Resources,
    texts: Sequence[CorpusResult] = (),
) -> FactorsResult:
    """The stored factors of `matrix`, computed first if `location` lacks them.

    --positions reads the text again, for which `texts` are as for `as_counted`.
    """
    if reason := why_outdated(matrix.result):
        raise SelectionError(f"These counts are outdated, as {reason}; count the corpus again.")
    counts, is_shared = matrix.result, settings.shares_space(matrix.result.settings)
    is_pooled = is_shared and len(counts.split) > 1
    if (settings.space == SHARED and "imported" in counts.settings) or (
        is_pooled and not can_pool(counts)
    ):
        raise SettingError("These counts cannot be added up into one space; use --space separate.")
    sizes, usual = matrix_sizes(matrix, is_shared), usual_rank(counts, is_shared)
    # At full rank and low power, all words would come out orthogonal.
    defaults = [min(usual, max(min(size.shape) // 2, 1)) for size in sizes]
    ranks = [settings.rank or default for default in defaults]
    recorded = counts.settings | matrix.weighting.record() | settings.record_for(counts.settings)
    # Equal ranks are one result, whether they were given or are the defaults.
    recorded["rank"] = ranks[0] if len(set(ranks)) == 1 else AUTO
    key = factors_key(location, matrix.result.key, recorded, ranks)
    result = find(location, "factors", key)
    if result is None:
        # The solver loads SciPy's LAPACK, which finding stored factors does not need.
        from corpusstore.matrix.positions import count_positions
        from corpusstore.svd.jobs import Solver
        from corpusstore.svd.letters import LETTERS_WORK, letter_needs
        from corpusstore.svd.plan import plan_splits

        kept = _kept_targets(matrix, settings)
        nearby = count_positions(counts, settings.positions, texts, location, resources)
        for each in nearby:
            sizes = list(map(MatrixSize.beside, sizes, matrix_sizes(each, is_shared)))
        hierarchy.prepare(location)
        with (
            Draft(location, "factors", names.name_of(matrix.result), recorded, key) as draft,
            Run(resources, draft, stage="svd") as run,
        ):
            need = plan_splits([it.shape for it in sizes], [it.cells for it in sizes], ranks, run)
            if settings.letters:
                run.budget.share(LETTERS_WORK, *letter_needs(counts.target[:].tolist()))
            fits_uses = len(sizes) == 1 and kept is None and "imported" not in recorded
            job = Solver(matrix, nearby, settings, kept, is_pooled, fits_uses, run)
            splits = run.jobs(job, list(enumerate(ranks)), need, "Factorising", name="svd")
            unwritten = _result(
                matrix.result,
                splits,
                location=location,
                key=key,
                inputs=[each.result.key for each in (matrix, *nearby)],
                settings=recorded,
                default_rank=ranks == defaults,
                **_about_splits(counts, is_shared),
                **mended(recorded),
                **list_variables(matrix.weighting, settings),
            )
            result = draft.commit(_write(unwritten, splits, draft, run))
    _report_lowered(result, ranks, settings.rank or usual)
    return result


def factors_key(location: Location, counts: str, recorded: dict[str, Any], ranks: list[int]) -> str:
    """Where `location` keeps the factors of those counts, with a rank for each split."""
    key = digest("factors", VERSION, counts, identity(recorded) | {"rank": max(ranks)}, ranks)
    return usable_key(location, "factors", key, recorded)


def _result(counts: CountsResult, splits: list["SolvedSplit"], **others: Any) -> FactorsResult:
    if not any(split.rank for split in splits):
        raise SettingError(
            "Every weight is zero, so there is nothing to factorise; "
            "use more text, a lower --shift or another --measure."
        )
    return FactorsResult(
        origin=counts.origin,
        target=counts.target,
        included_target=counts.included_target,
        form_hash=counts.form_hash,
        form_target=counts.form_target,
        found_phrase=counts.found_phrase,
        normaliser=counts.normaliser,
        sources=counts.sources,
        forms=counts.forms,
        targets=counts.targets,
        components=max(split.rank for split in splits),
        residual=max(split.residual for split in splits),
        **factor_variables([split.decomposition() for split in splits], counts.targets),
        **others,
    )


def _about_splits(counts: CountsResult, is_shared: bool) -> dict[str, Any]:
    """The variables and facts that say which splits the factors have, by keyword."""
    if not is_shared:
        is_apart = bool(counts.settings.keys() & {"split_by", "where"}) or None
        return {"split": counts.split, "frequency": counts.frequency, "chosen_apart": is_apart}
    frequencies = sum(map(widened, counts.frequency), np.zeros((1, counts.targets), np.int64))
    pooled = {"split": InMemory(["all"]), "frequency": InMemory(frequencies)}
    return pooled | {"shared_split": counts.split}


def _write(
    result: FactorsResult, splits: list["SolvedSplit"], draft: Draft, run: Run
) -> FactorsResult:
    # A split that had to be solved again may differ in its rounding and its signs, so the chunks
    # of an earlier run count only if they were made from the same files.
    source = digest([array.checksum for split in splits for array in split.arrays])
    written = (run.checkpoint.load() or {}).get(source, {})
    run.plan("Storing the factors", WRITE_TASK_BYTES)
    return draft.write(result, run, written, partial(run.checkpoint.offer, {source: written}))


def _kept_targets(matrix: StoredMatrix, settings: SvdSettings) -> NDArray[np.intp] | None:
    if (words := settings.words("keep")) is None:
        return None
    found = Labels(matrix.result).find(words)
    if not (found >= 0).any():
        raise SettingError("No word of --keep is a target; add the list to --include as well.")
    return found[found >= 0]


def _report_lowered(result: FactorsResult, ranks: list[int], wanted: int) -> None:
    reasons: dict[str, list[int]] = {}
    for stored, rank in zip(result.split_rank[:].tolist(), ranks, strict=True):
        if stored < wanted:
            reason = "the matrix has no more" if stored < rank else "half the shorter side"
            reasons.setdefault(reason, []).append(stored)
    for reason, found in reasons.items():
        kept = "–".join(map(str, sorted({min(found), max(found)})))
        where = f" in {len(found)} of {len(ranks)} splits" if len(ranks) > 1 else ""
        _log.warning("Rank lowered from %d to %s%s: %s.", wanted, kept, where, reason)
