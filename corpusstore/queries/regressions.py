"""The regression of a word's uses on the metadata of their documents."""

import logging
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import LEFT_OUT, Codes, Covariate, covariates
from corpusstore.queries.records import Record, Records
from corpusstore.queries.words import look_up, require_known
from corpusstore.settings import NONE
from corpusstore.settings.conditions import FIELDS
from corpusstore.vectors.groups import DOCUMENT, name_of_units
from corpusstore.vectors.jackknife import LEAST_UNITS
from corpusstore.vectors.regression import Effects, Regression
from corpusstore.vectors.space import Dense, Numbers, batches
from corpusstore.vectors.uses import Uses, distinct
from corpusstore.vectors.windows import Mask

# Each term keeps a square matrix over the components, which is 1 MB at rank 500.
MAX_TERMS = 60
_DOCUMENTS_AT_ONCE = 1 << 12
_log = logging.getLogger("corpusstore")


class UnfittableError(SettingError):
    """The uses of one word cannot bear this model, though those of another may."""


class _Term(NamedTuple):
    """A column of the design, which has these `values` in some `rows` and is 0 in the others."""

    field: str
    name: str
    rows: Numbers
    values: Dense


def read_fields(on: str | Sequence[str]) -> str:
    on = on if isinstance(on, str) else ",".join(map(str, on))
    if (fields := FIELDS.read(on)) in (None, NONE):
        raise SettingError(f"--on must name fields, as in party,year or year:20, not {on!r}.")
    return str(fields)


def regressions(uses: Uses, words: Sequence[str], fields: str, strict: bool) -> Records:
    """Unless `strict`, a word that cannot be fitted gets an empty row instead of an error."""
    targets = (require_known if strict else look_up)(uses.text.labels, words)
    kept = uses.groups.splits != LEFT_OUT
    found = covariates(uses.text.corpora, fields, kept)
    for each in found:
        if (lacking := np.count_nonzero(kept & np.isnan(each.values))) == np.count_nonzero(kept):
            raise SettingError(f"None of these documents has {each.field}; leave it out of --on.")
        if lacking:
            _log.warning(f"Documents without {each.field} are left out: {lacking:,} in all.")
        kept = kept & ~np.isnan(each.values)
    records: Records = []
    failures = []
    for word, target in zip(words, targets.tolist(), strict=True):
        try:
            records += [{"word": word} | each for each in _fit(uses, target, word, found, kept)]
        except UnfittableError as error:
            if strict:
                raise
            failures.append(error)
            empty = dict.fromkeys(["covariate", "term"]) | dict.fromkeys(Effects._fields, math.nan)
            records.append({"word": word} | empty)
    if failures:
        _log.warning(f"{len(failures):,} of {len(words):,} words have no fit. {failures[0]}")
    if untested := sum(bool(each["term"]) and math.isnan(each["p"]) for each in records):
        _log.warning(
            f"{untested:,} terms have no interval or p, as they rest on too few "
            f"{name_of_units(uses.groups.unit)}."
        )
    return records


def _fit(uses: Uses, target: int, word: str, found: Sequence[Covariate], kept: Mask) -> Records:
    """A record for each term, from the word's uses in the `kept` documents."""
    targets, width = np.array([target]), len(uses.model.weights)
    counts, weights = np.zeros(len(kept), np.intp), np.zeros(len(kept))
    for windows in uses.text.windows(targets, kept):
        own = windows.counts(width) @ uses.model.weights
        np.add.at(counts, windows.documents, own > 0)
        np.add.at(weights, windows.documents, own)
    documents = np.flatnonzero(counts)
    using, units = np.unique(uses.groups.units[documents], return_inverse=True)
    _check_units(uses, word, len(using), len(found))
    terms = [
        term for each in found for term in _terms(each, kept, documents, uses.groups.units, word)
    ]
    if len(terms) > MAX_TERMS:
        raise SettingError(
            f"These fields make {len(terms):,} terms, and the limit is {MAX_TERMS}; leave the one "
            "with most values out of --on."
        )
    _check_units(uses, word, len(using), len(terms))

    def read(rows: Numbers) -> Iterator[tuple[Numbers, Dense]]:
        wanted = np.zeros(len(kept), bool)
        wanted[documents[rows]] = True
        for windows in uses.text.windows(targets, wanted):
            own, places = np.unique(windows.documents, return_inverse=True)
            contexts = windows.counts(width, places, len(own))
            for some in batches(len(own), _DOCUMENTS_AT_ONCE):
                yield np.searchsorted(documents, own[some]), uses.model.sums(contexts[some])[0]

    dims = uses.model.transform.shape[1]
    design = _design(terms, len(documents))
    regression = Regression(design, counts[documents], weights[documents], units, dims, read)
    if (column := regression.first_dependent_column()) is not None:
        term = terms[column - 1]
        earlier = " and ".join(dict.fromkeys(each.field for each in terms[: column - 1]))
        raise UnfittableError(
            f"Where {word!r} is used, {term.field} follows from {earlier}, so their effects "
            "cannot be told apart; leave one of them out of --on."
        )
    records = []
    for term, values in zip(terms, np.transpose(regression.effects()).tolist(), strict=True):
        sizes = {"frequency": int(regression.uses[term.rows].sum()), "documents": len(term.rows)}
        behind = len(np.unique(units[term.rows]))
        record: Record = {"covariate": term.field, "term": term.name}
        record |= dict(zip(Effects._fields, values, strict=True)) | sizes
        if behind < LEAST_UNITS:
            record |= dict.fromkeys(["low", "high", "p"], math.nan)
        records.append(record if uses.groups.unit == DOCUMENT else record | {"units": behind})
    return records


def _terms(
    covariate: Covariate, kept: Mask, documents: Numbers, units: Codes, word: str
) -> Iterator[_Term]:
    """A number counts in its standard deviation over all documents, so that words compare.

    For the same reason, each level of a category is set against the one that most of all units
    have. That passes to the next where too few of them use the word for a test.
    """
    field, values = covariate.field, covariate.values[documents]
    if values.min() == values.max():
        raise UnfittableError(
            f"All documents that use {word!r} have the same {field}; leave it out of --on."
        )
    if covariate.levels is None:
        step = covariate.values[kept].std()
        yield _Term(
            field, f"per {step:.4g}", np.arange(len(values)), (values - values.mean()) / step
        )
        return
    places = values.astype(np.intp)
    using, overall = (_units_by_level(covariate, units, own) for own in (documents, kept))
    levels = np.flatnonzero(using)
    reference = max(levels, key=lambda level: (min(using[level], LEAST_UNITS), overall[level]))
    order = np.argsort(places, kind="stable")
    parts = np.split(order, np.searchsorted(places[order], levels[1:]))
    for level, rows in zip(levels.tolist(), parts, strict=True):
        if level != reference:
            name = f"{covariate.levels[level]} vs {covariate.levels[reference]}"
            yield _Term(field, name, rows, np.ones(len(rows)))


def _units_by_level(covariate: Covariate, units: Codes, documents: Numbers | Mask) -> Numbers:
    """How many units have each level, in these documents."""
    (levels, _), _ = distinct(covariate.values[documents].astype(np.intp), units[documents])
    return np.bincount(levels)


def _design(terms: Sequence[_Term], rows: int) -> csr_array:
    every = [_Term("", "", np.arange(rows), np.ones(rows)), *terms]
    columns = np.repeat(np.arange(len(every)), [len(each.rows) for each in every])
    places = np.concatenate([each.rows for each in every]), columns
    return csr_array((np.concatenate([each.values for each in every]), places), (rows, len(every)))


def _check_units(uses: Uses, word: str, units: int, terms: int) -> None:
    # A model needs as many units beyond its columns as an interval does.
    if units < (needed := 1 + terms + LEAST_UNITS):
        raise UnfittableError(
            f"This regression needs {needed:,} {name_of_units(uses.groups.unit)} that use "
            f"{word!r}, and there are {units:,}; ask about a commoner word, or give --on fewer "
            "fields."
        )
