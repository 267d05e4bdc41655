"""Turns a stream of XML or HTML into text, by a table of rules for its elements."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from html.entities import html5
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from corpusstore.errors import InputError
from corpusstore.text.documents import Extract, OpenFile
from corpusstore.text.formats.xmlfiles import broken_xml_error

# The line ends of the source mean nothing, so rules mark the text with characters that XML forbids.
# PARAGRAPH and LINE end those, WRAP is a printer's line end, and JOIN removes the spaces around it.
PARAGRAPH, LINE, WRAP, JOIN, _DOCUMENT = "\1\2\3\4\5"
CHUNK_BYTES = 1 << 16
_SPACES = bytes.maketrans(b"\n\r\t\f", b"    ")
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)""")
_REFERENCE = re.compile(r"&([^#;\s]+);")
# No real document comes near these. Beyond them, a small file could take any amount of memory.
_DEEPEST, _MOST_NAMES, _LONGEST_ENTITY = 10_000, 10_000, 2_000
# An entity that is used before it is declared must be too short to use another.
_LONGEST_CHARACTER = 2

Attributes = Mapping[str, str]
Ending = Callable[[], object] | None
# It is called where an element starts, and may return what to call where that ends.
Rule = Callable[[Attributes], Ending]


class _Rules(dict[str, Rule | None]):
    """Finds a rule by an element's whole name, or else by the name without its prefix."""

    def __missing__(self, name: str) -> Rule | None:
        rule = self.get(name.rpartition(":")[2])
        if len(self) < _MOST_NAMES:
            self[name] = rule
        return rule


class Flattener:
    """Collects a parser's text. An element without a rule, such as italics, leaves no trace."""

    def __init__(self, file: OpenFile, metadata: dict[str, str] | None = None) -> None:
        self.file = file
        self.pieces: list[str] = []
        self.data = self.pieces.append
        self.rules = self._all_rules = _Rules()
        self._no_rules = _Rules()
        # What to call at the end of each open element.
        self.endings: list[Ending] = []
        self._end_paragraph = partial(self.data, PARAGRAPH)
        self._dropped_from: int | None = None
        self._captures = self._held_bytes = self._pieces_seen = 0
        self._metadata, self._later_metadata = metadata, deque[dict[str, str]]()

    def add_rules(self, rules: Mapping[str, Rule]) -> None:
        self._all_rules |= by_name(rules)

    @property
    def is_dropping(self) -> bool:
        return self._dropped_from is not None

    @property
    def is_settled(self) -> bool:
        """Whether no open element will drop or capture text."""
        return not (self.is_dropping or self._captures)

    def start(self, name: str, attributes: Attributes) -> None:
        rule = self.rules[name]
        self.endings.append(rule and rule(attributes))

    def end(self, _: str) -> None:
        if ending := self.endings.pop():
            ending()

    def paragraph(self, _: Attributes) -> Ending:
        self.data(PARAGRAPH)
        return self._end_paragraph

    def writing(self, text: str) -> Rule:
        """The rule for an element that stands for `text`."""
        return lambda _: self.data(text)

    def drop(self, _: Attributes) -> Ending:
        """Leave out an element and all that it holds."""
        self._dropped_from, self.rules = len(self.pieces), self._no_rules
        return self._end_drop

    def _end_drop(self) -> None:
        del self.pieces[self._dropped_from :]
        self._dropped_from, self.rules = None, self._all_rules

    def dropping(self, reason: str) -> Rule:
        """The rule that drops an element, and counts it for the summary."""

        def rule(attributes: Attributes) -> Ending:
            self.file.skip(reason)
            return self.drop(attributes)

        return rule

    def drop_ancestor(self, generations: int, rule: Rule) -> None:
        """Drop the rest of an element that encloses this one, by a `rule` that drops."""
        if generations <= len(self.endings):
            self.endings[-generations] = in_turn(rule({}), self.endings[-generations])

    def capture(self, then: Callable[[str], object]) -> Ending:
        """Take an element's text out, and give it to `then`."""
        first = len(self.pieces)
        self._captures += 1

        def ending() -> None:
            text = "".join(self.pieces[first:])
            del self.pieces[first:]
            self._captures -= 1
            then(text)

        return ending

    def begin_document(self, metadata: dict[str, str]) -> None:
        """What follows is a new document, unless it turns out to be empty."""
        self.data(PARAGRAPH)
        if not self._captures:
            self.data(_DOCUMENT)
            self._later_metadata.append(metadata)

    def extracts(self, chunk_bytes: int, is_last: bool = False) -> Iterator[Extract]:
        """The text that is settled, now that the parser has been fed a chunk of this size."""
        if len(self.endings) > _DEEPEST:
            raise bomb_error(self.file, f"nests more than {_DEEPEST:,} elements")
        fresh, text = "".join(self.pieces[self._pieces_seen :]), ""
        self._held_bytes += max(chunk_bytes, len(fresh))
        if self.is_dropping:
            del self.pieces[self._dropped_from :]
            if fresh and not self._captures:
                self._held_bytes = 0
        elif is_last or (not self._captures and self._last_break(fresh)):
            text = "".join(self.pieces) + PARAGRAPH * is_last
            cut = self._last_break(text)
            text, self.pieces[:] = text[:cut], [text[cut:]]
            self._held_bytes = 0
        self._pieces_seen = len(self.pieces)
        if self._held_bytes > self.file.longest:
            raise self.file.too_long_error("in one paragraph or tag")
        documents = _laid_out(text.encode()).split(_DOCUMENT.encode(), len(self._later_metadata))
        for number, document in enumerate(documents):
            if number:
                self._metadata = self._later_metadata.popleft()
            if document.strip():
                yield self._metadata, document
                self._metadata = None

    @staticmethod
    def _last_break(text: str) -> int:
        return max(text.rfind(PARAGRAPH), text.rfind(LINE)) + 1


class XmlFlattener(Flattener):
    """Parses with expat, which reads nothing but what it is fed: no DTD, entity or inclusion."""

    def __init__(self, file: OpenFile, metadata: dict[str, str] | None = None) -> None:
        super().__init__(file, metadata)
        self._entity_lengths: dict[str, int] = {}
        self.parser: Any = expat.ParserCreate("utf-8")
        self.parser.buffer_text = self.parser.specified_attributes = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.EntityDeclHandler = self._check_entity
        self.parser.ExternalEntityRefHandler = lambda _, __, address, ___: self._refuse(address)
        # A DTD usually declares the entities of HTML, so those are taken as known.
        self.parser.UseForeignDTD(True)
        self.parser.SkippedEntityHandler = self._write_entity

    def listen(self, _: Attributes) -> Ending:
        """The rule for the elements that hold text. Characters outside them are ignored."""
        if self.parser.CharacterDataHandler:
            return None
        self.parser.CharacterDataHandler = self.data
        return self._stop_listening

    def _stop_listening(self) -> None:
        self.parser.CharacterDataHandler = None

    def tree(self, then: Callable[[Element], object]) -> Ending:
        """Give a small element, such as a header, to `then` as a tree without prefixes."""
        parser, builder, depth = self.parser, TreeBuilder(), 1
        listener = parser.CharacterDataHandler
        root = builder.start("", {})

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth += 1
            self.endings.append(None)
            builder.start(name.rpartition(":")[2], attributes)

        def end(name: str) -> None:
            nonlocal depth
            depth -= 1
            self.endings.pop()
            builder.end(name.rpartition(":")[2] if depth else "")
            if not depth:
                parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
                parser.CharacterDataHandler = listener
                then(root)

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = builder.data
        return None

    def read(self) -> Iterator[Extract]:
        declared = _DECLARATION.match(self.file.opening)
        for piece in self.file.decoded(CHUNK_BYTES, declared[1].decode() if declared else None):
            self._parse(piece, False)
            if len(self.parser.intern) > _MOST_NAMES:
                raise bomb_error(self.file, f"has over {_MOST_NAMES:,} kinds of element or entity")
            yield from self.extracts(len(piece))
        self._parse("", True)
        yield from self.extracts(0, is_last=True)

    def _parse(self, piece: str, is_last: bool) -> None:
        try:
            self.parser.Parse(piece, is_last)
        except expat.ExpatError as error:
            place = error.lineno, error.offset
            raise broken_xml_error(self.file.label, place, error.code, is_last) from None

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """An entity may use those declared before it, so that its whole length is known here."""
        if value is None or is_parameter:
            return
        lengths, used = self._entity_lengths, _REFERENCE.findall(value)
        length = len(value) + sum(lengths.setdefault(each, 0) for each in used)
        if length > (_LONGEST_CHARACTER if name in lengths else _LONGEST_ENTITY) or name in used:
            raise bomb_error(self.file, f"declares an entity, &{name:.40};, that grows too long")
        lengths[name] = length

    def _write_entity(self, name: str, is_parameter: bool) -> None:
        if not is_parameter and (listener := self.parser.CharacterDataHandler):
            listener(html5.get(f"{name};") or self._refuse(f"&{name};"))

    def _refuse(self, reference: str | None) -> NoReturn:
        raise InputError(
            f"{self.file.label}, line {self.parser.CurrentLineNumber}: {reference!r:.80} stands "
            "for text outside the file, which is never fetched; put that text in its place."
        )


def read_tree(file: OpenFile) -> Element:
    """A small XML file, such as a list of contents. Names have lost their prefixes."""
    flattener, trees = XmlFlattener(file), list[Element]()

    def start(_: str, __: Attributes) -> None:
        flattener.endings.append(flattener.tree(trees.append))

    flattener.parser.StartElementHandler = start
    deque(flattener.read(), 0)
    return trees[0]


def by_name(rules: Mapping[str, Rule]) -> dict[str, Rule]:
    """Each key of `rules` holds several names, with spaces between them."""
    return {name: rule for names, rule in rules.items() for name in names.split()}


def in_turn(*endings: Ending) -> Ending:
    def ending() -> None:
        for each in filter(None, endings):
            each()

    return ending


def on_one_line(text: str | Iterable[str]) -> str:
    """Text for metadata, without marks and with single spaces."""
    return " ".join(re.sub(f"[{PARAGRAPH}-{_DOCUMENT}]", " ", "".join(text)).split())


def date_fields(date: str) -> dict[str, str]:
    """A date as it is written, and the year that it holds."""
    year = re.search(r"(?<!\d)\d{4}(?!\d)", date)
    return {"date": date, "year": year[0] if year else ""}


def bomb_error(file: OpenFile, problem: str) -> InputError:
    return InputError(f"{file.label} {problem}, as no real document does; leave it out.")


def _laid_out(text: bytes) -> bytes:
    """The text with line ends in place of the marks, and a blank line after each paragraph."""
    text = text.translate(_SPACES)
    if JOIN.encode() in text:
        first, *inner, last = text.split(JOIN.encode())
        text = b"".join([first.rstrip(), *map(bytes.strip, inner), last.lstrip()])
    if WRAP.encode() in text:
        # A page's end brings several at once, which must not look like the end of a paragraph.
        text = b"\n".join(filter(None, map(bytes.strip, text.split(WRAP.encode()))))
    first, *others = map(bytes.strip, text.split(PARAGRAPH.encode()))
    # The first and the last may be empty, if a paragraph ends where the text was cut.
    text = b"\n\n".join([first, *filter(None, others[:-1]), *others[-1:]])
    return text.replace(LINE.encode(), b"\n")
