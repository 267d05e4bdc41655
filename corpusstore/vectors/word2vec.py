"""The word2vec text format."""

import re
from collections.abc import Sequence
from typing import TextIO

from corpusstore.vectors.view import SplitVectors


def write_word2vec(file: TextIO, words: Sequence[str], vectors: SplitVectors) -> None:
    """A line of `rows dims`, then each word that has a vector, commonest first."""
    names = _without_spaces(words)
    file.write(f"{sum(len(targets) for targets, _ in vectors)} {vectors.dims}\n")
    line = "%s" + " %.8g" * vectors.dims + "\n"
    for targets, block in vectors:
        file.writelines(
            line % (names[target], *row.tolist())
            for target, row in zip(targets, block, strict=True)
        )


def _without_spaces(words: Sequence[str]) -> list[str]:
    """Spaces end a word in this format, so they become underscores; more of them avoid a clash."""
    taken, names = set(words), []
    for word in words:
        name = re.sub(r"\s", "_", word)
        while name != word and name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
