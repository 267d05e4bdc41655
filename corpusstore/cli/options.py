"""Command-line options, made from the declared settings."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.completion import complete_corpus, complete_split
from corpusstore.cli.messages import say
from corpusstore.cli.output import FORMATS, Output, show
from corpusstore.errors import SettingError

# The groups of settings behind each kind of result.
WEIGHT_GROUPS = "count", "weight"
FACTOR_GROUPS = *WEIGHT_GROUPS, "svd"
VECTOR_GROUPS = *FACTOR_GROUPS, "view"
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
limit_option = click.option(
    "-n",
    metavar="N|all",
    callback=lambda _context, _option, n: n and (int(n) if n.isdecimal() else n.lower()),
    help="How many to show. Default: 20.",
)
regroup_option = click.option(
    "--regroup",
    is_flag=True,
    help="Take the word's uses as the stored counts read them, and let --split-by and --where "
    "divide those, with no count of their own.",
)
cluster_option = click.option(
    "--cluster",
    metavar="FIELD",
    help="The unit of chance, such as author, where documents that share it are not independent. "
    "Default: the document.",
)


@dataclass(frozen=True)
class Call:
    """What every command is given: the store, the settings that were typed, the output format."""

    store: cs.Store
    settings: dict[str, Any]
    output: str

    def only(self, *groups: str) -> dict[str, Any]:
        names = {each.name for each in cs.list_settings(*groups)}
        return {name: value for name, value in self.settings.items() if name in names}

    @property
    def quiet(self) -> bool:
        return bool(self.settings.get("quiet"))

    def say(self, message: str) -> None:
        if not self.quiet:
            say(message)

    def show(self, answer: cs.Answer, right: Collection[str] = ()) -> None:
        show(answer, self.output, right)


class _Option(click.Option):
    section = "Options"


class _Command(click.Command):
    """Lists its options by section, as there are many, and lets none of them be lost."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last value of an option that is given twice."""
        *_, typed = self.make_parser(ctx).parse_args(list(args))
        for each, times in Counter(typed).items():
            if times > 1 and _takes_one_value(each) and not ctx.resilient_parsing:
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


def option(name: str) -> str:
    """How the parameter `name` of the running command is typed."""
    parameters = click.get_current_context().command.params
    return next(each.opts[0] for each in parameters if each.name == name)


def _option(setting: cs.Setting, selects: bool) -> _Option:
    name = setting.option
    more: dict[str, Any] = {"metavar": setting.placeholder}
    if setting.is_flag:
        if selects:
            name += f"/--no-{name.removeprefix('--')}"
        # None stands for "not given", which a query reads as "as it was built".
        more = {"is_flag": True, "default": None}
    if setting.is_path:
        more["type"] = PATH
    if separator := setting.separator:
        more["multiple"] = True
        more["callback"] = lambda _, __, values: separator.join(values) if values else None
    if names := setting.choices:
        more["shell_complete"] = lambda _, __, typed: [n for n in names if n.startswith(typed)]
    made = _Option([name], help=setting.help, **more)
    made.section = _CHOOSING if selects else setting.title
    return made


def _protect_inputs(output: str, arguments: list[Any]) -> None:
    """--output replaces its file, which must not be one that the command reads."""
    if output in FORMATS or not os.path.exists(path := os.path.expanduser(output)):
        return
    every = [it for each in arguments for it in (each if isinstance(each, tuple) else [each])]
    texts = [each for each in every if isinstance(each, str)]
    # Several word lists are joined by commas.
    for name in map(os.path.expanduser, [*texts, *",".join(texts).split(",")]):
        if os.path.exists(name) and Path(name).samefile(path):
            raise SettingError(f"This command reads {output}; give --output another file.")


def command(
    *groups: str, selecting: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes the settings of `groups`, and selects by those of `selecting`."""
    # A preset reaches as far as the SVD, so it goes wherever that stage's settings do.
    groups, selecting = (it + ("preset",) * ("svd" in it) for it in (groups, selecting))
    declared = {group: cs.list_settings(group) for group in (*groups, *selecting, "resources")}
    every = [setting for settings in declared.values() for setting in settings]

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(store: str | None, output: str, catalog: tuple[str, ...], **values: Any) -> None:
            typed = {each.name: values.pop(each.name) for each in every}
            chosen = {
                it.name: it.parse(typed[it.name]) for it in every if typed[it.name] is not None
            }
            _protect_inputs(output, [*values.values(), *typed.values()])
            with cs.use_catalogs(*catalog):
                function(Call(cs.open_store(store), cs.expand_preset(chosen), output), **values)

        made = click.command(function.__name__.rstrip("_"), _Command)(run)
        for group, settings in declared.items():
            made.params += [_option(setting, group in selecting) for setting in settings]
        where = (
            "A folder or s3://BUCKET/PATH, or to read only: an HDF5 file, a URL or a catalog name. "
            "Default: $CORPUSSTORE, or ./corpusstore.zarr."
        )
        for common in (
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
            common.section = declared["resources"][0].title
            made.params.append(common)
        return made

    return decorate
