"""Any input gives a result or a clear error."""

import gzip
import io
import json
import random
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from corpusstore.compute.scratch import Scratch
from corpusstore.compute.scratch_folders import LocalFolder
from corpusstore.errors import InputError
from corpusstore.text.documents import ReadReport
from corpusstore.text.encoder import encode
from corpusstore.text.files import parts
from corpusstore.text.files.sources import find_sources
from corpusstore.text.known_formats import TEXT
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import TOKENISERS, Normaliser

ROUNDS = 50
ROWS = [{"id": 1, "meta": {"tags": ["a"]}, "text": 'Café "b",\n@c #d http://e'}] * 3
TWEET = {"id_str": "1", "created_at": "Wed Oct 10 20:19:24 +0000 2018", "full_text": "a"}
PAGE = {"data": [{"id": "1", "text": "a"}], "includes": {"users": [{"id": "1"}]}}
BITS = [
    *(bytes([each]) for each in b'\0\t\n\r ",;\\[]{}<>&:\xff\xc3'),
    *b"\\ud800 null 1e999 [] {} &#0; &#xD800; \xef\xbb\xbf \xff\xfe </doc> [[ {{".split(),
    b"9" * 5000,
    b"[" * 2000,
]


def samples():
    write_table(pa.Table.from_pylist(ROWS), parquet := io.BytesIO())
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("é.txt"), "a b c " * 9, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("é.txt")
        member.size = 3
        archive.addfile(member, io.BytesIO(b"a b"))
    return {
        "a.txt": b"*** START OF THE PROJECT GUTENBERG EBOOK ***\na b\nEnd of Project Gutenberg",
        "a.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
        "a.json": json.dumps(ROWS, indent=1).encode(),
        "tweets.jsonl": "\n".join(map(json.dumps, [TWEET, PAGE])).encode(),
        "a.csv": b'Title\nid,text\n1,"a ""b""\nc"\n2,d\n',
        "a.tsv": b'id\ttext\n1\t"a" b\n2\tc\n',
        "wiki_00": b'<doc id="1" title="A">\nA\n\nb &amp; c\n</doc>\n' * 2,
        "a.xml": b"<mediawiki><page><revision><text>[[a|b]]</text></revision></page></mediawiki>",
        "a.parquet": parquet.getvalue(),
        "a.zip": zipped.getvalue(),
        "a.tar": tar.getvalue()[:2560],
        "a.txt.gz": gzip.compress(b"a b c", mtime=0),
    }


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        if rng.random() < 0.5:
            content[at : at + 1] = rng.randbytes(1)
        else:
            content[at : at + rng.choice([0, 0, 1, 8, 9999])] = rng.choice([b"", *BITS])
    return content


@pytest.mark.parametrize("name", samples())
def test_a_damaged_file_is_read_or_named(name):
    rng, content, outcomes = random.Random(name), samples()[name], set()
    for _ in range(ROUNDS):
        Path(name).write_bytes(mutated(content, rng))
        settings = IngestSettings(skip_bad=rng.random() < 0.3)
        files = parts.open_part(find_sources([name]), settings, ReadReport(), lambda _: None, 10**6)
        normaliser = Normaliser(rng.choice(list(TOKENISERS)), False)
        with closing(files), closing(Scratch(LocalFolder(Path("scratch")))) as scratch:
            scratch.allow(10**6)
            try:
                outcomes.add(
                    bool(encode(parts.read_passages(files, TEXT), normaliser, scratch, 10**8))
                )
            except InputError as error:
                outcomes.add(str(error).count(name) > 0 and not settings.skip_bad and "named")
    assert outcomes == {True, "named"}


@pytest.mark.parametrize("tokens", ["words", "letters", "tweet", "whitespace"])
def test_a_tokeniser_keeps_lines_and_gives_words_that_a_query_can_spell(tokens):
    rng, normaliser = random.Random(0), Normaliser(tokens, False)
    bits = [*"aΣİé1'’@#-._[]\xa0\xad\u0301\u200d\u2028\ufe0f❤中\n", "http://", "[LINK]", "www."]
    for _ in range(1000):
        text = "".join(rng.choices(bits, k=12)) + chr(rng.randrange(0xA0, 0xD800))
        outside_tokens = "".join(normaliser.split(text)[::2])
        assert outside_tokens.count("\n") == text.count("\n")
        assert all(normaliser.word(word) == word for word in normaliser.tokenise(text))
