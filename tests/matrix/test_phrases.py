"""Finding phrases, and counting them as single words."""

import math
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from reference import cells, naive_counts, ranked

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.matrix.count import joining, plan
from corpusstore.text import assembly, marking, punctuation, spellings

GAPS = [" "] * 12 + ["-", "\N{NO-BREAK SPACE}", ", ", ". ", "--", " - ", "- ", " (", "” "]


def naive_join(line, phrases):
    """Each token with the number of words before it. Only a space or a hyphen may join words."""
    pieces = re.split(r"(\w+)", line.lower())
    words, gaps, joined, i = pieces[1::2], pieces[2::2], [], 0
    while i < len(words):
        length = max(
            n
            for n in range(1, len(words) - i + 1)
            if n == 1
            or (" ".join(words[i : i + n]) in phrases and {*gaps[i : i + n - 1]} <= {*" -\xa0"})
        )
        joined.append((" ".join(words[i : i + length]), i))
        i += length
    return joined


@pytest.mark.parametrize("seed", range(6))
def test_joined_counts_equal_a_naive_count_over_block_edges(store, monkeypatch, seed):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 16)
    monkeypatch.setattr(plan, "CHUNK_TOKENS", 32)
    monkeypatch.setattr(joining, "LOOK_BACK", 2)
    for module in assembly, marking, punctuation, spellings:
        monkeypatch.setattr(module, "TOKENS_IN_PAGE", 8)
    rng = random.Random(seed)
    lines = [
        "".join(rng.choice(["a", "a", "A", "b", "cc", "cC"]) + rng.choice(GAPS) for _ in range(n))
        for n in rng.choices(range(1, 60), k=5)
    ]
    # Where these pairs are cut depends on the start of the run, several blocks away.
    lines.append("b " + "a " * (61 + seed))
    phrases = {"a a"} | {" ".join(rng.choices(["a", "b", "cc"], k=n)) for n in (2, 2, 3, 3, 4)}
    deleted = ["b"] * (seed % 2)
    corpus = cs.ingest(store, lines)
    settings = {"window": 3, "side": "separate", "distance": "linear"}
    counts = cs.count(
        corpus, phrases=phrases, delete=deleted or None, splits=2, min_count=1, **settings
    )

    segments, positions, before = [], [], 0
    for line in lines:
        kept = [each for each in naive_join(line, phrases) if each[0] not in deleted]
        segments.append([word for word, _ in kept])
        positions += [before + i for _, i in kept]
        before += len(re.findall(r"\w+", line))
    assert counts.targets == [word for word, _ in ranked(segments)]
    first = naive_counts(segments, keep=lambda i: positions[i] < before // 2, **settings)
    assert cells(counts, "0") == first
    assert cells(counts.pool()) == naive_counts(segments, **settings)


def travel_text(seed=0):
    """Random words, among which stand a few phrases, and a pair that a comma always parts."""
    rng = random.Random(seed)
    words = [f"w{i}" for i in range(300)] + ["the", "of"] * 30
    planted = ["New York", "house of commons", "ice creams", "Paris, France", "of the", "1 000"]
    return [
        " ".join([*rng.choices(words, k=9), planted[i % 6], *rng.choices(words, k=9)])
        for i in range(240)
    ]


def test_phrases_are_found_and_scored_by_their_weakest_link(store):
    text = travel_text()
    corpus = cs.ingest(store, text)
    found = cs.phrases(store).set_index("phrase")
    assert sorted(found.index) == ["house of commons", "ice creams", "new york"]
    words = Counter(re.findall(r"\w+", " ".join(text).lower()))
    tokens = words.total()
    # "house" and "of commons" occur only together, however common "of" is.
    assert found.loc["house of commons"].tolist() == pytest.approx(
        [40, 1, 40 * math.log(tokens / 40)]
    )
    assert cs.phrases(store, min_frequency=41).empty
    stems = cs.phrases(store, stem="porter").phrase.tolist()
    assert stems == ["hous of common", "ic cream", "new york"]
    assert {*stems} < {*cs.count(corpus, phrases=stems, stem="porter").targets}


def test_auto_joins_the_phrases_of_the_counted_part(store):
    documents = [{"text": line, "odd": i % 2} for i, line in enumerate(travel_text())]
    corpus = cs.ingest(store, documents)
    counts = cs.count(corpus, phrases="auto", where="odd=0", stem="porter", splits=2)
    assert sorted(word for word in counts.targets if " " in word) == ["ic cream", "new york"]
    assert counts.labels.as_targets(["Ice-cream", "new_york"]) == ["ic cream", "new york"]
    assert "york" not in counts.targets
    assert counts.pool().key == cs.count(corpus, phrases="auto", where="odd=0", stem="porter").key
    cell = cells(counts.pool())["ic cream", "the"]
    assert counts.pool().concordance("ice creams", near="the").weight.sum() == cell


def test_auto_joins_phrases_in_a_subsample_with_a_seed(store):
    counts = cs.count(cs.ingest(store, travel_text()), phrases="auto", subsample=0.01, seed=1)
    assert "new york" in counts.targets


def test_auto_without_any_phrase_counts_the_words(count):
    assert cells(count("a b c", phrases="auto")) == naive_counts([["a", "b", "c"]])


def test_a_listed_phrase_may_hold_punctuation(count):
    counts = count(
        "in St. Louis / St Louis / new. York / New York", phrases=["St. Louis", "new york"]
    )
    assert counts.targets == ["st louis", "in", "new", "new york", "york"]


def test_passages_are_those_that_were_counted(count):
    counts = count("a New York b / a new, York b", phrases=["new york"])
    assert counts.concordance("new york").position.tolist() == [1]
    assert counts.concordance("york").position.tolist() == [6]
    assert counts.concordance("new york", near="a").position.tolist() == [1]
    assert counts.concordance("b", near="New York").position.tolist() == [3]
    assert counts.frequency("New York", "york").frequency.tolist() == [1, 1]
    counts = count("house of commons of old", phrases=["house of commons"], delete=["of"])
    assert counts.concordance("house of commons", near="old").weight.tolist() == [1]
    assert counts.concordance("o*").position.tolist() == [4]


def test_a_token_with_spaces_and_a_phrase_are_one_word(store):
    corpus = cs.ingest(store, [["new york", "is", "new", "york"]])
    assert cs.count(corpus, phrases=["new york"], min_count=2).targets == ["new york"]


def test_lists_can_include_and_delete_phrases(count):
    text, phrases = "x x x ice cream x new york x", ["ice cream", "new york"]
    for include in ["Ice-cream"], ["ice", "cream", "x"]:
        assert count(text, phrases=phrases, include=include, min_count=2).targets == [
            "x",
            "ice cream",
        ]
    assert count(text, phrases=phrases, delete=["New York", "ice"]).targets == ["x", "ice cream"]
    with pytest.raises(SettingError, match="No phrase of the --phrases list"):
        count(text, phrases=["york new", "x"])


@pytest.mark.parametrize(
    "content",
    [
        "new york\nIce cream\n",
        "\ufeffphrase,frequency,note\r\nnew york,7,w1 w2\r\nice cream,5,\r\n",
        "phrase\nnew york\nice cream\n",
        "new_york\nice-cream\ncat\n",
        "new york 70\nice cream 5\n",
        "new york\nword order\nice cream\n",
        "new york, ice cream",
        '["new york", "ice cream"]',
    ],
)
def test_a_list_of_phrases_is_read_as_people_keep_it(count, content):
    Path("phrases.txt").write_text(content, "utf-8", newline="")
    counts = count("new york ice cream w1 w2", phrases="phrases.txt")
    assert counts.targets == ["ice cream", "new york", "w1", "w2"]


def test_phrases_have_vectors_in_queries_lists_tasks_and_files(run, ask):
    Path("text.txt").write_text("\n".join(travel_text()), "utf-8")
    run("build text.txt --phrases auto --rank 10")
    run("phrases -n all --output found.csv")
    assert ask("count text --phrases found.csv")[0]["phrase_targets"] == 3
    (pair,) = ask("similarity 'New York' 'ice creams'")
    Path("stimuli.txt").write_text("New York\nice creams\n", "utf-8")
    (listed,) = ask("similarity --words stimuli.txt")
    assert listed["similarity"] == pytest.approx(pair["similarity"])
    Path("task.csv").write_text("new_york,w1,1\nice creams,w2,2\nw3,w4,3\n", "utf-8")
    assert ask("evaluate task.csv")[0]["coverage"] == 1
    run("export vectors vectors.txt --format word2vec")
    assert "\nnew_york " in Path("vectors.txt").read_text("utf-8")
    run("import vectors.txt --name again")
    (again,) = ask("similarity 'New York' 'ice creams' --corpus again")
    assert again["similarity"] == pytest.approx(pair["similarity"], abs=1e-5)


def test_a_pipeline_compares_counts_with_and_without_phrases(store):
    cs.ingest(store, travel_text(), name="travel")
    Path("listed.txt").write_text("new york\n", "utf-8")
    Path("my.yaml").write_text(
        """
        sections:
          facts:
            analysis: corpus-facts
            grid:
              joined: {words: {}, found: {phrases: auto}, listed: {phrases: listed.txt}}
        """,
        "utf-8",
    )
    cs.run("my.yaml", "travel", quiet=True)
    joined = [store.find_counts(phrases=each) for each in ("none", "auto", "listed.txt")]
    assert [each.result.phrase_targets for each in joined] == [None, 3, 1]


def test_found_phrases_are_published_only_with_the_text(store):
    cs.build(store, travel_text(), phrases="auto", targets=5, contexts=5, rank=2)
    cs.publish(store, "plain.zarr")
    counts = cs.open_store("plain.zarr").find_counts(phrases="auto")
    assert counts.result.found_phrase is None
    with pytest.raises(UnknownWordError):
        counts.contexts("new york")
    cs.publish(store, "tokens.zarr", include=["text"])
    with pytest.raises((SettingError, SelectionError), match="without its punctuation"):
        cs.open_store("tokens.zarr").find_counts().concordance("the", near="of")
