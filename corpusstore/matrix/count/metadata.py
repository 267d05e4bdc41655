"""Which documents --where keeps, and in which split --split-by puts each."""

import difflib
import json
import logging
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.count.scales import Scale
from corpusstore.settings import CountSettings
from corpusstore.settings.conditions import Condition, Grouping, bounds, conditions, groupings
from corpusstore.settings.counting import MAX_SPLITS
from corpusstore.text.corpus import StoredCorpus

LEFT_OUT = -1
_SIGNS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"}
_BATCH = 1 << 15
_log = logging.getLogger("corpusstore")
Codes = NDArray[np.int32]


class Covariate(NamedTuple):
    """Each document's number, or its place among the `levels` of a category. A gap is NaN."""

    field: str
    values: NDArray[np.float64]
    levels: list[str] | None


class _Values:
    """A long list of strings, kept compressed, since every document may have one of its own."""

    def __init__(self) -> None:
        self._batches: list[bytes] = []
        self._length = 0

    def extend(self, values: list[str]) -> None:
        self._batches.append(zlib.compress(json.dumps(values).encode(), 1))
        self._length += len(values)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(json.loads(zlib.decompress(each)) for each in self._batches)


@dataclass(frozen=True)
class _Column:
    """A field's values, "" being a missing one, and each document's place among them.

    A value comes once for each batch of documents that has it.
    """

    field: str
    values: _Values
    codes: Codes

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.field, self.values)

    def lacks(self, wanted: Iterable[str]) -> set[str]:
        """Those of some folded values that no document has."""
        absent = set(wanted)
        return absent and absent.difference(map(_folded, self.values))

    def apply(self, function: Callable[[str], int], kept: NDArray[np.bool_]) -> Codes:
        """Its result for each kept document. It never sees the values of the others."""
        codes, present = self.codes[kept], np.zeros(len(self.values), bool)
        present[codes] = True
        results = np.zeros(len(present), np.int32)
        results[present] = np.fromiter(map(function, compress(self.values, present)), np.int32)
        return results[codes]


def group_documents(
    corpora: Sequence[StoredCorpus], settings: CountSettings
) -> tuple[list[str], list[Codes]]:
    """The labels of the groups, and for each corpus its documents' groups or `LEFT_OUT`."""
    wanted, grouped = conditions(settings.where), groupings(settings.split_by)
    columns = _columns(corpora, {each.field for each in wanted} | {each.field for each in grouped})
    kept = np.concatenate([corpus.filled_documents() for corpus in corpora])
    # Plain values go first, so that they can leave out what a range could not read.
    for condition in sorted(wanted, key=_is_ordered):
        column = columns[condition.field]
        kept[kept.copy()] = column.apply(_test(condition, column), kept)
    if not kept.any():
        raise SettingError(f"No document with text meets --where {settings.where!r}; widen it.")

    labels, groups = [""], np.zeros(np.count_nonzero(kept), np.int64)
    for grouping in grouped:
        names, own = _bins(columns[grouping.field], grouping, kept, settings.split_by)
        crossed, groups = np.unique(groups * len(names) + own, return_inverse=True)
        if len(crossed) > MAX_SPLITS:
            raise _too_many(settings.split_by)
        pairs = (divmod(code, len(names)) for code in crossed.tolist())
        labels = ["/".join(filter(None, (labels[old], names[new]))) for old, new in pairs]
    if len(set(labels)) < len(labels):
        raise SettingError(f"Two splits of {settings.split_by} would share a label; split by less.")
    _point_out_twins(labels)
    by_document = np.full(len(kept), LEFT_OUT, np.int32)
    by_document[kept] = groups
    sizes = np.cumsum([corpus.document_count for corpus in corpora])
    return labels, np.split(by_document, sizes[:-1])


def cluster_documents(corpora: Sequence[StoredCorpus], fields: str) -> Codes:
    """A number for each document, which it shares with those that have the same `fields`.

    Nothing ties together the documents that lack a field, so each of them is alone.
    """
    grouped = groupings(fields)
    columns = _columns(corpora, {each.field for each in grouped})
    every = np.ones(sum(corpus.document_count for corpus in corpora), bool)
    clusters, is_alone = np.zeros(len(every), np.int64), ~every
    for grouping in grouped:
        names, own = _bins(columns[grouping.field], grouping, every, None)
        if names[-1] == _missing_label(grouping.field):
            is_alone |= own == len(names) - 1
        clusters = np.unique(clusters * len(names) + own, return_inverse=True)[1]
    if alone := np.count_nonzero(is_alone):
        _log.warning(f"Documents without {fields} are units of their own: {alone:,} in all.")
        clusters[is_alone] = len(every) + np.arange(alone)
    return np.unique(clusters, return_inverse=True)[1].astype(np.int32)


def covariates(
    corpora: Sequence[StoredCorpus], fields: str, kept: NDArray[np.bool_]
) -> list[Covariate]:
    """Each of `fields` for the kept documents. Bins are categories, and so are just two numbers."""
    grouped, found = groupings(fields), []
    columns = _columns(corpora, {each.field for each in grouped})
    for grouping in grouped:
        column, values = columns[grouping.field], np.full(len(kept), np.nan)
        names, own = _bins(column, grouping, kept, None)
        is_missing = own == (len(names) - 1 if names[-1] == _missing_label(column.field) else -1)
        given = [names[i] for i in np.unique(own[~is_missing]).tolist() if is_given(names[i])]
        points = [] if grouping.bins else list(map(column.scale.find, given))
        if has_numbers := 2 * sum(map(bool, points)) > len(given):
            is_missing |= ~np.array(list(map(is_given, names)))[own]
        if has_numbers and len(set(points)) > 2:
            numbers = dict(zip(given, map(column.scale.number, given), strict=True))
            values[kept] = np.array([numbers.get(name, np.nan) for name in names])[own]
            found.append(Covariate(column.field, values, None))
        else:
            values[kept] = np.where(is_missing, np.nan, own)
            found.append(Covariate(column.field, values, names))
    return found


def rank_documents(corpus: StoredCorpus, field: str) -> Codes:
    """Numbers that sort the documents by a field: numbers and dates first, and gaps last."""
    column = _columns([corpus], [field])[field]

    def key(value: str) -> tuple[Any, ...]:
        point = column.scale.find(value)
        return (0, point) if point else (1, _natural(value)) if value else (2,)

    keys = list(map(key, column.values))
    rank_of = {each: rank for rank, each in enumerate(sorted(set(keys)))}
    return np.array([rank_of[each] for each in keys], np.int32)[column.codes]


def _too_many(split_by: str) -> SettingError:
    return SettingError(
        f"--split-by {split_by} gives over {MAX_SPLITS:,} splits; use bins, as "
        "in year:10 or date:month, or choose some values with --where."
    )


def _point_out_twins(labels: list[str]) -> None:
    seen: dict[str, str] = {}
    for label in labels:
        if (twin := seen.setdefault(" ".join(_folded(label).split()), label)) != label:
            _log.warning(f"{twin!r} and {label!r} are two splits; spell them alike to make one.")
            return


def _columns(corpora: Sequence[StoredCorpus], fields: Collection[str]) -> dict[str, _Column]:
    """One pass over the metadata. Fields are found whatever their letter case."""
    total = sum(corpus.document_count for corpus in corpora)
    places: dict[str, dict[str, int]] = {field: {} for field in fields}
    columns = {field: _Column(field, _Values(), np.empty(total, np.int32)) for field in fields}
    spellings: dict[tuple[str, ...], dict[str, str]] = {}
    documents = chain.from_iterable(corpus.documents() for corpus in corpora)
    for i, (_, metadata) in enumerate(documents):
        if (names := tuple(metadata)) not in spellings:
            spellings[names] = {_folded(name): name for name in names}
            spellings[names] |= {
                field: field if field in names else spellings[names].get(_folded(field), "")
                for field in fields
            }
        for field, known in places.items():
            value = metadata.get(spellings[names][field], "")
            if not value and _folded(field) == "folder":
                value = metadata.get("path", "").rpartition("/")[0]
            column = columns[field]
            column.codes[i] = known.setdefault(value, len(column.values) + len(known))
            if len(known) == _BATCH or i == total - 1:
                column.values.extend([unicodedata.normalize("NFC", each.strip()) for each in known])
                known.clear()
    for field, column in columns.items():
        if not any(column.values):
            present = ", ".join(dict.fromkeys(chain(*spellings))) or "none"
            raise SettingError(
                f"No document has the field {field!r} (they have: {present:.300}); "
                "name one of those, or add fields with ingest --metadata FILE --replace."
            )
    return columns


def _is_ordered(condition: Condition) -> bool:
    return condition.operator in _SIGNS or any(map(bounds, condition.values))


def _test(condition: Condition, column: _Column) -> Callable[[str], bool]:
    if signs := _SIGNS.get(condition.operator):
        (bound,) = condition.values
        column.scale.check_bound(bound)
        return lambda value: is_given(value) and column.scale.compare(value, bound) in signs
    ranges = [ends for each in condition.values if (ends := bounds(each))]
    for end in filter(None, chain(*ranges)):
        column.scale.check_bound(end)
    plain = {_folded(each): each for each in condition.values if not bounds(each)}
    absent = [plain[each] for each in sorted(column.lacks(plain))]
    for each in absent:
        _check_spelled_otherwise(each, column)

    def is_listed(value: str) -> bool:
        if _folded(value) in plain or any(column.scale.is_at(value, each) for each in absent):
            return True
        return any(
            (not low or column.scale.compare(value, low) >= 0)
            and (not high or column.scale.compare(value, high) <= 0)
            for low, high in (ranges if is_given(value) else ())
        )

    return lambda value: is_listed(value) == (condition.operator == "=")


def _check_spelled_otherwise(wanted: str, column: _Column) -> None:
    """Refuse a value that no document has, unless others stand for it, as 1859-05-03 for 1859."""
    if column.scale.find(wanted):
        column.scale.check_bound(wanted)
        if any(column.scale.is_at(value, wanted) for value in column.values):
            return
    close = difflib.get_close_matches(wanted, list(islice(column.values, 10_000)), 3, 0.4)
    cure = f"did you mean {' or '.join(map(repr, close))}?" if close else "check its spelling."
    if re.fullmatch(r"\d{4} ?[-–] ?\d{4}|.+\.\..+", wanted):
        cure = "write a range as 1850..1899 or 2020-03..2020-06."
    elif "," in wanted and not column.lacks(_folded(each.strip()) for each in wanted.split(",")):
        cure = "put | between values, and quote the condition."
    raise SettingError(f"No document has the {column.field} {wanted!r}; {cure}")


def is_given(value: str) -> bool:
    """Among numbers and dates, R's NA and its like are gaps. Elsewhere they may be names."""
    return value.lower() not in _GAPS


def _bins(
    column: _Column, grouping: Grouping, kept: NDArray[np.bool_], split_by: str | None
) -> tuple[list[str], Codes]:
    """Labels in order, with the missing value last, and each kept document's place among them.

    Their number is limited if they are the splits of `split_by`.
    """
    found: dict[tuple[Any, ...], int] = {}

    def place(value: str) -> tuple[Any, ...]:
        if not grouping.bins and value:
            return 0, _natural(value), value
        if grouping.bins and is_given(value):
            return 0, *column.scale.bin(value, grouping.bins)
        return 1, (), _missing_label(column.field)

    def number(value: str) -> int:
        if split_by and len(found) > MAX_SPLITS:
            raise _too_many(split_by)
        return found.setdefault(place(value), len(found))

    own = column.apply(number, kept)
    places = sorted(found)
    ranks = np.argsort([found[each] for each in places]).astype(np.int32)
    return [label for *_, label in places], ranks[own]


def _natural(value: str) -> tuple[str | int, ...]:
    """Sorts chapter 2 before chapter 10."""
    parts = re.split(r"(\d{1,18})", value.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _missing_label(field: str) -> str:
    """The label of the documents that lack this field."""
    return f"(no {field})"


def is_missing_label(label: str) -> bool:
    """Whether a split is that of the documents that lack some field."""
    return label.startswith("(no ") and label.endswith(")")
