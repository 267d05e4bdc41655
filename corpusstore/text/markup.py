"""Markup inside running text: HTML's tags and entities, and WikiExtractor's placeholders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from corpusstore.text.entities import entity_character
from corpusstore.text.suspects import possible_markup

TAGS, ENTITIES, PLACEHOLDERS = "tags", "entities", "placeholders"
# No markup is longer than this, so a stray bracket cannot cost more text.
LONGEST_MARKUP = 1 << 15
# So many bytes are searched for the closing tag of an unknown element.
_CLOSED_WITHIN = 2000

# What stands for each element's tags. As in a browser, those within a line do not end a word.
_GAPS = {
    name.encode(): gap
    for gap, names in {
        b"": "a abbr acronym b bdi bdo big cite code del dfn em font i ins kbd mark nobr q s samp "
        "small span strike strong sub sup time tt u var wbr",
        b" ": "area audio base button canvas col colgroup embed iframe img input label link meta "
        "noscript object param picture rp rt ruby script source style svg td textarea th video "
        # MediaWiki's own, which extractors leave behind.
        "gallery includeonly math noinclude nowiki onlyinclude poem ref references",
        b"\n": "br dd dt li option tr",
        b"\n\n": "address article aside blockquote body caption center details div dl fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html main nav ol p pre "
        "section select summary table tbody tfoot thead title ul",
    }.items()
    for name in names.split()
}
# Feeds and exports often escape their tags, and some escape the result again.
_ESCAPE = rb"&(?:amp;)*"
_OPEN, _CLOSE, _QUOTE = (
    rb"(?:%b|%b%b;)" % (sign, _ESCAPE, name)
    for sign, name in ((b"<", b"lt"), (b">", b"gt"), (b'"', b"quot"))
)
_NAME = rb"[a-z][\w:-]*+"
# Nothing runs on past the next opening of its own kind, or unclosed ones would take quadratic time.
_QUOTED = rb"""(?:\\?"[^"<]*+"|'[^'<]*+'|%b(?:(?!%b|%b).)*+%b)""" % (_QUOTE, _QUOTE, _OPEN, _QUOTE)
_UNQUOTED = rb"""(?:(?!%b|%b)[^\s"'])++""" % (_OPEN, _CLOSE)
# Attributes without values count only beside a quoted one, so that "a<b and c>d" stays.
_ATTRIBUTES = rb"(?:(?P<unquoted>\s++%b=%b)*+|(?P<quoted>%b\s++%b\s*+=\s*+%b%b))" % (
    *(_NAME, _UNQUOTED),
    *(rb"(?:\s++%b(?:=%b)?)*?" % (_NAME, _UNQUOTED), _NAME, _QUOTED),
    rb"(?:\s*+%b(?:\s*+=\s*+(?:%b|%b))?)*+" % (_NAME, _QUOTED, _UNQUOTED),
)
_TAG = re.compile(
    rb"%b(?P<closes>/)?(?P<name>%b)%b\s*+(?P<empty>/)?%b" % (_OPEN, _NAME, _ATTRIBUTES, _CLOSE),
    re.I | re.S,
)
# Comments, declarations, scripts and styles go with all that they hold.
_HIDDEN = re.compile(
    rb"<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml)\s[^<>]*+>"
    rb"|<(script|style)(?:\s[^<>]*+)?>(?:(?!<\1).)*?</\1\s*+>",
    re.I | re.S,
)
_LINE_END = re.compile(rb"[ \t]*+\r?\n")
# The commonest often lack their semicolon. Before "=", they are a parameter in an address.
_ENTITY = re.compile(
    rb"%b(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};"
    rb"|(?:amp|lt|gt|quot)(?![\w=])|nbsp)" % _ESCAPE
)
_PLACEHOLDER = re.compile(rb"(?:formula|codice)_[0-9]++")
# The end of a piece that may turn out to be the start of markup.
_UNFINISHED = re.compile(rb"(?:[<&]|(?:fo?r?m?u?l?a?|co?d?i?c?e?)_?)\Z")
_LONGEST_UNFINISHED = len("formula_")


def without_markup(pieces: Iterable[bytes], cleaned: Counter[str]) -> Iterator[bytes]:
    """The text without its markup, which is counted in `cleaned`. Pieces may be cut anywhere."""
    held = b""
    for piece in pieces:
        text, held = _strip(held + piece, cleaned, is_whole=False)
        yield text
    if held:
        yield _strip(held, cleaned, is_whole=True)[0]


def _strip(text: bytes, cleaned: Counter[str], is_whole: bool) -> tuple[bytes, bytes]:
    """The start of `text` without markup, and the rest, which needs more text to be judged."""
    parts: list[bytes] = []
    done, stop = 0, len(text)
    if not is_whole and (last := _UNFINISHED.search(text, max(stop - _LONGEST_UNFINISHED, 0))):
        stop = last.start()
    for at in possible_markup(text):
        start = _start_of_markup(text, at)
        if start < done:
            continue
        if not is_whole and start + LONGEST_MARKUP > len(text):
            stop = min(stop, start)
            break
        if found := _markup_at(text, start):
            kind, end, replacement = found
            parts += text[done:start], replacement
            done = end
            cleaned[kind] += 1
    stop = max(stop, done)
    return b"".join([*parts, text[done:stop]]), text[stop:]


def _start_of_markup(text: bytes, at: int) -> int:
    """Where the markup would start that the scan noticed at `at`, or -1 if there can be none."""
    if text[at] != ord("_"):
        return at
    names = (name for name in (b"formula", b"codice") if text.endswith(name, 0, at))
    return next((at - len(name) for name in names), -1)


def _markup_at(text: bytes, start: int) -> tuple[str, int, bytes] | None:
    """The kind of markup that starts there, if any, with its end and what takes its place."""
    reach = start + LONGEST_MARKUP
    if hidden := _HIDDEN.match(text, start, reach):
        return TAGS, hidden.end(), b" "
    if (tag := _TAG.match(text, start, reach)) and _is_markup(tag):
        gap = _GAPS.get(tag["name"].lower(), b" ")
        # A line that ends in <br> ends once, and not in a blank line.
        line_end = gap == b"\n" and _LINE_END.match(text, tag.end(), reach)
        return TAGS, (line_end or tag).end(), gap
    if (entity := _ENTITY.match(text, start, reach)) and (
        character := entity_character(entity[1].decode())
    ):
        return ENTITIES, entity.end(), character.encode()
    if entity and entity[0].startswith(b"&amp;"):  # As in "R&amp;DE;".
        return ENTITIES, start + len("&amp;"), b"&"
    if placeholder := _PLACEHOLDER.match(text, start, reach):
        return PLACEHOLDERS, placeholder.end(), b" "
    return None


def _is_markup(tag: re.Match[bytes]) -> bool:
    """A name that HTML lacks is a word, as in <unk> or List<String>, unless it acts as a tag."""
    if tag["name"].lower() in _GAPS or any(tag.group("closes", "empty", "quoted", "unquoted")):
        return True
    return tag.string.find(b"</%b>" % tag["name"], tag.end(), tag.start() + _CLOSED_WITHIN) >= 0
