"""Scripts without spaces, what `--language` brings, and corpora that were read by earlier rules."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from reference import segments_of, written_text

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.text import ingest
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.tokenisers import FIRST_EDITION, Normaliser

CHINESE = "我们喜欢喝茶，他们喜欢咖啡。"
GERMAN = ["Die Häuser und die Gärten", "Das Haus und der Garten"] * 3


def frequencies(store, *words, **settings):
    return list(cs.frequency(store, *words, **settings).frequency)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (CHINESE, {}, "我们 喜欢 喝茶 他们 喜欢 咖啡"),
        (CHINESE, {"tokens": "letters"}, "我们 喜欢 喝茶 他们 喜欢 咖啡"),
        (CHINESE, {"tokens": "whitespace"}, CHINESE),
        ("2004年的iPhone手机", {}, "2004 年 的 iphone 手机"),
        ("私はコーヒーが好きです。", {}, "私 は コーヒー が 好き です"),
        ("ฉันชอบกาแฟ", {}, "ฉัน ชอบ กาแฟ"),
        ("한국어 사전", {}, "한국어 사전"),
        ("L'union, l’eau", {}, "l'union l'eau"),
        (
            "L'union, l’eau jusqu'à aujourd'hui",
            {"language": "fr"},
            "l union l eau jusqu à aujourd'hui",
        ),
        ("qu'il, c'est-à-dire", {"language": "fr-CA", "tokens": "letters"}, "qu il c est-à-dire"),
        ("l'eau", {"language": "fr", "tokens": "whitespace"}, "l'eau"),
        ("Dell'acqua, un po' d'olio", {"language": "it"}, "dell acqua un po d olio"),
        ("L'home porta'l al col·legi", {"language": "ca"}, "l home porta l al col·legi"),
        ("ISPARTA Irmak İzmir'de", {"language": "tr"}, "ısparta ırmak izmir'de"),
        ("Irmak İzmir", {"language": "tr", "keep_case": True}, "Irmak İzmir"),
    ],
)
def test_words_are_found_and_the_text_is_restored(store, text, settings, expected):
    corpus = cs.ingest(store, [text], **settings)
    stored = StoredCorpus(corpus.result)
    assert segments_of(corpus) == [expected.split()] == [stored.normaliser.tokenise(text)]
    assert written_text(stored) == text


def test_a_turkish_tweet_keeps_its_masks(store):
    corpus = cs.ingest(store, ["IRMAK https://a.example"], tokens="tweet", language="tr")
    assert segments_of(corpus) == [["ırmak", "[LINK]"]]


def test_a_line_end_does_not_part_a_word_of_wrapped_chinese(store):
    paragraph = "我们喜欢喝茶他们喜欢咖啡" * 12 + "。"
    corpus = cs.ingest(store, ["\n\n".join([textwrap.fill(paragraph, 41)] * 5)])
    assert segments_of(corpus) == [["我们", "喜欢", "喝茶", "他们", "喜欢", "咖啡"] * 12] * 5


def test_icu_is_not_loaded_for_other_scripts():
    program = (
        "import sys; from corpusstore.text.tokenisers import Normaliser; "
        "Normaliser('words', False).tokenise('na\\xefve \\u2014 \\u043c\\u0438\\u0440'); "
        "print('icu4py' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_lists_tasks_and_queries_follow_the_rules_of_the_corpus(store):
    corpus = cs.ingest(store, ["l'eau et l'union", "une eau et une source"], language="fr")
    counts = cs.count(corpus, min_count=2, include=["L’union"], delete=["l'"], window=1)
    assert set(counts.result.target[:]) == {"eau", "et", "une", "union"}
    rows = cs.weight(counts, "count").vectors()
    assert list(rows.similarity("l'union", "union").similarity) == pytest.approx([1])
    assert frequencies(store, "eau", "l'eau") == [2, 1]


def test_turkish_queries_are_folded_as_the_text_was(store):
    cs.ingest(store, ["ırmak ırmak irmak"], language="tr")
    assert frequencies(store, "Irmak") + frequencies(store, "İrmak") == [2, 1]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"stem": "auto"}, {"die", "das", "der", "und", "haus", "gart"}),
        ({"lemmatise": "auto", "delete": "auto"}, {"haus", "garten"}),
        ({"delete": "stop-de"}, {"haus", "häuser", "garten", "gärten"}),
    ],
)
def test_the_language_brings_its_stemmer_lemmas_and_stop_list(store, settings, expected):
    corpus = cs.ingest(store, GERMAN, language="de")
    counts = cs.count(corpus, min_count=1, **settings)
    assert set(counts.result.target[:]) == expected
    cs.count(corpus, min_count=1)
    assert store.find_counts(**settings).key == counts.key
    assert frequencies(store, "Haus", **settings) == [3 if "häuser" in expected else 6]


def test_an_elided_word_has_the_lemma_of_its_full_form(store):
    corpus = cs.ingest(store, ["qu'il s'aime"], language="fr")
    counts = cs.count(corpus, min_count=1, lemmatise="auto")
    assert set(counts.result.target[:]) == {"que", "il", "se", "aimer"}


def test_auto_is_the_stop_list_in_every_stage(store):
    built = cs.build(store, GERMAN, language="de", min_count=1, stop_contexts="auto", rank=2)
    assert built.factors.info()["settings"]["stop_contexts"].startswith("stop-de@")
    _, factors = cs.svd_by_name(store, built.name, min_count=1, stop_contexts="auto", rank=2)
    assert factors.key == built.factors.key == store.find_vectors(stop_contexts="auto").key


def test_a_publication_keeps_the_rules(store):
    cs.ingest(store, ["l'eau ﬁne", CHINESE], language="fr", name="text")
    cs.publish(store, "public.zarr", include=["text"])
    assert frequencies("public.zarr", "l'eau", "ﬁne", "喜欢咖啡") == [1, 1, 1]


def test_corpora_of_different_languages_are_not_mixed(store):
    corpora = [cs.ingest(store, ["a b"], name=code, language=code) for code in ("fr", "tr")]
    with pytest.raises(SettingError, match="differ in their language"):
        cs.count(corpora)


@pytest.fixture
def ingest_as_before(store, monkeypatch):
    """Stores a file as the first edition of the rules did, which recorded no edition."""

    def run(text):
        Path("text.txt").write_text(text, "utf-8")
        with monkeypatch.context() as patch:
            patch.setattr(ingest, "VERSION", 3)
            patch.setattr(ingest, "Normaliser", lambda *given: Normaliser(*given, FIRST_EDITION))
            return cs.ingest(store, "text.txt")

    return run


def test_an_earlier_corpus_answers_by_its_own_rules_until_it_is_replaced(store, ingest_as_before):
    old = ingest_as_before("ﬁrst 我们喜欢喝茶")
    assert frequencies(store, "ﬁrst", "first", "我们喜欢喝茶", "喜欢") == [1, 0, 1, 0]
    rows = cs.weight(cs.count(old, min_count=1), "count").vectors()
    assert list(rows.similarity("ﬁrst", "我们喜欢喝茶").similarity) == [0]
    assert cs.ingest(store, "text.txt", replace=True).key != old.key
    assert frequencies(store, "ﬁrst", "喜欢") == [1, 1]


def test_text_that_the_new_rules_read_alike_is_the_same_corpus(store, ingest_as_before):
    assert ingest_as_before("Plain text.").key == cs.ingest(store, "text.txt").key


def test_a_corpus_of_release_0_3_has_the_first_edition():
    archive = Path(__file__).parents[1] / "storage" / "archive" / "format1"
    corpus = cs.open_store(shutil.copytree(archive, "old")).corpus("pets")
    assert StoredCorpus(corpus.result).normaliser.tokenise("ﬁ 我们喜欢") == ["ﬁ", "我们喜欢"]


DIVIDED = "中华人民共和国 国务院 总理 发表 了 讲话。 北京大学 的 人々 喜欢 他"


@pytest.mark.parametrize("source", ["text.txt", "text.csv", "strings", "tokens"])
def test_words_that_a_document_has_already_divided_stay_whole(store, source):
    Path("text.txt").write_text(DIVIDED, "utf-8")
    Path("text.csv").write_text(f"id,text\n1,{DIVIDED}\n", "utf-8")
    words = DIVIDED.replace("。", "").split()
    corpus = cs.ingest(store, {"strings": [DIVIDED], "tokens": [words]}.get(source, source))
    assert segments_of(corpus) == [words]
    assert frequencies(store, "北京大学", "北京") == [1, 0]
    assert written_text(corpus, 0, len(words)).split()[0] == words[0]
    cs.count(corpus, min_count=1)
    assert frequencies(store, "北京大学", min_count=1) == [1]


def test_spaces_between_clauses_do_not_make_a_text_divided(store):
    corpus = cs.ingest(store, ["我们喜欢喝茶 他们喜欢咖啡 我们喜欢咖啡", DIVIDED])
    assert [segment[0] for segment in segments_of(corpus)] == ["我们", "中华人民共和国"]


def test_a_few_spaced_names_do_not_make_a_text_divided(store):
    text = "The kettle boiled. " * 5 + "王 小明 and 李 华 wrote: 我们喜欢喝茶"
    assert "喜欢" in segments_of(cs.ingest(store, [text]))[0]
