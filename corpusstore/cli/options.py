"""Command-line options, made from the declared settings."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import Field, dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from corpusstore import settings
from corpusstore.api.handles.results import flatten
from corpusstore.api.store import Store, open_store
from corpusstore.catalog.names import using
from corpusstore.cli.completion import complete_corpus, complete_split
from corpusstore.cli.messages import say
from corpusstore.cli.output import FORMATS, Output, holds_source, show
from corpusstore.errors import SettingError
from corpusstore.queries.records import Record
from corpusstore.settings import Resources, Settings
from corpusstore.settings.conditions import FIELDS, WHERE
from corpusstore.settings.kinds import FILE, WORDS
from corpusstore.storage.location import DEFAULT_ADDRESS, STORE_VARIABLE

# Options of these kinds may be repeated.
_JOINERS = {WHERE: ";", FIELDS: ",", WORDS: ","}
_CHOOSING = "Choosing among stored results"
# Lets a shell complete paths. It checks nothing, as a URL or a catalog name may stand for one.
PATH = click.Path(readable=False)


corpus_option = click.option(
    "--corpus",
    metavar="NAME|KEY",
    help="The corpus, if there are several, or a result's key from ls.",
    shell_complete=complete_corpus,
)
corpora_option = click.option(
    "--corpus",
    "corpora",
    metavar="NAME|KEY",
    multiple=True,
    callback=lambda _context, _option, names: tuple(dict.fromkeys(names)),
    help="A corpus, or a result's key from ls; repeat it for several.",
    shell_complete=complete_corpus,
)
split_option = click.option(
    "--split", metavar="LABEL", help="Only this split.", shell_complete=complete_split
)
splits_option = click.option(
    "--split",
    metavar="LABEL",
    multiple=True,
    callback=lambda _context, _option, labels: labels or None,
    help="Only this split; repeat it for several. Default: every split.",
    shell_complete=complete_split,
)


@dataclass(frozen=True)
class Call:
    """What every command is given: the store, the settings that were typed, the output format."""

    store: Store
    settings: dict[str, Any]
    output: str

    def only(self, *groups: type[Settings]) -> dict[str, Any]:
        return settings.given(self.settings, *groups)

    @property
    def quiet(self) -> bool:
        return bool(self.settings.get("quiet"))

    def say(self, message: str) -> None:
        if not self.quiet:
            say(message)

    def answer(self, records: Iterable[Record], source: str, right: Collection[str] = ()) -> None:
        """Show an answer with its source, which goes to stderr if the format cannot hold it."""
        show(records, self.output, right, source)
        if not holds_source(self.output):
            say(f"Source: {source}")


class _Option(click.Option):
    section = "Options"


class _Command(click.Command):
    """Lists its options by section, as there are many, and lets none of them be lost."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last value of an option that is given twice."""
        *_, typed = self.make_parser(ctx).parse_args(list(args))
        for each, times in Counter(typed).items() if not ctx.resilient_parsing else ():
            if times > 1 and _takes_one_value(each):
                raise click.UsageError(f"{each.opts[0]} takes one value; give it once.", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                if title == _CHOOSING:
                    _write_names(formatter, [usage.split()[0] for usage, _ in records])
                else:
                    formatter.write_dl(records)


def _takes_one_value(parameter: click.Parameter) -> bool:
    if not isinstance(parameter, click.Option) or parameter.multiple:
        return False
    # A flag that has no opposite says the same each time.
    return bool(parameter.secondary_opts) or not parameter.is_flag


def _write_names(formatter: click.HelpFormatter, options: list[str]) -> None:
    """In full, these would push a command's own options off the screen."""
    text = (
        "One that is left out is as in the corpus's last build. "
        f"`corpusstore svd --help` describes them: {', '.join(options)}."
    )
    indent = " " * formatter.current_indent
    for line in textwrap.wrap(text, formatter.width - len(indent), break_on_hyphens=False):
        formatter.write(f"{indent}{line}\n")


def _option(setting: Field[Any], selects: bool) -> _Option:
    name, kind = settings.option(setting.name), setting.metadata["kind"]
    text = settings.describe(setting)
    if selects:
        text = text.partition(" Default: ")[0]
    # None stands for "not given", which a query reads as "as it was built".
    if kind is settings.FLAG:
        negative = "/" + settings.format_option(setting.name, False) if selects else ""
        return _Option([name + negative], is_flag=True, default=None, help=text)
    more: dict[str, Any] = {"type": PATH} if kind in (FILE, WORDS) else {}
    if joiner := _JOINERS.get(kind):
        more["multiple"] = True
        more["callback"] = lambda _, __, values: joiner.join(values) if values else None
    if kind.names:
        more["shell_complete"] = lambda _, __, typed: [n for n in kind.names if n.startswith(typed)]
    return _Option([name], metavar=kind.placeholder, help=text, **more)


def _protect_inputs(output: str, arguments: list[Any]) -> None:
    """--output replaces its file, which must not be one that the command reads."""
    if output in FORMATS or not os.path.exists(path := os.path.expanduser(output)):
        return
    texts = [each for each in flatten(arguments) if isinstance(each, str)]
    # Several word lists are joined by commas.
    for name in map(os.path.expanduser, [*texts, *",".join(texts).split(",")]):
        if os.path.exists(name) and Path(name).samefile(path):
            raise SettingError(f"This command reads {output}; give --output another file.")


def command(
    *groups: type[Settings], selecting: tuple[type[Settings], ...] = ()
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes the settings of `groups`, and selects by those of `selecting`."""
    every: tuple[type[Settings], ...] = *groups, *selecting, Resources

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(store: str | None, output: str, catalog: tuple[str, ...], **values: Any) -> None:
            typed = {each.name: values.pop(each.name) for group in every for each in fields(group)}
            chosen = settings.given(typed, *every)
            _protect_inputs(output, [*values.values(), *typed.values()])
            with using(catalog):
                function(Call(open_store(store), chosen, output), **values)

        made = click.command(function.__name__.rstrip("_"), _Command)(run)
        for group in every:
            for setting in fields(group):
                option = _option(setting, group in selecting)
                option.section = _CHOOSING if group in selecting else group.title
                made.params.append(option)
        where = (
            "A folder or s3://BUCKET/PATH, or to read only: an HDF5 file, a URL or a catalog name. "
            f"Default: ${STORE_VARIABLE}, or ./{DEFAULT_ADDRESS}."
        )
        for option in (
            _Option(["--store"], type=PATH, metavar="PATH", help=where),
            _Option(
                ["--catalog"],
                type=PATH,
                multiple=True,
                metavar="PATH|URL",
                help="Another catalog of names. Default: $CORPUSSTORE_CATALOG.",
            ),
            _Option(
                ["--output"],
                type=Output(),
                default="table",
                help="How to print results, or a .csv, .json or .xlsx file to hold them.",
            ),
        ):
            option.section = Resources.title
            made.params.append(option)
        return made

    return decorate
