"""Mistakes in task files, and in the options of `evaluate`."""

from advice.actions import define
from advice.files import lines
from advice.following import Case, Cure

from corpusstore.tables.reading import read_table
from corpusstore.tasks.sweeps import score_arrays

BUILD = "build topics.txt --rank 6"
SPLIT = f"{BUILD} --splits 2"
IN_PYTHON = f"{BUILD} && >>> (vectors := store.find_vectors())"
GROUPS = lines(f"{topic},{topic}{number}" for topic in "abc" for number in range(4))
# Two categories of three words.
BLOCKS = lines(["a0", "a1", "a2", "b0", "b1", "b2"])
# The key is wrong on purpose in one question of two, so the score shows that it was used.
QUESTIONS = {
    "questions.csv": "target,a,b\na0,b0,a1\nb0,b1,c1\n",
    "answered.csv": "target,a,b,answer\na0,b0,a1,b\nb0,b1,c1,b\n",
    "key.txt": "b\nb\n",
}
ANALOGIES = {"analogies.txt": ": topics\na0 b0 a1 b1\nc0 d0 c1 d1\n"}
BOTH = "choices.txt harder.txt"

CASES = [
    Case(
        f"{BUILD} && evaluate groups.csv",
        "groups.csv holds words in categories, which suit several tests; add "
        "«--kind categorisation» or «--kind clustering»",
        Cure("!! {0}", score=[1], items=[12]),
        Cure("!! {1}", score=[1], items=[12]),
        files={"groups.csv": f"category,word\n{GROUPS}"},
    ),
    Case(
        f"{BUILD} && evaluate list.txt",
        "list.txt holds no ratings, and its layout fits several kinds of task; add «--kind» "
        "«choice», «distance», «categorisation», «clustering» or «analogy» and «--block» N",
        Cure("!! {0} {1} {6} 4", score=[1], items=[2]),
        Cure("!! {0} {2} {6} 2", items=[4], covered=[4]),
        Cure("!! {0} {3} {6} 2", score=[1], items=[8]),
        Cure("!! {0} {4} {6} 2", score=[1], items=[8]),
        Cure("!! {0} {5} {6} 4", items=[2], covered=[2]),
        files={"list.txt": lines(["a0", "a1", "b0", "b1", "c0", "c1", "d0", "d1"])},
    ),
    Case(
        f"{BUILD} && evaluate list.txt --kind clustering",
        "list.txt has one word a line; give its blocks' size as «--block» N",
        Cure("!! {0} 3", score=[1], items=[6]),
        files={"list.txt": BLOCKS},
    ),
    Case(
        f"{BUILD} && evaluate list.txt --kind clustering --block 4",
        "list.txt has 6 words, which do not make blocks of 4; check «--block», and start any title "
        "with '# '",
        Cure("evaluate list.txt --kind clustering {0} 3", score=[1], items=[6]),
        files={"list.txt": BLOCKS},
    ),
    Case(
        f"{BUILD} && evaluate grid.csv --kind categorisation",
        "grid.csv may have a category a line, or a category a column; add «--block 3» for a line "
        "or «--block 2» for a column",
        Cure("!! {0}", score=[1], items=[9]),
        Cure("!! {1} --items", category=["a0", "a0", "a1", "a1", "a2", "a2", "a3", "a3"]),
        files={"grid.csv": "a0,a1,a2,a3\nb0,b1,b2,b3\nc0,c1,c2,c3\n"},
    ),
    Case(
        f"{BUILD} && evaluate pairs.txt --kind clustering --block 6",
        "pairs.txt needs several categories of several words; check «--kind»",
        Cure("evaluate pairs.txt {0} distance", score=[1], items=[3]),
        files={"pairs.txt": lines(["a0", "a1", "b0", "b1", "c0", "c1"])},
    ),
    Case(
        f"{BUILD} && evaluate questions.csv",
        "questions.csv does not say which choices are right; add a column named answer, or a "
        "file of them with «--answers»",
        Cure("evaluate answered.csv", score=[0.5]),
        Cure("!! {0} key.txt", score=[0.5]),
        files=QUESTIONS,
    ),
    Case(
        f"{BUILD} && evaluate test.qst",
        "test.qst needs its answers in «test.ans», or in «--answers» FILE",
        Cure(">>> Path('{0}').write_text('b\\nb\\n') && !!", score=[0.5]),
        Cure("!! {1} key.txt", score=[0.5]),
        files=QUESTIONS | {"test.qst": "1. a0\na. b0\nb. a1\n2. b0\na. b1\nb. c1\n"},
    ),
    Case(
        f"{BUILD} && evaluate old.txt",
        "old.txt is not utf-8 text; save it as UTF-8 CSV, or name its encoding with «--encoding» "
        "(such as «cp1252» or utf-16)",
        Cure("!! {0} {1} --items", words=["a0 a1 b0", "café b1 c1"]),
        files={"old.txt": "a0 | a1 | b0\ncafé | b1 | c1\n".encode("cp1252")},
    ),
    Case(
        f"{BUILD} && >>> Path('catalog.yaml').write_text("
        "'mine: {kind: choice, address: choices.txt}') && evaluate absent.txt",
        "absent.txt cannot be read (…); give a file, or a name from `«catalog list»`",
        Cure("evaluate choices.txt", score=[1]),
        Cure("{0} && evaluate mine", score=[1]),
    ),
    # Sweeps and statistics
    Case(
        f"{BUILD} && evaluate choices.txt --power 0,1 --drop 0,1 --dims 4,5",
        "This sweep has 8 views, over the limit of 4; give «--power», «--drop» or «--dims» fewer "
        "values.",
        Cure("evaluate choices.txt {0} 0,1 {1} 0 {2} 4,5", dims=[4, 5, 4, 5], score=[1] * 4),
        patch={"tasks.sweeps.MOST_VIEWS": 4},
    ),
    Case(
        f"{BUILD} && evaluate {BOTH} --choose tasks",
        "There is nothing to choose; give «--power», «--drop» or «--dims» several.",
        Cure("!! {0} 0.5,1", power=[0.5, 0.5], held_out=[1, 1]),
        Cure("!! {1} 0,1", drop=[0, 0], held_out=[1, 1]),
        Cure("!! {2} 4,5", dims=[4, 4], held_out=[1, 1]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --dims 4,5 --choose tasks",
        "Choosing on other tasks needs several; add one, or use «--choose items».",
        Cure("!! harder.txt", dims=[4, 4], held_out=[1, 1]),
        Cure("evaluate choices.txt --dims 4,5 {0}", dims=[4], held_out=[1]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --smooth",
        "This takes scores with the dimension dims; give «--dims» several values.",
        Cure("!! {0} 4,5", smoothed=[1, 1]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --dims 4,5 --smooth --choose smoothed",
        "Leave out --smooth; «--choose smoothed» takes the smoothed curve's peak.",
        Cure("evaluate choices.txt --dims 4,5 {0}", dims=[4], smoothed_on_test=[1]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt harder.txt --dims 1,4 --choose tasks",
        "These views cover different items, so the one that skips most may sit the easiest test; "
        "choose among scores with «--unknown penalise».",
        Cure("!! {0}", held_out=[1, 0.75]),
    ),
    Case(
        f"{SPLIT} && evaluate choices.txt --dims 4,5 --choose items --across-splits",
        "--choose items works within each split; leave out --across-splits.",
        Cure("evaluate choices.txt --dims 4,5 --choose items", dims=[4, 4], held_out=[1, 1]),
    ),
    Case(
        f"{SPLIT} && evaluate harder.txt --across-splits --unknown skip",
        "Comparisons count unknown words as failures, so that a smaller vocabulary does not sit "
        "an easier test; leave out --unknown skip.",
        Cure("evaluate harder.txt --across-splits", mean=[0.75], error=[0]),
    ),
    Case(
        f"{SPLIT} && evaluate harder.txt --items --across-splits",
        "Use «--items», or «--against» with «--over», or «--across-splits», «--smooth» and "
        "«--choose».",
        Cure("evaluate harder.txt {0}", covered=[True, True, True, False] * 2),
        Cure("evaluate harder.txt {1} power=1 {2} split", score=[0.75], pairs=[2]),
        Cure("evaluate harder.txt {3} {4} --dims 4,5", smoothed=[0.75, 0.75]),
        Cure("evaluate harder.txt {3} {5} smoothed --dims 4,5", smoothed_on_test=[0.75]),
    ),
    Case(
        f"{BUILD} && evaluate harder.txt --against pwer=1",
        "--against takes an option of the model, as in «power=1», «window=2», «corpus=books» or "
        "«rows=true», not 'pwer=1'.",
        Cure("evaluate harder.txt --against {0}", against=[0.75]),
        Cure(
            "svd topics --rank 6 --window 2 && evaluate harder.txt --window 4 --against {1}",
            against=[0.75],
        ),
        Cure(
            "build others.txt --name books --rank 6 && "
            "evaluate harder.txt --corpus topics --against {2}",
            score=[0.75],
            against=[0.75],
        ),
        Cure("evaluate harder.txt --against {3}", against=[0.75]),
    ),
    Case(
        f"{BUILD} && evaluate harder.txt --against power=1 --over split",
        "--over split needs several splits; use «--over item», or run «svd» with «--splits» N, and "
        "add that here too.",
        Cure("{1} topics {2} 2 --rank 6 && !! {2} 2", score=[0.75], pairs=[2]),
        Cure("evaluate harder.txt --against power=1 {0}", score=[0.75], pairs=[4]),
    ),
    Case(
        f"{SPLIT} && svd topics --rank 6 --splits 3 && "
        "evaluate harder.txt --splits 2 --against splits=3",
        "The two models have other splits; compare one of each by items, with «--split» LABEL and "
        "«--against» «split=»LABEL.",
        Cure("!! {0} 0 {1} {2}2", score=[0.75], pairs=[4]),
    ),
    Case(
        f"{BUILD} && build others.txt --rank 6 && "
        "evaluate harder.txt --corpus topics --corpus others --against power=1",
        "--against tests one corpus's model; give «--corpus» once.",
        Cure("evaluate harder.txt {0} others --against power=1", score=[0.75], against=[0.75]),
    ),
    Case(
        f"{BUILD} && evaluate harder.txt --against power=1 --against power=0",
        "«--against» names power twice, and tests one other model; give one.",
        Cure("evaluate harder.txt {0} power=1", score=[0.75], against=[0.75]),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --rows --power 1",
        "Weighted rows have no components; leave out --power and --drop.",
        Cure("evaluate choices.txt --rows", score=[1]),
    ),
    Case(
        f"{BUILD} --keep few.txt && evaluate analogies.txt",
        "Analogies need every word's vector; run «svd» with «--keep none», and add that here too.",
        Cure("{0} topics --rank 6 {1} && !! {1}", like=f"{BUILD} && evaluate analogies.txt"),
        files=ANALOGIES,
    ),
    # Only Python reaches these.
    Case(
        [
            BUILD,
            define(score_arrays),
            ">>> score_arrays([cs.load_task('analogies.txt')], ['a0'], [[1]], [1])",
        ],
        "Analogies need a whole vocabulary; score them with «evaluate»().",
        Cure(">>> cs.{0}(store.find_vectors(), 'analogies.txt').covered.item()", returns=2),
        files=ANALOGIES,
    ),
    Case(
        [define(read_table), ">>> read_table(Path('old.txt'), 1, 'ansi-1252')"],
        "--encoding 'ansi-1252' is unknown; give one such as utf-8, utf-16 or «cp1252»",
        Cure(">>> read_table(Path('old.txt'), 1, '{0}').rows[0].cells", returns=["café"]),
        files={"old.txt": "café".encode("cp1252")},
    ),
    Case(
        f"{SPLIT} && "
        ">>> cs.statistics.across_splits(cs.evaluate(store.find_vectors(), 'harder.txt'))",
        "These scores skip items with unknown words, so a smaller vocabulary sits an easier test; "
        'evaluate with «unknown="penalise"».',
        Cure(
            ">>> (scores := cs.evaluate(store.find_vectors(), 'harder.txt', {0}))",
            ">>> cs.statistics.across_splits(scores)['mean'].item()",
            returns=0.75,
        ),
    ),
    Case(
        f"{IN_PYTHON} && "
        ">>> cs.statistics.choose(cs.evaluate(vectors, 'choices.txt', dims=[4, 5]), 'items')",
        "This takes scores with the dimension item; use «evaluate_items»().",
        Cure(
            ">>> cs.statistics.choose(cs.{0}(vectors, 'choices.txt', dims=[4, 5]), 'items')"
            ".held_out.item()",
            returns=1,
        ),
    ),
    Case(
        f"{IN_PYTHON} && "
        ">>> cs.statistics.choose(cs.evaluate_items(vectors, 'choices.txt', dims=[4, 5]))",
        "This takes scores with the dimension task; use «evaluate»().",
        Cure(
            ">>> cs.statistics.choose(cs.{0}(vectors, ['choices.txt', 'harder.txt'], dims=[4, 5]))"
            ".held_out.values.tolist()",
            returns=[[[1, 1]]],
        ),
    ),
    Case(
        f"{BUILD} && evaluate choices.txt --dims 4 && >>> store.scores(dims=5)",
        "No stored scores have that --power, --drop and --dims; run «evaluate».",
        Cure("{0} choices.txt --dims 5 && !!.score.item()", returns=1),
    ),
    Case(
        f"{BUILD} && >>> cs.evaluate(store.find_counts(), 'choices.txt')",
        "evaluate() takes vectors; use «factors.vectors()» or «build»().",
        Cure(
            ">>> (factors := cs.svd(cs.weight(store.find_counts()), rank=6))",
            ">>> cs.evaluate({0}, 'harder.txt').covered.item()",
            returns=3,
        ),
        Cure(
            ">>> cs.evaluate(cs.{1}(store, 'topics.txt', rank=6), 'choices.txt').score.item()",
            returns=1,
        ),
    ),
]
