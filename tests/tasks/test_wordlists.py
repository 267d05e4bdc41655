import pytest

from corpusstore.errors import InputError
from corpusstore.tasks.wordlists import read_word_list


@pytest.mark.parametrize(
    "content",
    [
        "the\nnull\ndon't",
        "\ufeffthe \r\n\r\nnull\r\ndon't\r\n",
        "# mine\nthe  | an article\n | a comment\nnull\ndon't\n",
        "the, null, don't",
        "the null don't\n",
        "the, null,\ndon't\n",
        "1. the\n2. null\n3. don't\n",
        "the # an article\nnull\ndon't\n",
        "['the', 'null', \"don't\"]\n",
        '[\n  "the",\n  "null",\n  "don\\u0027t"\n]',
        "word frequency\nthe 9\nnull 3\ndon't 2\n",
        "sep=,\nReport,\nword,frequency\nthe,9\nnull,3\ndon't,2\n",
        "```text\n// mine\nthe\nnull\ndon't\n```\n",
        "the;\nnull;\ndon't;\n",
        "Report,\n,\nword,kind\nthe,article\nword,kind\nnull,noun\ndon't,verb\n",
        "the\t1,200\nnull\t3\ndon't\t2\n",
        "My stop words\n\nWord\nthe\nnull\ndon't\n",
        'rank;Word;kind\n1;"the";article\n2;null;noun\n3;don\'t;verb\n',
    ],
)
def test_a_list_reads_alike_however_it_was_saved(tmp_path, content):
    (tmp_path / "list").write_text(content, "utf-8", newline="")
    assert read_word_list(tmp_path / "list") == ["the", "null", "don't"]


def test_numbers_alone_and_phrases_are_entries(tmp_path):
    (tmp_path / "list").write_text("007\nnew york\n1e5\nword\n")
    assert read_word_list(tmp_path / "list") == ["007", "new york", "1e5", "word"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1,000\ncat\ndog\n", ["1,000", "cat", "dog"]),
        ("word,note\ncat\ndog\nrat\n", ["cat", "dog", "rat"]),
        ('word,n\n"well, well",9\n",",4\n', ["well, well", ","]),
        ("ice cream,\nhot dog,\n", ["ice cream", "hot dog"]),
        ('. " ! " ?\n', [".", "!", "?"]),
    ],
)
def test_punctuation_is_told_from_separators(tmp_path, content, words):
    (tmp_path / "list").write_text(content)
    assert read_word_list(tmp_path / "list") == words


@pytest.mark.parametrize("content", ['// mine\n["the", "of"]', '```\n[\n "the",\n "of"\n]\n```'])
def test_a_json_list_among_other_text_is_not_taken_for_words(tmp_path, content):
    (tmp_path / "list").write_text(content)
    with pytest.raises(InputError, match="not a plain list"):
        read_word_list(tmp_path / "list")


def test_an_empty_list_is_refused(tmp_path):
    (tmp_path / "list").write_text("\n")
    with pytest.raises(InputError, match="holds no words"):
        read_word_list(tmp_path / "list")
