"""What a corpus's metadata hold, and the splits that they can make."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import is_given
from corpusstore.matrix.count.scales import Scale
from corpusstore.queries.documents import Documents
from corpusstore.queries.records import Record
from corpusstore.settings.conditions import DATE_UNITS, Grouping
from corpusstore.text.corpus import StoredCorpus

# Only so many of a field's values are told apart, since every document may have its own.
_MOST_VALUES = 5000
_MOST_FIELDS = 100
_EXAMPLES = 5
# A grouping is suggested if it gives a number of splits that a reader can take in.
_MOST_NAMED_SPLITS, _MOST_BINS, _LEAST_BINS = 400, 60, 3
_WIDTHS = [str(digit * 10**power) for power in range(6) for digit in (1, 2, 5)][2:]


def fields(corpus: StoredCorpus) -> Iterator[Record]:
    """A record for each field, in the order in which the documents first have them."""
    documents: Counter[str] = Counter()
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    overflowing = set()
    for _, metadata in corpus.documents():
        for field, written in metadata.items():
            value = written.strip()
            if not value or (field not in values and len(values) == _MOST_FIELDS):
                continue
            documents[field] += 1
            if value in (own := values[field]) or len(own) < _MOST_VALUES:
                own[value] += 1
            else:
                overflowing.add(field)
    for field, own in values.items():
        yield _describe(field, documents[field], own, field not in overflowing)


def _describe(field: str, documents: int, values: Counter[str], is_whole: bool) -> Record:
    scale, given = Scale(field, values), list(filter(is_given, values))
    points = {value: point for value in given if (point := scale.find(value))}
    kind, ends, bins = "text", [], []
    if given and len(points) == len(given):
        kind = "date" if any(point[1:] for point in points.values()) else "number"
        ends = [pick(points, key=points.__getitem__) for pick in (min, max)]
        for width in DATE_UNITS if kind == "date" else _WIDTHS:
            with suppress(SettingError):  # Some dates may lack their day or their month.
                if _LEAST_BINS <= len({scale.bin(it, width) for it in given}) <= _MOST_BINS:
                    bins.append(width)
    can_be_plain = 1 < len(values) <= _MOST_NAMED_SPLITS
    return {
        "field": field,
        "kind": kind,
        "documents": documents,
        "values": len(values) if is_whole else None,
        "range": ends if is_whole else [],
        "commonest": [value for value, _ in values.most_common(_EXAMPLES)],
        "split_by": [str(Grouping(field, each)) for each in [*[None] * can_be_plain, *bins]],
    }


def split_sizes(documents: Documents) -> Iterator[Record]:
    tokens, counts, _ = documents.sizes.astype(int).tolist()
    for label, own_tokens, own_count in zip(documents.splits, tokens, counts, strict=True):
        yield {"split": label, "documents": own_count, "tokens": own_tokens}
