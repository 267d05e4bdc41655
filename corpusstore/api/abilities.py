"""What a store can answer about a corpus, for programs that offer only that."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from corpusstore.api.destinations import StoreLike
from corpusstore.api.store import open_store
from corpusstore.errors import SelectionError
from corpusstore.matrix.origins import as_counted
from corpusstore.selection.spaces import can_place_uses
from corpusstore.selection.subjects import subjects
from corpusstore.selection.suggestions import AmbiguityError
from corpusstore.storage.results import Result

if TYPE_CHECKING:
    from corpusstore.api.handles import Handle


class Abilities(NamedTuple):
    """The corpus's `name`, and the `splits` and `settings` of the model that answers for it.

    `vectors_key` selects its vectors, and so keeps `compare` from computing others.
    `can` holds some of these words:

    - "frequency", "concordance", "keywords", "contexts": those questions have an answer.
    - "fields": the corpus itself is stored, and so `Corpus.fields` answers.
    - "vectors": so do `neighbours`, `similarity` and `axis`.
    - "near": the text behind the counts can be read, for `concordance(near=...)` and for
      `contexts` of phrases or of other splits.
    - "uses": the vectors answer for any `split_by`, `where` and `cluster`.
    """

    name: str
    can: frozenset[str]
    splits: list[str]
    settings: dict[str, Any]
    vectors_key: str | None

    @property
    def split_by(self) -> str | None:
        return self.settings.get("split_by")

    @property
    def forms(self) -> dict[str, str]:
        """The keywords, if any, under which a search has the model's stems or lemmas."""
        return {
            name: self.settings[name] for name in ("stem", "lemmatise") if name in self.settings
        }


def abilities(store: StoreLike | None, corpus: str) -> Abilities:
    """What can be asked about a corpus, or about a key from `ls`, without computing anything.

    A result counts as present also where a question must choose among several.

    >>> "concordance" in abilities("work.zarr", "wiki").can
    """
    opened = open_store(store)
    (subject,) = subjects(opened.location, corpus)
    can = set()

    def find(ability: str, finder: Callable[[str], "Handle"]) -> Result | None:
        try:
            found = finder(corpus).result
        except AmbiguityError:
            found = None
        except SelectionError:
            return None
        can.add(ability)
        return found

    counts, factors = find("contexts", opened.find_counts), find("vectors", opened.find_vectors)
    if subject.text:
        can |= {"frequency", "fields"}
        can |= {"concordance", "keywords"} if subject.text.ngrams is None else set()
    if any(each and "imported" not in each.settings for each in (counts, factors)):
        can.add("frequency")
    if counts and _has_running_text(counts):
        can |= {"near", "concordance"}
    if factors and can_place_uses(factors) and _has_running_text(factors):
        can.add("uses")
    model = subject.model or (None if subject.text else factors or counts)
    splits = model.split_labels if model else ["all"]
    settings, key = model.settings if model else {}, factors.key if factors else None
    return Abilities(subject.name, frozenset(can), splits, settings, key)


def _has_running_text(result: Result) -> bool:
    if "imported" in result.settings:
        return False
    try:
        corpora, _ = as_counted(result)
    except SelectionError:
        return False
    return not any(corpus.is_ngrams for corpus in corpora)
