import json
import re
import subprocess
import sys
from importlib import import_module

import pytest
from advice.cases import CASES
from advice.files import FILES
from advice.following import User

CURES = [
    pytest.param(case, cure, id=f"{subject}: {case.mistake} ({number})")
    for subject, cases in CASES.items()
    for case in cases
    for number, cure in enumerate(case.cures, 1)
]


@pytest.mark.parametrize(("case", "cure"), CURES)
def test_following_the_advice_gives_the_right_result(case, cure, tmp_path, monkeypatch, request):
    if cure.like:
        right = User(case, tmp_path / "clean", request).answer(cure.like)
        assert right, "An empty answer would prove nothing."
    else:
        right = cure.columns or cure.returns
    for name, value in case.patch.items():
        module, _, constant = name.rpartition(".")
        monkeypatch.setattr(import_module(f"corpusstore.{module}"), constant, value)
    user = User(case, tmp_path / "user", request)
    user.make_mistake()
    answer = user.answer(cure.steps)
    if cure.columns:
        answer = {name: [record[name] for record in answer] for name in cure.columns}
    assert answer == right


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces ulimit -v")
def test_the_advised_limit_on_address_space_is_enough(tmp_path):
    def build(limit):
        script = f'ulimit -v {limit} && "$0" -m corpusstore build pets.txt --quiet --output json'
        return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)

    (tmp_path / "pets.txt").write_text(FILES["pets.txt"])
    refused = build(400_000)
    assert refused.returncode == 2
    (advised,) = re.fullmatch(
        r"Error: .*raise that limit to (\d+) or more.\n", refused.stderr
    ).groups()
    built = build(advised)
    assert built.returncode == 0, built.stderr
    assert [each["targets"] for each in json.loads(built.stdout)[1:]] == [5, 5]
