"""The whole way from text to a score, on files that come with the `demo` extra."""

from typing import Any

from corpusstore.api.handles import Vectors
from corpusstore.api.stages import build
from corpusstore.api.store import StoreLike, open_store
from corpusstore.settings import Resources, takes

NAME = "demo"
WORDS = ("war", "music", "three")
TASK = "wordsim353"


@takes(Resources)
def demo(store: StoreLike | None = None, **settings: Any) -> Vectors:
    """Build vectors from a small sample of Wikipedia, under the name "demo".

    >>> demo().neighbours("war")
    """
    return build(open_store(store), "wikipedia-sample", name=NAME, rank=100, **settings)
