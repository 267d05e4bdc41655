"""Mistakes in `run`."""

from advice.actions import define
from advice.following import Case, Cure

from corpusstore.study.components import components

STUDY = {
    "study.yaml": "tasks: [harder.txt]\nsettings: {dims: 4}\nsections: {only: {grid: {window: 2}}}"
}
INGEST = "ingest topics.txt"


def score_in(folder):
    return f">>> read_csv('{folder}/tables/only.csv').score.tolist()"


CASES = [
    Case(
        f"{INGEST} && run study.yaml topics",
        "run takes one pipeline; for a corpus, write «--corpus topics».",
        Cure("run study.yaml {0}", score_in("study-report"), returns=[0.75]),
        files=STUDY,
    ),
    Case(
        f"{INGEST} && ingest pets.txt && run study.yaml",
        "Name the corpora with «--corpus» NAME...; the store has: pets, «topics».",
        Cure("!! {0} {1}", score_in("study-report"), returns=[0.75]),
        files=STUDY,
    ),
    Case(
        f"{INGEST} && run study.yaml --out corpusstore.zarr/report",
        "… lies in the store; choose another «--out».",
        Cure("run study.yaml {0} report", score_in("report"), returns=[0.75]),
        files=STUDY,
    ),
    Case(
        f"{INGEST} && run study.yaml --out pets.txt",
        "…pets.txt is not a folder that can be written; choose another «--out».",
        Cure("run study.yaml {0} report", score_in("report"), returns=[0.75]),
        files=STUDY,
    ),
    Case(
        f"{INGEST} && run study.yaml --out mine",
        "…tables exists and is not part of an earlier report; move it away, or choose another "
        "«--out».",
        Cure("run study.yaml {0} report", score_in("report"), returns=[0.75]),
        files=STUDY | {"mine/tables/only.csv": "my notes"},
    ),
    Case(
        f"{INGEST} && run plain.yaml --set window",
        "Give «--set» as KEY=VALUE, such as «window=2», not 'window'.",
        Cure("run plain.yaml {0} {1} && >>> store.find_counts().settings['window']", returns=2),
        files={"plain.yaml": "tasks: [harder.txt]\nsections: {only: {grid: {dims: 4}}}"},
    ),
    Case(
        f"{INGEST} && run study.yaml --set window=3",
        "--set window would change nothing, as each section has its own value; set that, as in "
        "«only.grid.window».",
        Cure("run study.yaml --set {0}=3 && >>> store.find_counts().settings['window']", returns=3),
        files=STUDY,
    ),
    Case(
        f"{INGEST} && svd topics --rank 8 && catalog publish topics site && "
        "run study.yaml --store site/topics.zarr",
        "A study starts from the text of 'topics', which … lacks; use a copy of a store published "
        "with "
        "«--include text», or score these vectors with `«evaluate»`.",
        Cure(
            "catalog publish topics full {0} && copy full/topics.zarr mine",
            "run study.yaml --store mine",
            score_in("study-report"),
            returns=[0.75],
        ),
        Cure("{1} choices.txt --store site/topics.zarr", score=[1]),
        files=STUDY,
    ),
    Case(
        [
            "build topics.txt --keep few.txt",
            define(components),
            ">>> components([store.find_vectors(dims=2)])",
        ],
        "Contexts follow from every word's vector; leave out --keep.",
        Cure("build topics.txt && !!.shape", returns=(2 * 8, 2)),
    ),
]
