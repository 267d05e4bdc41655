"""WikiExtractor's output: articles between <doc> lines, or as JSON Lines."""

import html
import json
import re
from collections.abc import Iterator
from itertools import repeat

from corpusstore.text.columns import Column
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.formats.jsonfiles import read_json
from corpusstore.text.formats.records import batch_of
from corpusstore.text.markup import TAGS
from corpusstore.text.metadata import rows_as_json_lines

_EDGE = re.compile(rb"^(?:<doc (.*)>|</doc>)[ \t]*\n", re.M)
# The title is not escaped, so it may hold quotes.
_ATTRIBUTE = re.compile(r'(\w+)="(.*?)"(?= \w+="|$)')
# Behaviour switches that the extractor leaves in the text, and escaped tags of any name.
_LEFTOVER = re.compile(rb"&lt;/?[a-z]+(?: [^\n&]*(?:&quot;[^\n&]*)*)?/?&gt;|__[A-Z]+__")


def read_wikiextractor(file: OpenFile) -> Iterator[DocumentBatch]:
    is_json = file.opening.lstrip().startswith(b"{")
    for batch in read_json(file) if is_json else _articles(file):
        fields = map(json.loads, batch.metadata.splitlines())
        texts = Column.of(list(map(_prose, batch.texts.encoded(), fields, repeat(file))))
        yield batch_of(texts, batch.metadata, file)


def _prose(text: bytes, metadata: dict[str, str], file: OpenFile) -> bytes:
    """Without the title, which most versions repeat as the first line."""
    first, _, rest = text.partition(b"\n")
    title = metadata.get("title", "")
    if title and html.unescape(first.decode(errors="replace")).strip() == html.unescape(title):
        text = rest
    if not file.settings.raw and (b"&" in text or b"__" in text):
        text, count = _LEFTOVER.subn(b"", text)
        file.findings.cleaned[TAGS] += count
    return text


def _articles(file: OpenFile) -> Iterator[DocumentBatch]:
    metadata: dict[str, str] | None = None
    body = bytearray()
    for first, run in file.lines():
        texts, rows, at, line = [], [], 0, first
        for edge in _EDGE.finditer(run):
            body += run[at : edge.start()]
            line += run.count(b"\n", at, edge.end())
            if metadata is not None and edge[1] is None:
                texts.append(bytes(body))
                rows.append(metadata)
            elif metadata is not None:
                file.report_broken(f"line {line - 1}", "the <doc> before this one has no </doc>")
            elif body.strip():
                file.report_broken(f"line {line - 1}", "the text before this line is in no <doc>")
            metadata = None
            if edge[1] is not None:
                pairs = _ATTRIBUTE.findall(edge[1][:4096].decode(errors="replace"))
                metadata = {name: html.unescape(value) for name, value in pairs if value}
            body, at = bytearray(), edge.end()
        body += run[at:]
        if len(body) > file.longest:
            raise file.too_long_error(f"line {first}")
        yield DocumentBatch(file.label, Column.of(texts), rows_as_json_lines(rows, file.name))
    if metadata is not None or body.strip():
        file.report_broken("at its end", "there is no </doc>", "get the file again")
