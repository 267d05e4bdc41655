"""Recognises text that is plainly not prose, whose tags or identifiers would count as words.

Such files have no markup of their own, so they are refused and not read by a guess. Each test asks
for a pattern in nearly every line or token of the opening, which no prose, verse or code has.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from corpusstore.errors import InputError
from corpusstore.text.documents import OPENING

TAG_SEPARATORS = "/_|"
# Such as <s> or <text id="a">. In `</SYM`, the bracket is a word, and no bracket closes it.
MARKUP = r"(?<!\S)</?[A-Za-z?!][^<>\n]*+>(?!\S)"
_NEARLY_ALL = 0.9
# Among this many tokens, tags are sure to repeat.
_MANY = 30
# The last kind is MeCab's list of features.
_TAG = re.compile(
    r"[^\W\d_][\w$+*:.,()'`|-]{0,19}|[-$.,:;()'`\"#*]+[\w$*+().,-]{0,8}|_|\w+(,[^\s,]*){6,}"
)
_PUNCTUATION = re.compile(r"[.,;:!?。，、।]")
# An identifier has a digit. "1." and "2)" number the items of a list in prose.
_ID_AND_TEXT = re.compile(r"(?=[^\s\d]*+\d)\S*[^\s.)]\t(?:\S+\t)*+([^\t]+)")
_SENTENCE = re.compile(r"\S +\S|[^\x00-\u0dff]{6}")
# The opening may end inside a long record.
_JSON_LINE = re.compile(r'[\]\[{}, ]+|[\[{ ]*"[^"]*"\s*:(.*([\]\[{},"\d]|true|false|null)|.{500,})')
_HEADER_WITH_TEXT = re.compile(
    r'(?i)(?=.*[\t,;|"])(?:[^\s,;|]*[\t,;|]|"[^"]*"[\t,;| ])*"?text"?(?:[\t,;|]\S.*| ".*)?'
)


class Layout(NamedTuple):
    """The format that reads a file, what the file holds, and the columns that it seems to have."""

    format: str
    description: str
    columns: str = ""


def non_prose_error(label: str, layout: Layout) -> InputError:
    columns = f" --columns {layout.columns}" if layout.columns else ""
    return InputError(
        f"{label} is not prose, but looks like {layout.description}; read it with --format "
        f"{layout.format}{columns}, or count all of it as words with --format text."
    )


def check_texts_are_untagged(label: str, texts: Iterable[bytes]) -> None:
    """Refuse records or documents whose words have tags. Only text files are read without them."""
    opening = b"\n".join(text[:OPENING] for text in texts)
    # Texts of single tokens are more likely paths or codes than tagged sentences.
    layout = find_layout(opening) if opening.count(b" ") > opening.count(b"\n") else None
    if layout and layout.format == "tagged":
        raise InputError(
            f"{label} holds {layout.description}, which would be counted; save its texts as a "
            "text file and read that with --format tagged, or keep each word with its tag with "
            "--tokens whitespace."
        )


def opening_lines(opening: bytes) -> list[str]:
    """The lines that hold more than markup, without the token in which the opening was cut."""
    text = opening[:OPENING].decode(errors="replace")
    if len(opening) >= OPENING // 2:
        text = text[: max(text.rfind(" "), text.rfind("\n"), text.rfind("\r"), 0)]
    if "<" in text:
        text = re.sub(MARKUP, "", text)
    return [line for line in map(str.strip, text.splitlines()) if line]


def find_layout(opening: bytes) -> Layout | None:
    """What a file without markup holds, unless it may be prose."""
    if not _may_have_layout(opening[:OPENING]) or not (lines := opening_lines(opening)):
        return None
    if lines[0][0] in "[{" and _nearly_all(map(_JSON_LINE.fullmatch, lines)):
        return Layout("jsonl", "JSON records")
    if len(lines) > 1 and _HEADER_WITH_TEXT.fullmatch(lines[0]):
        return Layout("csv", "a table with a column of text")
    for separator in "\t ":
        rows = [line.split(separator if separator == "\t" else None) for line in lines]
        if columns := _tagged_columns(rows, needs_proof=separator == " "):
            return Layout("vertical", "a token and its tags on each line", columns)
    if columns := _tagged_columns(split_tokens(lines)[1], needs_proof=False):
        named = "" if columns == "word,pos" else columns
        return Layout("tagged", "words with tags joined to them", named)
    # A single line shows no pattern, unless it is so long that it fills the opening.
    if len(lines) > 1 or len(opening) >= OPENING // 2:
        found = [match for line in lines if (match := _ID_AND_TEXT.fullmatch(line))]
        sentences = sum(bool(_SENTENCE.search(match[1])) for match in found)
        if len(found) >= _NEARLY_ALL * len(lines) and 2 * sentences > len(found):
            others = [f"field{i}" for i in range(2, min(each[0].count("\t") for each in found) + 1)]
            named = ",".join(["id", *others, "text"]) if others else ""
            return Layout("id-text", "an identifier, a tab and a text on each line", named)
    return None


def _may_have_layout(opening: bytes) -> bool:
    """A quick test that nearly all prose fails, since a folder may hold a million small files."""
    spaces = opening.count(b" ")
    return (
        b"\t" in opening
        or 4 * (opening.count(b"/") + opening.count(b"_") + opening.count(b"|")) > spaces
        or 5 * opening.count(b"\n") > spaces
        or re.match(rb'(?i)\s*+(?:[\[{"]|\S*text)', opening) is not None
    )


def split_tokens(lines: Sequence[str]) -> tuple[str, list[list[str]]]:
    """The mark that joins tags to the words of these lines, and the parts of each token."""
    # The Penn Treebank sets bare brackets around phrases.
    tokens = [token for line in lines for token in line.split() if token.strip("[]=^")]
    separator = max(TAG_SEPARATORS, key=lambda mark: sum(mark in token[1:] for token in tokens))
    return separator, [token.split(separator) for token in tokens]


def usual_parts(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of parts, or the smallest of several that are equally common."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda parts: (counts[parts], -parts), default=0)


def _tagged_columns(rows: list[list[str]], needs_proof: bool) -> str:
    """A guess at the columns' names if one of them holds tags, and otherwise nothing.

    Short lines of words look like columns too, so with `needs_proof` it takes two signs of tags.
    """
    width = usual_parts(rows)
    # A few words hold the separator, and a few lines are cut short.
    whole = [row for row in rows if len(row) == width and " " not in row[1 % width].strip()]
    if width < 2 or len(whole) < max(2, 0.8 * len(rows)):
        return ""
    columns = [[cell.strip() for cell in column] for column in zip(*whole, strict=True)]
    # Columns that number the tokens or their documents may come first.
    word = next((i for i, each in enumerate(columns) if not _are_identifiers(each)), width)
    tags = [i for i in range(word + 1, width) if _are_tags(columns[i], columns[word], needs_proof)]
    if not tags:
        return ""
    likeness = {i: _count_alike(columns[i], columns[word]) for i in range(word + 1, width)}
    names = {word: "word"}
    if 2 * likeness[lemma := max(likeness, key=likeness.__getitem__)] > len(whole):
        names[lemma] = "lemma"
    if tags := [i for i in tags if i not in names]:
        names[tags[0]] = "pos"
    return ",".join(names.get(i, "id" if i < word else "other") for i in range(max(names) + 1))


def _are_identifiers(cells: list[str]) -> bool:
    return _nearly_all(re.search(r"\d", cell) for cell in cells)


def _count_alike(cells: list[str], words: list[str]) -> int:
    return sum(
        cell[:2].lower() == word[:2].lower() for cell, word in zip(cells, words, strict=True)
    )


def _are_tags(cells: list[str], words: list[str], needs_proof: bool) -> bool:
    """Whether `cells` annotate `words`. Paths, identifiers in code and pairs of words do not."""
    tags = [cell for cell, word in zip(cells, words, strict=True) if re.search(r"\w", word)]
    if 2 * len(tags) < len(cells) or not _nearly_all(map(_TAG.fullmatch, tags)):
        return False
    # Only a tagger gives punctuation a tag.
    marks = sum(bool(_PUNCTUATION.fullmatch(word)) for word in words)
    has_marks = 0.02 * len(words) <= marks <= 0.4 * len(words)
    repeats = len(tags) >= _MANY and 2 * len(set(tags)) <= len(tags) and len(set(tags)) > 2
    if _nearly_all(map(str.isupper, tags)):
        is_code = 2 * sum(map(str.isupper, words)) > len(words)
        return has_marks or (not is_code and (repeats or (len(tags) < _MANY and not needs_proof)))
    is_short = _nearly_all(len(tag) <= 4 for tag in tags)
    is_closed_set = repeats and is_short and 4 * len(set(tags)) <= len(set(words))
    return not needs_proof and (has_marks or is_closed_set)


def _nearly_all(truths: Iterable[object]) -> bool:
    every = list(map(bool, truths))
    return sum(every) >= _NEARLY_ALL * len(every)
