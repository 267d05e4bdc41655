"""Regressions that cannot be fitted, and sentences by split."""

from advice.files import json_lines
from advice.following import Case, Cure
from reference import topical_text

FILES = {
    "years.jsonl": json_lines(
        {
            "text": "\n".join(topical_text(lines=40, seed=year)),
            "year": year,
            "half": "ab"[year >= 4],
            "note": "late" * (year >= 4),
        }
        for year in range(8)
    ),
    "texts.csv": "text1,text2\na0 a1,a1 a0\n",
}
BUILD = "build years.jsonl --rank 4"
ASK = f"{BUILD} && regress a0"
ON_YEAR = Cure("regress a0 --on year", documents=[8])
ON_HALF = Cure("regress a0 --on half", documents=[4])

CASES = [
    Case(
        f"{ASK} --on year:0",
        "«--on» must name fields, as in party,year or year:20, not 'year:0'.",
        Cure("regress a0 {0} year:4", documents=[4]),
        files=FILES,
    ),
    Case(
        f"{ASK} --on half,year:4",
        "Where 'a0' is used, year follows from half, so their effects cannot be told apart; leave "
        "one of them out of --on.",
        ON_HALF,
        files=FILES,
    ),
    Case(
        f"{ASK} --on year,note",
        "This regression needs 6 documents that use 'a0', and there are 4; ask about a commoner "
        "word, or give --on fewer fields.",
        ON_YEAR,
        files=FILES,
    ),
    Case(
        f"{ASK} --on year:1,half",
        "These fields make 8 terms, and the limit is 2; leave the one with most values out of "
        "--on.",
        ON_HALF,
        files=FILES,
        patch={"queries.regressions.MAX_TERMS": 2},
    ),
    Case(
        f"{ASK} --on year,year:10",
        "All documents that use 'a0' have the same year; leave it out of --on.",
        ON_YEAR,
        files=FILES,
    ),
    Case(
        f"{ASK} --on year,note --where half=a",
        "None of these documents has note; leave it out of --on.",
        ON_YEAR,
        files=FILES,
    ),
    Case(
        f"{ASK} --on year --split-by half",
        "A regression has no splits; give «--on» in place of --split-by.",
        Cure("regress a0 --on year {0} half", documents=[8, 4]),
        files=FILES,
    ),
    Case(
        f"{BUILD} && similarity --texts texts.csv --split-by half",
        "Sentences are compared by the whole corpus's vectors; leave out --split, --split-by and "
        "--where.",
        Cure("similarity --texts texts.csv", similarity=[1]),
        files=FILES,
    ),
]
