"""Transcripts in CHAT, as CHILDES and TalkBank keep them. Each turn is a document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from corpusstore.text.documents import Extract, OpenFile

_MONTHS = "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"
_TIMING = re.compile("\x15[^\x15]*\x15")
# As in `gonna [: going to]`, the transcriber's form replaces a word, or a group in angle brackets.
_REPLACED = re.compile(r"(?:<[^<>]*+>|(?<![^\s<])[^\s<>\[\]]++)\s*+\[: ([^\[\]]*+)\]")
_CODES = re.compile(r"\[[^\[\]]*+\]|[<>‹›„‡]")
# Fillers, fragments and events; words that were left out or not made out; pauses; and linkers.
_NO_WORD = re.compile(r" (?:[&0#]|(?:xxx?|yyy?|www)\b|\([\d:.]+\)|\+[^\w ])\S*")
# What follows @ or $ classes a word. The other signs say how it was pronounced.
_MARKS_IN_WORD = re.compile(r"[@$][\w:$+&-]*|↫[^↫]*↫|[():^ˈˌ↑↓≠°∆∇⌈⌉⌊⌋☺♋⁎∬∮§∾∙▔▁◉⁇↻\x01-\x08]")
_HAS_CODES = re.compile(r"[^\w\s.,?!']|[_0]|xx|yy|www")


def extract_chat(file: OpenFile) -> Iterator[Extract]:
    shared: dict[str, str] = {}
    participants: dict[str, dict[str, str]] = {}
    speaker = None
    for name, text in _tiers(file):
        if name.startswith("*"):
            if words := _spoken_words(text):
                fields = None
                if name != speaker:
                    fields = shared | {"speaker": name[1:]} | participants.get(name[1:], {})
                yield fields, f"{words}\n\n".encode()
                speaker = name
        elif name == "@Participants":
            for code, *rest in filter(None, map(str.split, text.split(","))):
                participants[code] = {"speaker_role": rest[-1] if rest else ""}
        elif name == "@ID":
            _, corpus, code, age, sex, _, _, role = (text.strip().split("|") + [""] * 8)[:8]
            participants[code] = {"speaker_role": role, "speaker_age": age, "speaker_sex": sex}
            shared["corpus"] = corpus
            if role == "Target_Child" and (parts := re.match(r"(\d+);(\d*)", age)):
                shared["child_months"] = str(12 * int(parts[1]) + int(parts[2] or 0))
        elif name == "@Languages":
            shared["language"] = text.strip()
        elif name == "@Date":
            speaker = None
            with suppress(ValueError):
                day, month, year = text.strip().upper().split("-")
                when = date(int(year), _MONTHS.index(month) + 1, int(day))
                shared |= {"date": when.isoformat(), "year": year}


def _tiers(file: OpenFile) -> Iterator[tuple[str, str]]:
    """Each header and tier by its name. An indented line continues the last."""
    lines: list[str] = []
    size = 0
    for number, line in enumerate(file.decoded_lines(), 1):
        if line.startswith(("*", "%", "@")):
            if lines:
                yield " ".join(lines).partition(":")[::2]
            lines, size = [line], 0
        elif lines and line[:1].isspace():
            lines.append(line)
            if (size := size + len(line) + 50) > file.longest:
                raise file.too_long_error("in one tier")
        elif line.strip():
            file.report_broken(f"line {number}", "a line of CHAT begins with @, *, % or a tab")
    yield " ".join(lines).partition(":")[::2]


def _spoken_words(utterance: str) -> str:
    """The words as CLAN's FREQ counts them, which includes those that were repeated."""
    utterance = _TIMING.sub("", utterance)
    if not _HAS_CODES.search(utterance):
        return utterance.strip()
    if "[: " in utterance:
        utterance = _REPLACED.sub(r" \1 ", utterance)
    text = _NO_WORD.sub("", _CODES.sub(" ", " " + utterance.replace("\t", " ")))
    text = _MARKS_IN_WORD.sub("", text)
    text = text.replace("+", " ").replace("_", " ")
    return text if any(map(str.isalnum, text)) else ""
