"""What a shell offers from the store, once the start of a name has been typed."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress

import click

import corpusstore as cs
from corpusstore.errors import CorpusstoreError


def complete_corpus(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    with suppress(CorpusstoreError):
        return _offered(cs.open_store(context.params.get("store")).names, typed)
    return []


def complete_split(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    corpora = context.params.get("corpus") or context.params.get("corpora") or None
    with suppress(CorpusstoreError):
        results = cs.open_store(context.params.get("store")).info(corpora)
        return _offered({label for each in results for label in each.get("splits", ())}, typed)
    return []


def _offered(stored: Iterable[str], typed: str) -> list[str]:
    """Zsh and Fish quote what they insert. Bash would take a name for part of the command."""
    matches = sorted(name for name in stored if name.startswith(typed) and name.isprintable())
    if os.environ.get("_CORPUSSTORE_COMPLETE") == "bash_complete":
        return list(map(shlex.quote, matches))
    return matches
