"""The readers of documents: beside their libraries, on all cores, and against bombs.

LibreOffice and pandoc write the files from the first paragraphs of TEXT, a plain UTF-8 file with a
paragraph on each line. Both must be on the PATH.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import escape
from itertools import cycle
from pathlib import Path
from xml.etree import ElementTree

import lxml.html
import psutil
import pypdfium2
from python_calamine import CalamineWorkbook
from timing import CORPUSSTORE, HERE, alternate, report

import corpusstore as cs

sys.path.append(str(HERE.parent / "tests"))
from document_files import blank_stream, docx, in_every_format, opendocument, pdf, tei

WORDS_IN_FILE = 60_000
BOMB_MEMORY = 600_000_000


def xml_text(data: bytes) -> str:
    return " ".join(ElementTree.fromstring(data).itertext())


def html_text(data: bytes) -> str:
    return lxml.html.fromstring(data, parser=lxml.html.HTMLParser(encoding="utf-8")).text_content()


def members_text(parse: Callable[[bytes], str], ending: str, data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "\n".join(parse(archive.read(n)) for n in archive.namelist() if n.endswith(ending))


def pdf_text(data: bytes) -> str:
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))


def sheet_text(data: bytes) -> str:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return "\n".join(map("\t".join, rows))


# What each library does alone to get a file's text, with no regard to paragraphs or notes.
LIBRARIES = {
    "xml": xml_text,
    "html": html_text,
    "docx": partial(members_text, xml_text, "word/document.xml"),
    "odt": partial(members_text, xml_text, "content.xml"),
    "epub": partial(members_text, html_text, ".xhtml"),
    "pdf": pdf_text,
    "xlsx": sheet_text,
    "ods": sheet_text,
}


def write_samples(text: Path, folder: Path) -> dict[str, bytes]:
    """One file of each format, by its suffix."""
    paragraphs, words = [], 0
    with text.open(encoding="utf-8") as lines:
        # A short text is repeated, so that the files always have about the same size.
        for found in cycle(filter(None, map(str.split, lines))):
            paragraphs.append(" ".join(found))
            if (words := words + len(found)) >= WORDS_IN_FILE:
                break
    if not paragraphs:
        sys.exit(f"{text} holds no words; give a text with a paragraph on each line.")
    files = in_every_format(paragraphs)
    page = "".join(f"<p>{escape(each)}</p>\n" for each in paragraphs)
    for suffix, name in {"xml": "tei", "epub": "epub", "odt": "odt"}.items():
        command = ["pandoc", "-f", "html", "-t", name, "-s", "-M", "title=A", "-o", f"a.{suffix}"]
        subprocess.run(command, input=page.encode(), cwd=folder, check=True)
    (folder / "a.xlsx").write_bytes(files["xlsx"])
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    for source, suffix in [("odt", "docx"), ("odt", "html"), ("odt", "pdf"), ("xlsx", "ods")]:
        command = [*office, "--convert-to", suffix, f"a.{source}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return files | {path.suffix[1:]: path.read_bytes() for path in folder.glob("a.*")}


def processor_seconds(work: Callable[[], object]) -> float:
    """Of this process and its helpers."""
    before = os.times()
    work()
    return sum(os.times()[:4]) - sum(before[:4])


def ingest(inputs: Path, workers: int = 1) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cs.ingest(cs.open_store(Path(folder, "s.zarr")), inputs, workers=workers, quiet=True)


def convert_and_ingest(inputs: Path, extract: Callable[[bytes], str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in inputs.iterdir():
            name = path.with_suffix(".tsv" if extract is sheet_text else ".txt").name
            Path(folder, name).write_bytes(extract(path.read_bytes()).encode())
        ingest(Path(folder))


def compare(suffix: str, inputs: Path, rounds: int) -> bool:
    extract = LIBRARIES[suffix]
    sides = {
        "corpusstore": partial(ingest, inputs),
        "library, then ingest": partial(convert_and_ingest, inputs, extract),
        "library, no ingest": lambda: deque((extract(p.read_bytes()) for p in inputs.iterdir()), 0),
    }
    times = alternate({name: partial(processor_seconds, s) for name, s in sides.items()}, rounds)
    ratio = times["corpusstore"] / times["library, then ingest"]
    return report("processor time beside the library's", ratio, 1.5, at_most=True)


def check_workers(inputs: Path, workers: int) -> bool:
    start = time.perf_counter()
    seconds = processor_seconds(partial(ingest, inputs, workers))
    busy = seconds / (time.perf_counter() - start)
    return report(f"cores that {workers} workers keep busy", busy, 0.7 * workers)


def bombs() -> dict[str, bytes]:
    entities = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(9))
    cell = '<table:table-cell table:number-columns-repeated="16384" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="6000">{cell}<text:p>tea</text:p>'
    sheet = f'<table:table table:name="S">{row}</table:table-cell></table:table-row></table:table>'
    return {
        "laughs.xml": tei("&a9;", prolog=f'<!DOCTYPE TEI [<!ENTITY a0 "ha">{entities}]>').encode(),
        "empty.docx": docx("<w:p/>" * 30_000_000),
        "repeated.ods": opendocument(sheet, "spreadsheet"),
        "blank.pdf": pdf(blank_stream(3000)),
    }


def check_bomb(path: Path) -> bool:
    """The peak is that of the command and its helpers together, as sampled."""
    command = [CORPUSSTORE, "ingest", path, "--store", path.with_suffix(".zarr"), "--quiet"]
    start, peak = time.perf_counter(), 0
    with psutil.Popen([*command, "--memory", str(BOMB_MEMORY)]) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)
    return all(
        [
            process.returncode == 2,
            report("seconds to refuse it", time.perf_counter() - start, 10, at_most=True),
            report("peak in MB", peak / 1e6, BOMB_MEMORY / 1e6, at_most=True),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument(
        "--files", type=int, default=200, help="copies in each folder, and a fifth of PDF"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="1 skips their check")
    options = parser.parse_args()
    met = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for suffix, content in write_samples(options.text, folder).items():
            copies = options.files // 5 if suffix == "pdf" else options.files
            print(f"{copies} files of .{suffix}, {len(content):,} bytes each", flush=True)
            (inputs := folder / "inputs").mkdir()
            for number in range(copies):
                (inputs / f"{number}.{suffix}").write_bytes(content)
            ingest(inputs / f"0.{suffix}")  # This loads the kernels.
            if suffix in LIBRARIES:
                met.append(compare(suffix, inputs, options.rounds))
            else:
                alternate({"corpusstore": partial(processor_seconds, partial(ingest, inputs))}, 1)
            if options.workers > 1:
                met.append(check_workers(inputs, options.workers))
            shutil.rmtree(inputs)
        for name, content in bombs().items():
            print(name, flush=True)
            (folder / name).write_bytes(content)
            met.append(check_bomb(folder / name))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
