"""Mistakes in the words, files and options of a question."""

import os
from math import log

import xarray as xr
from advice.actions import define
from advice.following import Case, Cure

BUILD = "build topics.txt --rank 6"
SPLIT = f"{BUILD} --splits 2"
COUNT = "ingest pets.txt && count pets"
# Its cosines are 3/5 for cat and dog, 0 for cat and owl, and 4/5 for dog and owl.
IMPORT = "import glove.txt"
WORDS = {"words.txt": "cat\ndog\nowl\n", "pairs.csv": "cat,dog\nowl,dog\n"}
A_FIGURE = ">>> Path('figure.svg').read_text('utf-8').count('id=\"axes_')"


def opened():
    return xr.open_dataset("corpusstore.zarr", engine="corpusstore", chunks={}).counts


def make_read_only(user):
    def refuse(*_):
        raise PermissionError

    user.monkeypatch.setattr(os, "utime", refuse)


CASES = [
    Case(
        "ingest pets.txt && count pets --windw 1",
        "No such option…«--window»… See: «corpusstore count --help»",
        Cure("{1} && count pets {0} 1 && contexts the --measure count", count=[6, 5]),
    ),
    Case(
        "ingest pets.txt && count pets --window 1 --window 2",
        "«--window» takes one value; give it once. See: …",
        Cure("count pets {0} 1 && contexts the --measure count", count=[6, 5]),
    ),
    Case(
        f"{IMPORT} && neighbours -n 1",
        "Give a WORD, or «--words» FILE. See: …",
        Cure("!! cat", neighbour=["dog"]),
        Cure("!! {0} cat.txt", neighbour=["dog"]),
    ),
    Case(
        f"{IMPORT} && similarity cat",
        "Give two words, or «--pairs» FILE, «--words» FILE or «--texts» FILE. See: …",
        Cure("!! dog", similarity=[0.6]),
        Cure("similarity {0} pairs.csv", similarity=[0.6, 0.8]),
        Cure("similarity {1} words.txt", similarity=[0.6, 0, 0.8]),
        Cure("similarity {2} pairs.csv", similarity=[0.6, 0.8]),
        files=WORDS,
    ),
    Case(
        f"{IMPORT} && similarity cat dog --matrix",
        "--matrix does not go with two words; leave it out.",
        Cure("similarity cat dog", similarity=[0.6]),
    ),
    Case(
        f"{IMPORT} && neighbours cat -n 0",
        "… must be a whole number of at least «1», not 0.",
        Cure("neighbours cat -n {0}", neighbour=["dog"]),
    ),
    Case(
        f"{IMPORT} && similarity --pairs pairs.csv --columns 1",
        "«--columns» takes two columns here, not '1'.",
        Cure("similarity --pairs pairs.csv {0} 1,2", similarity=[0.6, 0.8]),
        files=WORDS,
    ),
    Case(
        f"{IMPORT} && similarity --pairs trials.csv",
        "trials.csv does not single out two columns of words among …; give their names or "
        "numbers, as in «--columns 2,3».",
        Cure("!! {0}", similarity=[0.6, 0.8]),
        files={"trials.csv": "near,cat,dog\nfar,owl,dog\n"},
    ),
    Case(
        f"{IMPORT} && similarity --words words.txt",
        "3 rows are over the limit of 2; shorten the list, or give a list of words with "
        "«--matrix».",
        Cure("!! {0}", dog=[0.6, 1, 0.8]),
        files=WORDS,
        patch={"queries.similarities.MAX_ROWS": 2},
    ),
    Case(
        f"{SPLIT} && similarity --words few.txt --by-split",
        "12 rows are over the limit of 6; shorten the list, or leave out --by-split.",
        Cure("similarity --words few.txt", n=[2] * 6),
        patch={"queries.similarities.MAX_ROWS": 6},
    ),
    Case(
        f"{SPLIT} && similarity --words few.txt --matrix --by-split",
        "A --matrix is the mean over splits; choose a «--split», not --by-split.",
        Cure(
            "similarity --words few.txt --matrix {0} 1",
            like=f"{SPLIT} && similarity --words few.txt --matrix --split 1",
        ),
    ),
    Case(
        f"{SPLIT} && neighbours a0 b0 -n 2 --plot figure.svg",
        "A figure holds 2 neighbourhoods of 50 words at most; choose a «--split», fewer words or "
        "a lower -n.",
        Cure("!! {0} 1", A_FIGURE, returns=2),
        Cure("neighbours a0 -n 2 --plot figure.svg", A_FIGURE, returns=2),
        patch={"queries.figures.MAX_PANELS": 2},
    ),
    Case(
        f"{BUILD} && neighbours a0 -n 3 --plot figure.svg",
        "A figure holds 12 neighbourhoods of «2» words at most; choose a --split, fewer words or "
        "a lower «-n».",
        Cure("neighbours a0 {1} {0} --plot figure.svg", A_FIGURE, returns=1),
        patch={"queries.figures.MAX_NEIGHBOURS": 2},
    ),
    Case(
        "ingest pets.txt && frequency cat dog --output table.xlsx",
        "This table is more than a sheet can hold; use «--output» FILE«.csv».",
        Cure(
            "frequency cat dog {0} table{1}",
            ">>> read_csv('table.csv').frequency.tolist()",
            returns=[6, 5],
        ),
        patch={"queries.workbook.MAX_ROWS": 2},
    ),
    Case(
        "ingest pets.txt && concordance cow --width 5000",
        "Give a «--width» of at most 1,000.",
        Cure("concordance cow {0} 1000", left=["a"], right=["sat"]),
    ),
    Case(
        f"{IMPORT} && import glove.txt --name same && neighbours cat --corpus glove --corpus same "
        "--plot figure.svg",
        "--plot does not go with a repeated --corpus; leave it out.",
        Cure("neighbours cat -n 1 --corpus glove --corpus same", similarity=[0.6, 0.6]),
    ),
    Case(
        "import cells.csv && contexts cat --measure log-dice",
        "log-dice needs word frequencies, which imported counts lack; use «--measure ppmi».",
        Cure("contexts cat {0}", value=[round(log(11 / 6), 4)]),
    ),
    Case(
        f"{COUNT} && >>> cs.side_by_side(store.corpus('pets'), 'cat')",
        "side_by_side() takes counts or weights; use «count»() or «weight»().",
        Cure(
            ">>> cs.side_by_side(cs.{0}(store.corpus('pets')), 'cat').iloc[:, -1].tolist()",
            returns=[6, 6],
        ),
        Cure(
            ">>> cs.side_by_side(cs.{1}(store.find_counts(), 'count'), 'cat').iloc[:, -1].tolist()",
            returns=[6, 6],
        ),
    ),
    # Lazy arrays
    Case(
        [
            define(opened),
            f"{COUNT} && >>> (old := opened()) && ingest twice.txt --name pets --replace",
            "count pets",
            make_read_only,
            ">>> opened()",
        ],
        "corpusstore.zarr has changed since xarray opened it, and Dask could mix up the old and "
        "new arrays; delete the old ones first, or use a view such as «store.counts()».",
        Cure(">>> (old := None) && >>> int(opened().sum())", returns=10),
        Cure(">>> int({0}.sum())", returns=10),
        files={"twice.txt": "cat sat\n" * 5},
    ),
    Case(
        f"{SPLIT} && >>> store.vectors(align_to='topics')",
        "topics has several splits; use «align_to='topics:»SPLIT'.",
        Cure(
            ">>> store.vectors({0}1').sel(split='1', target='a0').values.round(4).tolist()",
            like=[
                SPLIT,
                ">>> store.vectors().sel(split='1', target='a0').values.round(4).tolist()",
            ],
        ),
    ),
    Case(
        f"{SPLIT} && >>> store.vectors().sel(target='a0').values",
        "Each corpus and split has axes of its own; select one of them before any other "
        "operation, or use «store.vectors(align_to=»'CORPUS:SPLIT').",
        Cure(">>> store.vectors().sel(split='1', target='a0').values.shape", returns=(1, 6)),
        Cure(
            ">>> (a0 := {0}'topics:0').sel(corpus='topics', target='a0').values)",
            ">>> round(a0[0] @ a0[1] / (a0[0] @ a0[0]))",
            returns=1,
        ),
    ),
    Case(
        f"{COUNT} && >>> store.counts().values",
        "Loading these counts densely takes …; select fewer cells, reduce them first, or use "
        "«to_scipy()» on their handle.",
        Cure(">>> store.counts().sel(target='cat', context='sat').values.item()", returns=6),
        Cure(">>> store.counts().sum().values.item()", returns=66),
        Cure(">>> store.find_counts().{0}.sum()", returns=66),
        patch={
            "api.views.selections.available_memory": lambda: 200,
            "api.views.selections.CHUNK_CELLS": 5,
        },
    ),
]
