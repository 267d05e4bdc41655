"""The table that an analysis in a pipeline gave. It is never published."""

from corpusstore.storage.results import Result, Variable, fact, result_class


@result_class
class TableResult(Result):
    """Each analysis has columns of its own, so they are the `other_variables`, in their order."""

    kind: str = "table"

    analysis: str = fact()
    rows: int = fact()
    # The columns that tell the rows apart.
    index: list[str] = fact(shown=False)

    def declaration(self, name: str) -> Variable:
        return Variable(("row",))
