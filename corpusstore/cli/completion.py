"""What a shell offers from the store, once the start of a name has been typed."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress

import click

from corpusstore.api.store import open_store
from corpusstore.errors import CorpusstoreError
from corpusstore.storage import names


def complete_corpus(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    with suppress(CorpusstoreError):
        return _offered(names.current(open_store(context.params.get("store")).location), typed)
    return []


def complete_split(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    corpora = context.params.get("corpus") or context.params.get("corpora") or None
    with suppress(CorpusstoreError):
        results = open_store(context.params.get("store")).info(corpora)
        return _offered({label for each in results for label in each.get("splits", ())}, typed)
    return []


def _offered(stored: Iterable[str], typed: str) -> list[str]:
    """Zsh and Fish quote what they insert. Bash would take a name for part of the command."""
    matches = sorted(name for name in stored if name.startswith(typed) and name.isprintable())
    if os.environ.get("_CORPUSSTORE_COMPLETE") == "bash_complete":
        return list(map(shlex.quote, matches))
    return matches
