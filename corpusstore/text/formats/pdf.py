"""PDF with a text layer: the lines of its pages, and where each stands."""

import ctypes
import math
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

import pypdfium2 as pdfium
from pypdfium2 import raw

from corpusstore.errors import InputError
from corpusstore.text.documents import Extract, OpenFile, seekable
from corpusstore.text.formats.pdf_layout import Line, running_text
from corpusstore.text.formats.zipped import locked_error

# PDFium keeps the images that it has passed, so it starts afresh after about this much of a file.
_BYTES_AT_ONCE = 20_000_000
# It gives one of these for a hyphen at the end of a line, and then leaves out the line end.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(rf"[^\s{_HYPHENS}][^\r\n{_HYPHENS}]*+[{_HYPHENS}]?")
# A number right after a word or a sentence may be the mark of a note.
_MARK = re.compile(r"[0-9](?<=[^\s\d]\d)(?<!\d[.,:/-]\d)\d{0,2}(?!\w)")
# Fonts that do not say which letters they draw give these.
_GARBLED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def extract_pdf(file: OpenFile) -> Iterator[Extract]:
    try:
        with seekable(file.stream) as stream:
            pages = list(_pages(stream))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked_error(file) from None
        raise InputError(f"{file.label} is cut short, damaged, or no PDF; get it again.") from None
    text = running_text(pages, file.skip)
    text, garbled = _GARBLED.subn(" ", text)
    if not text.strip() or 4 * garbled > len(text):
        raise InputError(
            f"{file.label} has no text that can be read, only pictures of it; "
            "run OCR on it first, with a program such as OCRmyPDF."
        )
    file.skip("pages without text", pages.count([]))
    yield {}, text.encode(errors="replace")


def _pages(stream: BinaryIO) -> Iterator[list[Line]]:
    size, done, count = stream.seek(0, os.SEEK_END), 0, 1
    while done < count:
        stream.seek(0)
        with pdfium.PdfDocument(stream) as document:
            count = len(document)
            stop = min(done + count * _BYTES_AT_ONCE // size + 1, count)
            for number in range(done, stop):
                page = document[number]
                lines = _lines(page.get_textpage(), page.get_width())
                # A scanner or a library may have stamped a line or two on the picture.
                yield [] if len(lines) <= 2 and _is_scan(page) else lines
                page.close()
            done = stop


def _is_scan(page: pdfium.PdfPage) -> bool:
    """Whether a picture fills most of the page."""
    bounds = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    half = math.prod(page.get_size()) / 2
    return any((right - left) * (top - bottom) > half for left, bottom, right, top in bounds)


def _lines(page: pdfium.PdfTextPage, width: float) -> list[Line]:
    text, handle = page.get_text_range(errors="replace"), page.raw
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    # PDFium numbers characters as UTF-16 does, and may leave some out of the text.
    is_aligned = len(text) == page.count_chars()

    direction, size_of_letter = 1 + 0j, 1.0

    def letter_at(place: int, is_like_last: bool = False) -> tuple[float, float, float]:
        """Its distance along the line, its baseline and its size, however the page is turned."""
        nonlocal direction, size_of_letter
        if not is_aligned:
            units = len(text[:place].encode("utf-16-le")) // 2
            place = raw.FPDFText_GetCharIndexFromTextIndex(handle, units)
        raw.FPDFText_GetCharOrigin(handle, place, x, y)
        if not is_like_last:  # Each call takes longer than PDFium needs for several letters.
            raw.FPDFText_GetMatrix(handle, place, matrix)
            scale = complex(matrix.a, matrix.b) or 1
            direction = scale / abs(scale)
            size_of_letter = abs(raw.FPDFText_GetFontSize(handle, place) * scale) or 1
        origin = complex(x.value, y.value) / direction
        return origin.real, origin.imag, size_of_letter

    lines: list[Line] = []
    has_marks = _MARK.search(text)
    for match in _LINE.finditer(text):
        words, start = match[0].rstrip(), match.start()
        stop = start + len(words)
        # A raised number or a large initial may stand first.
        first, last = letter_at(start), letter_at(stop - 1, words[:2].islower())
        _, baseline, size = last if words[-1].isalpha() or last[2] > first[2] else first
        marks = []
        for mark in _MARK.finditer(words) if has_marks else ():
            _, own_baseline, own_size = letter_at(start + mark.start())
            if own_size < 0.85 * size and own_baseline > baseline + 0.15 * size:
                marks.append(mark.span())
        left, right = sorted((first[0], last[0]))
        if words[-1] in _HYPHENS:
            words = words[:-1] + "-"
        if lines and abs(lines[-1].baseline - baseline) < size / 4 and left > lines[-1].left:
            # PDFium also ends a line after raised letters.
            before = lines.pop()
            shift = len(before.text) + 1
            words, left = f"{before.text} {words}", before.left
            marks = [*before.marks, *((begin + shift, end + shift) for begin, end in marks)]
        has_space = text[stop : stop + 1] == " "
        lines.append(Line(words, left, right + size / 2, baseline, size, has_space, marks, width))
    return lines
