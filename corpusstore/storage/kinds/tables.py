"""The table that an analysis in a pipeline gave. It is never published."""

from dataclasses import dataclass

from corpusstore.storage.results import Result, Variable, fact


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TableResult(Result):
    """Each analysis has columns of its own, so they are the `other_variables`, in their order."""

    kind: str = "table"

    analysis: str = fact()
    rows: int = fact()
    # The columns that tell the rows apart.
    index: list[str] = fact(shown=False)

    def declaration(self, name: str) -> Variable:
        return Variable(("row",))
