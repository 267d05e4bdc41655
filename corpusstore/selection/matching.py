"""Choosing among stored results, so that an answer depends on the question alone.

The built model answers whenever it fits the question. Otherwise the oldest result that fits
answers, or nothing does. Storing another result can therefore turn an answer into an error that
lists the choices, but never into another answer.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from corpusstore.errors import SelectionError
from corpusstore.selection import suggestions
from corpusstore.selection.groups import offered_settings
from corpusstore.selection.outdated import has_default_rank, settings_of, why_outdated
from corpusstore.selection.spaces import is_grouped, precedes_shared_space, regrouping
from corpusstore.selection.splits import no_such_split
from corpusstore.selection.subjects import (
    Names,
    Subject,
    abbreviated_list,
    by_name,
    subjects,
)
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import AUTO, NONE, identity
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result


class Match(NamedTuple):
    """The result that answers for a corpus."""

    subject: Subject
    result: Result

    @property
    def name(self) -> str:
        return self.subject.name


def select(
    location: Location, kind: str, corpus: Names, wanted: Mapping[str, Any]
) -> dict[str, Result]:
    """The result of `kind` that answers for each corpus."""
    found = by_label(matches(location, kind, corpus, wanted))
    return {label: each.result for label, each in found.items()}


def by_label(found: Sequence[Match]) -> dict[str, Match]:
    return by_name({each.subject.address: each for each in found})


def matches(
    location: Location,
    kind: str,
    corpus: Names,
    wanted: Mapping[str, Any],
    splits: Sequence[str] = (),
    single: bool = False,
) -> list[Match]:
    """For each corpus that has any, the result of `kind` with the `wanted` settings and `splits`.

    `single` asks for one corpus only.
    """
    if not (every := subjects(location, corpus)):
        raise suggestions.no_corpus(location)
    stored = cache(lambda: find_all(location, kind))
    asked = with_word_lists(wanted, selecting=True)
    found = {subject: _candidates(subject, kind, asked, splits, stored) for subject in every}
    fitting = {
        subject: right
        for subject, results in found.items()
        if (right := [each for each in results if not why_outdated(each)])
    }
    lacking = [subject for subject in every if subject not in fitting]
    if not fitting or (lacking and corpus is not None):
        lacking = lacking[:1] if corpus else lacking
        if wrong := [(subject, each) for subject in lacking for each in found[subject]]:
            raise suggestions.outdated(*wrong[0])
        unsplit = [each for it in lacking for each in _candidates(it, kind, asked, (), stored)]
        raise _no_split(unsplit, splits) or suggestions.no_match(kind, lacking, wanted)
    if single and len(fitting) > 1:
        built = {it: results for it, results in fitting.items() if results == [it.own(kind)]}
        if len(built) != 1:
            raise suggestions.several_corpora(f"have stored {kind} that match", list(fitting))
        fitting = built
    return [
        Match(subject, _one_of(results, subject, _in_language(subject, asked)))
        for subject, results in fitting.items()
    ]


def with_text(location: Location, corpus: str | None) -> Subject | None:
    """The corpus that was named, or else the only one with a text, or the only built one."""
    texts = [each for each in subjects(location, corpus) if each.text and not each.chosen]
    return only_or_built(texts) if texts else None


def only_or_built(texts: Sequence[Subject]) -> Subject:
    """The only one of these, or else the only one that has a built model."""
    found = texts if len(texts) == 1 else [each for each in texts if each.model]
    if len(found) != 1:
        raise suggestions.several_corpora("are stored", texts)
    return found[0]


def _in_language(subject: Subject, asked: Mapping[str, Any]) -> Mapping[str, Any]:
    """`asked`, with the stop list of the subject's language for `auto`."""
    if AUTO not in asked.values() or subject.language == NONE:
        return asked
    return with_word_lists(asked, selecting=True, language=subject.language)


def _candidates(
    subject: Subject,
    kind: str,
    asked: Mapping[str, Any],
    splits: Sequence[str],
    stored: Callable[[], list[Result]],
) -> list[Result]:
    """The results that fit, oldest first. If the subject's own fits, no other manifest is read."""
    own, chosen, asked = subject.own(kind), subject.chosen, _in_language(subject, asked)
    if own and not (fits(own, asked, splits) and (chosen or not why_outdated(own))):
        own = None
    if own and (chosen or "space" in asked or not regrouping(own, asked)):
        return [own]
    # The key of counts stands for their factors too.
    source = chosen.key if chosen else None
    found = [
        each
        for each in stored()
        if each.origin == subject.origin and source in (None, *each.inputs)
        if fits(each, asked, splits)
        # Only the built model is narrowed further, if it is of a part of the corpus.
        if "where" not in regrouping(each, asked).keys() & each.settings.keys()
    ]
    if kind == "factors" and is_grouped(asked) and "space" not in asked:
        earlier = [it for it in found if precedes_shared_space(it) and not regrouping(it, asked)]
        if earlier := [each for each in earlier if not why_outdated(each)]:
            return earlier
    if own:
        return [own]
    # Scores of one model on other tasks are stored apart, and read together.
    return distinct(found) if kind == "scores" else _one_for_each_space(found, asked)


def _one_for_each_space(results: list[Result], asked: Mapping[str, Any]) -> list[Result]:
    """Factors that differ only in their grouping have one space, so the oldest stands for all."""
    if not any(regrouping(each, asked) for each in results):
        return results
    found: dict[tuple[Any, ...], Result] = {}
    for each in sorted(results, key=lambda result: bool(why_outdated(result))):
        found.setdefault(tuple(sorted(_identity(each, asked).items())), each)
    return list(found.values())


def fits(result: Result, asked: Mapping[str, Any], splits: Sequence[str]) -> bool:
    """Whether it answers under these settings, and has these splits.

    The splits of another grouping than its own are known only once the metadata are read.
    """
    own, wanted = _identity(result, asked), identity(asked)
    if own.get("space") is None:
        wanted.pop("space", None)
    has_splits = bool(regrouping(result, asked)) or set(splits) <= set(result.split_labels)
    return wanted.items() <= own.items() and has_splits


def _one_of(results: list[Result], subject: Subject, asked: Mapping[str, Any]) -> Result:
    """The only result; or the oldest, if it alone is the usual one; or else an error.

    A usual result has the built model's values for the omitted options or, where nothing was built,
    holds all words. It must be the oldest too, so that no later result can change an answer.
    """
    usual = [each for each in results if not keeps_chosen_words(each)]
    if subject.model:
        recorded = _identity(subject.model, {"rank": AUTO}) | identity(asked)
        usual = [each for each in results if _agrees(each, recorded, asked)]
    if len(results) > 1 and usual != results[:1]:
        raise suggestions.several_results(subject, results, asked)
    return results[0]


def _agrees(result: Result, recorded: Mapping[str, Any], asked: Mapping[str, Any]) -> bool:
    own = _identity(result, {**asked, "rank": recorded.get("rank")})
    return all(value == recorded.get(name, value) for name, value in own.items() if name != "space")


def _identity(result: Result, asked: Mapping[str, Any]) -> dict[str, Any]:
    """Its settings as they are compared with `asked`, where `auto` stands for any default rank."""
    is_auto = asked.get("rank") == AUTO and has_default_rank(result)
    return identity(offered_settings(result, asked)) | ({"rank": AUTO} if is_auto else {})


def _no_split(results: Sequence[Result], splits: Sequence[str]) -> SelectionError | None:
    """The error for results that fit in all but their splits."""
    if not results:
        return None
    every = list(dict.fromkeys(label for each in results for label in each.split_labels))
    if absent := [label for label in splits if label not in every]:
        return no_such_split(absent[0], every)
    return SelectionError(
        f"No one result has all of the splits {abbreviated_list(splits)}; "
        "ask about each of them in turn."
    )


def keeps_chosen_words(result: Result) -> bool:
    """Whether these are factors that hold the rows of chosen words only."""
    return result.settings.get("keep", NONE) != NONE


def distinct(results: Iterable[Result]) -> list[Result]:
    """Of results that no setting tells apart, such as those of two releases, the newest."""
    return list({tuple(sorted(settings_of(each).items())): each for each in results}.values())
