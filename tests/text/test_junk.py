import base64
import random
import re
import textwrap
from pathlib import Path

import pytest
from reference import segments_of

import corpusstore as cs
from corpusstore.text import documents
from corpusstore.text.files import parts
from corpusstore.text.junk import with_base64_joined


@pytest.mark.parametrize(
    "run",
    [
        "org/ThisIsAVeryLongCamelCaseNameOfAWikiPage" + "/Some-Long-Path-Name" * 20,
        "Grundstuecksverkehrsgenehmigungszustaendigkeit-Und-Mehr-" * 6,
        "NO-WORD-OF-THIS-SUPERCALIFRAGILISTICEXPIALIDOCIOUS-IS-JUNK/" * 6,
    ],
)
def test_joined_words_are_not_taken_for_base64(store, run):
    assert segments_of(cs.ingest(store, [run])) == [re.findall("[a-z]+", run.lower())]


def test_base64_of_noise_and_of_text_is_joined():
    rng = random.Random(0)
    for content in [*(rng.randbytes(600) for _ in range(200)), b"Is it so, or is it not so? " * 30]:
        assert with_base64_joined(base64.b64encode(content)).isalnum()


def mail(width, size):
    encoded = base64.b64encode(random.Random(size).randbytes(size)).decode()
    return "Dear all\n\n" + textwrap.fill(encoded, width, break_on_hyphens=False) + "\n\nYours\n"


@pytest.mark.parametrize("piece", [7, 200, 1 << 20])
@pytest.mark.parametrize(
    ("width", "line_end", "boundary"), [(76, "\r\n", "paragraph"), (64, "\n", "line")]
)
def test_wrapped_base64_keeps_one_position_however_it_is_cut(
    store, monkeypatch, width, line_end, boundary, piece
):
    monkeypatch.setattr(documents, "PIECE", piece)
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    sizes = 3 * width, 3 * width + 1, 3 * width + 3, 999, 6 * width - 1, 5000
    mails = [mail(width, size).replace("\n", line_end) for size in sizes]
    Path("mail.txt").write_bytes(line_end.join(mails).encode())
    expected = [["dear", "all"], [None], ["yours"]] * len(sizes)
    assert segments_of(cs.ingest(store, "mail.txt", boundary=boundary, workers=7)) == expected
    assert segments_of(cs.ingest(store, mails, boundary=boundary)) == expected


@pytest.mark.parametrize("line", ["GATTACA" * 10, "0123456789abcdef" * 4, "Ab1" * 19])
def test_genes_checksums_and_short_codes_in_lines_stay_words(store, line):
    assert segments_of(cs.ingest(store, [f"{line}\n" * 9], boundary="line")) == [[line.lower()]] * 9


def test_records_of_one_line_are_not_joined_to_each_other(store):
    assert segments_of(cs.ingest(store, ["Ab12" * 16] * 9)) == [["ab12" * 16]] * 9


@pytest.mark.parametrize("word", ["Best", "received", "JOHN", "1999"])
def test_a_word_after_the_last_full_line_of_base64_is_kept(store, word):
    text = mail(76, 5 * 57).replace("\n\nYours", f"\n{word} wishes")
    kept = segments_of(cs.ingest(store, [text], boundary="line", tokens="whitespace"))
    assert kept == [["dear", "all"], [None], [word.lower(), "wishes"]]


def test_paths_in_lines_are_not_taken_for_base64(store):
    line = "Top/Arts/Music/Styles/RhythmAndBlues/Bands/USA/NewOrleans/Recordings"
    assert (
        segments_of(cs.ingest(store, [f"{line}\n" * 5], boundary="line"))
        == [line.lower().split("/")] * 5
    )
