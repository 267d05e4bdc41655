"""The concordance of a store's corpus: from its text, or as some counts read it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Splits
from corpusstore.api.handles.results import flatten, labels_of
from corpusstore.api.store import Store, open_store
from corpusstore.errors import SelectionError
from corpusstore.matrix.labels import SIDES
from corpusstore.queries.answers import Question
from corpusstore.queries.concordance import Concordance, Listing
from corpusstore.queries.passages import Passages
from corpusstore.selection import descriptions
from corpusstore.selection.matching import with_text
from corpusstore.selection.spaces import GROUPING
from corpusstore.selection.subjects import Names
from corpusstore.selection.text_settings import seed_of_draw, text_settings, with_splits
from corpusstore.settings import CountSettings, Resources, given, takes
from corpusstore.text.corpus import StoredCorpus

if TYPE_CHECKING:
    from corpusstore.api.handles import Counts


@Question
@takes(CountSettings, Resources)
def concordance(
    store: StoreLike | None,
    word: str,
    *,
    near: str | None = None,
    regroup: bool = False,
    n: int | None = None,
    width: int = 8,
    match_case: bool = False,
    sort: str | Sequence[str] | None = None,
    random: bool = False,
    passage: int | None = None,
    at: int | Sequence[int] | None = None,
    corpus: Names = None,
    split: Splits = None,
    **settings: Any,
) -> Passages:
    """The passages that hold a word or a pattern: `n` of each corpus, or all.

    They are the first in the text or by `sort`, unless they are drawn at `random` by `seed`.
    `passage` adds a column with so many tokens on either side, and `at` keeps to some positions.

    The text is read as `settings` say, in the splits of its last build unless others are given.
    With `near` it is read as the stored counts read it, and the hits make up that cell.
    `regroup` reads it so too, and `split_by` and `where` then divide the hits without choosing
    the counts.

    >>> concordance("work.zarr", "civil war", where="year=1861..1899", sort="right")
    """
    opened, splits = open_store(store), labels_of(split)
    seed, options = seed_of_draw(given(settings, CountSettings), random)
    listing = Listing.of(n, width, sort, seed, passage, at)
    asked = splits, match_case, Resources.among(settings)
    grouping = {name: options.pop(name) for name in GROUPING if regroup and name in options}
    found, sources = {}, []
    for name in flatten([corpus or None]):
        # Only counts know a window, or a hybrid's share of each text.
        subject = None if near or regroup else with_text(opened.location, name)
        if subject and subject.text:
            wanted = text_settings(with_splits(subject, options, splits), subject.language)
            found[name] = Concordance([StoredCorpus(subject.text)], wanted, word, None, *asked)
            sources.append(descriptions.source(subject.name, subject.text, wanted.record()))
        else:
            counts, other = _counts(opened, name, near, [] if grouping else splits, options)
            found[name] = Concordance.of_counts(counts.labels, word, other, *asked, **grouping)
            sources.append(descriptions.regrouped(counts.source, grouping))
    return Passages(found, listing, "; ".join(sources))


def _counts(
    store: Store,
    corpus: str | None,
    near: str | None,
    splits: Sequence[str],
    options: Mapping[str, Any],
) -> tuple["Counts", str | None]:
    """The counts, and what is sought near. Those of both sides hold the pairs of either one."""
    try:
        return store.find_counts(corpus, split=splits or None, **options), near
    except SelectionError as error:
        if not near or (side := options.get("side")) not in SIDES:
            raise
        try:
            both = store.find_counts(corpus, split=splits or None, **{**options, "side": "both"})
        except SelectionError:
            raise error from None
    return both, f"{near.removesuffix(f':{side}')}:{side}"
