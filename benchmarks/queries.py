"""`corpusstore neighbours` as a whole process, beside gensim on the very same vectors."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gensim.models import KeyedVectors
from timing import CORPUSSTORE, alternate, report, run

import corpusstore as cs

_GENSIM = """import sys
from gensim.models import KeyedVectors
print(KeyedVectors.load(sys.argv[1]).most_similar(sys.argv[2]))
"""


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a store with one set of unsplit vectors")
    parser.add_argument("--word", default="king")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    cube = cs.open_store(arguments.store).vectors().squeeze().compute().dropna("target")
    vectors = KeyedVectors(cube.sizes["component"])
    vectors.add_vectors(list(cube.target.values), cube.values)
    with TemporaryDirectory() as folder:
        native = str(Path(folder) / "vectors.kv")
        vectors.save(native)
        ours = CORPUSSTORE, "neighbours", arguments.word, "--store", arguments.store
        sides = {
            "gensim": lambda: run(sys.executable, "-c", _GENSIM, native, arguments.word).seconds,
            "corpusstore": lambda: run(*ours).seconds,
        }
        seconds = alternate(sides, arguments.rounds)
    return report("share of gensim's time", seconds["corpusstore"] / seconds["gensim"], 0.5, True)


if __name__ == "__main__":
    sys.exit(not main())
