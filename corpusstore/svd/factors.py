"""Reading stored factors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.blocks import Block
from corpusstore.storage.results import Result


@dataclass(frozen=True)
class SplitFactors:
    """One split's U and s. U has a row for each target in `rows`."""

    result: Result
    layout: dict[str, Any]

    @property
    def label(self) -> str:
        return self.layout["label"]

    @property
    def rank(self) -> int:
        return self.layout["rank"]

    @property
    def blocks(self) -> list[Block]:
        return self.layout["u"]

    def vector(self, name: str) -> NDArray[Any]:
        return self.result.read(self.layout["summary"], name)

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        return self.vector("row")

    @cached_property
    def norms(self) -> NDArray[np.float64]:
        """Of each weighted row, before the SVD."""
        return self.vector("norm")

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Of every target, with or without a row."""
        return self.vector("frequency")

    def u(self, block: Block) -> NDArray[Any]:
        return self.result.read(block, "u")


def split_factors(result: Result) -> list[SplitFactors]:
    return [SplitFactors(result, layout) for layout in result.layout["splits"]]
