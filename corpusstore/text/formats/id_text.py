"""Lines of an identifier, a tab and a text, as in the Leipzig corpora and ParlaMint's text."""

from collections.abc import Iterator

from corpusstore.errors import SettingError
from corpusstore.text.columns import Column
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.formats.delimited import named_columns
from corpusstore.text.formats.records import batch_of, check_unique_names
from corpusstore.text.formats.scanning import valid_lines
from corpusstore.text.metadata import columns_as_json_lines


def read_id_text(file: OpenFile) -> Iterator[DocumentBatch]:
    """A document for each line. Nothing is quoted, and the last column takes any further tabs."""
    names = file.settings.column_names or ["id", "text"]
    check_unique_names(names, file)
    if "text" not in names:
        raise SettingError(
            f"One column of {file.label} must be named text, as in --columns id,text."
        )
    width = len(names)
    for first, run in valid_lines(file):
        rows = []
        for number, line in enumerate(run.split(b"\n"), first):
            if len(cells := line.split(b"\t", width - 1)) == width:
                rows.append(cells)
            elif line.strip():
                problem = f"it lacks some of the columns {', '.join(names)}, with tabs between them"
                file.report_broken(f"line {number}", problem)
        if rows:
            columns = dict(zip(names, map(Column.of, zip(*rows, strict=True)), strict=True))
            texts = columns.pop("text")
            fields = named_columns(list(columns), list(columns.values()))
            yield batch_of(texts, columns_as_json_lines(fields, len(texts), file.name), file)
