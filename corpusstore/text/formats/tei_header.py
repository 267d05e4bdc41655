"""The metadata in a TEI header."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from corpusstore.text.formats.flattening import Attributes, on_one_line

# Where projects say when a text was made, the most telling first. The header's own publication
# statement dates the digital edition, so it is not among them.
_DATES = (
    ".//settingDesc//date",
    ".//creation//date",
    ".//correspAction[@type='sent']/date",
    ".//sourceDesc//bibl[@type='firstEdition']//date",
    ".//sourceDesc//origDate",
    ".//sourceDesc//date[@type='publication']",
    ".//sourceDesc//date[@type='print']",
    ".//sourceDesc//bibl[@type='printSource']//date",
    ".//sourceDesc//date",
)
_SOURCES = {"bibl", "biblFull", "biblStruct", "msDesc"}
_ASIDES = {"idno", "note", "affiliation", "email"}


def header_fields(header: Element) -> dict[str, str]:
    """The title, author, date, language and genre, and the classes that ELTeC gives."""
    dates = [date for path in _DATES for date in header.iterfind(path)]
    if not any(each.tag in _SOURCES for each in header.iterfind(".//sourceDesc//*")):
        # A text without a source was first published in this edition.
        dates += header.iterfind("fileDesc/publicationStmt/date")
    titles = header.findall(".//titleStmt/title[@type='main']") or header.findall(".//title")
    authors = header.findall("fileDesc/titleStmt/author") or header.findall(".//author")[:1]
    genres = header.findall(".//textClass//term") or header.findall(".//textClass/classCode")
    languages = (each.get("ident", "") for each in header.iterfind(".//langUsage/language"))
    fields = {
        "title": next(map(_text, titles), ""),
        "author": "; ".join(map(_text, authors)),
        "date": next(filter(None, (date_of(each.attrib) or _text(each) for each in dates)), ""),
        "language": next(languages, ""),
        "genre": next(map(_text, genres), ""),
    }
    classes = {each.tag: each.get("key", "") for each in header.iterfind(".//textDesc/*")}
    return {name: value for name, value in (classes | fields).items() if value}


def speakers(header: Element) -> Iterator[tuple[str, dict[str, str]]]:
    """The identifier and the fields of each person or group that the header lists."""
    for person in (*header.iter("person"), *header.iter("personGrp")):
        names = (each for each in person if each.tag in ("persName", "name"))
        sexes = (each.get("value") or _text(each) for each in person.iterfind("sex"))
        fields = {
            "speaker": next(map(_text, names), ""),
            "speaker_sex": person.get("sex") or next(sexes, ""),
        }
        yield person.get("xml:id") or person.get("id", ""), fields


def date_of(attributes: Attributes) -> str:
    """The date that attributes give, or the start of their span."""
    return next(filter(None, map(attributes.get, ("when", "when-iso", "from", "notBefore"))), "")


def _text(element: Element) -> str:
    """An element's text. The parts of a name are set apart, and identifiers are left out."""
    parts = [element.text or ""]
    for child in element:
        if child.tag not in _ASIDES:
            is_name = child.tag.endswith(("name", "Name", "nameLink")) or child.tag == "lb"
            parts += [" " * is_name, *(f"{each}{' ' * is_name}" for each in child.itertext())]
        parts.append(child.tail or "")
    return on_one_line(parts).replace(" ,", ",")
