"""Mistakes in `export` and `import`."""

from advice.following import Case, Cure

COUNT = "ingest pets.txt && count pets --window 1"
# Counts that were exported come back as they were.
BACK = "--name back && contexts the --corpus back --measure count"
MARKET = {
    "m.mtx": "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 1 6\n2 2 5\n",
    "rows.txt": "cat\ndog\n",
    "columns.txt": "sat\nran\n",
}
TWO_RANKS = "build topics.txt --rank 6 && build others.txt --rank 4"
ALIGNED = "import out.txt --name out && similarity a0 b0 --corpus out"

CASES = [
    Case(
        "ingest pets.txt && frequency --words words.csv --output words.csv",
        "This command reads words.csv; give «--output» another file.",
        Cure("frequency --words words.csv {0} out.csv && frequency --words out.csv", frequency=[6]),
        files={"words.csv": "word\ncat\n"},
    ),
    Case(
        f"{COUNT} && export counts out.csv --align-to 0",
        "--align-to applies only to vectors; leave it out.",
        Cure(f"export counts out.csv && import out.csv {BACK}", count=[6, 5]),
    ),
    Case(
        f"{COUNT} && export counts out.csv --rank 2",
        "--rank does not apply to counts; leave it out.",
        Cure(f"export counts out.csv && import out.csv {BACK}", count=[6, 5]),
    ),
    Case(
        f"{COUNT} && export counts out.dat --format glove",
        "Counts take «--format» «csv», «parquet», «npz», «matrix-market»; not 'glove'.",
        *(
            Cure(f"export counts out.dat {chosen} && import out.dat {chosen} {BACK}", count=[6, 5])
            for chosen in ("{0} {1}", "{0} {2}", "{0} {3}", "{0} {4}")
        ),
    ),
    Case(
        f"{COUNT} && export counts out.dat",
        "Counts are exported as «.csv», .parquet, .npz, .mtx; end out.dat so, or give «--format».",
        Cure(f"export counts out{{0}} && import out{{0}} {BACK}", count=[6, 5]),
        Cure(f"!! {{1}} csv && import out.dat --format csv {BACK}", count=[6, 5]),
    ),
    Case(
        f"{COUNT} && export weights out.csv && export counts out.csv",
        "out.csv exists; choose another file, or add «--replace».",
        Cure(f"export counts new.csv && import new.csv {BACK}", count=[6, 5]),
        Cure(f"!! {{0}} && import out.csv {BACK}", count=[6, 5]),
    ),
    Case(
        f"{COUNT} --splits 2 && export counts out.npz",
        "This takes one split at a time; give «--split» one of: «0», «1».",
        Cure(f"!! {{0}} {{1}} && import out.npz {BACK}", context=["cat"], count=[6]),
        Cure(f"!! {{0}} {{2}} && import out.npz {BACK}", context=["dog"], count=[5]),
    ),
    Case(
        f"{TWO_RANKS} && export vectors out.txt --corpus topics --align-to others",
        "Vectors of 6 and 4 components cannot be aligned; give «--dims 4».",
        Cure(
            f"!! {{0}} && {ALIGNED}",
            like=f"build topics.txt --rank 4 && export vectors out.txt && {ALIGNED}",
        ),
    ),
    Case(
        "import one.txt && import two.txt && export vectors out.txt --corpus one --align-to two",
        "2 shared words are too few to align 3 components; give fewer «--dims».",
        Cure(f"!! {{0}} 2 && {ALIGNED}", similarity=[0.6]),
        files={"one.txt": "a0 1 0 1\nb0 3 4 1\n", "two.txt": "a0 0 1 1\nb0 4 3 1\n"},
    ),
    Case(
        "import heavy.csv && svd heavy --measure count && export vectors out.txt --power 4",
        "These vectors are too long for 32 bits; lower «--power».",
        Cure(
            "export vectors out.txt {0} 1 && >>> len(Path('out.txt').read_text().splitlines())",
            returns=2,
        ),
        files={"heavy.csv": "target,context,count\ncat,sat,1e12\ndog,ran,1e11\n"},
    ),
    Case(
        "import m.mtx --columns columns.txt",
        "m.mtx holds no labels; give «--rows» a file with one on each line.",
        Cure("!! {0} rows.txt && contexts dog", context=["ran"], count=[5]),
        files=MARKET,
    ),
    Case(
        "import m.mtx --rows cat.txt --columns columns.txt",
        "m.mtx is 2 × 2, but has 1 row labels and 2 column labels; correct «--rows» or "
        "«--columns».",
        Cure("import m.mtx {0} rows.txt {1} columns.txt && contexts dog", context=["ran"]),
        files=MARKET,
    ),
    Case(
        "import cells.csv --rows cat.txt",
        "This format holds its own labels; leave out --rows and --columns.",
        Cure("import cells.csv && contexts dog", context=["ran"], count=[5]),
    ),
    Case(
        "import bare.txt --rows cat.txt",
        "bare.txt has 2 vectors, but there are 1 words; correct «--rows».",
        Cure("import bare.txt {0} rows.txt && similarity cat dog", similarity=[0.6]),
        files=MARKET | {"bare.txt": "1.0 0.0\n3.0 4.0\n"},
    ),
    Case(
        "import glove.txt --columns cat.txt",
        "The components of vectors have no labels; leave out --columns.",
        Cure("import glove.txt && similarity cat dog", similarity=[0.6]),
    ),
    Case(
        "import cells.csv --skip-bad",
        "--skip-bad applies only to vectors; leave it out.",
        Cure("import cells.csv && contexts dog", context=["ran"], count=[5]),
    ),
    Case(
        "import named.csv",
        "named.csv holds the value -3.0, which is no count; import counts and weight them "
        "afterwards, or for a table of vectors give «--format vector-table».",
        Cure("!! {0} && similarity cat dog", similarity=[-0.6]),
        files={"named.csv": "word,size,speed\ncat,1,0\ndog,-3,4\n"},
    ),
    Case(
        "import glove.txt --format word2vec",
        "glove.txt does not start with its numbers of words and dimensions (at most …); if it has "
        "no such line, use «--format glove».",
        Cure("import glove.txt {0} && similarity cat dog", similarity=[0.6]),
    ),
    Case(
        "import cells.txt",
        "cells.txt, line 1: expected a word and its numbers, between spaces; remove the line, or "
        "for counts give «--format csv».",
        Cure("!! {0} && contexts dog", context=["ran"], count=[5]),
        files={"cells.txt": "cat sat 6\ndog ran 5\n"},
    ),
    Case(
        ">>> cs.import_file(store, 'glove.txt', format='text')",
        "--format must be one of …«glove»…, not 'text'.",
        Cure(
            ">>> cs.import_file(store, 'glove.txt', format='{0}') && similarity cat dog",
            similarity=[0.6],
        ),
    ),
]
