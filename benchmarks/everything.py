"""Every command and its Python call, on a small corpus and on a large one in many splits.

Prints a Markdown table. A command is a whole process, and its first run starts with no compiled
kernel. The Python calls follow one another in one process, so each import is paid once.
"""

import argparse
import json
import os
import shlex
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import CORPUSSTORE, run

STEPS = {
    "--version": "import corpusstore as cs",
    "ingest {input} --name text": "text = cs.ingest(store, given['input'], name='text')",
    "count text {splitting}": "counts = cs.count(text, **splitting)",
    "svd text {splitting} --rank 50": "vectors = cs.svd(cs.weight(counts), rank=50).vectors()",
    "ls": "cs.open_store(store).ls()",
    "info text": "cs.open_store(store).info('text')",
    "frequency power {splitting}": "text.frequency('power', **splitting)",
    "contexts power": "cs.weight(counts).contexts('power')",
    "concordance power --near of": "counts.concordance('power', 'of', n=20)",
    "neighbours power": "vectors.neighbours('power')",
    "stability power": "vectors.stability('power')",
    "similarity war power": "vectors.similarity('war', 'power')",
    "similarity war power --explain": "vectors.explain('war', 'power')",
    "similarity --pairs wordsim353": "vectors.similarity_of_pairs('wordsim353')",
    "similarity war power --plot a.png": "vectors.similarity('war', 'power', plot='a.png')",
    "spectrum": "vectors.factors.singular_values()",
    "compare {a} {b} --rank 50": "cs.compare((vectors, sides[0]), (vectors, sides[1]))",
    "evaluate": "cs.evaluate(vectors)",
    "export vectors v.bin --split {split}": "cs.export(vectors, 'v.bin', split=sides[0])",
    "export counts c.parquet": "cs.export(counts, 'c.parquet')",
    "import v.bin --name v": "cs.import_file(store, 'v.bin', name='v')",
    "import c.parquet --name c": "cs.import_file(store, 'c.parquet', name='c')",
    "run demo --corpus text": "cs.run('demo', 'text', store=store)",
    "verify": "cs.verify(store)",
    "copy corpusstore.zarr copy.h5": "cs.copy(store, 'copy.h5')",
    "catalog list": "cs.list_catalog()",
    "catalog publish p site --corpus text": "cs.publish_to_catalog(store, 'p', 'site', 'text')",
    "rm c --yes": "cs.remove(store, 'c', derived=True)",
    "clean --yes": "cs.clean(store)",
}


def by_command(given: dict) -> list[float]:
    ((option, value),) = given["splitting"].items()
    a, b = (shlex.quote(f"text:{side}") for side in given["sides"])
    words = {
        "input": shlex.quote(given["input"]),
        "splitting": f"--{option.replace('_', '-')} {value}",
        "split": shlex.quote(given["sides"][0]),
    }
    commands = (shlex.split(step.format(a=a, b=b, **words)) for step in STEPS)
    return [run(CORPUSSTORE, *command).seconds for command in commands]


def by_call(given: dict) -> list[float]:
    return json.loads(run(sys.executable, __file__, "--calls", json.dumps(given)).output)


def calls(given: dict) -> list[float]:
    names = {"given": given, "store": "corpusstore.zarr", **given}
    seconds = []
    for call in STEPS.values():
        start = time.perf_counter()
        exec(call, names)
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    if sys.argv[1:2] == ["--calls"]:
        return print(json.dumps(calls(json.loads(sys.argv[2]))))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="the large corpus")
    parser.add_argument("field", help="the metadata field to split it by")
    parser.add_argument("sides", nargs=2, help="two values of that field")
    parser.add_argument("--only", help="the columns whose titles hold this")
    arguments = parser.parse_args()
    small = {"input": "wikipedia-sample", "splitting": {"splits": 2}, "sides": ["0", "1"]}
    large = {
        "input": str(Path(arguments.input).absolute()),
        "splitting": {"split_by": arguments.field},
        "sides": arguments.sides,
    }
    plans = {
        "Small, first run": (by_command, small),
        "Small": (by_command, small),
        "Small, Python": (by_call, small),
        "Large": (by_command, large),
        "Large, Python": (by_call, large),
    }
    columns = {}
    with TemporaryDirectory() as kernels:
        os.environ["NUMBA_CACHE_DIR"] = kernels
        for title, (timer, given) in plans.items():
            if (arguments.only or "") in title:
                with TemporaryDirectory() as folder, chdir(folder):
                    columns[title] = timer(given)
    print("| Command |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for step, *seconds in zip(STEPS, *columns.values(), strict=True):
        name = " ".join(word for word in step.split() if "{" not in word).removesuffix(" --split")
        print(f"| `{name}` |", " | ".join(f"{each:.2f}" for each in seconds), "|")


if __name__ == "__main__":
    main()
