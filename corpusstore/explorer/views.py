"""The explorer's pages, and the question that each of their panels asks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.explorer.parameters import ALL_SPLITS
from corpusstore.explorer.questions import Question

Row = dict[str, Any]
# The tokens on either side of a hit in a line.
_LINE_WIDTH = 12
# An opened passage has a line that is as wide, by which its hit is found in it.
_PASSAGE = {"passage": 150, "width": 150}


@dataclass(frozen=True)
class Asked:
    """A corpus, what it can answer, the rows that describe its `fields`, and a page's `values`."""

    corpus: str
    abilities: cs.Abilities
    fields: list[Row]
    values: Mapping[str, str]

    def get(self, name: str) -> str | None:
        return self.values.get(name)

    def number(self, name: str, default: int | None = None) -> int | None:
        return int(self.values[name]) if name in self.values else default

    def listed(self, name: str) -> list[str]:
        """Always a list, since the public interface would take a string for a file's name."""
        return list(filter(None, map(str.strip, self.values.get(name, "").split(","))))

    def side(self, label: str) -> str:
        """With the corpus before it, no split can be taken for another corpus."""
        return f"{self.corpus}:{label}"

    def can(self, ability: str) -> bool:
        return ability in self.abilities.can

    @property
    def grouping(self) -> dict[str, str | None]:
        return {"split_by": self.get("by"), "where": self.get("where")}

    @property
    def is_regrouped(self) -> bool:
        """Whether other splits or documents are asked for than those of the stored results."""
        return any(self.grouping.values())

    @property
    def is_split(self) -> bool:
        return self.get("by") != "none" if self.get("by") else len(self.abilities.splits) > 1

    @property
    def can_split(self) -> bool:
        return len(self.abilities.splits) > 1 or any(each["split_by"] for each in self.fields)

    @property
    def has_vectors(self) -> bool:
        return self.can("uses" if self.is_regrouped else "vectors")

    def of_store(self, function: str, *words: str | list[str], **options: Any) -> Question:
        return Question(
            self.corpus, function, words, self.abilities.forms | self.grouping | options
        )

    def of_vectors(self, function: str, *words: str, **options: Any) -> Question:
        return Question(self.corpus, function, words, options, "find_vectors", self.grouping)


@dataclass(frozen=True)
class Panel:
    """One answer, which the macro of its `name` in panels.html lays out.

    If it `draws` a figure, `pattern` gives what a point's row leads to in the text. One that
    `quotes` holds passages. One that `is_of_model` rests on the counts or vectors.
    """

    name: str
    title: str
    about: str
    question: Callable[[Asked], Question]
    is_shown: Callable[[Asked], Any] = lambda _: True
    is_slow: Callable[[Asked], bool] = lambda _: False
    draws: Callable[[Asked], bool] = lambda _: False
    pattern: Callable[[Asked, Row], str] = lambda asked, _: asked.values["q"]
    quotes: bool = False
    is_of_model: bool = False
    empty: str = "Nothing was found."


@dataclass(frozen=True)
class Page:
    """Its form has the `controls`, and folded away the `options`. Only links set `hidden` ones.

    Until it has its `required` values, and two sides if it `needs_splits`, it shows its
    `invitation`, and its form may propose a grouping.
    """

    name: str
    title: str
    panels: tuple[Panel, ...]
    controls: tuple[str, ...]
    options: tuple[str, ...]
    required: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    is_offered: Callable[[Asked], bool] = lambda _: True
    needs_splits: bool = False
    is_about_vectors: bool = False
    proposes_splits: bool = True
    heading: Callable[[Asked], str | None] = lambda asked: asked.get("q")
    invitation: str = ""

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.controls + self.options + self.hidden

    def is_ready(self, asked: Asked) -> bool:
        # Keywords can also set some documents against the others.
        has_rest = "where" in asked.values and not self.is_about_vectors
        has_sides = asked.is_split or has_rest or not self.needs_splits
        return has_sides and all(map(asked.get, self.required))

    def shown(self, asked: Asked) -> list[Panel]:
        return [each for each in self.panels if self.is_ready(asked) and each.is_shown(asked)]


def fields_of(corpus: str) -> Question:
    return Question(corpus, "fields", finder="corpus")


def split_sizes(asked: Asked) -> Question:
    grouping = asked.grouping | {"split_by": asked.get("by") or asked.abilities.split_by}
    return Question(asked.corpus, "split_sizes", (), grouping, "corpus")


def _collocates(asked: Asked) -> Question:
    options = asked.grouping | {"n": asked.number("n", 12), "min_pairs": asked.number("min_pairs")}
    # The model's own measure, PPMI, would put the rarest words first.
    measure = asked.get("measure") or ("log-dice" if asked.can("frequency") else None)
    words, flags = [asked.values["q"]], {"regroup": asked.is_regrouped or None}
    choosing = {"measure": measure}
    return Question(asked.corpus, "contexts", words, options, "find_weights", choosing, flags)


def _may_have_vector(asked: Asked) -> bool:
    """A pattern has none, and a phrase only if the model joined some."""
    typed = asked.values["q"]
    is_plain, is_phrase = cs.literal_pattern(_word_of(typed)) == typed, len(typed.split()) > 1
    return is_plain and (not is_phrase or "phrases" in asked.abilities.settings)


def _word_of(pattern: str) -> str:
    return re.sub(r"\\([*?|])", r"\1", pattern)


def _neighbours(asked: Asked) -> Question:
    return asked.of_vectors("neighbours", _word_of(asked.values["q"]), n=asked.number("n", 12))


def _concordance(asked: Asked, **options: Any) -> Question:
    near = asked.get("near")
    regroup = bool(asked.get("uses") or (near and asked.is_regrouped)) or None
    options = {"split": asked.get("split"), "near": near, "regroup": regroup} | options
    return asked.of_store("concordance", asked.values["q"], **options)


def _lines(asked: Asked) -> Question:
    order = asked.get("order")
    ordering = {"random": True} if order == "random" else {"sort": order}
    return _concordance(asked, n=asked.number("n", 50), width=_LINE_WIDTH, **ordering)


def _keywords(asked: Asked) -> Question:
    chosen = {name: asked.get(name) for name in ("split", "sort")}
    chosen["against"] = asked.side(label) if (label := asked.get("against")) else None
    count = asked.number("n", 30 if asked.get("split") or not asked.is_split else 12)
    return asked.of_store("keywords", **chosen, n=count, negative=bool(asked.get("used")) or None)


def _sides(asked: Asked) -> list[str]:
    return [each for each in (asked.get("a"), asked.get("b")) if each and each != ALL_SPLITS]


def _changes(asked: Asked) -> Question:
    if len(labels := _sides(asked)) == 1:
        raise SettingError("Choose a split on both sides, or compare all splits with each other.")
    words = [asked.listed("words")] if asked.listed("words") else []
    # Given the corpus's name, a comparison might count and factorise what the model left out.
    model = replace(asked, corpus=asked.abilities.vectors_key or asked.corpus)
    return model.of_store(
        "compare_by_name",
        *map(model.side, labels),
        *words,
        split_by=asked.get("by") or asked.abilities.split_by,
        cluster=asked.get("cluster"),
        n=asked.number("n", 20),
    )


def _axis(asked: Asked) -> Question:
    poles = {name: asked.listed(name) for name in ("plus", "minus")}
    return asked.of_vectors("axis", *asked.listed("words"), **poles, cluster=asked.get("cluster"))


def _similarity(asked: Asked) -> Question:
    words = asked.values["word1"], asked.values["word2"]
    return asked.of_vectors("similarity", *words, cluster=asked.get("cluster"))


_OVERVIEW = Page(
    "overview",
    "Overview",
    (
        Panel("contents", "What it holds", "", lambda asked: Question(asked.corpus, "info")),
        Panel(
            "fields",
            "Metadata",
            "Any question can be split by these fields.",
            lambda asked: fields_of(asked.corpus),
            lambda asked: asked.can("fields"),
            empty="The documents have no metadata.",
        ),
        Panel(
            "sizes",
            "Size of each split",
            "Figures from a split with few documents are less certain.",
            split_sizes,
            lambda asked: asked.can("keywords") and any(split_sizes(asked).options.values()),
        ),
        Panel(
            "commonest",
            "Commonest words",
            "",
            lambda asked: asked.of_store(
                "frequency", n=asked.number("n", 12 if asked.is_split else 60)
            ),
            lambda asked: asked.can("keywords"),
        ),
    ),
    controls=("by",),
    options=("where", "n"),
    heading=lambda asked: asked.abilities.name,
)
_WORD = Page(
    "word",
    "Word",
    (
        Panel(
            "frequency",
            "Frequency",
            "How often it occurs in a million tokens.",
            lambda asked: asked.of_store("frequency", asked.values["q"]),
            lambda asked: asked.can("frequency"),
            draws=lambda asked: asked.is_split,
        ),
        Panel(
            "collocates",
            "Collocates",
            "Words that typically stand beside it.",
            _collocates,
            lambda asked: asked.can("near" if asked.is_regrouped else "contexts"),
            is_of_model=True,
            empty="No word stands beside it often enough.",
        ),
        Panel(
            "neighbours",
            "Neighbours",
            "Words that are used in the same kind of context.",
            _neighbours,
            lambda asked: asked.has_vectors and _may_have_vector(asked),
            is_slow=lambda asked: asked.is_split or asked.is_regrouped,
            is_of_model=True,
        ),
        Panel(
            "sample",
            "Passages",
            "A random sample, in the order of the text.",
            lambda asked: _concordance(asked, n=12, width=_LINE_WIDTH, random=True),
            lambda asked: asked.can("concordance"),
            quotes=True,
            empty="No passage holds it.",
        ),
    ),
    controls=("q", "by"),
    options=("where", "measure", "min_pairs", "n"),
    required=("q",),
    proposes_splits=False,
    invitation="Type a word or a phrase, to see how often it occurs and what company it keeps.",
)
_PASSAGES = Page(
    "passages",
    "Passages",
    (
        Panel(
            "lines",
            "Passages",
            "Each hit opens its passage.",
            _lines,
            lambda asked: not asked.get("at"),
            quotes=True,
            empty="No passage holds it.",
        ),
        Panel(
            "passage",
            "One passage",
            "",
            lambda asked: _concordance(asked, at=asked.number("at"), n=1, **_PASSAGE),
            lambda asked: asked.get("at"),
            quotes=True,
            empty="There is no hit at this position.",
        ),
    ),
    controls=("q", "by", "split", "order"),
    options=("near", "where", "n"),
    required=("q",),
    hidden=("at", "uses"),
    proposes_splits=False,
    heading=lambda asked: " near ".join(filter(None, map(asked.get, ("q", "near")))),
    is_offered=lambda asked: asked.can("concordance"),
    invitation="Type a word or a phrase, to read it wherever it occurs.",
)
_SIMILARITY = Page(
    "similarity",
    "Similarity",
    (
        Panel(
            "similarity",
            "Similarity",
            "How alike the two words’ contexts are. By split, the scale is low: near synonyms get "
            "about 0.1, so read each value beside that of the whole corpus.",
            _similarity,
            draws=lambda asked: asked.is_split,
            pattern=lambda _, row: " | ".join(
                map(cs.literal_pattern, (row["word1"], row["word2"]))
            ),
        ),
    ),
    controls=("word1", "word2", "by"),
    options=("where", "cluster"),
    required=("word1", "word2"),
    is_about_vectors=True,
    is_offered=lambda asked: asked.can("vectors"),
    heading=lambda asked: " – ".join(filter(None, map(asked.get, ("word1", "word2")))),
    invitation="Type two words, to see whether they draw together or apart over time, or between "
    "any other parts of the corpus.",
)
_AXIS = Page(
    "axis",
    "Axes",
    (
        Panel(
            "axis",
            "Position on the axis",
            "Higher values lie nearer to the words of “To”, and lower ones to those of “From”.",
            _axis,
            draws=lambda _: True,
            pattern=lambda _, row: cs.literal_pattern(row["word"]),
        ),
    ),
    controls=("words", "minus", "plus", "by"),
    options=("where", "cluster"),
    required=("words", "minus", "plus"),
    is_about_vectors=True,
    is_offered=lambda asked: asked.can("vectors"),
    heading=lambda asked: ", ".join(asked.listed("words")),
    invitation="Give two lists of words that make a contrast, such as poor and rich, to see where "
    "other words lie between them.",
)
_KEYWORDS = Page(
    "keywords",
    "Keywords",
    (
        Panel(
            "keywords",
            "Keywords",
            "The words whose frequency sets a part of the corpus apart.",
            _keywords,
            is_slow=lambda _: True,
            empty="No word stands out.",
        ),
    ),
    controls=("by", "split", "against"),
    options=("where", "used", "sort", "n"),
    is_offered=lambda asked: asked.can("keywords") and asked.can_split,
    needs_splits=True,
    heading=lambda asked: asked.get("split"),
    invitation="Choose how to split the corpus, to find the words that mark each part.",
)
_CHANGES = Page(
    "changes",
    "What changed",
    (
        Panel(
            "changes",
            "Greatest changes first",
            "A distance is about 0 for the same contexts and about 1 for unrelated ones. Only the "
            "passages tell a new meaning from a new topic.",
            _changes,
            is_slow=lambda _: True,
            quotes=True,
        ),
    ),
    controls=("by", "a", "b"),
    options=("words", "where", "cluster", "n"),
    required=("a",),
    is_about_vectors=True,
    is_offered=lambda asked: (
        (asked.can("uses") and asked.can_split)
        or (asked.can("vectors") and len(asked.abilities.splits) > 1)
    ),
    needs_splits=True,
    heading=lambda asked: " against ".join(_sides(asked)),
    invitation="Choose two periods, authors or other splits, to find the words whose use differs "
    "most. This tests every word, which takes a while in a large corpus.",
)
PAGES = {
    page.name: page
    for page in (_OVERVIEW, _WORD, _PASSAGES, _SIMILARITY, _AXIS, _KEYWORDS, _CHANGES)
}
