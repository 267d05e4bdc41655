"""How values, messages and figures appear in a page. The templates use these as filters."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from lxml import etree
from markupsafe import Markup

from corpusstore.explorer.parameters import PARAMETERS
from corpusstore.explorer.questions import option_name
from corpusstore.explorer.replies import Reply
from corpusstore.explorer.views import Asked, Page, Row

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
_COMMAND_OR_OPTION = (
    r"corpusstore .*|(?<!\S)(?P<option>--?[a-z-]+)( [A-Z]{4,}\b|(?=(?P<number> \d)))?"
)
_OF_A_HIT = "corpus", "split", "left", "word", "right", "position", "offset", "weight", "passage"


def is_known(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def number(value: Any, places: int = 0) -> str:
    return f"{value:z,.{places}f}".replace("-", "\N{MINUS SIGN}") if is_known(value) else "–"


def by_split(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each split, in the order of the answer."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["split"], []).append(row)
    return groups


def metadata(hit: Row) -> dict[str, str]:
    return {name: value for name, value in hit.items() if name not in _OF_A_HIT and value.strip()}


def around_hit(hit: Row) -> list[str]:
    """A passage in three parts, of which the second is the hit."""
    left, word, right = (re.escape(hit[name]) for name in ("left", "word", "right"))
    # Without a context on one side, the hit must be kept from matching within a longer word.
    before, after = left or r"(?<!\w)", right or r"(?!\w)"
    return _around(hit["passage"], rf"(?={before}\W*?({word})\W*?{after})")


def around_word(passage: str, word: str) -> list[str]:
    """The same for a passage that is about a word. Its capitals and its ending may differ."""
    return _around(passage, rf"(?i)(?<![a-z])({re.escape(word)}[a-z]*)")


def _around(passage: str, expression: str) -> list[str]:
    """Of several matches, the one is meant that lies nearest to the middle."""
    spans = [each.span(1) for each in re.finditer(expression, passage)]
    start, stop = min(spans, key=lambda span: abs(sum(span) - len(passage)), default=(0, 0))
    return [passage[:start], passage[start:stop], passage[stop:]]


def in_page_terms(message: object, page: Page) -> str:
    """A message with the page's controls in place of their options, but for those of a command."""
    controls = (PARAMETERS[name] for name in page.parameters)
    labels = {option_name(each.keyword): f"“{each.label}”" for each in controls if each.keyword}

    def relabel(match: re.Match[str]) -> str:
        label = labels.get(match["option"])
        return match[0] if label is None else label + " set to" * bool(match["number"])

    return re.sub(_COMMAND_OR_OPTION, relabel, str(message))


def groupings(asked: Asked) -> dict[str, str]:
    """The values that "Split by" offers, and their labels."""
    abilities = asked.abilities
    choices = {"": "Nothing"}
    if len(abilities.splits) > 1:
        choices = {"": f"{abilities.split_by or f'{len(abilities.splits)} parts'} (as built)"}
        choices |= {"none": "Nothing"} if asked.fields else {}
    for field in asked.fields:
        for grouping in field["split_by"]:
            bins = grouping.rpartition(":")[2] if grouping != field["field"] else ""
            suffix = (
                f", in steps of {bins}" if bins.isdecimal() else f", by {bins}" * bins.isalpha()
            )
            choices[grouping] = field["field"] + suffix
    return choices


def first_grouping(asked: Asked) -> str:
    """What an empty form proposes: periods if there are any, or else the fewest splits."""
    usable = [each for each in asked.fields if each["split_by"]]
    if not usable or len(asked.abilities.splits) > 1:
        return ""
    field = min(usable, key=lambda each: (len(each["split_by"]) == 1, each["values"] or math.inf))
    return field["split_by"][len(field["split_by"]) // 2]


def inline_figure(reply: Reply, address_of: Callable[[Row], str | None]) -> Markup:
    """The reply's SVG as part of a page, with each point leading to the address for its row."""
    assert reply.figure
    svg = etree.fromstring(reply.figure, etree.XMLParser(remove_comments=True))
    # Its style sheet would apply to the whole page.
    etree.strip_elements(svg, f"{_SVG}metadata", f"{_SVG}style")
    for link in svg.iter(f"{_SVG}a"):
        row = reply.points[int(link.get(f"{_XLINK}href").removeprefix("#"))]
        link.attrib.clear()
        if address := address_of(row):
            link.set("href", address)
            title = etree.SubElement(link, f"{_SVG}title")
            title.text = "Passages: " + "".join(filter(str.isprintable, row["split"]))
    return Markup(etree.tostring(svg, encoding="unicode"))


FILTERS = {
    each.__name__: each
    for each in (number, by_split, metadata, around_hit, around_word, in_page_terms, groupings)
}
