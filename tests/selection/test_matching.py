"""An answer depends on the question alone."""

import json
import random
import re
from pathlib import Path

import openpyxl
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.cli.main import main
from corpusstore.errors import DamagedError, SelectionError
from corpusstore.storage.location import Location

LINES = topical_text(lines=240)
DOCUMENTS = [
    {"text": "\n".join(LINES[i::12]), "party": "DR"[i % 2], "year": 1900 + 5 * i} for i in range(12)
]


def occurrences(word, keep=lambda document: True):
    return sum(each["text"].split().count(word) for each in DOCUMENTS if keep(each))


@pytest.fixture
def corpus(store):
    return cs.ingest(store, DOCUMENTS, name="a")


@pytest.fixture
def built(store):
    return cs.build(store, DOCUMENTS, name="a", window=2, rank=4)


def test_frequency_is_of_the_whole_text_whatever_has_been_counted(corpus, run, ask):
    before = ask("frequency a1")
    assert [each["frequency"] for each in before] == [occurrences("a1")]
    for options in "--where party=R --split-by year:100", "--stem porter", "--sample 500":
        run(f"count a {options}")
        assert ask("frequency a1") == before
    cs.count([corpus, cs.ingest(corpus.result.location.address, LINES[:99], name="b")], name="mix")
    assert [each["corpus"] for each in ask("frequency a1")] == ["a", "b"]


def test_frequency_reads_the_text_as_its_options_say_with_no_count(corpus, ask):
    found = ask("frequency a1 --where year=..1929 --split-by party")
    assert {each["split"]: each["frequency"] for each in found} == {
        party: occurrences("a1", lambda it, party=party: it["party"] == party and it["year"] < 1930)
        for party in "DR"
    }
    assert [each["tokens"] for each in found] == [3 * 20 * 12] * 2


@pytest.mark.parametrize(
    "settings",
    [
        {"splits": 3, "shuffle": True, "seed": 4, "sample": 900},
        {"split_by": "year:20", "where": "party=D", "stem": "porter"},
        {"split_by": "party", "delete": ["the"], "subsample": 0.01},
        {"splits": 2, "delete": ["the"]},
    ],
)
def test_the_text_has_the_frequencies_of_its_counts(corpus, settings):
    counts = cs.count(corpus, min_count=1, **settings)
    read, counted = corpus.frequency("a1", "of", **settings), counts.frequency("a1", "of")
    assert read[counted.columns].to_dict("records") == counted.to_dict("records")
    assert read.frequency[read.word == "of"].min() > 0


def test_frequency_and_concordance_inherit_the_built_splits_and_nothing_else(store, ask):
    cs.build(store, DOCUMENTS, name="a", split_by="party", where="year=..1929", rank=4)
    expected = {it: occurrences("a1", lambda each, it=it: each["party"] == it) for it in "DR"}
    assert {each["split"]: each["frequency"] for each in ask("frequency a1")} == expected
    assert len(ask("concordance a1 --split R -n all")) == expected["R"]
    assert ask("frequency a1 --split-by none")[0]["frequency"] == occurrences("a1")


def test_a_concordance_of_a_part_needs_no_counts(corpus, ask):
    hits = ask("concordance a1 --where party=R -n all")
    assert len(hits) == occurrences("a1", lambda each: each["party"] == "R")
    assert {each["party"] for each in hits} == {"R"}
    assert corpus.concordance("a1", where="party=R").to_dict("records") == hits


def test_a_split_chooses_the_only_result_that_has_it(corpus, run, ask):
    run("svd a --split-by year:20 --rank 4")
    run("svd a --split-by party --rank 4")
    expected = ask("neighbours a1 --split-by year:20 --split 1920-1939")
    assert ask("neighbours a1 --split 1920-1939") == expected
    (found,) = ask("frequency a1 --split 1920-1939")
    assert found["frequency"] == occurrences("a1", lambda each: 1920 <= each["year"] < 1940)


def test_an_omitted_option_is_that_of_the_last_build(built, store, run):
    run("svd a --window 3 --rank 4")
    run("svd a --window 3 --rank 5")
    run("svd a --window 2 --rank 5 --sample 2000")
    assert store.find_vectors().key == built.key
    assert store.find_counts().settings["window"] == 2
    assert store.find_vectors(window=3).settings["rank"] == 4
    assert store.find_vectors(sample=2000).settings["rank"] == 5
    later = cs.build(store, DOCUMENTS, name="a", window=3, rank=5)
    assert store.find_vectors().key == later.key
    assert cs.build(store, DOCUMENTS, name="a", window=2, rank=4).key == store.find_vectors().key


def test_a_later_result_with_the_built_settings_never_takes_over_an_answer(built, store, run):
    run("svd a --window 3 --rank 5")
    assert store.find_vectors(window=3).settings["rank"] == 5
    run("svd a --window 3 --rank 4")
    with pytest.raises(SelectionError, match=r"add \[--rank 5\] or \[--rank 4\]"):
        store.find_vectors(window=3)


def test_contexts_are_weighted_as_the_model_was_built(store, ask):
    vectors = cs.build(store, DOCUMENTS, name="a", shift=2, stop_contexts=["a2"], rank=4)
    assert ask("contexts a1") == vectors.weights.contexts("a1").to_dict("records")
    scored = cs.weight(store.find_counts(), "t-score", stop_contexts=["a2"]).contexts("a1")
    assert ask("contexts a1 --measure t-score") == scored.to_dict("records")


@pytest.mark.parametrize("move", [cs.copy, cs.publish])
@pytest.mark.parametrize("destination", ["other.zarr", "other.h5"])
def test_the_built_model_answers_in_a_copy_and_a_publication(store, run, move, destination):
    cs.build(store, DOCUMENTS, name="a", rank=3)
    move(store, destination)
    built = cs.build(store, DOCUMENTS, name="a", rank=4)
    run("svd a --rank 5")
    move(store, destination, replace=True)
    assert cs.open_store(destination).find_vectors().key == built.key


def test_a_copy_moves_a_backups_model_but_not_another_stores_own(built, store):
    own = cs.build("own", DOCUMENTS, name="a", rank=3)
    cs.copy(store, "backup")
    later = cs.build(store, DOCUMENTS, name="a", rank=5)
    for destination, expected in ("backup", later), ("own", own):
        cs.copy(store, destination)
        assert cs.open_store(destination).find_vectors().key == expected.key


def test_a_corpus_key_leads_to_its_built_model_and_keeps_its_hybrids_apart(built, store, run, ask):
    old = store.corpus("a")
    run("svd a --rank 5")
    assert store.find_vectors(old.key).key == built.key
    texts = [cs.ingest(store, LINES[i::2], name=name, replace=True) for i, name in enumerate("ab")]
    current = cs.count(texts)
    run(f"count {old.key} b")
    assert store.find_counts("a+b").key == current.key
    both = ask(f"frequency a1 --corpus {old.key} --corpus a")
    assert [each["corpus"] for each in both] == [old.key, "a"]


def test_ngram_frequencies_take_no_stems_that_were_not_asked_for(run, ask):
    Path("googlebooks-eng-all-1gram-20120701-w").write_text("war\t1990\t90\t1\nwars\t2000\t45\t1\n")
    Path("googlebooks-eng-all-2gram-20120701-wa").write_text(
        "war ends\t1990\t90\t1\nwars end\t2000\t45\t1\n"
    )
    run("ingest googlebooks-* --name g")
    run("count g --window 1 --stem porter --split-by year:10")
    assert ask("frequency war --window 1")[0]["frequency"] == 90
    assert "No stored counts match" in run("frequency war --split-by year:10", 2).err
    run("count g --window 1 --split-by year:10")
    assert [each["frequency"] for each in ask("frequency war --split-by year:10")] == [90, 0]


def test_annotated_and_pretokenised_text_has_no_false_zero(store, run, ask):
    Path("t.vrt").write_text("<s>\nNew York\tNP\tNew York\ndogs\tNOUN\tdog\n</s>\n")
    for form in "word", "lemma-pos":
        run(f"ingest t.vrt --columns word,pos,lemma --form {form} --name {form}")
    cs.ingest(store, ["free freedom what?"], name="split", tokens="whitespace")
    assert ask("frequency 'New York' --corpus word")[0]["frequency"] == 1
    assert ask("frequency dog_noun --corpus lemma-pos")[0]["frequency"] == 1
    assert ask("frequency what? --corpus split")[0]["frequency"] == 1
    for command in "frequency", "concordance":
        assert "has no tag" in run(f"{command} dog --corpus lemma-pos", 2).err
    assert len(ask("concordance 'free*' --corpus split")) == 2
    assert ask("frequency 'free*' --corpus split")[0]["frequency"] == 2


def test_a_damaged_record_of_a_build_is_reported_and_mended_by_building(built, store):
    (record,) = store.location.folder.glob("corpusstore/names/build-*/record.json")
    record.write_text("{")
    with pytest.raises(DamagedError, match="build that corpus again"):
        store.find_vectors()
    cs.build(store, DOCUMENTS, name="a", window=2, rank=4)
    assert store.find_vectors().key == built.key


def test_a_key_selects_a_superseded_result(built, store, ask):
    questions = "neighbours a1", "contexts a1", "concordance a1", "spectrum", "frequency a1"
    before = list(map(ask, questions))
    cs.build(store, topical_text(seed=1), name="a", replace=True, rank=3)
    assert all(ask(question) != answer for question, answer in zip(questions, before, strict=True))
    *answers, (counted,) = (ask(f"{question} --corpus {built.key}") for question in questions)
    assert answers == before[:-1]
    assert counted.items() < before[-1][0].items()  # Stored counts know no documents.
    assert [each["key"] for each in ask(f"info {built.key}")] == [built.key]
    with pytest.raises(SelectionError, match="made with other settings"):
        store.find_vectors(built.key, rank=3)


@pytest.mark.parametrize("command", ["svd a", "build a.jsonl"])
def test_compare_takes_no_sample_that_was_not_asked_for(store, run, ask, command):
    Path("a.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    run("ingest a.jsonl")
    cs.ingest(store, topical_text(seed=1), name="b")
    run(f"{command} --where party=R --sample 1000 --rank 4")
    (found,) = ask("compare a b a1 --rank 4")
    assert found["frequency_a"] == occurrences("a1")


def test_compare_uses_the_built_model(store, run):
    built = cs.build(store, DOCUMENTS, name="a", split_by="party", window=2, rank=4)
    run("svd a --split-by party --rank 5")
    assert run("compare D R a1").out.splitlines()[0] == (
        f"Source: split D against R of {built.source}; unit of chance: document"
    )


@pytest.mark.parametrize(
    "question",
    ["neighbours a1", "similarity a1 a2", "spectrum", "concordance a1", "evaluate t.txt"],
)
def test_a_repeated_corpus_gives_both(built, store, ask, question):
    Path("t.txt").write_text("a0 a1 9\na0 b1 1\nb0 b1 7\n")
    cs.build(store, topical_text(seed=1), name="b", rank=4)
    each = [{"corpus": it} | row for it in "ba" for row in ask(f"{question} --corpus {it}")]
    assert ask(f"{question} --corpus b --corpus a") == each


@pytest.mark.parametrize("question", ["evaluate t*.txt", "concordance a1 -n all"])
def test_a_repeated_split_gives_both(store, ask, question):
    Path("t.txt").write_text("a0 a1 9\na0 b1 1\nb0 b1 7\n")
    cs.build(store, DOCUMENTS, name="a", splits=3, rank=4)
    each = ask(f"{question} --split 0") + ask(f"{question} --split 1")
    assert ask(f"{question} --split 0 --split 1") == each


@pytest.mark.parametrize(
    "command",
    [
        "count a --window 1 --window 2",
        "neighbours a1 -n 1 -n 2",
        "neighbours a1 --shuffle --no-shuffle",
        "export vectors v.txt --split 0 --split 1",
        "ls --store x --store y",
        "catalog list --output csv --output json",
    ],
)
def test_any_other_repeated_option_is_refused(run, command):
    assert "takes one value; give it once" in run(command, 2).err


def test_a_word_is_sought_as_the_tokeniser_leaves_it(store, run, ask):
    cs.count(cs.ingest(store, ["Mr. Hay of the United States is well-known, Mr. X."]), min_count=1)
    assert ask("frequency Mr.")[0]["frequency"] == len(ask("concordance Mr.")) == 2
    assert store.find_counts().frequency("Mr.").frequency.tolist() == [2]
    for query in "'united states'", "well-known", "'state*'":
        assert ask(f"frequency {query}")[0]["frequency"] == 1
    for query in "united states", "well-known", "state*":
        with pytest.raises(cs.errors.UnknownWordError, match="counts hold only single words"):
            store.find_counts().frequency(query)
    for command in "frequency", "concordance":
        assert "is not a word" in run(f"{command} ,", 2).err
    Path("list.txt").write_text("hay\nunited states\nzebra\n&\n")
    assert [each["frequency"] for each in ask("frequency --words list.txt")] == [1, 1, 0, None]


def test_what_a_tokeniser_rejects_or_never_joined_has_no_false_zero(store):
    letters = cs.ingest(store, ["in 1984 it was well-known"], name="letters", tokens="letters")
    listed = cs.ingest(store, [["new york", "ice", "cream"]], name="listed")
    assert letters.frequency("1984", "well-known", strict=False).frequency.isna().tolist() == [1, 0]
    assert listed.frequency("new york").frequency.tolist() == [1]
    assert listed.frequency("ice cream").frequency.tolist() == [1]


def test_every_answer_names_its_source(store, run):
    vectors = cs.build(store, DOCUMENTS, name="a", keep_case=True, window=2, rank=4, power=0.5)
    source = f"a --keep-case --window 2 --rank 4 --power 0.5 (key {vectors.key})"
    question = "similarity a1 a2 --power 0.5"
    assert run(f"{question} --plot s.svg").out.splitlines()[0] == f"Source: {source}"
    assert f"Source: {source}" in Path("s.svg").read_text(encoding="utf-8")
    printed = run(f"{question} --output csv")
    assert (printed.out[:6], printed.err) == ("split,", f"Source: {source}\n")
    run(f"{question} --output s.xlsx")
    assert openpyxl.load_workbook("s.xlsx")["source"]["A1"].value == source
    Path("t.txt").write_text("a0 a1 9\na0 b1 1\nb0 b1 7\n")
    for answer in (
        vectors.neighbours("a1"),
        vectors.similarity_of_words(["a1", "a2"]),
        vectors.to_pandas(),
        store.vectors(power=0.5),
        cs.evaluate(vectors, "t.txt"),
        cs.evaluate_items(vectors, "t.txt"),
    ):
        assert answer.attrs["source"] == source
    corpus = store.corpus("a")
    assert run("frequency a1 --where party=R").out.splitlines()[0] == (
        f"Source: a --keep-case --where party=R (key {corpus.key})"
    )


@pytest.mark.parametrize(("splitting", "has_band"), [("--splits 3", 1), ("--split-by year:20", 0)])
def test_only_replicates_have_a_standard_error(corpus, run, ask, splitting, has_band):
    run(f"svd a {splitting} --rank 4")
    run("similarity a1 a2 --plot s.svg")
    figure = Path("s.svg").read_text(encoding="utf-8")
    assert ("s.e." in figure, "opacity: 0.15" in figure) == (has_band, has_band)
    Path("pairs.txt").write_text("a1 a2\n")
    assert (ask("similarity --pairs pairs.txt")[0]["standard_error"] is not None) == has_band


def test_unrelated_results_cost_a_query_no_reads_and_its_error_stays_short(
    built, store, run, monkeypatch
):
    reads, read = [], Location.read
    monkeypatch.setattr(Location, "read", lambda *args: reads.append(args[1]) or read(*args))

    def reads_of_queries():
        reads.clear()
        for question in "frequency a1", "neighbours a1", "concordance a1":
            run(question)
        return len(reads)

    before = reads_of_queries()
    for window in range(3, 23):
        cs.count(store.corpus("a"), window=window, min_count=1)
    assert reads_of_queries() == before
    error = run("contexts a1 --min-count 1", 2).err
    assert "[--window 3] or" in error and "For 14 more" in error and len(error) < 300


QUESTIONS = [
    "frequency a1 the",
    "concordance a1",
    "concordance a1 --near a2",
    "contexts a1",
    "neighbours a1",
    "neighbours a1 --rows",
    "similarity a1 a2",
    "stability a1",
    "spectrum",
    "evaluate t.txt",
]
OPTIONS = [
    ["--window 1", "--window 2"],
    ["--splits 2", "--splits 3", "--splits 2 --shuffle", "--split-by party"],
    ["--where party=R", "--sample 1500"],
    ["--stem porter", "--delete w.txt"],
]
SVD_OPTIONS = [["--measure t-score"], ["--keep w.txt"]]


@pytest.mark.parametrize("seed", range(6))
def test_storing_other_results_never_changes_an_answer(store, run, capsys, seed):
    rng = random.Random(seed)
    Path("a.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    Path("t.txt").write_text("a0 a1 9\na0 b1 1\nb0 b1 7\n")
    Path("w.txt").write_text("a0\nb0\nb1\n" + "a1\na2\n" * (seed % 2))

    def some(groups, chance):
        return " ".join(rng.choice(group) for group in groups if rng.random() < chance)

    def outcome(question):
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main([*question.split(), "--output", "json"])
        printed = capsys.readouterr()
        return printed.err if end.value.code else json.loads(printed.out)

    def store_another():
        counting = some(OPTIONS, 0.35)
        factorising = f"--rank {rng.choice([3, 4])} {some(SVD_OPTIONS, 0.2)}"
        names = rng.choice(["a", "a", "a", "b", "a b"])
        outcome(
            rng.choice(
                [f"count {names} {counting}", *[f"svd {names} {counting} {factorising}"] * 3]
            )
        )

    cs.ingest(store, [each | {"text": each["text"][::2] + " a1"} for each in DOCUMENTS], name="b")
    is_built = seed % 3 > 0
    run(f"build a.jsonl --rank 4 {some(OPTIONS[:3], 0.5)}" if is_built else "ingest a.jsonl")
    store_another()
    plain = [*QUESTIONS, *(f"{each} --corpus a" for each in QUESTIONS)]
    choices = [*OPTIONS[0], *OPTIONS[1], "--split 0", "--split R", "--where party=R"]
    narrowed = [f"{each} {rng.choice(choices)}" for each in plain]
    compared = [f"compare {sides} a1" for sides in ("a b --rank 3", "D R", "0 1")]
    answers = {}
    for _ in range(4):
        for question in plain + narrowed + compared:
            found = outcome(question)
            if question in answers and found != answers[question]:
                assert not (is_built and question in plain), question
                assert isinstance(found, str), question
                assert re.search(r"\] or \[|give \S+ or \S+", found), question
            elif isinstance(found, list):
                answers[question] = found
        for _ in range(3):
            store_another()
    assert len(answers) >= 8
