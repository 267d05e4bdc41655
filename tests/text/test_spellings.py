import random
import re
import unicodedata
from pathlib import Path

import pytest
import xarray as xr
from reference import segments_of, written_text

import corpusstore as cs
from corpusstore.storage.location import Location
from corpusstore.text import assembly, documents, encoder, marking, spellings
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.files import parts

WORDS = [
    *["the", "The", "THE", "tHe", "a", "A", "McDonald", "1984", "B2B", "2nd", "it’s", "It's"],
    *["Straße", "STRASSE", "İstanbul", "ΟΔΟΣ", "ǅak", "中文", "E\u0301cole", "co\xadoperate"],
]
OPENERS = ["", "", "", "", "(", "“", "¿", "$", "--"]
CLOSERS = ["", "", "", "", ",", ".", "?!”", "😀", "'", "." * 12]
GAPS = [" "] * 6 + ["-", "—", "  ", "\t", "\xa0", " * ", "\n", " \r\n\n", "\n* * *\n"]


def random_text(seed, words=300):
    rng = random.Random(seed)
    choices = OPENERS, WORDS, CLOSERS, GAPS
    return "".join(rng.choice(each) for _ in range(words) for each in choices)


def cleaned(text):
    """With one space for each run of white space, or one newline if it has any."""
    text = re.sub(r"[ \t\r]+", " ", unicodedata.normalize("NFC", text))
    return re.sub(r"[ \n]*\n[ \n]*", "\n", text).strip(" \n")


@pytest.fixture
def small_pages(monkeypatch):
    for module in assembly, marking, spellings:
        monkeypatch.setattr(module, "TOKENS_IN_PAGE", 24)
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 50)
    monkeypatch.setattr(assembly, "_PAGE_CHUNKS_IN_BLOCK", 1)


def read_in_small_pieces(monkeypatch, piece=32):
    for module in documents, encoder:
        monkeypatch.setattr(module, "PIECE", piece)
    monkeypatch.setattr(encoder._Encoder, "nbytes", property(lambda it: it._strings.size * 10**7))
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    monkeypatch.setattr(parts, "LARGEST_PART", 700)


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize("tokens", ["words", "letters", "tweet", "whitespace"])
def test_every_range_is_a_substring_of_the_source_with_its_own_tokens(
    small_pages, monkeypatch, tokens, keep_case
):
    source = f"Start {random_text(f'{tokens}{keep_case}')} end."
    Path("a.txt").write_bytes(source.encode())
    settings = {"tokens": tokens, "keep_case": keep_case, "boundary": "line"}
    whole = cs.ingest("whole", "a.txt", workers=1, **settings)
    read_in_small_pieces(monkeypatch)
    corpus = cs.ingest("parts", "a.txt", workers=3, **settings)
    assert corpus.key == whole.key

    # Only the whitespace tokeniser keeps soft hyphens.
    expected = cleaned(source if tokens == "whitespace" else source.replace("\xad", ""))
    assert written_text(corpus) == expected
    stored, rng = StoredCorpus(corpus.result), random.Random(0)
    words = [word or "\0" for segment in segments_of(corpus) for word in segment]
    for start in range(stored.size):
        stop = min(start + rng.choice([1, 2, 7, 60]), stored.size)
        passage = written_text(stored, start, stop)
        assert passage in expected
        assert stored.normaliser.tokenise(passage) == words[start:stop]


def test_a_passage_has_the_punctuation_that_goes_with_it(store):
    stored = StoredCorpus(cs.ingest(store, ["“Well,” said Mr. O’Neil - (twice).", "No!"]).result)
    passages = [written_text(stored, at, at + 1) for at in range(6)]
    assert passages == ["“Well,”", "said", "Mr.", "O’Neil -", "(twice).", "No!"]
    assert written_text(stored, 4) == "(twice).\nNo!"


def test_a_passage_reads_only_its_own_chunks(store, small_pages, monkeypatch):
    stored = StoredCorpus(cs.ingest(store, [" ".join(f"W{i}," for i in range(500))]).result)
    read, paths = Location.read, []
    monkeypatch.setattr(Location, "read", lambda at, path: paths.append(path) or read(at, path))
    assert written_text(stored, 260, 262) == "W260, W261,"
    files = sorted(path.removeprefix(stored.result.path) for path in paths)
    assert files == ["/spelling/c.5", "/token/c.5", "/word/c.0"]


def test_the_documented_lines_restore_a_page_with_xarray_alone(store):
    source = f"Start {random_text(0, 2000)} end.".replace("\xad", "")
    corpus = cs.ingest(store, [source], name="wiki", boundary="line", tokens="letters")
    page = (Path(__file__).parents[2] / "docs" / "reading-stores.md").read_text("utf-8")
    found = {"tree": xr.open_datatree(store.location.folder, engine="zarr", consolidated=False)}
    exec(re.search(r"### The original text.*?```python\n(.*?)```", page, re.DOTALL)[1], found)
    assert cleaned(source).startswith(found["text"].strip())
    assert len(StoredCorpus(corpus.result).normaliser.tokenise(found["text"])) == 1024


def test_what_a_tweet_masks_is_not_stored(store):
    tweets = ["RT @Ann_1: #Big news, see HTTPS://t.example/a1 !", ".@bob’s (www.b.example)"]
    corpus = cs.ingest(store, tweets, tokens="tweet")
    assert written_text(corpus) == "RT [PERSON] : #Big news, see [LINK] !\n. [PERSON] ( [LINK]"


def test_junk_and_control_characters_leave_the_marks_in_step(store):
    corpus = cs.ingest(store, [f"One \1\2\5 {'Q' * 300}, \6Two\x1fthree"])
    assert written_text(corpus) == "One …, Two three"
    corpus = cs.ingest(store, ["One\1\5 tWo\6x Three"], tokens="whitespace", name="other")
    assert written_text(corpus, 1, 3) == "tWo x Three"


def test_given_tokens_are_kept_with_spaces_between_them(store):
    corpus = cs.ingest(store, [["New York", "isN'T", ",", "big"], ["No"]])
    assert written_text(corpus) == "New York isN'T , big\nNo"
    corpus = cs.ingest(store, ["Hide/secret Me"], tokens=lambda it: it.split("/")[:1], name="own")
    assert written_text(corpus) == "Hide"


@pytest.mark.parametrize("piece", [16, 1 << 20])
def test_filters_keep_the_spellings_of_exactly_the_segments_that_stay(
    store, small_pages, monkeypatch, piece
):
    rng = random.Random(0)
    words = ["a", "A,", "(b)", "B!", "c", "“C”"]
    lines = [" ".join(rng.choices(words, k=rng.choice([1, 2, 3, 30]))) for _ in range(150)]
    Path("a.txt").write_text("\n😀 ;-)\n".join(lines), "utf-8")
    read_in_small_pieces(monkeypatch, piece)
    filters = {"drop_duplicates": True, "require_words": ["a", "b"], "require_count": 2}
    corpus = cs.ingest(store, "a.txt", boundary="line", workers=3, **filters)
    kept = {}
    for line in lines:
        if len(re.findall("[ab]", line.lower())) >= 2:
            kept.setdefault(re.sub("[^abc]", "", line.lower()), line)
    assert written_text(corpus) == "\n".join(kept.values())
    assert not re.search("[😀;]", "".join(corpus.result.spelling[:]))


VERTICAL = (
    "<s>\nThe\tDT\tthe\nNew Yorkers\tNP\tNew Yorker\nWERE\tVB\tbe\n,\t,\t,\n&amp;\tCC\tand\n</s>\n"
)


@pytest.mark.parametrize("form", ["word", "lemma", "lemma-pos"])
def test_annotated_text_keeps_its_written_words_under_any_form(store, form):
    Path("a.vrt").write_text(VERTICAL * 2)
    corpus = cs.ingest(store, "a.vrt", columns="word,pos,lemma", form=form)
    assert written_text(corpus) == "\n".join(["The New Yorkers WERE , &"] * 2)
    assert written_text(corpus, 4, 5) == "New Yorkers"


def test_another_tokeniser_sees_only_the_chosen_forms_of_annotated_text(store):
    Path("a.vrt").write_text(VERTICAL)
    corpus = cs.ingest(store, "a.vrt", columns="word,pos,lemma", form="lemma", tokens="whitespace")
    assert segments_of(corpus) == [["the", "new_yorker", "be"]]
    assert written_text(corpus) == "the New_Yorker be"


def test_ngrams_have_no_spellings(store):
    Path("2gm-0000").write_text("A b\t50\n")
    assert cs.ingest(store, "2gm-0000").result.spelling is None


def test_other_spellings_make_another_corpus(store):
    assert cs.ingest(store, ["A b."], name="one").key != cs.ingest(store, ["a b"], name="two").key
