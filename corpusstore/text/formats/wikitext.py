"""Wiki markup to running prose.

The passes follow MediaWiki's own order, since each construct hides the later ones: comments and
extension tags, templates, tables, links, inline markup, lines. All take linear time. Most patterns
begin with a literal, even at the cost of a look-behind, because `re` then skips ahead to it.
"""

import re
from collections.abc import Callable, Collection

from corpusstore.text.entities import entity_character

# Tags whose content is no prose.
_HIDDEN_TAGS = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|graph|score|hiero|mapframe|maplink|"
    "code|pre|source|syntaxhighlight|script|style|templatedata|includeonly|inputbox|categorytree|"
    "indicator"
)
_BLOCK_TAGS = "p|div|blockquote|center|poem|hr|h[1-6]|[uod]l|li|d[dt]|t[dhr]|caption"
_INLINE_TAGS = (
    "a|abbr|b|bd[io]|big|cite|data|del|dfn|em|font|i|img|ins|kbd|mark|q|r[bpt]|ruby|s|samp|small|"
    "span|strike|strong|su[bp]|time|tt|u|var|wbr|noinclude|onlyinclude|section|templatestyles"
)
_ATTRIBUTES = r"(?=[\s/>])[^<>]*+>"
_OPAQUE = re.compile(rf"<(?:!--|(?i:({_HIDDEN_TAGS}|nowiki)){_ATTRIBUTES})")
_SAME_TAG = {
    name: re.compile(rf"<(/?)(?i:{name}){_ATTRIBUTES}")
    for name in [*_HIDDEN_TAGS.split("|"), "nowiki"]
}
_ESCAPES = {ord(mark): f"&#{ord(mark)};" for mark in "<>[]{}|'=*:_!"}

# Only known names make a tag, so that "x<y and y>z" survives.
_TAG = re.compile(
    rf"</?(?i:(br)|({_BLOCK_TAGS})|{_INLINE_TAGS}|{_HIDDEN_TAGS}|nowiki){_ATTRIBUTES}"
)
_HTML_TABLE = re.compile(rf"<(/?)(?i:table){_ATTRIBUTES}")

# An odd bracket at the end of a run closes something inside, as in {{{1}}} or [[File:a|[1]]].
_TEMPLATE_EDGE = re.compile(r"(\{\{|\}\}(?:\}(?!\}))?)")
_LINK_EDGE = re.compile(r"(\[\[|\]\](?:\](?!\]))?)")
_TABLE_EDGE = re.compile(r"\n[ \t:]*+(\{\||\|\})")
_TABLE_ROW = re.compile(r"\n[ \t]*+[|!].*")

_SIMPLE_LINK = re.compile(r"\[\[(?:[^\[\]|:\n]*+\||(?=[^\[\]|:\n]*+\]))([^\[\]]++)\]\]")
_EXTERNAL_LINK = re.compile(
    r"\[(?:(?i:https?:|ftps?:|ircs?:)?//|mailto:|news:)[^\s\[\]<>\"]*+"
    r"((?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\])*+)\]"
)
_BARE_URL = re.compile(r"\[?\b(?:https?|ftps?|ircs?)://[^\s<>\[\]\"]*[^\s<>\[\]\".,;:!?)]", re.I)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*+|simple")
# A wiki accepts aliases for "File" that its dump does not list; the extension gives them away.
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|svg|tiff?|webp|webm|og[agv]|mp3|wav|pdf|djvu)\s*$", re.I)
_HIDDEN_NAMESPACES = frozenset({"file", "image", "category"})

_MAGIC_WORD = re.compile(r"__[^\W_]++(?:_[^\W_]++){0,4}__")
_APOSTROPHE_BEFORE_BOLD = re.compile(r"'(?<!'')'''(?!')")
_BOLD_AFTER_LETTER = re.compile(r"(?<=\w)'''(?=\w)")
_TEMPLATE_IN_WORD = re.compile(r"\}\}(?=[^\W\d])")
_QUOTES = re.compile(r"'''*")
_ENTITY = re.compile(r"&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|[A-Za-z0-9]{2,32};)")
# What is left of "Paris ({{IPA|...}}; {{lang|...}})".
_EMPTY_PARENTHESES = re.compile(r" \([ ,;]*+\)")
_LEADING_SEPARATORS = re.compile(r"\( *+[,;][ ,;]*+")
# Soft hyphens and direction marks would split or disguise a word.
_INVISIBLE = "\0\u00ad\u200e\u200f\ufeff"


def plain_text(markup: str, hidden_namespaces: Collection[str] = ()) -> str:
    """The prose of a wiki page, with one paragraph, list item or heading a line.

    `hidden_namespaces` holds the wiki's own names for File and Category, whose links show no
    text. The English names work on every wiki and need not be given.

    >>> plain_text("'''Dogs''' chase [[cat]]s.<ref>{{cite web|title=Pets}}</ref>")
    'Dogs chase cats.'
    """
    hidden = _HIDDEN_NAMESPACES.union(name.casefold() for name in hidden_namespaces)
    text = _without_opaque(markup)
    # A template between two words is mostly a dash, and must not glue them together.
    text = _TEMPLATE_IN_WORD.sub("}} ", text)
    text = _without_nested(text, _TEMPLATE_EDGE, "{{")
    text = _without_tables(text)
    text = _without_links(text, hidden)
    text = _without_inline_markup(text)
    return _paragraphs(text)


def _without_opaque(text: str) -> str:
    """Drop comments and hidden tags, and disarm <nowiki>. No markup counts inside any of them."""
    pieces = []
    position = 0
    last_comment_end = text.rfind("-->")
    while opening := _OPAQUE.search(text, position):
        start, end = opening.span()
        pieces.append(text[position:start])
        position = end
        if opening[1] is None:
            if end <= last_comment_end:
                position = text.index("-->", end) + 3
                # A comment on a line of its own does not end the paragraph.
                if text.endswith("\n", 0, start) and text.startswith("\n", position):
                    position += 1
            else:
                line_end = text.find("\n", end)
                position = len(text) if line_end < 0 else line_end
        elif text[end - 2] != "/" and (same_tag := _SAME_TAG.get(opening[1].lower())):
            # If the next such tag opens, this one was never closed, and the prose between stays.
            closing = same_tag.search(text, end)
            while closing and closing[0].endswith("/>"):
                closing = same_tag.search(text, closing.end())
            if closing and closing[1]:
                position = closing.end()
                if opening[1].lower() == "nowiki":
                    pieces.append(text[end : closing.start()].translate(_ESCAPES))
    pieces.append(text[position:])
    return "".join(pieces)


def _without_nested(
    text: str,
    edges: re.Pattern[str],
    opener: str,
    shown: Callable[[str], str | None] | None = None,
) -> str:
    """Drop the spans between matching `edges`, at any depth.

    `shown` may keep a span, by turning the text after its opener into what a reader sees. An
    unclosed span loses only the rest of its first line, and a stray closer only itself.
    """
    parts = iter(edges.split(text))
    pieces = [next(parts)]
    open_spans: list[int | None] = []  # Where each starts in `pieces`; None if it is kept.
    for edge, piece in zip(parts, parts, strict=True):
        if edge == opener:
            label = shown(piece) if shown else None
            open_spans.append(len(pieces) if label is None else None)
            pieces.append(piece if label is None else label)
        else:
            if open_spans and (start := open_spans.pop()) is not None:
                del pieces[start:]
            pieces.append(piece)
    for start in open_spans:
        if start is not None:
            _, newline, rest = pieces[start].partition("\n")
            pieces[start] = newline + rest
    return "".join(pieces)


def _without_tables(text: str) -> str:
    text = _HTML_TABLE.sub(lambda tag: "\n|}\n" if tag[1] else "\n{|\n", text)
    # The extra newline keeps the paragraphs before and after a table apart.
    text = _TABLE_EDGE.sub(r"\n\g<0>", "\n" + text)
    return _without_nested(text, _TABLE_EDGE, "{|")


def _without_links(text: str, hidden: Collection[str]) -> str:
    def shown(link: str) -> str | None:
        target, _, label = link.partition("|")
        prefix, colon, _ = target.partition(":")
        prefix = prefix.strip()
        if colon and prefix:
            if prefix.replace("_", " ").casefold() in hidden or _MEDIA.search(target):
                return None
            if not label and _LANGUAGE.fullmatch(prefix):
                return None
        return label or target.removeprefix(":")

    # Joining a split keeps each match's group with no call into Python, unlike `sub`.
    text = "".join(_EXTERNAL_LINK.split(text))
    text = "".join(_SIMPLE_LINK.split(text))
    return _without_nested(text, _LINK_EDGE, "[[", shown)


def _without_inline_markup(text: str) -> str:
    # Rows outlive their table when a template opens or closes it.
    text = _TABLE_ROW.sub("\n", text)
    text = _TAG.sub(lambda tag: " " if tag[1] else "\n\n" if tag[2] else "", text)
    text = _MAGIC_WORD.sub(lambda word: "" if word[0].isupper() else word[0], text)
    text = _APOSTROPHE_BEFORE_BOLD.sub("&#39;", text)
    if "'''" in text:
        text = "\n".join(map(_with_apostrophe, text.split("\n")))
    return _QUOTES.sub("", text)


def _with_apostrophe(line: str) -> str:
    """Where bold and italics are both left open, one bold mark is an apostrophe and italics."""
    if "'''" not in line:
        return line
    runs = [len(run) for run in _QUOTES.findall(line)]
    if sum(run != 2 for run in runs) % 2 and sum(run != 3 for run in runs) % 2:
        return _BOLD_AFTER_LETTER.sub("&#39;", line, count=1)
    return line


def _paragraphs(text: str) -> str:
    """Join the lines of each paragraph, and strip the marks of headings, lists and rules."""
    blocks: list[list[str]] = [[]]
    for line in text.split("\n"):
        line = line.rstrip()
        if not line or line[0] in "*#:;":
            blocks += [line.lstrip("*#:; ")], []
        elif line[0] == "=" == line[-1]:
            blocks += [line.strip("=")], []
        elif line.startswith("----"):
            blocks.append([line.lstrip("-")])
        else:
            blocks[-1].append(line)
    lines = (_tidy(line) for block in blocks if (line := " ".join(block)))
    # A list item that held only a template leaves only its punctuation.
    return "\n".join(line for line in lines if line.strip(" .,;:"))


def _tidy(line: str) -> str:
    if "://" in line:
        line = _BARE_URL.sub("", line)
    # Entities come last, so that what they stand for is never taken for markup.
    if "&" in line:
        line = _ENTITY.sub(_character, line)
    # Few lines fail this test, which is far cheaper than splitting into words.
    if "  " in line or not line.isprintable():
        for character in _INVISIBLE:
            line = line.replace(character, "")
        line = " ".join(line.split())
    if "(" in line:
        line = _LEADING_SEPARATORS.sub("(", _EMPTY_PARENTHESES.sub("", line))
    return line.strip()


def _character(entity: re.Match[str]) -> str:
    return entity_character(entity[1]) or entity[0]
