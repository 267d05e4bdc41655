"""Words without a vector, and views or comparisons that the stored model cannot give."""

from advice.following import Case, Cure

BUILD = "build topics.txt --rank 6"
NEAR = "neighbours a0 -n 3"
HALVES = "build topics.jsonl --split-by half"
COMPARE = "compare early late a0"
ALIGN = f"{COMPARE} --space separate"
AGAIN = "and add that here too"
APART = {"apart.csv": "target,context,count\ncat,sat,9\ndog,ran,2\ncow,ran,1\n"}

CASES = [
    Case(
        "build pets.txt && neighbours cow",
        f"'cow' was too rare to keep (frequency 1); run «svd» again with «--min-count 1», {AGAIN}.",
        Cure("{0} pets {1} && !! {1}", like="build pets.txt --min-count 1 && neighbours cow"),
    ),
    Case(
        "build pets.txt && neighbours 'cat sat'",
        "'cat sat' is not in the vocabulary, though 'cat' and 'sat' are; to make it one word, "
        f"list it in a file, run «svd» again with «--phrases» FILE, {AGAIN}.",
        Cure(
            "{0} pets {1} phrases.txt && !! {1} phrases.txt",
            like="build pets.txt --phrases phrases.txt && neighbours 'cat sat'",
        ),
        files={"phrases.txt": "cat sat\n"},
    ),
    Case(
        "build more.txt --phrases phrases.txt && neighbours 'cow sat'",
        "'cow sat' was too rare to keep, if it occurs at all; list it in a file, "
        f"run «svd» again with «--include» FILE, {AGAIN}.",
        Cure(
            "{0} more --phrases phrases.txt {1} phrases.txt && !! {1} phrases.txt",
            like="build more.txt --phrases phrases.txt --include phrases.txt && "
            "neighbours 'cow sat'",
        ),
        files={"phrases.txt": "cow sat\n", "more.txt": "the cat sat\n" * 6 + "the cow sat\n"},
    ),
    Case(
        "build pets.txt --targets 4 --coverage 0.8 && contexts ran",
        "'ran' was too rare to keep (frequency 5); run «count» again with "
        f"«--targets all --coverage 1», {AGAIN}.",
        Cure("{0} pets {1} && !! {1}", context=["dog", "the"], count=[5, 5]),
    ),
    Case(
        "build pets.jsonl --where pet=cat && contexts ran",
        "'ran' is in the corpus but was left out of these counts; run «count» again with "
        f"«--where none», {AGAIN}.",
        Cure("{0} pets {1} && !! {1}", context=["dog", "the"], count=[5, 5]),
    ),
    Case(
        "build pets.txt --delete cat.txt && contexts cat",
        "'cat' is in the corpus but was left out of these counts; run «count» again with "
        f"«--delete none», {AGAIN}….",
        Cure("{0} pets {1} && !! {1}", count=[6, 6]),
    ),
    Case(
        "build pets.txt --targets 2 --include ran.txt && contexts cat",
        "'cat' is in the corpus but was left out of these counts; run «count» again with "
        f"«--include» FILE, {AGAIN}….",
        Cure("{0} pets {1} cat.txt && !! {1} cat.txt", count=[6, 6]),
        files={"ran.txt": "ran\n"},
    ),
    Case(
        "build pets.txt --splits 3 --min-count 3 && neighbours cat --split 1",
        "'cat' has no vector, as no chosen split holds it 3 times; run «svd» again with "
        f"«--min-count 2», {AGAIN}.",
        Cure(
            "{0} pets --splits 3 {1} && !! {1}",
            like="build pets.txt --splits 3 --min-count 2 && neighbours cat --split 1",
        ),
    ),
    Case(
        f"{BUILD} --keep few.txt && neighbours c0",
        "'c0' has no vector, as these factors hold only the words of --keep; run «svd» again with "
        f"«--keep none», {AGAIN}.",
        Cure("{0} topics --rank 6 {1} && !! {1}", like=f"{BUILD} && neighbours c0"),
    ),
    Case(
        "ingest pets.txt && count pets && similarity the dog --rows --dims 1",
        "'the' has no vector, as its weighted row is empty; use more «--dims» or another "
        "--measure.",
        Cure("similarity the dog --rows {0} 5", like="build pets.txt && similarity the dog --rows"),
    ),
    Case(
        "ingest pets.txt && count pets && similarity cat dog --rows --measure count --power 1",
        "--power does not go with --rows; leave it out.",
        Cure("similarity cat dog --rows --measure count", similarity=[0.5]),
    ),
    Case(
        "ingest pets.txt && count pets && similarity cat dog --rows --shift 100",
        "'cat' has no vector, as its weighted row is empty; use more --dims or another "
        "«--measure».",
        # Cat has the and sat 6 times, and dog has the and ran 5 times.
        Cure("similarity cat dog --rows {0} count", similarity=[0.5]),
    ),
    Case(
        "import apart.csv && svd apart --measure count --rank 2 && similarity dog cow --dims 1",
        "'dog' has no vector, as these components hold next to nothing of its contexts; use more "
        f"«--dims», or run svd with a higher --rank, {AGAIN}.",
        Cure("similarity dog cow {0} 2", similarity=[1]),
        files=APART,
    ),
    Case(
        "import apart.csv && svd apart --measure count --rank 1 && similarity dog cow",
        "'dog' has no vector, as these components hold next to nothing of its contexts; use more "
        f"--dims, or run «svd» with a higher «--rank», {AGAIN}.",
        Cure("{0} apart --measure count {1} 2 && !! {1} 2", similarity=[1]),
        files=APART,
    ),
    Case(
        f"{BUILD} && {NEAR} --dims 6 --drop 1",
        "This view needs 7 components, and 6 are stored; lower «--dims» or «--drop», or run «svd» "
        f"with a higher «--rank» {AGAIN}.",
        Cure(f"{NEAR} {{0}} 5 --drop 1", like=f"{BUILD} && {NEAR} --drop 1"),
        Cure(f"{NEAR} --dims 6 {{1}} 0", like=f"{BUILD} && {NEAR}"),
        Cure("{2} topics {3} 7 && !! {3} 7", like=f"build topics.txt --rank 7 && {NEAR} --drop 1"),
    ),
    Case(
        "build pets.txt --contexts 1 && similarity cat dog --rows --measure count --dims 5",
        "This view needs 5 contexts, and 1 are stored; lower «--dims», or «count» with more "
        f"«--contexts» {AGAIN}.",
        Cure("similarity cat dog --rows --measure count {0} 1", similarity=[1]),
        Cure("{1} pets {2} 5 && !! {2} 5", similarity=[0.5]),
    ),
    Case(
        "build topics.jsonl && stability a0",
        "Stability is agreement among splits, and there is only one; add «--split-by» FIELD, "
        f"or run «svd» with «--splits» N {AGAIN}.",
        Cure("{1} topics {2} 2 && !! {2} 2", like="build topics.jsonl --splits 2 && stability a0"),
        Cure("!! {0} half", like=f"{HALVES} && stability a0"),
    ),
    Case(
        f"{HALVES} --rank 6 && compare earl late a0",
        "… has no corpus 'earl'; give «topics:early».",
        Cure("compare {0} late a0", like=f"{HALVES} --rank 6 && {COMPARE}"),
    ),
    Case(
        f"{HALVES} --rank 6 && {COMPARE} --keep few.txt",
        "The two sides share 4 words in … components, too few to align; add «--keep none».",
        Cure(f"{COMPARE} {{0}}", like=f"{HALVES} --rank 6 && {COMPARE}"),
    ),
    Case(
        f"{HALVES} --rank 6 && {ALIGN} --dims 1",
        "The two sides share … words in 1 components, too few to align; use more text, «--dims» "
        "or «--rank».",
        Cure(f"{ALIGN} {{0}} 6", like=f"{HALVES} --rank 6 && {ALIGN} --dims 6"),
        Cure(f"{ALIGN} {{1}} 8", like=f"{HALVES} --rank 8 --space separate && {COMPARE}"),
    ),
    Case(
        f"{HALVES} --rank 6 && {ALIGN} --cluster half",
        "Vectors that were made apart are not tested; leave out --cluster.",
        Cure(ALIGN, like=f"{HALVES} --space separate && {COMPARE}"),
    ),
    Case(
        "build topics.jsonl --rank 6 && compare a0 b1",
        "… has no corpus 'a0'; its corpora are: topics. For splits, or for words in all splits, "
        "add «--split-by» FIELD.",
        Cure("!! {0} half", like=f"{HALVES} --rank 6 && compare a0 b1 --split-by half"),
    ),
    Case(
        "build topics.jsonl --rank 6 && compare",
        "topics gives one side only; name two, or add «--split-by» FIELD.",
        Cure("!! {0} half", like=f"{HALVES} --rank 6 && compare"),
    ),
    Case(
        "build topics.jsonl --name cat --split-by half --rank 6 && compare cat",
        "'cat' is one side; name another, or give it in «--words» FILE to ask about the word.",
        Cure("compare {0} cat.txt", word=["cat"]),
    ),
]
