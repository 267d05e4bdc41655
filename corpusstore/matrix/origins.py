"""From stored counts back to their text, so that it can be read again as they read it."""

from collections.abc import Sequence

from corpusstore.errors import SelectionError
from corpusstore.matrix.lists import with_lists
from corpusstore.settings import AUTO, CountSettings, FoundPhrases, WordList
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.kinds.matrices import MatrixResult
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result
from corpusstore.text.corpus import StoredCorpus


def as_counted(
    source: Result, texts: Sequence[CorpusResult] = ()
) -> tuple[list[StoredCorpus], CountSettings]:
    """The corpora and the settings with which counts were made. A corpus stands for itself.

    The phrases that `--phrases auto` found stand in its place, so that none are sought again.
    `texts` are the corpora of counts that were stored apart from them.
    """
    if isinstance(source, CorpusResult):
        return [StoredCorpus(source)], CountSettings(min_count=1)
    keys = source.corpora
    corpora = list(texts) or [it for key in keys if (it := find(source.location, "corpus", key))]
    if len(corpora) < len(keys):
        raise SelectionError(
            f"The text behind these counts is not in {source.location.address}; "
            "use the store that it was ingested into."
        )
    settings = with_lists(source)
    if settings.get("phrases") == AUTO and isinstance(source, MatrixResult):
        if source.found_phrase is None:
            raise SelectionError(
                "These counts were published without their text, so the phrases that they joined "
                "are not known; use the store that they were made in."
            )
        settings["phrases"] = FoundPhrases.of(AUTO, source.found_phrase[:].tolist())
    lacks_settings = "where" in (source.withheld or []) or not all(
        isinstance(settings[name], WordList) for name in list_labels(settings)
    )
    lacks_metadata = any(each.document_metadata is None for each in corpora)
    if lacks_settings or (lacks_metadata and source.settings.keys() & {"split_by", "where"}):
        raise SelectionError(
            "These counts were published without their metadata, --where or word lists, so their "
            "text cannot be read as they read it; use the store that they were made in."
        )
    return list(map(StoredCorpus, corpora)), CountSettings.among(settings)
