"""import-linter sees only imports, so these tests check what the front ends do with objects."""

import ast
import re
from pathlib import Path

import corpusstore as cs

ROOT = Path(__file__).parents[2]
ATTRIBUTES = [
    node
    for package in ("cli", "explorer")
    for path in (ROOT / "corpusstore" / package).glob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
    if isinstance(node, ast.Attribute)
]


def test_commands_take_only_public_names_from_the_package():
    used = {node.attr for node in ATTRIBUTES if ast.unparse(node.value) == "cs"}
    assert "open_store" in used
    assert used <= set(cs.__all__)


def test_commands_use_only_the_documented_members_of_public_objects(store):
    vectors = cs.build(store, ["a b c d " * 10], rank=2)
    handles = store.corpus(vectors.name), store.find_counts(), vectors.weights, vectors.factors
    answers = cs.verify.stream(store), cs.concordance.stream(store, "a")
    objects = store, vectors, *handles, *answers, cs.Study(Path())
    members = {name for each in objects for name in dir(each) if not name.startswith("__")}
    page = (ROOT / "docs/python.md").read_text("utf-8")
    internal = members - set(re.findall(r"(?:`|\bstore\.|\bfactors\.)(?=(\w+))", page))
    assert {"result", "location", "labels", "parts"} <= internal
    assert not [ast.unparse(node) for node in ATTRIBUTES if node.attr in internal]
