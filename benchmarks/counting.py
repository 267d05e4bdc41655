"""From tokenised text to stored 50,000 × 50,000 counts, beside GloVe's vocab_count and cooccur."""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import CORPUSSTORE, alternate, report, run

WORDS = 50_000
_GLOVE = f"""set -e
"$1/vocab_count" -verbose 0 -min-count 5 -max-vocab {WORDS} <"$2" >"$3/vocab" 2>"$3/log"
"$1/cooccur" -verbose 0 -memory 4 -vocab-file "$3/vocab" -overflow-file "$3/overflow" \
    -window-size "$4" -distance-weighting 0 <"$2" >"$3/counts" 2>"$3/log"
"""


def glove(binaries: Path, text: Path, window: int) -> float:
    with TemporaryDirectory() as folder:
        return run("sh", "-c", _GLOVE, "glove", binaries, text, folder, window).seconds


def ours(text: Path, window: int, *options: object) -> float:
    with TemporaryDirectory() as folder:
        common = "--store", folder, "--memory", "4GB", "--quiet", *options
        ingest = run(
            CORPUSSTORE, "ingest", text, "--name", "text", "--tokens", "whitespace", *common
        )
        shape = "--targets", WORDS, "--contexts", WORDS
        count = run(CORPUSSTORE, "count", "text", "--window", window, *shape, *common)
        return ingest.seconds + count.seconds


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="as tokenised_text.py writes it")
    parser.add_argument("glove", type=Path, help="the folder of GloVe's binaries")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    ours(arguments.text, 1)  # Compiles the kernels, and brings the text into the page cache.
    met = []
    for window in (1, 4):
        print(f"Window {window}")
        sides = {
            "GloVe": partial(glove, arguments.glove, arguments.text, window),
            "corpusstore": partial(ours, arguments.text, window),
            "corpusstore, one worker": partial(ours, arguments.text, window, "--workers", 1),
        }
        seconds = alternate(sides, arguments.rounds)
        met.append(report("times as fast", seconds["GloVe"] / seconds["corpusstore"], 3))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
