"""A result's splits, of which there may be thousands, as readers that do not pile up."""

from collections.abc import Callable, Sequence
from typing import Any


class Parts[Part](Sequence[Part]):
    """Makes a split's reader anew each time, so that what it caches goes when a loop moves on."""

    def __init__(self, sources: Sequence[Any], make: Callable[[Any], Part]) -> None:
        self._sources, self._make = sources, make
        for source in sources:
            make(source)  # Reads nothing, and refuses a view that some split cannot give.

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._sources[index]
        return Parts(chosen, self._make) if isinstance(index, slice) else self._make(chosen)
