"""Messages on stderr, in which users' text stays text."""

import click

from corpusstore.display import inert


def say(message: str) -> None:
    click.echo(inert(message), err=True)
