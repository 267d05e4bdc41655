"""Mistakes in searching a text."""

from advice.following import Case, Cure

CASES = [
    Case(
        "ingest pets.txt && count pets && contexts the --split-by path",
        "Add «--regroup», which needs no new count. "
        "No stored counts match; make them with: corpusstore «count pets --split-by path»",
        Cure(
            "!! {0}", like="ingest pets.txt && count pets && contexts the --split-by path --regroup"
        ),
        Cure("{1} && !!", like="ingest pets.txt && count pets --split-by path && contexts the"),
    ),
    Case(
        "ingest pets.txt && count pets && concordance the --near 'dog ran'",
        "«--near» takes one word, with any wildcards, not 'dog ran'.",
        Cure("concordance the {0} 'd?g'", right=["dog ran"] * 5),
    ),
    Case(
        "ingest pets.txt && concordance ran|sat --sort word -n all",
        "At most 3 hits can be sorted or drawn; give a smaller «-n».",
        Cure("concordance ran|sat --sort word {0} 2", word=["ran"] * 2),
        patch={"search.ordering.MAX_SORTED": 3},
    ),
    Case(
        "ingest pets.txt && concordance cow --passage 5000",
        "Give a «--passage» of at most 1,000.",
        Cure("concordance cow {0} 2", passage=["ran a cow sat"]),
    ),
    Case(
        "ingest pets.txt && >>> cs.publish(store, 'public.zarr', include=['text'])"
        " && copy public.zarr mine.zarr && concordance cow --match-case --store mine.zarr",
        "This corpus was stored without its capitals; leave out «--match-case», "
        "or ingest its files again with «--replace».",
        Cure("concordance cow --store mine.zarr", left=["a"]),
        Cure("concordance cow {0}", left=["a"]),
        Cure("ingest pets.txt {1} --store mine.zarr && !!", left=["a"]),
    ),
]
