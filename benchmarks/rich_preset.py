"""A build with `--preset rich` beside skip-gram and fastText: time, peak memory and scores.

The peers come as word2vec files. They are cut down to our vocabulary, so that all sides get the
same items, and the same candidates in analogies.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import CORPUSSTORE, Timed, report, run

import corpusstore as cs

# The preset was chosen on these, and never on the others.
TUNED = ["men", "wordsim203", "simlex", "simverb", "google-analogies"]
OTHERS = [
    *("rg65", "mc30", "wordsim353", "wordsim-rel", "mturk287", "mturk771", "rare-words"),
    *("msr-analogies", "mcq200", "distance", "semcat", "mitchell60", "jb60"),
    *("aamp", "battig", "battig82", "bless", "esslli"),
]


def build(corpus: str, store: Path) -> Timed:
    options = "--preset", "rich", "--memory", "2GB", "--quiet"
    return run(CORPUSSTORE, "build", corpus, "--store", store, *options)


def cut_down(peer: cs.Vectors, words: list[str], folder: Path) -> cs.Vectors:
    table = peer.to_pandas()
    table = table[table.index.isin(words)]
    np.save(folder / "cut.npy", table.to_numpy(np.float32))
    (folder / "cut.txt").write_text("\n".join(table.index), encoding="utf-8")
    files = {"path": folder / "cut.npy", "rows": folder / "cut.txt"}
    return cs.import_file(folder / "peers", **files, name=f"{peer.name}-cut", quiet=True)


def scores(models: dict[str, cs.Vectors], tasks: list[str]) -> tuple[pd.DataFrame, bool]:
    """A row for each task, and whether all models covered equally many of its items."""
    found = cs.evaluate(models, tasks, unknown="skip", quiet=True).squeeze("split", drop=True)
    found = found.transpose("task", "corpus")
    table, covered = found.score.to_pandas(), found.covered.to_pandas()
    print(table.assign(items=covered["rich"]).to_string(float_format="%.3f"), flush=True)
    return table, bool((covered.nunique(axis=1) == 1).all())


def main(folder: Path) -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a file, folder or glob")
    parser.add_argument("tasks", type=Path, help="a folder that holds the catalog's tasks")
    parser.add_argument("--skipgram", type=Path, help="the file that peer_skipgram.py wrote")
    parser.add_argument("--seconds", type=float, help="the time that peer_skipgram.py took")
    parser.add_argument("--fasttext", type=Path, help="the file that peer_fasttext.py wrote")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["CORPUSSTORE_CACHE"] = str(folder / "cache")
    cs.fetch(*TUNED, *OTHERS, folder=arguments.tasks, quiet=True)

    builds = []
    for _ in range(arguments.rounds - 1):
        with TemporaryDirectory(dir=folder) as store:
            builds.append(build(arguments.corpus, Path(store)))
    builds.append(build(arguments.corpus, folder / "ours"))
    seconds = [each.seconds for each in builds]
    print(f"Builds: {', '.join(f'{each:.1f} s' for each in seconds)}")
    met = [report("peak MB", max(each.peak_bytes for each in builds) / 1e6, 2000, at_most=True)]
    if arguments.seconds:
        met.append(report("times as fast as skip-gram", arguments.seconds / median(seconds), 40))

    rich = cs.open_store(folder / "ours").find_vectors()
    files = {"skip-gram": arguments.skipgram, "fasttext": arguments.fasttext}
    peers = {
        name: cs.import_file(folder / "peers", file, name=name, quiet=True)
        for name, file in files.items()
        if file
    }
    models = {"rich": rich} | {k: cut_down(it, rich.targets, folder) for k, it in peers.items()}
    print("The tasks on which the preset was chosen:")
    tuned, is_fair = scores(models, TUNED)
    if arguments.skipgram:
        lead = tuned["rich"] - tuned["skip-gram"]
        met += [report(f"lead over skip-gram on {task}", lead[task], 0) for task in TUNED]
    print("Other tasks:")
    is_fair &= scores(models, OTHERS)[1]
    met.append(report("tables whose sides got different items", not is_fair, 0, at_most=True))
    print("All items of rare-words, with each side's whole vocabulary and its unseen words:")
    for name, model in ({"rich": rich} | peers).items():
        found = cs.evaluate(model, "rare-words", unknown="penalise", unseen=model is rich)
        print(f"  {name}: {found.score.item():.3f}, coverage {found.coverage.item():.1%}")
    return all(met)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
