import pytest

from corpusstore.errors import InputError, SettingError
from corpusstore.tables.rows import MAX_BYTES
from corpusstore.tasks.pairs import parse_rated_pairs, read_rated_table

LAYOUTS = {
    "tabs": "Cat\tdog\t7.5\ncup\tmug\t9",
    "spaces": "Cat  dog 7.5\n cup\tmug   9\n",
    "spaces and decimal commas": "Cat dog 7,5\ncup mug 9\n",
    "windows": "\ufeffCat,dog,7.5\r\n\r\n,,\r\ncup,mug,9\r\n",
    "old mac": "Cat,dog,7.5\rcup,mug,9\r",
    "semicolons and decimal commas": "Cat;dog;7,5\ncup;mug;9\n",
    "quotes": '"Cat", "dog" ,"7,5"\n"cup","mug","9"\n',
    "padding and trailing separators": ", Cat , dog , 7.5 ,\n, cup , mug , 9 ,,\n",
    "comments": '# a "b\n#note\nCat\tdog\t7.5\n# x\ty\t1\n"# c, d"\t\t\ncup\tmug\t9\n',
    "title": "My own ratings\nMade:, 2024\n\nWord 1, Word 2, Mean\nCat, dog, 7.5\ncup, mug, 9\n",
    "another order": "Score,note,word_b,word_a\n7.5,pets,dog,Cat\n9,,mug,cup\n",
    "another language": "Wort 1;Wort 2;Ähnlichkeit\nCat;dog;7,5\ncup;mug;9\n",
    "other word names": "id,cue,target,similarity\n1,Cat,dog,7.5\n2,cup,mug,9\n",
    "rating among scores": "word1,word2,score,rating\nCat,dog,1,7.5\ncup,mug,2,9\n",
    "repeated header": "w1,w2,sim\nCat,dog,7.5\nw1,w2,sim\ncup,mug,9\n",
    "numbered raters": "Word 1,Word 2,Human (mean),1,2\nCat,dog,7.5,7,8\ncup,mug,9,9,9\n",
    "index": "1,Cat,dog,7.5\n2,cup,mug,9\n",
    "index and tags": ",word1,word2,similarity\n0,Cat-n,dog-v,7.5\n1,cup-j,mug-n,9\n",
    "simlex": "word1\tword2\tPOS\tSimLex999\tconc(w1)\tconc(w2)\tSimAssoc333\tSD(SimLex)\n"
    "Cat\tdog\tN\t7.5\t4\t5\t1\t0.4\ncup\tmug\tN\t9\t3\t2\t0\t1.1\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", encoding="utf-8-sig"):
        path = tmp_path / "pairs.csv"
        path.write_bytes(text.encode(saved_as))
        pairs, ratings = parse_rated_pairs(read_rated_table(path, encoding))
        return [(*pair, rating) for pair, rating in zip(pairs, ratings, strict=True)]

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_pairs(read, layout):
    assert read(LAYOUTS[layout]) == [("Cat", "dog", 7.5), ("cup", "mug", 9)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("null,nan,1\nn/a,true,2\n1e5,007,3", [("null", "nan"), ("n/a", "true"), ("1e5", "007")]),
        ("first,second,1\nmean,score,2", [("first", "second"), ("mean", "score")]),
        ("first,second,1\nfirst,second,1", [("first", "second")] * 2),
        ("new york\tbig apple\t1", [("new york", "big apple")]),
        ('"#tag","a,b",1', [("#tag", "a,b")]),
        ("vitamin-n,pill-n,1\ncup-n,mug,2", [("vitamin-n", "pill-n"), ("cup-n", "mug")]),
    ],
)
def test_words_stay_as_written(read, text, expected):
    assert [pair[:2] for pair in read(text)] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("-1 −2 +.5 1e-2", [-1, -2, 0.5, 0.01]),
        ("1,250 3,5 4", [1.25, 3.5, 4]),
        ("1,250 9,000", [1.25, 9]),
    ],
)
def test_ratings_are_read_in_each_spelling(read, cells, expected):
    assert [pair[2] for pair in read("\n".join(f"a;b;{c}" for c in cells.split()))] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no pairs"),
        ("# note\nword1,word2,rating\n", "holds no pairs"),
        ("first,second,n/a\nc,d,2\n", "line 1: the rating 'n/a'"),
        ("mean,score,\nc,d,2\n", "line 1: .* lacks a word or the rating"),
        ("a,b,1\n\n# note\nc,d,nan\n", "line 4: the rating 'nan'"),
        ("a,b,1e999\n", "line 1: the rating '1e999'"),
        ("a,b,1\nc,,2\n", "line 2: .* lacks a word"),
        ("a b 1\nc\td\t2\ne\tf\t3\n", "line 1: .* lacks a word"),
        ("a,b,1\nc,d,2,5\n", "line 2: '5' is one cell too many"),
        ("word1,word2,rating\na,b,2,5\n", "line 2: '5' is one cell too many"),
        ("a,b,1,5\nc,d,2,5\n", "line 1: .* is not two words and a rating"),
        ("a,b\nc,d\n", "line 1: .'a', 'b'. is not two words and a rating"),
        ("a,b,1\nword1,word2,rating\nc,d,2\n", "line 1: .* lies above the header on line 2"),
        ("word1,word2,similarity,relatedness\na,b,1,2\n", "line 1: .* does not single out"),
        ("id,word1,word2\n1,a,b\n", "line 1: .* does not single out"),
        ("a;b;900\nc;d;1,250\n", "line 2: the comma in '1,250'"),
        ("a;b;1.250\nc;d;3,5\n", "line 2: the comma in '3,5'"),
        ('a,b,1\n"c,d,2\ne",f,3\n', "line 2: a quote is left open"),
        ("a,b,1\n#c,d,2\n", "line 2: '#c' may be a word or start a comment"),
        pytest.param("x" * 200_000, "line 1: .* is not two words", id="one long line"),
    ],
)
def test_a_faulty_or_ambiguous_file_is_refused_in_one_line(read, text, message):
    with pytest.raises(InputError, match=rf"^.*pairs\.csv,? {message}.*; .+$"):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_only_when_named(read, encoding):
    assert read("café,thé,1", encoding, encoding=encoding) == [("café", "thé", 1)]
    with pytest.raises(InputError, match=r"pairs\.csv is not utf-8 text.*--encoding"):
        read("café,thé,1", encoding)


def test_an_unknown_encoding_names_the_option(read):
    with pytest.raises(SettingError, match="--encoding 'ansi-ish' is unknown"):
        read("a,b,1", encoding="ansi-ish")


def test_an_absent_file_a_folder_and_a_huge_file_are_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, message in {"absent": "cannot be read", "": "is a folder", "huge": "16 MiB"}.items():
        with pytest.raises(InputError, match=message):
            read_rated_table(tmp_path / name, "utf-8")
