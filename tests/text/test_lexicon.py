"""The compiled loops that cut, number and pack tokens, beside plain Python."""

import random
import re
from contextlib import closing

import numpy as np
import pytest

from corpusstore.compute.scratch import Scratch
from corpusstore.compute.scratch_folders import LocalFolder
from corpusstore.text.encoder import Chunk
from corpusstore.text.lexicon import Lexicon, find_strings, padded
from corpusstore.text.tokenisers import TOKENISERS


@pytest.mark.parametrize("tokens", ["words", "whitespace", "given"])
def test_strings_are_the_runs_between_cuts_wherever_a_block_ends(tokens):
    cuts, draw = TOKENISERS[tokens].cuts, random.Random(0)
    run = re.compile(b"[^%b]+" % re.escape(cuts))
    for size in range(200):
        for text in draw.randbytes(size), (b"a\t" * size)[:size], b"a" * size:
            expected = [list(found.span()) for found in run.finditer(text)]
            assert find_strings(padded(text), cuts).tolist() == expected


def test_strings_of_any_length_are_numbered_in_order_of_first_appearance():
    # These differ in one byte, at every place of keys that are inline and of those that are hashed.
    distinct = [
        b"a" * at + letter + b"a" * after
        for at in range(40)
        for after in range(20)
        for letter in (b"\0", b"a", b"\xff")
    ]
    lexicon, expected = Lexicon(), {}
    for seed in range(3):
        strings = random.Random(seed).choices(distinct, k=3000)
        text = padded(b" ".join(strings))
        numbers = lexicon.number(text, find_strings(text, b" \n"))
        assert numbers.tolist() == [expected.setdefault(each, len(expected)) for each in strings]
    assert lexicon.lines(0).split(b"\n")[:-1] == list(expected)


@pytest.mark.parametrize("allowance", [0, 10**6])
def test_a_chunk_keeps_numbers_that_do_not_fit_in_two_bytes(tmp_path, allowance):
    tokens = np.array([70_000, 0, 65_534, 65_535, 65_536, 1, 99_999], np.uint32)
    ranks, nothing = np.arange(100_000, dtype=np.uint32)[::-1].copy(), np.empty(0, np.uint32)
    with closing(Scratch(LocalFolder(tmp_path / "scratch"))) as scratch:
        scratch.allow(allowance)
        chunk = Chunk.of(tokens, np.empty(0, np.uint8), nothing, nothing, b"", scratch)
        assert chunk.tokens().tolist() == tokens.tolist()
        for start, stop in (0, 7), (1, 3), (2, 5), (4, 7), (7, 7):
            found = np.empty(stop - start, np.uint32)
            chunk.look_up(ranks, start, found)
            assert found.tolist() == (99_999 - tokens[start:stop]).tolist()
