"""The first stage, from whatever a user gives to a stored corpus."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Corpus
from corpusstore.api.inputs import DEFAULT_NAME, default_name, paths_or_documents
from corpusstore.api.store import open_store
from corpusstore.catalog.lookup import local_file, reader_of
from corpusstore.errors import InputError, SettingError
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import NONE, Resources, given, option, takes
from corpusstore.storage.addresses import public
from corpusstore.text.settings import IngestSettings


@takes(IngestSettings, Resources)
def ingest(
    store: StoreLike, *inputs: Any, name: str | None = None, replace: bool = False, **settings: Any
) -> Corpus:
    """Tokenise text and store it as a corpus.

    `inputs` are files, folders, globs, URLs, catalog names or "-"; or one DataFrame, or one
    iterable whose strings, token lists or mappings are the documents. `tokens` may be a function
    from a segment to its tokens. `replace` moves a name that stands for other content.

    >>> wiki = ingest("work.zarr", "wiki/*.txt.zst", name="wiki")
    """
    from corpusstore.text.files.sources import find_sources
    from corpusstore.text.ingest import Ingest

    found = paths_or_documents(inputs)
    paths = found if isinstance(found, list) else []
    if name is None:
        name = default_name(paths) if paths else DEFAULT_NAME
    reading, resources = _reading(paths, given(settings, IngestSettings)), Resources.among(settings)
    table = None
    if reading.metadata:
        table, *others = find_sources([local_file(reading.metadata, quiet=resources.quiet)])
        if others:
            raise SettingError("--metadata takes one file; join the tables first.")
    stage = Ingest(open_store(store).location, name, replace, reading, resources, table)
    if not paths:
        return Corpus(name, stage.items(found))
    local = [local_file(path, "corpus", quiet=resources.quiet) for path in paths]
    fetched = set(local) - set(map(os.path.expanduser, paths))
    sources = find_sources(local, fetched)
    # The table often lies in the folder that it describes.
    texts = [each for each in sources if not table or each.real_path != table.real_path]
    return Corpus(name, stage.files(texts or sources))


def _reading(paths: Sequence[str], asked: Mapping[str, Any]) -> IngestSettings:
    """What the user asked for, and otherwise what the catalog says of these inputs."""
    # An entry must not choose a file of this machine, whose content would then be stored.
    allowed = {each.name for each in fields(IngestSettings)} - {"metadata", "require_words"}
    settings: dict[str, Any] = {}
    for path in paths:
        for name, value in reader_of(path).items():
            if name not in allowed:
                raise InputError(f"{public(path)}: `reader` cannot set {name}; mend the entry.")
            if name not in asked and settings.setdefault(name, value) != value:
                raise InputError(
                    f"The catalog entries differ in {option(name)}; ingest them one at a time."
                )
    settings |= asked
    if settings.get("require_words", NONE) != NONE:
        settings = with_word_lists(settings, language=settings.get("language", NONE))
    elif "require_count" in settings:
        raise SettingError("--require-count needs a list; add --require-words.")
    return IngestSettings.among(settings)
