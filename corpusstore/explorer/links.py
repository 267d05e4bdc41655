"""The addresses of pages. They are relative, so no page holds the explorer's secret."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import corpusstore as cs
from corpusstore.explorer.views import PAGES, Asked, Page


@dataclass(frozen=True)
class Links:
    """Those from a page. A saved page, which is not `live`, has None for each."""

    page: Page
    asked: Asked
    live: bool = True

    def to(self, page: str, **values: Any) -> str | None:
        """Another page, about the same corpus, splits and documents."""
        kept = {name: self.asked.get(name) for name in ("by", "where")}
        return self._address(page, kept | values) if PAGES[page].is_offered(self.asked) else None

    def same(self, before: str = "", after: str = "", **changes: Any) -> str | None:
        """This page with some changes, or with `before` and `after` its name, a form of it."""
        return self._address(before + self.page.name + after, {**self.asked.values, **changes})

    def word(self, word: str) -> str | None:
        return self.to("word", q=cs.literal_pattern(word))

    def passages(self, pattern: str, split: str | None = None, **values: Any) -> str | None:
        return self.to(
            "passages", q=pattern, split=split if self.asked.is_split else None, **values
        )

    def uses(self, word: str, split: str | None = None) -> str | None:
        return self.passages(cs.literal_pattern(word), split)

    def pairs(self, context: str, split: str) -> str | None:
        """The passages in which the page's word stands near a context."""
        address = self.passages(self.asked.values["q"], split, near=cs.literal_pattern(context))
        return address if self.asked.can("near") else None

    def counted(self, pattern: str, split: str | None = None) -> str | None:
        """The passages behind a model's figure, which may rest on only some of the text."""
        return self.passages(pattern, split, uses="counted" if self.asked.can("near") else None)

    def counted_uses(self, word: str, split: str | None = None) -> str | None:
        return self.counted(cs.literal_pattern(word), split)

    def _address(self, path: str, values: dict[str, Any]) -> str | None:
        given = {name: value for name, value in values.items() if value not in (None, "")}
        query = urlencode(given | {"corpus": self.asked.corpus}, safe=":,*")
        return f"{path}?{query}" if self.live else None
