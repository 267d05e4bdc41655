"""The `corpusstore` program, and how it ends when something is wrong."""

import io
import logging
import signal
import sys
from collections import UserDict
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from typing import Any, NoReturn

import click

import corpusstore as cs
from corpusstore.cli.messages import say
from corpusstore.display import make_notice_inert
from corpusstore.errors import CorpusstoreError

_COMMAND_MODULES = {
    "demo": "demo",
    "stages": "build ingest count svd",
    "queries": "neighbours similarity contexts frequency stability spectrum",
    "concordance": "concordance",
    "keywords": "keywords",
    "phrases": "phrases",
    "fields": "fields",
    "explore": "explore",
    "compare": "compare",
    "regress": "regress",
    "axes": "axis weat",
    "evaluate": "evaluate",
    "pipelines": "run",
    "export": "export",
    "importing": "import",
    "maintenance": "ls info verify rm clean copy",
    "catalog": "catalog",
}


class _Commands(UserDict[str, Any]):
    """Holds each command's module, and imports that only when the command is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"corpusstore.cli.{self.data[name]}")
        return getattr(module, f"{name}_" if iskeyword(name) else name)


@click.group(
    commands=_Commands(
        {name: module for module, names in _COMMAND_MODULES.items() for name in names.split()}
    ),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(package_name="corpusstore")
@click.pass_context
def program(context: click.Context) -> None:
    """Word co-occurrence counts, PPMI weights and SVD word vectors from large corpora.

    Start with `corpusstore demo`, or `corpusstore build FILE...` on your own text.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command. A mistake gives one line and status 2."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cleans up, as Ctrl-C does.
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    logging.getLogger("corpusstore").addFilter(make_notice_inert)
    try:
        # On Windows, Click would expand even quoted patterns, and words such as "free*".
        options: dict[str, Any] = {"standalone_mode": False, "windows_expand_args": False}
        with cs.within_address_limit():  # This must come before anything imports NumPy.
            status = program.main(arguments, "corpusstore", **options)
        sys.exit(status or 0)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "corpusstore"
        say(f"Error: {' '.join(error.format_message().split())} See: {command} --help")
    except (CorpusstoreError, OSError) as error:
        say(f"Error: {error}")
    except click.Abort as stop:
        if isinstance(stop.__cause__, EOFError):  # Click takes any for the end of a user's answer.
            raise stop.__cause__ from None
        say("Interrupted. Finished results are kept.")
        sys.exit(130)
    sys.exit(2)
