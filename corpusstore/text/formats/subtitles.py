"""Subtitles in SubRip, WebVTT, SubViewer, MicroDVD or SubStation Alpha. Each cue is a segment."""

import html
import re
from collections.abc import Iterator

from corpusstore.errors import InputError
from corpusstore.text.documents import Extract, OpenFile

_TIMING = re.compile(r"\s*-?\d[\d:.,]*+\s*--?>\s*-?\d+:\d|[\d:]++\.\d++,[\d:]++\.\d++\s*\Z")
# MicroDVD and SubStation Alpha have a cue on one line, after its frames or nine fields.
_WHOLE_CUE = re.compile(r"(?:\{\d+\}\{\d*\}|Dialogue:(?:[^,]*,){9})(.*)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_WORD_TIMING = re.compile(r"<\d[\d:.]+>")
_LINE_END = re.compile(r"\\[Nnh]|\[br\]")
_STYLING = re.compile(
    r"<rt\b[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]+>|\{(?:\\|[A-Za-z]:|/?[biu]\})[^{}]*+\}?"
)


def extract_subtitles(file: OpenFile) -> Iterator[Extract]:
    speaker: str | None = None
    shown: list[str] = []
    is_rolling = False
    for lines in _cues(file):
        # Automatic captions time each word, and roll up: a cue begins with the last one's end.
        is_rolling = is_rolling or any(map(_WORD_TIMING.search, lines))
        if is_rolling and _plain(lines[0]) in shown:
            lines = lines[1:]
        shown = [_plain(lines[-1])] if is_rolling and lines else shown
        unnamed, *voices = _VOICE.split(" ".join(lines))
        for name, text in [("", unnamed), *zip(voices[::2], voices[1::2], strict=True)]:
            if text := _plain(text):
                yield None if name == speaker else {"speaker": name}, f"{text}\n\n".encode()
                speaker = name


def _plain(text: str) -> str:
    text = _LINE_END.sub(" ", _STYLING.sub("", text))
    return html.unescape(text).strip() if "&" in text and ";" in text else text.strip()


def _cues(file: OpenFile) -> Iterator[list[str]]:
    """The lines of text of each cue that has any."""
    is_webvtt = file.opening.lstrip().startswith(b"WEBVTT")
    cue: list[str] = []
    has_cues = is_open = False
    size = 0
    for line in file.decoded_lines():
        if ":" in line and _TIMING.match(line):
            if is_open and cue and cue[-1].strip("\ufeff ").isdecimal():
                cue.pop()  # The number of the cue that now begins.
            if cue:
                yield cue
            cue, size, has_cues, is_open = [], 0, True, True
        elif not is_open and (whole := _WHOLE_CUE.match(line)):
            has_cues = True
            yield [whole[1]]
        elif not line and is_webvtt:
            is_open = False  # Comments, styles and the names of cues stand between the cues.
        elif is_open and line.strip():
            cue.append(line)
            if (size := size + len(line) + 50) > file.longest:
                raise file.too_long_error("in one subtitle")
    if cue:
        yield cue
    if not (has_cues or is_webvtt) and file.opening.strip():
        raise InputError(f"{file.label} has no timings, so it holds no subtitles; leave it out.")
