import random
from pathlib import Path

import pytest
from reference import cells

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.search import ordering
from corpusstore.text import assembly


def test_a_hit_shows_its_own_segment_and_document(store, tmp_path):
    (tmp_path / "one.txt").write_text("The old King is dead.\nLong live the king!\n")
    corpus = cs.ingest(store, "one.txt")
    hits = corpus.concordance("KING", width=2).to_dict("records")
    assert [(hit["left"], hit["word"], hit["right"], hit["position"]) for hit in hits] == [
        ("The old", "King", "is dead.", 2),
        ("live the", "king", "!", 8),
    ]
    assert hits[0]["path"] == "one.txt"
    assert corpus.concordance("king", n=1).to_dict("records") == hits[:1]
    with pytest.raises(UnknownWordError, match="'queen' is not in the corpus"):
        corpus.concordance("queen")


@pytest.mark.parametrize(
    "settings",
    [
        {"splits": 2},
        {"side": "separate", "distance": "linear", "splits": 2, "shuffle": True},
        {"side": "left", "distance": "harmonic", "stem": "porter", "sample": 150},
        {"delete": ["the"], "subsample": 0.1, "seed": 2},
    ],
)
def test_the_hits_for_a_cell_add_up_to_its_count(count, monkeypatch, settings):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 100)
    rng = random.Random(0)
    words = ["cat", "cats", "dog", "the", "the"]
    text = " / ".join(" ".join(rng.choices(words, k=rng.randint(1, 60))) for _ in range(10))
    counts = count(text, window=3, **settings)
    for split in counts.splits:
        stored = cells(counts, split)
        for target, context in [cell for cell in stored if cell[0] == "cat"]:
            hits = counts.concordance(target, context, split)
            assert hits.weight.sum() == pytest.approx(stored[target, context])
        assert len(stored) >= 4


def test_the_command_reads_a_hybrid_under_any_name(store, ask):
    corpora = [cs.ingest(store, [text], name=text[0]) for text in ("a cat", "big cat")]
    cs.count(corpora, name="mix", min_count=1)
    hits = ask("concordance cat --corpus mix")
    assert sorted((hit["corpus"], hit["left"]) for hit in hits) == [("a", "a"), ("b", "big")]
    assert [hit["corpus"] for hit in ask("concordance 'big cat' --corpus mix")] == ["b"]


def test_splits_cannot_be_traced_without_the_metadata_that_made_them(store):
    corpus = cs.ingest(store, [{"by": by, "text": "a cat"} for by in "xy"])
    cs.count(corpus, split_by="by", min_count=1)
    cs.publish(store, "public.zarr", include=["text"])
    with pytest.raises(SelectionError, match="published without their metadata"):
        cs.open_store("public.zarr").find_counts().concordance("cat")


SPEECHES = [
    {"year": "900", "text": "“Mr. Lincoln’s well-known Civil War,” he said.\nThe war was civil."},
    {"year": "1861", "text": "A civil war, Zoe said, is no CIVIL WAR: élan wars against war."},
    {"by": "=Ann", "text": 'Civil\nwar -- "war" again; war; zeal'},
]


@pytest.fixture
def speeches(store):
    return cs.ingest(store, SPEECHES, boundary="line")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("Mr.", ["Mr"]),
        ("well-known", ["well-known"]),
        ("lincoln's", ["Lincoln’s"]),
        ("civil war", ["Civil War", "civil war", "CIVIL WAR"]),
        ("war?", ["wars"]),
        ("z*", ["Zoe", "zeal"]),
        ("he|zoe said", ["he said", "Zoe said"]),
        ("he said | no civil war", ["he said", "no CIVIL WAR"]),
        ("zoe | zeal", ["Zoe", "zeal"]),
        ("*-known", ["well-known"]),
        ("*-war", []),
        ("civil-war", []),
        ("*-*", ["well-known"]),
        ("well-known|no civil", ["well-known Civil", "no CIVIL"]),
        ("war * said", ["War,” he said", "war, Zoe said"]),
        ("said the", []),
        ("q*", []),
    ],
)
def test_a_pattern_finds_what_a_reader_expects(speeches, pattern, found):
    assert speeches.concordance(pattern).word.tolist() == found


def test_case_is_matched_on_request_and_stems_find_every_form(speeches, ask):
    assert [hit["word"] for hit in ask("concordance 'Civil W*' --match-case")] == ["Civil War"]
    assert len(speeches.concordance("Lincoln's", match_case=True)) == 1
    assert speeches.concordance("élan warring", stem="porter").word.tolist() == ["élan wars"]
    assert speeches.concordance("civil war", delete=["war"]).empty


def test_every_form_of_a_word_keeps_to_the_capitals_that_were_typed(store):
    corpus = cs.ingest(store, ["Walks walked WALKING Walk walk"])
    for typed, found in ("walk", ["walked", "walk"]), ("Walk", ["Walks", "Walk"]):
        assert corpus.concordance(typed, stem="porter", match_case=True).word.tolist() == found


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        *((each, "would match any word") for each in ("war.*", "@*", "$?", "*,")),
        *((each, "regular expression") for each in ("war(s|ring)", "[a-z]+ing", r"\bwar\b")),
    ],
)
def test_a_pattern_that_would_mean_something_else_is_refused(speeches, pattern, cause):
    with pytest.raises((SettingError, UnknownWordError), match=cause):
        speeches.frequency(pattern)


def test_a_bar_that_may_be_meant_to_part_phrases_is_explained(speeches, caplog):
    assert speeches.concordance("civil war|he said").empty
    assert "'war|he' is a choice of one word" in caplog.text


@pytest.mark.parametrize("odd", ["b", "語" * 90, "a\0b"])
def test_wildcards_find_words_of_any_length_and_content(store, odd):
    corpus = cs.ingest(store, [["xa", "xa", odd, odd, "éa", "ax"]])
    assert corpus.concordance("*a").word.tolist() == ["xa", "xa", "éa"]


def test_a_corpus_without_spellings_cannot_tell_hyphens(speeches, store, tmp_path, caplog):
    cs.publish(store, tmp_path / "public.zarr", include=["text"])
    assert len(cs.concordance(tmp_path / "public.zarr", "civil-war")) == 3
    assert "'civil-war' as separate words" in caplog.text
    with pytest.raises(UnknownWordError, match="without its hyphens"):
        cs.concordance(tmp_path / "public.zarr", "*-war")


def test_one_user_name_is_not_given_the_frequency_of_all(store):
    corpus = cs.ingest(store, ["@ann and @bob see http://a.example/x #war"], tokens="tweet")
    with pytest.raises(UnknownWordError, match=r"ask about '\[PERSON\]'"):
        corpus.frequency("@ann")
    assert corpus.frequency("[PERSON]", "see [LINK]").frequency.tolist() == [2, 1]


def test_pairs_in_a_part_of_the_text_are_found_without_a_tally_of_it(store, monkeypatch):
    texts = [{"text": "the cat sat", "year": year} for year in (1990, 2000)]
    counts = cs.count(cs.ingest(store, texts), where="year=2000", min_count=1)
    monkeypatch.delattr(TextSource, "tally")
    assert counts.concordance("cat", near="sat").position.tolist() == [4]


def test_wildcards_are_plain_after_a_backslash_and_many_stars_take_no_time(store):
    corpus = cs.ingest(store, [f"why ? a|b 2*3 {'a' * 90}"], tokens="whitespace")
    for pattern in r"why \?", r"a\|b", r"2\*3":
        assert corpus.concordance(pattern).word.tolist() == [pattern.replace("\\", "")]
    assert corpus.concordance("*a" * 30 + "*b").empty
    with pytest.raises(SettingError, match="over 100 words"):
        corpus.concordance("why " * 101)


def test_hits_are_sorted_by_context_or_metadata(speeches, ask):
    def sorted_by(keys, column):
        return [hit[column] for hit in ask(f"concordance war --width 1 --sort {keys}")]

    assert sorted_by("right", "right") == [
        *[".", '" again;', ": élan", ",” he", '-- "war"', "was", "; zeal", ", Zoe"]
    ]
    assert sorted_by("left", "left") == [
        *["", "again;", "against", "civil", "Civil", "CIVIL", "The", 'war -- "']
    ]
    assert sorted_by("YEAR,right", "position") == [5, 9, 24, 20, 14, 27, 26, 29]
    assert sorted_by("right -n 2", "position") == [24, 27]


def test_a_few_hits_are_the_first_of_all_however_many_are_held(store, monkeypatch):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 100)
    monkeypatch.setattr(ordering, "_HITS_AT_ONCE", 30)
    tokens = random.Random(0).choices("abcd", k=2000)
    corpus = cs.ingest(store, [" ".join(tokens)])
    hits = [at for at, token in enumerate(tokens) if token == "a"]
    by_right = sorted(hits, key=lambda at: tokens[at + 1 : at + 9])
    assert corpus.concordance("a", sort="right").position.tolist() == by_right
    assert corpus.concordance("a", 12, sort="right").position.tolist() == by_right[:12]
    assert corpus.concordance("a", 70).position.tolist() == hits[:70]

    def drawn(n, seed):
        return corpus.concordance("a", n, random=True, seed=seed).position.tolist()

    assert drawn(10, 1) == sorted(drawn(10, 1)) != drawn(10, 2)
    assert set(drawn(10, 1)) < set(drawn(200, 1)) < set(hits)
    assert 70 < sum(at < 1000 for at in drawn(200, 1)) < 130
    assert drawn(5000, 1) == hits


def test_a_wider_passage_crosses_segments_but_not_documents(speeches, ask):
    (hit,) = ask("concordance war --at 9 --passage 50")
    assert hit["passage"] == SPEECHES[0]["text"].replace("\n", " ")
    assert (hit["left"], hit["right"]) == ("The", "was civil.")


def test_near_keeps_to_one_side_and_takes_patterns(speeches, ask):
    cs.count(speeches, window=2, min_count=1)

    def offsets(options):
        return [(hit["position"], hit["offset"]) for hit in ask(f"concordance {options}")]

    assert offsets("war --near civil") == [(5, -1), (9, 2), (14, -1), (20, -1)]
    assert offsets("war --near civil:right") == [(9, 2)]
    assert offsets("war --near civil --side right --random --seed 3") == [(9, 2)]
    assert offsets("'civil war' --near 'sa*'") == [(4, 2), (13, 2)]


def test_a_corpus_without_spellings_answers_as_tokens(speeches, store):
    cs.publish(store, "public.zarr", include=["text"])
    (hit,) = cs.concordance.stream("public.zarr", "well-known", width=2)
    assert (hit["left"], hit["word"], hit["right"]) == ("mr lincoln's", "well known", "civil war")


@pytest.mark.parametrize("options", [{}, {"sort": "left", "passage": 3}, {"split_by": "year"}])
def test_streamed_csv_is_that_of_any_other_answer(speeches, options):
    passages = speeches.concordance.stream("war", **options)
    passages.save("streamed.csv")
    cs.Answer(speeches.concordance.stream("war", **options)).save("spooled.csv")
    assert Path("streamed.csv").read_bytes() == Path("spooled.csv").read_bytes()
    assert passages.shown == passages.total == 8
