"""Which texts get a position index, and when."""

import logging

from corpusstore.errors import BudgetError, DamagedError, StoreError
from corpusstore.search.index import find_index
from corpusstore.settings import Resources
from corpusstore.storage.results import FORMAT
from corpusstore.text.corpus import StoredCorpus

# A smaller text is scanned in a tenth of a second, long before Numba could have been imported.
LEAST_TOKENS = 50_000_000
# A build has imported it anyway, so it indexes any text whose scan would be noticed.
LEAST_TOKENS_IN_BUILD = 10_000_000
_log = logging.getLogger("corpusstore")


def ensure_index(corpus: StoredCorpus, resources: Resources, is_build: bool = False) -> None:
    """Store the index of a large text, if it has none. Any answer can be had without it.

    A store of an earlier format is left alone, since writing to it would migrate it.
    """
    least = LEAST_TOKENS_IN_BUILD if is_build else LEAST_TOKENS
    if corpus.size < least or corpus.is_ngrams or corpus.result.format < FORMAT:
        return
    if find_index(corpus) or not corpus.result.location.writable:
        return
    from corpusstore.search.sorting import store_index

    try:
        store_index(corpus, resources)
    except DamagedError:
        raise
    except (BudgetError, StoreError) as error:
        _log.warning("Searches will scan the text, since its index was not stored. %s", error)
