"""The SVD stage: one decomposition for each split, stored as s and the non-empty rows of U."""

import logging
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix, cells_in
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import write_lists
from corpusstore.matrix.outdated import mended, usable_key, why_outdated
from corpusstore.settings import AUTO, DEFAULT_RANK, Resources, SvdSettings, identity
from corpusstore.storage import hierarchy
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest
from corpusstore.svd.decompose import decompose
from corpusstore.svd.lanczos import Saved
from corpusstore.svd.plan import Shape, plan_splits
from corpusstore.svd.weighting import RowBlock

VERSION = 1
VALUES_IN_BLOCK = 1 << 20
_log = logging.getLogger("corpusstore")


def factorise(
    matrix: StoredMatrix, settings: SvdSettings, location: Location, resources: Resources
) -> Result:
    """The stored factors of `matrix`, computed first if `location` lacks them."""
    if reason := why_outdated(matrix.result):
        raise SelectionError(f"These counts are outdated, as {reason}; count the corpus again.")
    shapes = [filled_shape(split) for split in matrix.splits]
    # At full rank and low power, all words would come out orthogonal.
    defaults = [min(DEFAULT_RANK, max(min(shape) // 2, 1)) for shape in shapes]
    ranks = [settings.rank or default for default in defaults]
    recorded = matrix.result.settings | matrix.weighting.record() | settings.record()
    # Equal ranks are one result, whether they were given or are the defaults.
    recorded["rank"] = ranks[0] if len(set(ranks)) == 1 else AUTO
    key = factors_key(location, matrix.result.key, recorded, ranks)
    result = find(location, "factors", key)
    if result is None:
        kept = _kept_targets(matrix, settings)
        hierarchy.prepare(location)
        with Draft(location, "factors", key) as draft, Run(resources, draft, stage="svd") as run:
            cells = [sum(map(cells_in, split.blocks)) for split in matrix.splits]
            need = plan_splits(shapes, cells, ranks, run)
            job = partial(_factorise_split, matrix, settings.tolerance, kept, draft)
            splits = run.jobs(job, list(enumerate(ranks)), need, "Factorising", name="svd")
            facts = {"default_rank": ranks == defaults} | mended(recorded)
            result = _commit(matrix, settings, splits, key, recorded, facts, draft)
    _report_lowered(result, ranks, settings.rank or DEFAULT_RANK)
    return result


def factors_key(location: Location, counts: str, recorded: dict[str, Any], ranks: list[int]) -> str:
    """Where `location` keeps the factors of those counts, with a rank for each split."""
    key = digest("factors", VERSION, counts, identity(recorded) | {"rank": max(ranks)}, ranks)
    return usable_key(location, "factors", key, recorded)


def _commit(
    matrix: StoredMatrix,
    settings: SvdSettings,
    splits: list[dict[str, Any]],
    key: str,
    recorded: dict[str, Any],
    facts: dict[str, Any],
    draft: Draft,
) -> Result:
    if not any(split["rank"] for split in splits):
        raise SettingError(
            "Every weight is zero, so there is nothing to factorise; "
            "use more text, a lower --shift or another --measure."
        )
    labels: dict[str, Any] = {"target": Labels(matrix.result).targets.tolist()}
    source = matrix.result.layout["labels"]
    for name in sorted(source["arrays"].keys() - {"target", "context"}):
        labels[name] = matrix.result.read(source, name)
    inherited = ("normaliser", "sources", "forms")
    facts = {
        **{name: fact for name, fact in matrix.result.facts.items() if name in inherited},
        "targets": len(labels["target"]),
        "components": max(split["rank"] for split in splits),
        "residual": max(split["residual"] for split in splits),
        **facts,
    }
    layout = {"labels": draft.write("labels", 0, facts["targets"], labels), "splits": splits}
    layout |= write_lists(draft, matrix.weighting, settings)
    return draft.commit(key, [matrix.result], recorded, facts, layout)


def _kept_targets(matrix: StoredMatrix, settings: SvdSettings) -> NDArray[np.intp] | None:
    if (words := settings.words("keep")) is None:
        return None
    found = Labels(matrix.result).find(words)
    if not (found >= 0).any():
        raise SettingError("No word of --keep is a target; add the list to --include as well.")
    return found[found >= 0]


def filled_shape(split: SplitMatrix) -> Shape:
    """How many rows and columns hold a count."""
    rows, columns = (split.vector(name) for name in ("matrix_target", "matrix_context"))
    return int(np.count_nonzero(rows)), int(np.count_nonzero(columns))


def _report_lowered(result: Result, ranks: list[int], wanted: int) -> None:
    reasons: dict[str, list[int]] = {}
    for split, rank in zip(result.layout["splits"], ranks, strict=True):
        if split["rank"] < wanted:
            reason = "the matrix has no more" if split["rank"] < rank else "half the shorter side"
            reasons.setdefault(reason, []).append(split["rank"])
    for reason, found in reasons.items():
        kept = "–".join(map(str, sorted({min(found), max(found)})))
        where = f" in {len(found)} of {len(ranks)} splits" if len(ranks) > 1 else ""
        _log.warning("Rank lowered from %d to %s%s: %s.", wanted, kept, where, reason)


def _factorise_split(
    matrix: StoredMatrix,
    tolerance: float,
    kept: NDArray[np.intp] | None,
    draft: Draft,
    job: tuple[int, int],
    run: Run,
) -> dict[str, Any]:
    """A split's layout. Its checkpoint holds the solver's state at first, and then that layout."""
    saved = run.checkpoint.load(Saved)
    if not isinstance(saved, dict):
        split, rank = next(islice(matrix.splits, job[0], None)), job[1]
        saved = _solve(split, rank, tolerance, kept, draft, run, saved)
        run.checkpoint.save(saved)
    return saved


def _solve(
    split: SplitMatrix,
    rank: int,
    tolerance: float,
    kept: NDArray[np.intp] | None,
    draft: Draft,
    run: Run,
    saved: Saved | None,
) -> dict[str, Any]:
    run.begin("Factorising" + ("" if split.label == "all" else f" split {split.label}"))
    blocks = [
        RowBlock(partial(split.weighted, block), block["stop"] - block["start"], cells_in(block))
        for block in split.blocks
    ]
    found = decompose(blocks, split.shape[1], rank, tolerance, run, saved)
    if found is None:
        return {"label": split.label, "rank": 0, "residual": 0.0, "u": []} | {
            "summary": _write_summary(split, draft, np.empty(0, np.int64), *[np.empty(0)] * 3)
        }
    places = np.arange(len(found.rows))
    if kept is not None:
        places = places[np.isin(found.rows, kept)]
    step = max(VALUES_IN_BLOCK // len(found.values), 1)

    def write(start: int) -> Block:
        stop = min(start + step, len(places))
        # Dense floats hardly compress, and a query for neighbours reads them all.
        return draft.write("u", start, stop, {"u": found.u(places[start:stop])}, compress=False)

    u = run.map(write, range(0, len(places), step), name="write")
    found.left.free()
    return {
        "label": split.label,
        "rank": len(found.values),
        "residual": float(found.residuals.max()),
        "u": u,
        "summary": _write_summary(
            split, draft, found.rows[places], found.norms[places], found.values, found.residuals
        ),
    }


def _write_summary(split: SplitMatrix, draft: Draft, *arrays: NDArray[Any]) -> Block:
    named = dict(zip(("row", "norm", "s", "residual"), arrays, strict=True))
    frequency = split.frequencies
    return draft.write("summary", 0, len(frequency), named | {"frequency": frequency})
