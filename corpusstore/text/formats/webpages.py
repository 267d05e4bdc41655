"""HTML: the text that a page shows, without its navigation and notes."""

import re
from collections.abc import Iterator

from lxml.etree import HTMLParser

from corpusstore.text.documents import NOTES, RUNNING_HEADS, Extract, OpenFile
from corpusstore.text.formats.flattening import (
    CHUNK_BYTES,
    LINE,
    Attributes,
    Ending,
    Flattener,
    Rule,
    by_name,
    in_turn,
    on_one_line,
)

_DECLARATION = re.compile(
    rb"""(?i)<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w.:-]+)"""
)
# By the standard, pages that declare these are in the Windows encoding that extends each.
_EXTENDED = {
    **dict.fromkeys(("iso-8859-1", "iso8859-1", "latin1", "ascii", "us-ascii"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **{"iso-8859-9": "cp1254", "shift_jis": "cp932", "euc-kr": "cp949", "windows-874": "cp874"},
}
_BLOCKS = (
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption "
    "figure form h1 h2 h3 h4 h5 h6 header hr legend li main ol p section summary table td th tr ul"
)
_UNSEEN = (
    "script style template noscript noframes noembed iframe object svg canvas audio video "
    "select datalist textarea button del rt rp"
)
# The roles and classes by which the standards, pandoc, LibreOffice, Word, MediaWiki and Project
# Gutenberg mark notes. A note is counted where its mark stands.
_NOTE_MARKS = "noteref footnote-ref sdfootnoteanc sdendnoteanc fnanchor"
_NOTES = (
    "footnote footnotes endnote endnotes rearnote rearnotes msofootnotetext msofootnotereference "
    "mw-references-wrap"
)
# Comments and scripts are matched so as to pass over what only looks like a tag inside them.
_BLOCK_END = re.compile(
    r"(?is)<(?:!--.*?(?:-->|\Z)|(script|style|textarea)\b.*?(?:</\1|\Z)"
    r"|/(?P<block>p|div|li|tr|pre)>)"
)
# Browsers show what follows these, but the parser of lxml's wheels for Windows would stop there.
_PAGE_END = re.compile(r"</(?i:body|html)\s*>")
_BYTES_AT_ONCE = 2_000_000
_INVISIBLE = re.compile(r"(?i)display\s*:\s*none")


def extract_html(file: OpenFile) -> Iterator[Extract]:
    return page_text(file, {})


def page_text(file: OpenFile, metadata: dict[str, str] | None) -> Iterator[Extract]:
    """A page as a document with this `metadata` and its title, or without any as a continuation."""
    page = _Page(file, metadata)
    parser = HTMLParser(target=page, huge_tree=True, no_network=True)
    declared = _DECLARATION.search(re.sub(rb"(?s)<!--.*?-->", b"", file.opening))
    name = declared[1].decode().lower() if declared else None
    parser.feed(" ")  # It would refuse an empty page.
    held = 0
    for part in _parts(file, name and _EXTENDED.get(name, name)):
        if (held := held + len(part)) > file.longest:
            raise file.too_long_error("in a part without paragraphs")
        parser.feed(_PAGE_END.sub("", part))
        # The parser keeps all that it is fed, so it starts afresh where it can.
        if page.is_settled:
            parser.close()
            parser.feed("<body>")
            held = 0
        yield from page.extracts(len(part))
    parser.close()
    yield from page.extracts(0, is_last=True)


def _parts(file: OpenFile, encoding: str | None) -> Iterator[str]:
    """A page whole or, if it is long, cut where blocks end.

    The parser of lxml's wheels for Windows loses the rest of a page if it is fed half a script.
    """
    pieces, size, wanted = [], 0, _BYTES_AT_ONCE
    for piece in file.decoded(CHUNK_BYTES, encoding):
        pieces.append(piece)
        if (size := size + len(piece)) > wanted:
            text = "".join(pieces)
            cut = max((it.end() for it in _BLOCK_END.finditer(text) if it["block"]), default=0)
            if cut:
                yield text[:cut]
            elif size > file.longest:
                raise file.too_long_error("in a part without paragraphs")
            pieces, size = [text[cut:]], size - cut
            wanted = max(_BYTES_AT_ONCE, 2 * size)
    yield "".join(pieces)


def _end_link() -> None:
    """Among the open elements, this marks a link to a place in the page."""


def _end_raised() -> None:
    """Among the open elements, this marks a superscript."""


class _Page(Flattener):
    def __init__(self, file: OpenFile, metadata: dict[str, str] | None) -> None:
        super().__init__(file, metadata)
        self._fields = {} if metadata is None else metadata
        self._note, self._menu = self.dropping(NOTES), self.dropping("menus and footers")
        self._running_head = self.dropping(RUNNING_HEADS)
        self._by_class = by_name(
            {
                _NOTE_MARKS: self._note,
                f"{_NOTES} mw-editsection": self.drop,
                "pagenum pageno": self._running_head,
            }
        )
        self._by_role = self._by_class | by_name(
            {
                "navigation banner contentinfo": self._menu,
                "pagebreak": self._running_head,
                "titlepage": self.dropping("title pages"),
                "toc": self.dropping("tables of contents"),
            }
        )
        self.add_rules(
            {
                _BLOCKS: self.paragraph,
                _UNSEEN: self.drop,
                "nav footer": self._menu,
                "math": self.dropping("formulas"),
                "br": self.writing(LINE),
                "img input": self.writing(" "),
                "a": self._link,
                "sup": self._raised,
                "pre": self._preformatted,
                "title": lambda _: self.capture(self._set_title),
                "html": self._set_language,
            }
        )

    def start(self, name: str, attributes: Attributes) -> None:
        rule = self.rules[name]
        if attributes and not self.is_dropping and name not in ("html", "body"):
            rule = self._marked_rule(name, attributes) or rule
        self.endings.append(rule and rule(attributes))

    def close(self) -> None:
        """lxml requires this of its target."""

    def _marked_rule(self, name: str, attributes: Attributes) -> Rule | None:
        """The rule for an element whose attributes say that it is no part of the text."""
        for key, value in attributes.items():
            if key == "class":
                for each in value.lower().split():
                    if each in self._by_class:
                        return self._by_class[each]
                if name == "sup" and "reference" in value:
                    return self._note
            elif key in ("role", "epub:type"):
                for each in value.replace("doc-", "").split():
                    if each in self._by_role:
                        return self._by_role[each]
            elif (key == "hidden" and value != "until-found") or (
                key == "style" and _INVISIBLE.search(value)
            ):
                return self.drop
            elif name == "div":  # LibreOffice has these ways of its own.
                if key == "title" and value in ("header", "footer"):
                    return self._running_head
                if key == "id" and value.startswith(("sdfootnote", "sdendnote")):
                    return self.drop
        return None

    def _link(self, attributes: Attributes) -> Ending:
        """A raised link to a place in the page is a note's mark, whichever element is inside."""
        if not attributes.get("href", "").startswith("#"):
            return None
        return self._note(attributes) if self.endings[-1:] == [_end_raised] else _end_link

    def _raised(self, attributes: Attributes) -> Ending:
        return self._note(attributes) if self.endings[-1:] == [_end_link] else _end_raised

    def _preformatted(self, attributes: Attributes) -> Ending:
        end = self.paragraph(attributes)
        return in_turn(self.capture(lambda text: self.data(re.sub("\r?\n", LINE, text))), end)

    def _set_title(self, text: str) -> None:
        self._fields.setdefault("title", on_one_line(text))

    def _set_language(self, attributes: Attributes) -> None:
        self._fields.setdefault("language", attributes.get("lang", ""))
