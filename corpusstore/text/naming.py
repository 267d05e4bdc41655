"""Whether a corpus can have the name that was asked for, and what happens to it if not."""

import json
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from corpusstore.errors import StoreError
from corpusstore.settings import NONE, identity
from corpusstore.storage import names
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find, listed
from corpusstore.storage.results import digest
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.documents import LONGEST_RECORD, ReadReport
from corpusstore.text.files import parts
from corpusstore.text.files.sources import SourceFile
from corpusstore.text.known_formats import NGRAMS
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser

# The version of ingest in release 0.3.0, which is part of its fingerprints.
_EARLIER_VERSION = 3
_log = logging.getLogger("corpusstore")


def check_before_reading(
    location: Location,
    name: str,
    normaliser: Normaliser,
    sources: Sequence[SourceFile],
    settings: IngestSettings,
    holds: str,
) -> None:
    """Refuse a name that is sure to stand for other content than these inputs will give.

    Other bytes may well give the same corpus, so most differences show only at the end.
    """
    if (key := names.current(location).get(name)) is None:
        return
    if (held := find(location, "corpus", key)) is None:
        is_other = any(key == own for _, own in listed(location))  # An import.
    else:
        corpus = StoredCorpus(held)
        is_other = corpus.normaliser != normaliser or _first_document_differs(
            corpus, sources, settings, holds
        )
    if is_other:
        names.check_free(location, name, "")


def _first_document_differs(
    corpus: StoredCorpus, sources: Sequence[SourceFile], settings: IngestSettings, holds: str
) -> bool:
    """Whether the first document of `sources` has metadata that the corpus's first one lacks."""
    is_filtered = settings.drop_duplicates or settings.require_words != NONE
    is_unknown = corpus.is_ngrams or corpus.result.withheld is not None
    if is_filtered or is_unknown or not sources or any(each.size is None for each in sources):
        return False
    if holds == NGRAMS:
        return True
    with closing(
        parts.open_part(sources, settings, ReadReport(), lambda _: None, LONGEST_RECORD)
    ) as files:
        first = next(
            (each.metadata for each in parts.read_passages(files, holds) if each.metadata), b"{}"
        )
    _, stored = next(corpus.documents())
    return not json.loads(first.partition(b"\n")[0]).items() <= stored.items()


def read_by_earlier_rules(
    location: Location, name: str, sources: Sequence[SourceFile], settings: IngestSettings
) -> CorpusResult | None:
    """The corpus called `name`, if 0.3.0 read it from these files, going by its record of them.

    Cleaning would make another corpus of most real text, and so stop a program that builds again.
    """
    files = [(each.real_path, each.name, each.size, each.modified) for each in sources]
    fingerprint = digest(_EARLIER_VERSION, identity(settings.record()), files)
    key = names.current(location).get(name)
    if not key or names.Binding(name, key, fingerprint) not in names.history(location):
        return None
    held = find(location, "corpus", key)
    if held is None or held.withheld is not None:
        return None
    _log.warning(
        "Keeping %r as 0.3.0 read it, since its files have the same sizes and times. "
        "Add --replace to read them again, with cleaning.",
        name,
    )
    return held


def predecessor(location: Location, name: str, corpus: CorpusResult) -> CorpusResult | None:
    """The corpus called `name`, if it is what 0.3.0 stored for the text that gave `corpus`.

    That has another key and no spellings, but a program that ingests its text again must go on.
    """
    key = names.current(location).get(name, corpus.key)
    held = None if key == corpus.key else find(location, "corpus", key)
    # A publication may lack spellings too, but its key says which it had.
    if held is None or held.withheld is not None:
        return None
    if StoredCorpus(held).normaliser != StoredCorpus(corpus).normaliser:
        return None
    old, new = held.variables, replace(corpus, spelling=None).variables
    is_same = old.keys() == new.keys() and all(old[each].equals(new[each]) for each in old)
    return held if is_same else None


def fallback_name(name: str, key: str) -> str:
    """The name for a text that cannot be read again, when its own name is taken."""
    return f"{name}-{key[:6]}"


def name_taken_error(location: Location, name: str, key: str) -> StoreError:
    return StoreError(
        f"The name {name!r} already stands for other content in {location.address}, so this text "
        f"is stored as {fallback_name(name, key)!r}; use that name, "
        f"or add --replace to move {name!r}."
    )
