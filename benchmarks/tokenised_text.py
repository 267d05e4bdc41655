"""Write text files as one tokenised text, which every tool in a benchmark can read.

With --tokens, the lines are written again, each with its words in a new order, until the text is
that long. Unlike a plain repeat, this keeps adding cells to the matrix.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from corpusstore.text.documents import LONGEST_RECORD, ReadReport
from corpusstore.text.files.parts import open_part, read_passages
from corpusstore.text.files.sources import find_sources
from corpusstore.text.known_formats import TEXT
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser


def lines(inputs: list[str]) -> Iterator[list[str]]:
    normaliser, settings = Normaliser("words", keep_case=False), IngestSettings(boundary="line")
    for source in find_sources(inputs):
        passages = read_passages(
            open_part([source], settings, ReadReport(), lambda _: None, LONGEST_RECORD), TEXT
        )
        for line in b"".join(each.text for each in passages).decode().split("\n"):
            if words := normaliser.tokenise(line):
                yield words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--tokens", type=float, default=0)
    arguments = parser.parse_args()
    shuffle, written = random.Random(0).shuffle, 0
    with arguments.out.open("x", encoding="utf-8") as file:
        for repeat in count():
            for words in lines(arguments.inputs):
                if repeat and written >= arguments.tokens:
                    return print(f"{written:,} tokens")
                if repeat:
                    shuffle(words)
                file.write(" ".join(words) + "\n")
                written += len(words)


if __name__ == "__main__":
    main()
