"""What contexts by position and letter n-grams cannot go with."""

from advice.actions import define
from advice.following import Case, Cure

from corpusstore.study.components import components

BUILD = "build topics.txt --rank 6"
PAIR = "similarity a0 a1"

CASES = [
    Case(
        f"{BUILD} --letters 1 --keep few.txt",
        "--letters needs every word's vector; leave out --keep.",
        Cure(f"{BUILD} --letters 1 && {PAIR}", word1=["a0"]),
    ),
    Case(
        "import cells.csv && svd cells --rank 2 --positions 1",
        "--positions needs the text of one corpus, not a hybrid or imported counts; "
        "use «--positions 0».",
        Cure("svd cells --rank 2 {0} && similarity cat dog", similarity=[0]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --unseen",
        "--unseen needs vectors with --letters, and no shared splits; leave it out.",
        Cure("evaluate choices.txt", covered=[3]),
    ),
    Case(
        [
            f"{BUILD} --letters 1",
            define(components),
            ">>> components([store.find_vectors(dims=2)])",
        ],
        "Letter n-grams hide the contexts' loadings; use «--letters 0».",
        Cure(f"{BUILD} {{0}} && !!.shape", returns=(2 * 8, 2)),
    ),
]
