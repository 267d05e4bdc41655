"""What of a result is published: only what its kind declares, so anything new stays private."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from corpusstore.matrix.outdated import mended, why_outdated
from corpusstore.settings import AUTO, NONE
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.storage.results import ALWAYS, LISTS, METADATA, SPELLINGS, TEXT, Result, digest

_FORMS = "; with stems or lemmas, hashes of the words behind those"
# What the declarations come to, in the words that the user is shown.
CONTENTS = {
    CountsResult.kind: "the matrix, and the words of its rows and columns with their frequencies "
    f"and sums{_FORMS}",
    FactorsResult.kind: "the vectors and singular values, and their words with their "
    f"frequencies{_FORMS}",
}
EXTRAS = {
    TEXT: "the text, as tokens, with its whole vocabulary and any position index",
    SPELLINGS: "the text as it was written, with its capitals and punctuation",
    METADATA: "documents' metadata and file names, and the conditions of --where",
    LISTS: "the names and words of word lists",
}


def public(result: Result, extras: Collection[str]) -> Result:
    """A result as it is published. Its fact `withheld` names all that it lacks."""
    allowed = {ALWAYS, *extras}

    def published(held: Mapping[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
        names = {name for name, it in declared.items() if it.published in allowed}
        return {name: value for name, value in held.items() if name in names}

    variables = published(result.variables, result.declared_variables())
    facts = published(result.facts, result.declared_facts())
    # What an earlier publication masked keeps its stand-in.
    masked = {
        name: _masked(name, value, result.origin)
        for name, value in result.settings.items()
        if result.published_settings.get(name) not in allowed
        and name not in (result.withheld or ())
    }
    withheld = {*masked, *(result.withheld or ())}
    withheld |= (result.variables.keys() - variables) | (result.facts.keys() - facts)
    # The counts that show older factors to be right may stay behind.
    if isinstance(result, FactorsResult) and not why_outdated(result):
        facts |= mended(result.settings)
    return replace(
        result.with_contents(variables, facts),
        settings=result.settings | masked,
        withheld=sorted(withheld) or None,
    )


def _masked(name: str, value: Any, origin: str) -> Any:
    """A stand-in that tells results apart, and can be typed to choose among them.

    Leaving the setting out would claim that it was at its default.
    """
    if value == NONE or (name, value) == ("phrases", AUTO):
        return value
    if label := list_labels({name: value}).get(name):
        return f"withheld@{label.hash}"
    return ("withheld=" if name == "where" else "withheld@") + digest(origin, value)[:12]
