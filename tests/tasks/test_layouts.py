from pathlib import Path

import pytest

from corpusstore.errors import InputError
from corpusstore.tasks.loading import load_task

QUESTIONS = ["big large red null", "fast quick old wet"]
TOEFL = "1.\tbig\na.\tred\nb.\tlarge\nc.\tnull\n\n2\tfast\na.\told\nb.\twet\nc.\tquick\n"
MEMBERS = ["cat", "dog", "oak", "ash"]
ANALOGIES = ["man king woman queen", "go went do did"]
LAYOUTS = {
    "esl": ("# ESL\n\nbig | large | red | null\nfast | quick | old | wet\n", {}, QUESTIONS),
    "blocks": ("\n".join(" ".join(QUESTIONS).split()), {"kind": "choice", "block": 4}, QUESTIONS),
    "answer first": ("1,big,large,red,null\n2,fast,quick,old,wet", {"kind": "choice"}, QUESTIONS),
    "lettered key": (
        "\ufeffMy test;;;;\n;;;;\nTarget;A;B;C;Answer\nbig;red;large;null;B\nfast;old;wet;quick;c",
        {},
        QUESTIONS,
    ),
    "distractors": (
        "word,answer,distractor1,distractor2\nbig,large,red,null\nfast,quick,old,wet",
        {},
        QUESTIONS,
    ),
    "pair lines": ("cat\ndog\n\noak\nash\n", {"kind": "distance"}, ["cat dog", "oak ash"]),
    "tagged pairs": ("cat-n dog-n\noak-n ash-n", {"kind": "distance"}, ["cat dog", "oak ash"]),
    "category blocks": ("cat\ndog\noak\nash", {"kind": "clustering", "block": 2}, MEMBERS),
    "category lines": ("pets cat dog\ntrees oak ash \n", {"kind": "clustering"}, MEMBERS),
    "category columns": (
        ",category,word\n0,pet,cat\n1,Pet,dog\n2,pet,\n3,big tree,oak\n4,big tree,ash\n",
        {"kind": "categorisation"},
        MEMBERS,
    ),
    "a category a column": (
        "pet;tree;tool\ncat;oak;saw\ndog;ash;axe\nhen;yew;\n;elm;",
        {"kind": "clustering", "block": 3},
        ["cat", "dog", "hen", "oak", "ash", "yew", "elm", "saw", "axe"],
    ),
    "a category a row": ("pet;cat;dog\ntree;oak;ash", {"kind": "clustering", "block": 2}, MEMBERS),
    "word first": (";cat;1\n;dog;1\n;oak;2\n;ash;2\n", {"kind": "clustering"}, MEMBERS),
    "sections": (": royal\nman king woman queen\n: past\ngo went do did\n", {}, ANALOGIES),
    "analogy columns": (
        ",type,word1,word2,word3,target\n0,royal,man,king,woman,queen\n1,past,go,went,do,did",
        {},
        ANALOGIES,
    ),
    "more columns": (
        ",word,category,note\n0,cat,pet,x\n1,dog,pet,y\n2,oak,tree,x\n3,ash,tree,",
        {"kind": "clustering"},
        MEMBERS,
    ),
    "no header": (
        "class,category\nword,term",
        {"kind": "distance"},
        ["class category", "word term"],
    ),
    "d c b a": ("d,c,b,a\nqueen,woman,king,man\ndid,do,went,go", {}, ANALOGIES),
}


def load(text, **settings):
    Path("task.txt").write_text(text, encoding="utf-8")
    return load_task("task.txt", **settings)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_items(layout):
    text, settings, expected = LAYOUTS[layout]
    task = load(text, **settings)
    assert task.item_names() == expected
    if expected is MEMBERS:
        assert task.truth[0] == task.truth[1] != task.truth[2] == task.truth[3]
    elif expected is ANALOGIES:
        assert task.kind == "analogy"


def test_toefl_is_read_with_the_key_beside_it():
    Path("toefl.qst").write_text(TOEFL)
    with pytest.raises(InputError, match=r"needs its answers in toefl\.ans"):
        load_task("toefl.qst")
    Path("toefl.ans").write_text("1\t(a,a,-)\t7\tb\n\n2\t(a,a,-)\t9\tc\n")
    assert load_task("toefl.qst").item_names() == load_task(".").item_names() == QUESTIONS


def test_a_key_of_words_is_checked_against_the_choices():
    text = "big\tred\tlarge\tnull\nfast\told\twet\tquick\n"
    Path("key.txt").write_text("large\nQuick\n")
    assert load(text, answers="key.txt").item_names() == QUESTIONS
    for key, message in {"large\nslow": "line 2: 'slow' is not", "b": "1 answers for 2"}.items():
        Path("key.txt").write_text(key)
        with pytest.raises(InputError, match=message):
            load(text, answers="key.txt")


def test_a_task_is_known_by_its_content():
    first, second = (load(LAYOUTS[name][0]) for name in ("esl", "lettered key"))
    assert first.key == second.key != load(LAYOUTS["esl"][0].replace("wet", "dry")).key


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("cat\ndog\noak\nash", {}, "add --kind .* and --block N"),
        ("cat,dog,oak,ash", {}, "add --kind"),
        ("category,word\npet,cat", {}, "--kind categorisation or --kind clustering"),
        ("cat\ndog\noak\nash", {"kind": "clustering"}, "--block N"),
        ("Title\ncat\ndog\noak\nash", {"kind": "distance"}, "5 words, .* title"),
        ("Title\nbig,large,red\nold,aged,wet", {"kind": "choice"}, "line 1: .* is not a target"),
        ("man king woman\n", {"kind": "analogy"}, "line 1: .* is not four words"),
        ("target,a,b\nbig,red,large", {}, "which choices are right"),
        ("target,a,b,answer\nbig,red,large,2", {}, "line 2: '2' is not the answer"),
        ("target,a,b,answer\nbig,red,large,", {}, "line 2: '' is not the answer"),
        (TOEFL.replace("b.\tlarge\n", ""), {}, "line 3: .* next option"),
        ("pet,cat\npet,dog", {"kind": "clustering"}, "several categories"),
        ("Art;Wort\npet;cat\npet;dog", {"kind": "clustering"}, "line 1: .* may be a header"),
        ("1 cat dog cow\n2 oak ash elm", {"kind": "clustering"}, "as its name and its words"),
        ("pet;tree;tool\ncat;oak;saw", {"kind": "clustering"}, "--block 2 for a line or --block 1"),
        ("k;l;m\nn;o;p\nq;r;s", {"kind": "clustering", "block": 2}, "a category and a word on"),
        ("Links;Rechts\ncat;dog\noak;ash", {"kind": "distance"}, "line 1: .* may be a header"),
        ("Title\nWord\nCat\nDog\nOak\nAsh", {"kind": "distance"}, "line 1: .* may be a header"),
        ("Frage,answer,wrong1,wrong2\nbig,large,red,old", {"kind": "choice"}, "head them target"),
        ("a,b,c,answer\nlarge,small,red,large", {}, "head them target"),
        ("target,a,b,answer\n,red,large,large", {}, "line 2: this question has no target"),
        ("# nothing\n", {"kind": "choice"}, "holds no items"),
    ],
)
def test_an_ambiguous_or_faulty_file_gets_a_cure(text, settings, message):
    with pytest.raises(InputError, match=message):
        load(text, **settings)
