"""One dataclass for each kind of result: its variables, its facts, and what may be published."""

from corpusstore.storage.kinds.corpus import CorpusResult
from corpusstore.storage.kinds.counts import CountsResult
from corpusstore.storage.kinds.factors import FactorsResult
from corpusstore.storage.kinds.index import IndexResult
from corpusstore.storage.kinds.matrices import MatrixResult
from corpusstore.storage.kinds.scores import ScoresResult
from corpusstore.storage.kinds.tables import TableResult
from corpusstore.storage.results import Result

__all__ = [
    "KINDS",
    "CorpusResult",
    "CountsResult",
    "FactorsResult",
    "IndexResult",
    "MatrixResult",
    "ScoresResult",
    "TableResult",
]

KINDS: dict[str, type[Result]] = {
    each.kind: each
    for each in (CorpusResult, IndexResult, CountsResult, FactorsResult, ScoresResult, TableResult)
}
