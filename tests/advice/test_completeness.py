"""Every message in the source that names a command or an option has a case that follows it."""

import ast
import re
from pathlib import Path

import pytest
from advice.cases import CASES

import corpusstore
from corpusstore.cli.main import program

EVERY_CASE = [case for cases in CASES.values() for case in cases]
# The start of each error that no case follows, and why.
EXEMPT = {
    "Several workers died": "It takes a system that kills workers for their memory.",
    "The explorer needs more memory": "tests/explorer/test_workers.py follows it.",
    "The port {port} is not free": "Its cure is to serve without end, as tests/explorer does.",
    "The SVD could not extend": "No matrix is known that brings it about.",
    "{work} needs more memory than `ulimit": "test_following.py follows it in a real process.",
}
# Text that names options and is no error, by the function or constant that holds it.
NOT_ERRORS = {
    "api/maintenance/privacy.py": "EXTRAS",
    "api/maintenance/sharing.py": "_allow_list",
    "cli/demo.py": "demo _program",
    "cli/options.py": "_write_names",
    "matrix/outdated.py": "_REASONS",
    "study/materials.py": "Materials",  # Notes for the report.
}

_COMMANDS = "|".join(program.commands)
_ADVICE = re.compile(
    r"--[a-z{]|\s-[a-z]\b|pip install"
    rf"|(corpusstore |[Rr]un |from `|with `)(({_COMMANDS})\b|\{{(COMMANDS|command))"
    # Options that are filled in.
    r"|\{(option|format_option)\(|(give|add) \{options?\}|set \{\w+_VARIABLE"
    r"|(add|use|with) [\w.(]+(=|\(\))"  # Python's keywords and functions.
)
_HELP_AND_NOTICES = re.compile(
    r"click\.(option|argument)|_Option|declare|variable|(\w+\.)?say|_log\.\w+"
)


def strings_in(node, skipped):
    """The parts of each string, but for docstrings, help, notices and `skipped` definitions."""
    name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else None
    if isinstance(node, ast.JoinedStr):
        yield node.values
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield [node]
    if not (
        getattr(node, "name", name) in skipped
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Call) and _HELP_AND_NOTICES.fullmatch(ast.unparse(node.func)))
    ):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
                yield from strings_in(child, skipped)


def unfollowed(source, skipped=()):
    """The strings that give advice, and match no case's message whatever their fields hold."""
    messages = [re.sub("[«»]", "", case.message) for case in EVERY_CASE]
    for parts in strings_in(ast.parse(source), skipped):
        text = pattern = ""
        for part in parts:
            is_field = isinstance(part, ast.FormattedValue)
            text += f"{{{ast.unparse(part.value)}}}" if is_field else part.value
            pattern += ".*" if is_field else re.escape(part.value)
        is_advice = " " in text and _ADVICE.search(text)  # A bare option is only a name.
        if is_advice and not any(re.search(pattern.removeprefix(".*"), each) for each in messages):
            yield text


def test_every_message_that_gives_a_command_or_an_option_is_followed():
    package = Path(corpusstore.__file__).parent
    found = [
        (name, text)
        for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py"))
        for text in unfollowed(
            (package / name).read_text("utf-8"), NOT_ERRORS.get(name, "").split()
        )
    ]
    lacking = [f"{name}: {text}" for name, text in found if not text.startswith(tuple(EXEMPT))]
    assert not lacking, (
        "No case follows the advice below. Add a Case to a list in tests/advice/cases/: the steps "
        "that make the mistake, the whole message with its commands and options in «», and a "
        "Cure for each of them, with the right answer. tests/advice/following.py explains the "
        "steps.\n" + "\n".join(lacking)
    )
    gone = [start for start in EXEMPT if not any(text.startswith(start) for _, text in found)]
    assert not gone, "These exemptions are no longer needed."


@pytest.mark.parametrize(
    "message",
    [
        '"It is too loud; add --hush."',
        'f"{name} is too loud; run: corpusstore count {name}"',
        "f\"It is too loud; leave out {option('hush')}.\"",
        '"It is too loud; add hush=True."',
    ],
)
def test_a_new_message_is_noticed(message):
    assert len(list(unfollowed(f"raise SettingError({message})"))) == 1


def test_each_part_that_a_case_marks_as_advice_is_followed():
    for case in EVERY_CASE:
        steps = [step for cure in case.cures for step in cure.steps if isinstance(step, str)]
        used = set(map(int, re.findall(r"\{(\d)\}", " ".join(steps))))
        # A function, such as `pip_install`, reads the first part by itself.
        if "«" in case.message and any(map(callable, (s for c in case.cures for s in c.steps))):
            used.add(0)
        assert case.cures, case.message
        assert used == set(range(case.message.count("«"))), case.message
