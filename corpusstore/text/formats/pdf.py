"""PDF with a text layer: the lines of its pages, and where each stands."""

import ctypes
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
_LINE = re.compile(rf"[^\s{_HYPHENS}](?:[^\r\n{_HYPHENS}]*[^\s{_HYPHENS}])?[{_HYPHENS}]?")
# A number right after a word or a sentence may be the mark of a note.
_MARK = re.compile(r"(?<=[^\s\d])(?<!\d[.,:/-])\d{1,3}(?!\w)")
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
                yield list(_lines(page.get_textpage()))
                page.close()
            done = stop


def _lines(page: pdfium.PdfTextPage) -> Iterator[Line]:
    text, handle, box = page.get_text_range(errors="replace"), page.raw, raw.FS_RECTF()
    # PDFium numbers characters as UTF-16 does, and may leave some out of the text.
    is_aligned = len(text) == page.count_chars()

    def box_at(place: int) -> tuple[float, float, float, float]:
        if not is_aligned:
            units = len(text[:place].encode("utf-16-le")) // 2
            place = raw.FPDFText_GetCharIndexFromTextIndex(handle, units)
        raw.FPDFText_GetLooseCharBox(handle, place, ctypes.byref(box))
        return box.left, box.right, box.bottom, box.top - box.bottom

    for match in _LINE.finditer(text):
        line, start = match[0], match.start()
        left, _, bottom, height = box_at(start)
        _, right, last_bottom, last_height = box_at(match.end() - 1)
        if last_height > height:  # The line may begin with a raised number.
            bottom, height = last_bottom, last_height
        marks = []
        for mark in _MARK.finditer(line):
            _, _, own_bottom, own_height = box_at(start + mark.start())
            if own_height < 0.85 * height and own_bottom > bottom + 0.15 * height:
                marks.append(mark.span())
        if line[-1] in _HYPHENS:
            line = line[:-1] + "-"
        yield Line(line, left, right, bottom, height, tuple(marks))
