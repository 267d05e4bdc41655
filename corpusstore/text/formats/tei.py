"""TEI: the reading text of novels, plays and transcripts. Each speech is a document."""

from collections.abc import Iterator
from functools import lru_cache, partial
from xml.etree.ElementTree import Element

from corpusstore.errors import InputError
from corpusstore.text.documents import NOTES, RUNNING_HEADS, Extract, OpenFile
from corpusstore.text.formats.flattening import (
    JOIN,
    PARAGRAPH,
    WRAP,
    Attributes,
    Ending,
    Rule,
    XmlFlattener,
    date_fields,
    in_turn,
    on_one_line,
)
from corpusstore.text.formats.tei_header import date_of, header_fields, speakers
from corpusstore.text.lines import PRINTED_HYPHENS

_ROOTS = "TEI", "TEI.2", "teiCorpus", "teiCorpus.2"
_BLOCKS = (
    "front body back div div1 div2 div3 div4 div5 div6 div7 p ab head l lg item cell figure "
    "argument epigraph opener closer dateline salute signed byline trailer postscript addrLine "
    "titlePart docAuthor docImprint docEdition imprimatur castItem entry def"
)
# What an editor says about the text, and what the writer struck out.
_COMMENTS = (
    "del surplus am metamark figDesc desc gap kinesic vocal incident index interpGrp spanGrp fs "
    "listWit witDetail binaryObject rt"
)
# Of the forms that a `choice` or an `app` offers, the first of these is read, or else the first.
_PREFERRED = "corr", "reg", "expan", "lem"
_ALTERNATIVES = "sic", "orig", "abbr", "rdg", "unclear", "seg", "ex", "add"


def extract_tei(file: OpenFile) -> Iterator[Extract]:
    return _Tei(file).read()


class _Tei(XmlFlattener):
    def __init__(self, file: OpenFile) -> None:
        super().__init__(file)
        # The metadata of the text, and that of the document which is being read.
        self._fields: dict[str, str] = {}
        self._current: dict[str, str] = {}
        self._root_fields: dict[str, str] = {}
        self._speakers: dict[str, dict[str, str]] = {}
        self._cached_fields = lru_cache(self._fields_of_speech)
        self._first_event, self._utterance_depth = "", 0
        # The stage directions in this speech, and the depth and the forms of each open choice.
        self._directions: list[str] | None = None
        self._choices: list[tuple[int, dict[str, str]]] = []
        self.parser.StartElementHandler = self._start_root
        self.add_rules(
            {
                "TEI TEI.2": self._start_file,
                "teiHeader": lambda _: self.tree(self._read_header),
                "event": self._event,
                "text": self._text,
                _BLOCKS: self.paragraph,
                _COMMENTS: self.drop,
                "note": self.dropping(NOTES),
                "fw": self.dropping(RUNNING_HEADS),
                "formula": self.dropping("formulas"),
                "s space pause bibl label roleDesc surname": self.writing(" "),
                "lb": partial(self._break, WRAP),
                "pb cb": partial(self._break, ""),
                "w": partial(self._token, " "),
                "pc": partial(self._token, ""),
                "sp": self._speech,
                "u": self._utterance,
                "speaker": lambda _: self.capture(self._name_speaker),
                "stage": self._direction,
                "choice app subst": self._choice,
                **{name: self._form(name) for name in (*_PREFERRED, *_ALTERNATIVES)},
            }
        )

    def _start_root(self, name: str, attributes: Attributes) -> None:
        # A corpus may keep its lists of persons and categories in files that hold no text.
        is_tei = any(value.startswith("http://www.tei-c.org/") for value in attributes.values())
        if not is_tei and name.rpartition(":")[2] not in _ROOTS:
            raise InputError(
                f"{self.file.label}: the root element is <{name:.60}>, not <TEI> or <mediawiki>; "
                "leave the file out, or read the text of all its elements with --format xml."
            )
        self.parser.StartElementHandler = self.start
        self.start(name, attributes)

    def _start_file(self, attributes: Attributes) -> None:
        found = {"id": attributes.get("xml:id"), "language": attributes.get("xml:lang")}
        self._root_fields = {name: value for name, value in found.items() if value}
        self._fields, self._first_event = self._root_fields, ""

    def _read_header(self, header: Element) -> None:
        self._fields = header_fields(header) | self._root_fields
        self._speakers.update(speakers(header))

    def _event(self, attributes: Attributes) -> None:
        """DraCor dates a play by these, since its source may be a much later edition."""
        if attributes.get("type") in ("print", "premiere") and (date := date_of(attributes)):
            self._first_event = min(self._first_event or date, date)

    def _text(self, attributes: Attributes) -> Ending:
        if stop_listening := self.listen(attributes):
            date = self._first_event or self._fields.get("date", "")
            self._fields = self._fields | date_fields(date)
            self._cached_fields.cache_clear()
            self._begin(self._fields)
        return in_turn(self.paragraph(attributes), stop_listening)

    def _begin(self, fields: dict[str, str]) -> None:
        self._current = fields
        self.begin_document(fields)

    def _utterance(self, attributes: Attributes) -> Ending:
        self._utterance_depth = len(self.endings) + 1
        return self._speech(attributes)

    def _fields_of_speech(self, who: str, classes: str) -> dict[str, str]:
        identifiers = [each.lstrip("#") for each in who.split()]
        listed = [self._speakers.get(each, {}) for each in identifiers]
        names = (own.get("speaker") or each for each, own in zip(identifiers, listed, strict=True))
        sexes = dict.fromkeys(own.get("speaker_sex") for own in listed)
        return self._fields | {
            "speaker": "; ".join(names),
            "speaker_id": "; ".join(identifiers),
            "speaker_sex": "; ".join(filter(None, sexes)),
            "speaker_role": classes.partition(" ")[0].lstrip("#"),
        }

    def _speech(self, attributes: Attributes) -> Ending:
        fields = self._cached_fields(attributes.get("who", ""), attributes.get("ana", ""))
        outer, outer_directions, directions = self._current, self._directions, list[str]()
        self._directions = directions
        self._begin(fields if fields["speaker"] else fields.copy())  # Its label may yet name it.

        def ending() -> None:
            self._begin(outer)
            if directions:
                self.data(PARAGRAPH.join([*directions, ""]))
            self._directions = outer_directions

        return ending

    def _name_speaker(self, label: str) -> None:
        if self._directions is not None and not self._current["speaker"]:
            self._current["speaker"] = on_one_line(label).rstrip(" .:,")

    def _direction(self, attributes: Attributes) -> Ending:
        """Nobody speaks a stage direction, so one in a speech is moved behind that."""
        if self._directions is None:
            return self.paragraph(attributes)
        self.data(" ")
        return self.capture(self._directions.append)

    def _break(self, mark: str, attributes: Attributes) -> None:
        """After a hyphen the line end stays, for the rule that restores print to judge."""
        is_in_word = attributes.get("break") == "no"
        if is_in_word or not mark:
            if "".join(self.pieces[-8:]).rstrip(f" \t\n{WRAP}").endswith(PRINTED_HYPHENS):
                mark = WRAP
            elif is_in_word:
                mark = JOIN
        self.data(mark)

    def _token(self, space: str, attributes: Attributes) -> Ending:
        """Annotated words need no spaces between them in the file, and may say they have none."""
        side = attributes.get("join")
        self.data(JOIN if side in ("left", "both") else space)
        return partial(self.data, JOIN) if side in ("right", "both") else None

    def _choice(self, _: Attributes) -> Ending:
        forms: dict[str, str] = {}
        self._choices.append((len(self.endings) + 1, forms))

        def choose(rest: str) -> None:
            self._choices.pop()
            names = (*_PREFERRED, *forms)
            self.data(next((forms[name] for name in names if name in forms), rest.strip()))

        return self.capture(choose)

    def _form(self, name: str) -> Rule:
        def rule(attributes: Attributes) -> Ending:
            # Readings may stand in groups, but other forms are children of their choice.
            is_reading = name in ("lem", "rdg")
            if self._choices and (is_reading or self._choices[-1][0] == len(self.endings)):
                return self.capture(partial(self._choices[-1][1].setdefault, name))
            # The paragraphs of a speech in ParlaMint are `seg`, which elsewhere is part of a line.
            is_paragraph = name == "seg" and len(self.endings) == self._utterance_depth
            return self.paragraph(attributes) if is_paragraph else None

        return rule
