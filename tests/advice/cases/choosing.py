"""Questions that no stored result fits, or several do."""

from advice.actions import as_release_0_3_0, key_from_ls
from advice.following import Case, Cure

# A name and a store that a shell would cut in two, unless the message quotes them.
MINE = "--store 'my work'"
PETS = f'ingest pets.jsonl --name "Ann\'s pets" {MINE}'
COUNT = "ingest pets.jsonl && count pets"
# With a window of 1, "the" has two contexts: cat 6 times, and dog 5 times.
THE = "contexts the --measure count"
NEAR = "neighbours a0 -n 3"
EMPTY = f"ingest pets.txt {MINE} && rm pets {MINE}"

CASES = [
    Case(
        f"contexts cat {MINE}",
        "There is no store at my work; name one with «--store», or make one with: "
        "«corpusstore build» FILE... «…»",
        Cure("build pets.txt --store other && contexts cat {0} other", count=[6, 6]),
        Cure("{1} pets.txt {2} && !!", count=[6, 6]),
    ),
    Case(
        f"{EMPTY} && contexts cat {MINE}",
        "my work holds no corpus; add one with: «corpusstore build» FILE... «…»",
        Cure("{0} pets.txt {1} && !!", count=[6, 6]),
    ),
    Case(
        f"import glove.txt {MINE} && frequency cat {MINE}",
        "my work holds no frequencies; add text with: «corpusstore ingest» FILE... «…»",
        Cure("{0} pets.txt {1} && !!", frequency=[6]),
    ),
    Case(
        f"{PETS} && frequency owl --corpus 'wild birds' {MINE}",
        "my work has no corpus 'wild birds' (it has: Ann's pets); add it with: "
        "«corpusstore ingest» FILE... «--name …»",
        Cure("{0} birds.txt {1} && !!", frequency=[7]),
    ),
    # Nothing matches.
    Case(
        f"{PETS} && {THE} --window 1 --where 'pet=dog|cow' {MINE}",
        "No stored counts match; make them with: «corpusstore count …»",
        Cure("{0} && !!", context=["dog"], count=[5]),
    ),
    Case(
        f"{COUNT} && {THE} --delete cat.txt --window 1",
        "No stored counts match; make them with: «corpusstore count …»",
        Cure("{0} && !!", context=["sat", "dog"], count=[6, 5]),
    ),
    Case(
        f"build topics.txt --rank 6 --window 1 && {NEAR} --smoothing 0.75",
        "No stored factors match; make them with: «corpusstore svd …»",
        Cure("{0} && !!", like=f"build topics.txt --rank 6 --window 1 --smoothing 0.75 && {NEAR}"),
    ),
    Case(
        f"{COUNT} && ingest birds.txt && {THE} --window 1",
        "No stored counts match; make them with: «corpusstore count» NAME «--window 1»",
        Cure("{0} pets {1} && !!", count=[6, 5]),
    ),
    Case(
        "ingest topics.txt && ingest others.txt && count topics others && "
        f"{NEAR} --corpus topics+others",
        "No stored factors match; make them with: «corpusstore svd …»",
        Cure(
            "{0} && !!",
            like=f"ingest topics.txt && ingest others.txt && svd topics others && {NEAR}",
        ),
    ),
    Case(
        "import cells.csv && similarity cat dog",
        "No stored factors match; make them with: «corpusstore svd cells»",
        Cure("{0} && spectrum", singular_value=[0.7885]),  # PPMI is log(11/5) in dog's only cell.
    ),
    Case(
        "build topics.txt --rank 6 && >>> store.scores()",
        "No stored scores match; make them with: «corpusstore evaluate --corpus topics»",
        Cure("{0} choices.txt && !!.score.item()", returns=1),
    ),
    Case(
        f"{COUNT} && copy corpusstore.zarr pets.h5 && {THE} --window 1 --store pets.h5",
        "No stored counts match, and this store is read-only; make them in a store of your own, "
        "and ask that: «corpusstore count … --into» STORE",
        Cure(f"{{0}} mine && {THE} --window 1 --store mine", count=[6, 5]),
    ),
    Case(
        f"{COUNT} && catalog publish pets site && {THE} --window 1 --store site/pets.zarr",
        "No stored counts match, and … lacks the text from which to make them; see what it holds "
        "with: «corpusstore ls …»",
        Cure("{0}", corpus=["pets"], kind=["counts"]),
    ),
    Case(
        [
            f"{COUNT} --window 1 && count pets",
            key_from_ls(settings=""),
            f"{THE} --corpus {{key}} --window 1",
        ],
        "The counts with the key … were made with other settings; leave those out, or give "
        "«--corpus pets».",
        Cure(f"{THE} --corpus {{key}}", count=[6, 6, 5, 5]),
        Cure(f"{THE} {{0}} --window 1", count=[6, 5]),
    ),
    Case(
        "ingest pets.txt && ingest birds.txt && count pets birds && "
        "ingest new.txt --name birds --replace && contexts owl --corpus pets+birds",
        "The hybrid pets+birds was made of text that has been replaced since; «count» its corpora "
        "again, or give a key from: «corpusstore ls»",
        Cure("{0} pets birds && !! --measure count", context=["the", "slept"]),
        Cure(
            "{1}",
            key_from_ls(corpus="pets+birds"),
            "contexts owl --corpus {key} --measure count",
            context=["the", "flew"],
        ),
        files={"new.txt": "the owl slept\n" * 7},
    ),
    Case(
        [
            as_release_0_3_0("ingest topics.txt && svd topics --measure log-dice --rank 6"),
            f"{NEAR} --measure log-dice",
        ],
        "The factors of topics that match are outdated, as 0.3.0 computed log-dice on another "
        "scale; make them again with: «corpusstore svd …»",
        Cure("{0} && !!", like=f"build topics.txt --measure log-dice --rank 6 && {NEAR}"),
    ),
    # Several match.
    Case(
        f'{PETS} && count "Ann\'s pets" --window 1 {MINE} && '
        f"count \"Ann's pets\" --window 1 --where 'pet=dog|cow' {MINE} && {THE} {MINE}",
        "Ann's pets has several stored counts that match; add [«…»] or [«…»].",
        Cure("!! {0}", count=[6, 5]),
        Cure("!! {1}", count=[5]),
    ),
    Case(
        f"{COUNT} --window 1 && count pets --window 2 && count pets --window 3 && {THE}",
        "pets has several stored counts that match; add [«--window 1»] or [«--window 2»]. For 1 "
        "more, see: «corpusstore ls»",
        Cure("!! {0}", count=[6, 5]),
        Cure("!! {1}", count=[6, 6, 5, 5]),
        Cure("{2}", settings=["", "--window 1", "--window 2", "--window 3"]),
        patch={"selection.suggestions._MOST_CHOICES": 2},
    ),
    Case(
        f"{COUNT} --window 1 && count pets --window 1 --delete cat.txt && {THE} --targets 100000",
        "pets has several stored counts that match; add [«…»] or [«…»].",
        Cure("!! {0}", context=["cat", "dog"]),
        Cure("!! {1}", context=["sat", "dog"]),
    ),
    Case(
        f"{COUNT} --window 1 && count pets --window 2 && {THE}",
        "pets has several stored counts that match; choose by a key from ls, with "
        "[«--corpus …»] or [«--corpus …»].",
        Cure("!! {0}", count=[6, 5]),
        Cure("!! {1}", count=[6, 6, 5, 5]),
        patch={"selection.suggestions._LONGEST_CHOICE": 5},
    ),
    Case(
        f"build pets.txt && build birds.txt --name 'wild birds' && {THE}",
        "Several corpora have stored counts that match; add [«--corpus pets»] or [«--corpus …»].",
        Cure("!! {0}", count=[6, 6, 5, 5]),
        Cure("!! {1}", count=[7, 7]),
    ),
    Case(
        "ingest pets.txt && ingest birds.txt && concordance the -n 1",
        "Several corpora are stored; add [«--corpus birds»] or [«--corpus pets»].",
        Cure("!! {0}", right=["owl flew"]),
        Cure("!! {1}", right=["cat sat"]),
    ),
    Case(
        "build topics.txt --rank 4 && ingest others.txt && svd others --rank 4 && "
        "svd others --rank 4 --window 1 && "
        "export vectors out.txt --corpus topics --align-to others",
        "others has several stored factors; in place of its name, give the key of one from: "
        "«corpusstore ls»",
        Cure(
            "{0}",
            key_from_ls(corpus="others", settings="--window 1 --rank 4"),
            "export vectors out.txt --corpus topics --align-to {key}",
            ">>> Path('out.txt').read_text()",
            like="build topics.txt --rank 4 && build others.txt --rank 4 --window 1 && "
            "export vectors out.txt --corpus topics --align-to others && "
            ">>> Path('out.txt').read_text()",
        ),
    ),
    # Splits
    Case(
        f"{COUNT} --split-by year:10 && frequency the --split 1990",
        "There is no split '1990'; give «--split» one of: «1990-1999», «2000-2009».",
        Cure("frequency the {0} {1}", frequency=[6]),
        Cure("frequency the {0} {2}", frequency=[5]),
    ),
    Case(
        "ingest numbered.jsonl && frequency the --split 1",
        "Say how the splits of numbered are made, with «--split-by» FIELD or «--splits» N.",
        Cure("!! {0} part", frequency=[2]),
        Cure("!! {1} 2", frequency=[1]),
        files={
            "numbered.jsonl": '{"text": "the the", "part": 1}\n{"text": "the end", "part": 2}\n'
        },
    ),
    Case(
        "ingest pets.txt && count pets --splits 2 && count pets --splits 4 && "
        "frequency the --split 0",
        "pets has been split in several ways that give '0'; add [«--splits 2»] or [«--splits 4»].",
        Cure("!! {0}", frequency=[6]),
        Cure("!! {1}", frequency=[3]),
    ),
]
