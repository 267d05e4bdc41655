"""Splits that cannot share a space, and questions that need one."""

from advice.following import Case, Cure

BUILD = "build topics.jsonl --rank 6"
HALVES = f"{BUILD} --split-by half"
PAIR = "similarity a0 a1"
GRAMS = "--format google-books --window 1 --rank 2"
USES = "Uses are placed in one SVD of all of a corpus's words, and"
AGAIN = "and add that here too"

CASES = [
    Case(
        f"{BUILD} && {PAIR} --split-by half --explain",
        "These splits have not been counted; run: «corpusstore count topics --split-by half»",
        Cure("{0} && !!", like=f"{HALVES} && {PAIR} --explain"),
    ),
    Case(
        f"{BUILD} && {PAIR} --rows --cluster half",
        f"{USES} weighted rows have none; leave out --rows.",
        Cure(f"{PAIR} --cluster half", units1=[2]),
    ),
    Case(
        f"{HALVES} --space separate && {PAIR} --cluster half",
        f"{USES} these vectors are not that; run «svd» with «--space shared», {AGAIN}.",
        Cure("{0} topics --split-by half --rank 6 {1} && !! {1}", units1=[1, 1]),
    ),
    Case(
        f"{BUILD} --keep few.txt && {PAIR} --cluster half",
        f"{USES} these vectors are not that; run «svd» with «--keep none», {AGAIN}.",
        Cure("{0} topics --rank 6 {1} && !! {1}", units1=[2]),
    ),
    Case(
        f"build grams.txt {GRAMS} && similarity cat dog --split-by year",
        "N-grams answer only for splits that were counted; run «count» with this «--split-by» "
        "and the model's other counting options.",
        Cure("{0} grams {1} year --window 1 && !!", frequency2=[2, 5]),
    ),
    Case(
        f"build grams.txt {GRAMS} && similarity the dog --where year=2002",
        "A part of n-grams needs an SVD of its own; run «svd» with this «--where», "
        "and add «--space separate» here.",
        Cure("{0} grams {1} year=2002 --window 1 --rank 2 && !! {2}", frequency2=[5]),
    ),
    Case(
        f"{HALVES} --space shared --keep few.txt",
        "A shared space needs every word's vector; leave out --keep.",
        Cure(f"{HALVES} --space shared && {PAIR}", split=["early", "late"]),
    ),
    Case(
        "import cells.csv && svd cells --space shared",
        "These counts cannot be added up into one space; use «--space separate».",
        Cure("svd cells {0} --rank 2 && similarity cat dog", similarity=[0]),
    ),
    Case(
        f"{HALVES} && {PAIR} --cluster half:0",
        "«--cluster» must be metadata fields such as author, …, not 'half:0'.",
        Cure(f"{PAIR} {{0}} half", units1=[1, 1]),
    ),
    Case(
        [BUILD, ">>> cs.publish(store, 'open.zarr')", f"{PAIR} --store open.zarr --split-by half"],
        "… has neither running text nor counts from which to place these splits; ask about the "
        "whole corpus, with «--split-by none» and no --where.",
        Cure(f"{PAIR} --store open.zarr {{0}}", like=f"{BUILD} && {PAIR}"),
    ),
]
