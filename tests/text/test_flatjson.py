import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusstore.text.formats.flatjson import parse_flat_json

TEXTS = st.text('a"\\/\n\t\0\x7f\x80é\u07ff\u0800\uffff😀{},: ', max_size=4)
VALUES = TEXTS | st.integers() | st.booleans() | st.none()


def spelled(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def columns_in(run):
    found = parse_flat_json(run)
    return found and {name: column.decoded() for name, column in found.items()}


def expected(run):
    rows = list(map(json.loads, run.splitlines()))
    assert all(list(row) == list(rows[0]) for row in rows)
    return {name: [spelled(row[name]) for row in rows] for name in rows[0]}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(TEXTS, min_size=1, max_size=3, unique=True), st.booleans(), st.data())
def test_flat_lines_give_what_pythons_parser_gives(names, escapes, data):
    rows = [{name: data.draw(VALUES) for name in names} for _ in range(3)]
    run = "".join(json.dumps(row, ensure_ascii=escapes) + "\n" for row in rows).encode()
    assert columns_in(run) == expected(run)


@pytest.mark.parametrize(
    "second",
    [
        *('{"a": 1}', '{"b": 1, "a": 2}', '{"a": 1, "b": 2, "a": 3}', "", "{}", "[]"),
        *(f'{{"a": {value}, "b": 2}}' for value in ["1.5", "1e3", "-0", "01", "[]", "NaN", "-"]),
        *(f'{{"a": "{text}", "b": 2}}' for text in ["\\ud83d", "\\u00g0", "\\x", "\t", "\\"]),
    ],
)
def test_anything_else_is_left_to_the_full_parser(second):
    assert columns_in(f'{{"a": 1, "b": 2}}\n{second}\n'.encode()) is None


def test_damaged_lines_are_never_misread():
    rng, line = random.Random(0), b'{"a": -10, "b":"x\\n\\u00e9\\ud83d\\ude00","c": null }\n'
    read = 0
    for _ in range(5000):
        run = bytearray(line * 2)
        for at in rng.sample(range(len(run) - 2), 2):
            run[at : at + rng.randrange(2)] = rng.choice([b"", *map(str.encode, '"\\{},:01 \nue')])
        if found := columns_in(bytes(run)):
            assert found == expected(bytes(run))
            read += 1
    assert read > 50
