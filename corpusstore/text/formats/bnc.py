"""The XML edition of the British National Corpus, read by rewriting it as vertical text."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from corpusstore.errors import InputError
from corpusstore.text.documents import Document, OpenFile
from corpusstore.text.formats.vertical import vertical_documents
from corpusstore.text.formats.xmlfiles import xml_events

_LINES_IN_RUN = 1 << 14
_PARAGRAPHS = {"p", "u", "head", "item", "lg", "sp"}
_MODES = {"wtext": "written", "stext": "spoken"}


def read_bnc(file: OpenFile) -> Iterator[Document]:
    return vertical_documents(file, _runs(file), ["word", "lemma", "pos"])


def _runs(file: OpenFile) -> Iterator[tuple[int, bytes]]:
    lines: list[str] = []
    ancestors: list[Element] = []
    in_text = False
    for event, element in xml_events(file.stream, file.label):
        name = element.tag
        if event == "start":
            if not ancestors and name != "bncDoc":
                raise InputError(
                    f"{file.label}: the root element is <{name}>, not <bncDoc>; give only the "
                    "files in the Texts folder of the BNC's XML edition."
                )
            if name in _MODES and len(ancestors) == 1:
                in_text = True
                lines.append(_text_tag(ancestors[0], element))
            elif name == "s" and in_text:
                lines.append("<s>\n")
            ancestors.append(element)
            continue
        ancestors.pop()
        if not (in_text and ancestors):
            continue
        if name in ("w", "c"):
            word = "".join(element.itertext())
            columns = word, element.get("hw", ""), element.get("pos", element.get("c5", ""))
            lines.append("\t".join(" ".join(each.split()) for each in columns) + "\n")
        elif name in _PARAGRAPHS:
            lines.append("</p>\n")
        if ancestors[-1].tag != "w":
            # Left in the tree, the elements would take many times the size of the file.
            ancestors[-1].remove(element)
        if len(lines) >= _LINES_IN_RUN:
            yield 1, "".join(lines).encode()
            lines.clear()
    yield 1, "".join(lines).encode()


def _text_tag(root: Element, text: Element) -> str:
    creation = root.find("teiHeader//creation")
    year = "" if creation is None else creation.get("date", "")[:4]
    fields = {
        "id": root.get("{http://www.w3.org/XML/1998/namespace}id", ""),
        "title": root.findtext("teiHeader//titleStmt/title", ""),
        "year": year if year.strip("0") else "",
        "mode": _MODES[text.tag],
        "type": text.get("type", ""),
        "genre": root.findtext("teiHeader//classCode", ""),
    }
    escaped = (
        (key, " ".join(value.split()).replace("&", "&amp;").replace('"', "&quot;"))
        for key, value in fields.items()
    )
    return "<text" + "".join(f' {key}="{value}"' for key, value in escaped if value) + ">\n"
