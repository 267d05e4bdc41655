"""What a second worker gains on one compressed file of many streams or frames.

The files are made of TEXT, a plain UTF-8 file with a paragraph on each line, of which the first
200 MB are repeated as often as needed. Times are those of whole `ingest` commands.
"""

import argparse
import bz2
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path
from xml.sax.saxutils import escape

from timing import CORPUSSTORE, alternate, report, run

import corpusstore as cs
from corpusstore.text.compression import zstd

TARGET = 1.7
SAMPLE_BYTES = 200_000_000
# These are the sizes that pbzip2, pzstd and Wikipedia's multistream dumps use.
BZIP2_STREAM, ZSTANDARD_FRAME, PAGES_IN_STREAM = 900_000, 1 << 23, 100
PARAGRAPHS_IN_PAGE = 10
LONG_WORD = re.compile(r"\b\w{10,}")


def as_text(size: int, lines: list[str]) -> Iterator[bytes]:
    """Pieces of one size, which end anywhere."""
    text = "".join(lines).encode()
    return (text[at : at + size] for at in range(0, len(text), size))


def as_records(size: int, lines: list[str]) -> Iterator[bytes]:
    records = ({"id": number, "text": line.strip()} for number, line in enumerate(lines))
    return as_text(size, [json.dumps(each, ensure_ascii=False) + "\n" for each in records])


def as_pages(lines: list[str]) -> Iterator[bytes]:
    """Long words become links, and each paragraph cites a source."""

    def page(number: int, paragraphs: tuple[str, ...]) -> str:
        cited = "<ref>{{cite book|title=Tea|year=1906}}</ref>\n\n".join(map(str.strip, paragraphs))
        markup = escape(LONG_WORD.sub(r"[[\g<0>]]", cited))
        return (
            f"  <page>\n    <title>Page {number}</title>\n    <ns>0</ns>\n    <revision>\n"
            f"      <model>wikitext</model>\n      <text>{markup}</text>\n    </revision>\n"
            "  </page>\n"
        )

    pages = (page(*each) for each in enumerate(batched(lines, PARAGRAPHS_IN_PAGE)))
    return ("".join(some).encode() for some in batched(pages, PAGES_IN_STREAM))


@dataclass(frozen=True)
class Case:
    """`size` is the bytes of text, enough that start-up does not hide the gain."""

    pieces: Callable[[list[str]], Iterator[bytes]]
    size: float
    header: bytes = b""
    footer: bytes = b""


CASES = {
    "dump.xml.bz2": Case(as_pages, 4e8, b"<mediawiki>\n", b"</mediawiki>\n"),
    "text.txt.bz2": Case(partial(as_text, BZIP2_STREAM), 6e8),
    "records.jsonl.bz2": Case(partial(as_records, BZIP2_STREAM), 6e8),
    "text.txt.zst": Case(partial(as_text, ZSTANDARD_FRAME), 3e9),
    "records.jsonl.zst": Case(partial(as_records, ZSTANDARD_FRAME), 2e9),
}


def write(path: Path, text: Path, scale: float) -> None:
    case, compress = CASES[path.name], bz2.compress if path.suffix == ".bz2" else zstd.compress
    with text.open(encoding="utf-8") as source:
        pieces = list(case.pieces(source.readlines(int(min(SAMPLE_BYTES, case.size * scale)))))
    size = sum(map(len, pieces))
    copies = max(round(case.size * scale / size), 1)
    with ThreadPoolExecutor() as threads:
        streams = list(threads.map(compress, pieces))
    with path.open("wb") as file:
        file.writelines([compress(case.header), *streams * copies, compress(case.footer)])
    print(f"{path.name}: {size * copies:,} bytes in {len(streams) * copies:,} streams", flush=True)


def ingest(path: Path, workers: int, keys: set[str]) -> float:
    store = path.with_name("store.zarr")
    options = "--name", "one", "--workers", workers, "--memory", "2GB", "--quiet"
    seconds = run(CORPUSSTORE, "ingest", path, "--store", store, *options).seconds
    keys.add(cs.open_store(store).corpus("one").key)
    shutil.rmtree(store)
    return seconds


def compare(path: Path, rounds: int) -> bool:
    keys: set[str] = set()
    sides = {"one worker": partial(ingest, path, 1, keys), "two": partial(ingest, path, 2, keys)}
    times = alternate(sides, rounds)
    is_faster = report("gain from a second worker", times["one worker"] / times["two"], TARGET)
    return report("different corpora", len(keys), 1, at_most=True) and is_faster


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--files", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each file")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    met = []
    for name in options.files:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name), options.text, options.scale)
            met.append(compare(path, options.rounds))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
