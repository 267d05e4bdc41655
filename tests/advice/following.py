"""How a case is written, and the user who makes its mistake and follows the advice.

A step is one of these, and " && " joins several:

    count pets --window 2    a command line, without the program's name
    !! --skip-bad            the mistaken command again, with more arguments
    >>> cs.count(...)        a Python expression
    damage("counts")         a function, which is given the user

`{0}`, `{1}` and so on stand for the parts of the real message that the case marks with «».
"""

import io
import json
import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
from advice.files import FILES
from systems import split_command

import corpusstore as cs
from corpusstore.cli.main import main


class Cure:
    """Steps that follow one alternative of the advice, and the right answer of the last step.

    That answer is what the steps `like` give in a clean folder, what a Python step `returns`, or
    the `columns` of the command's table, with numbers rounded to four places.
    """

    def __init__(self, *steps, like=None, returns=None, **columns):
        assert sum([like is not None, returns is not None, bool(columns)]) == 1
        self.steps, self.like = split_steps(steps), like and split_steps(like)
        self.returns, self.columns = returns, columns


class Case:
    """Steps of which the last is a mistake, the whole message for it, and a cure for each advice.

    In the message, … matches any text. `files` are written beside those of `files.py`, and
    `patch` lowers limits that a small test could not reach.
    """

    def __init__(self, steps, message, *cures, files=None, patch=None):
        *self.before, self.mistake = split_steps(steps)
        self.message, self.cures = message, cures
        self.files, self.patch = FILES | (files or {}), patch or {}

    @property
    def pattern(self):
        return re.escape(self.message).replace("…", ".*?").replace("«", "(").replace("»", ")")


def split_steps(steps):
    steps = [steps] if isinstance(steps, str) else steps
    parts = (step.split(" && ") if isinstance(step, str) else [step] for step in steps)
    return [part for each in parts for part in each]


class User:
    """Works in a new folder, where a file appears when a step first names it."""

    def __init__(self, case, folder, request):
        self.case, self.request = case, request
        self.monkeypatch, self.capsys = map(request.getfixturevalue, ["monkeypatch", "capsys"])
        self.advice, self.unwritten = (), dict(case.files)
        # What Python steps can use. Functions add to it, also the {url} and {key} of commands.
        self.names = {"cs": cs, "Path": Path, "read_csv": pd.read_csv}
        folder.mkdir()
        self.monkeypatch.chdir(folder)

    def make_mistake(self):
        for step in self.case.before:
            self.take(step)
        message = self.take(self.case.mistake, is_mistake=True)
        match = re.fullmatch(self.case.pattern, message)
        assert match, f"The message is now: {message}"
        self.advice = match.groups()

    def answer(self, steps):
        """What the last of `steps` gives: a Python value, or a command's table as records."""
        for step in steps[:-1]:
            self.take(step)
        last = steps[-1].replace("!!", self.case.mistake)
        if last.startswith(">>> "):
            return self.take(last)
        printed = self.take(f"{last} --output json")
        return json.loads(printed, parse_float=lambda number: round(float(number), 4))

    def take(self, step, is_mistake=False):
        if callable(step):
            return step(self)
        step = step.replace("!!", self.case.mistake)
        self.write_files(" ".join([step, *self.advice]))
        if step.startswith(">>> "):
            return self._evaluate(self._filled(step.removeprefix(">>> ")), is_mistake)
        arguments = []
        for word in shlex.split(step):
            is_pasted = re.fullmatch(r"\{\d\}", word)
            arguments += split_command(self._filled(word)) if is_pasted else [self._filled(word)]
        return self._run(arguments[arguments[0] == "corpusstore" :], is_mistake)

    def write_files(self, text):
        """Those that `text` names, those in a folder that it names, and those that they name."""
        named = set(re.findall(r"[\w.-]+", text))
        for name in [name for name in self.unwritten if name.partition("/")[0] in named]:
            path, content = Path(name), self.unwritten.pop(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            if path.suffix == ".yaml":
                self.write_files(content)

    def _filled(self, text):
        text = re.sub(r"\{(\d)\}", lambda match: self.advice[int(match[1])], text)
        return re.sub(r"\{(url|key)\}", lambda match: self.names[match[1]], text)

    def _evaluate(self, expression, is_mistake):
        self.names["store"] = cs.open_store()
        if not is_mistake:
            return eval(expression, self.names)
        with pytest.raises(cs.CorpusstoreError) as raised:
            eval(expression, self.names)
        return str(raised.value)

    def _run(self, arguments, is_mistake):
        # A user who follows advice confirms what it deletes.
        self.monkeypatch.setattr(sys, "stdin", io.StringIO("n\n" if is_mistake else "y\n"))
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main(arguments)
        printed = self.capsys.readouterr()
        assert end.value.code == (2 if is_mistake else 0), f"{shlex.join(arguments)}\n{printed.err}"
        if not is_mistake:
            return printed.out
        (message,) = printed.err.partition("Error: ")[2].splitlines()
        return message
