"""All that a browser can say: a few named and bounded values, of which none is ever a path."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import corpusstore as cs
from corpusstore.errors import SettingError

# The choice of sides that compares all splits with each other.
ALL_SPLITS = "(all)"
MAX_LENGTH = 2000
_MEASURES = next(each.choices for each in cs.list_settings("weight") if each.name == "measure")

# The last three are text, for which a form offers what the corpus's metadata allow.
Kind = Literal["text", "number", "choice", "grouping", "split", "field"]


@dataclass(frozen=True)
class Parameter:
    """A part of a page's address, and the control that sets it.

    `keyword` is what the public interface calls it, and so how its messages name it. `choices` go
    from values to their labels, and the first is the default.
    """

    label: str
    kind: Kind = "text"
    keyword: str | None = None
    hint: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    least: int = 1
    most: int = 1000

    def check(self, value: str) -> None:
        if len(value) > MAX_LENGTH:
            raise SettingError(f"“{self.label}” has over {MAX_LENGTH:,} characters; shorten it.")
        if self.kind == "choice" and value not in self.choices:
            listed = ", ".join(filter(None, self.choices))
            raise SettingError(f"“{self.label}” cannot be {value!r:.40}; choose from: {listed}.")
        if self.kind == "number" and not (
            value.isdecimal() and self.least <= int(value) <= self.most
        ):
            raise SettingError(
                f"“{self.label}” must be a whole number from {self.least} to {self.most:,}."
            )


PARAMETERS = {
    "q": Parameter("Word or phrase", hint="Use * for any letters, and a|b for either word."),
    "word1": Parameter("One word"),
    "word2": Parameter("Another word"),
    "words": Parameter("Words", hint="Put commas between them."),
    "minus": Parameter("From", keyword="minus", hint="Words for one end, such as he, him"),
    "plus": Parameter("To", keyword="plus", hint="Words for the other, such as she, her"),
    "near": Parameter("Near the word", keyword="near"),
    "by": Parameter("Split by", "grouping", "split_by"),
    "where": Parameter(
        "Only documents where", keyword="where", hint="As in genre=poetry or year=1850..1899"
    ),
    "split": Parameter("Split", "split", "split", choices={"": "Every split"}),
    "against": Parameter("Against", "split", "against", choices={"": "The rest"}),
    "a": Parameter("Compare", "split", choices={ALL_SPLITS: "All splits"}),
    "b": Parameter("With", "split", choices={"": "Each other"}),
    "cluster": Parameter(
        "Unit of chance",
        "field",
        "cluster",
        "Such as author, if documents go together",
        {"": "The document"},
    ),
    "measure": Parameter(
        "Collocates by",
        "choice",
        "measure",
        choices={"": "The default"} | {name: name for name in _MEASURES},
    ),
    "min_pairs": Parameter("Fewest pairs", "number", "min_pairs", "Of a collocate; 5 by default"),
    "order": Parameter(
        "Order",
        "choice",
        choices={
            "": "As in the text",
            "random": "A random sample",
            "left": "By the words before",
            "right": "By the words after",
            "word": "By the hit",
        },
    ),
    "sort": Parameter(
        "Rank by",
        "choice",
        "sort",
        choices={
            "": "Keyness",
            "log-ratio": "Log Ratio",
            "log-likelihood": "Log-likelihood",
            "simple-maths": "Simple maths",
        },
    ),
    "used": Parameter("Words used", "choice", choices={"": "More often", "less": "Less often"}),
    "uses": Parameter("Uses", "choice", choices={"": "All", "counted": "Those that were counted"}),
    "n": Parameter("How many", "number", "n", most=5000),
    "at": Parameter("Position", "number", "at", least=0, most=2**62),
}


def read_parameters(typed: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    """Those of `names` that have a value. Whatever else an address holds is never looked at."""
    values = {name: value for name in names if (value := typed.get(name, "").strip())}
    for name, value in values.items():
        PARAMETERS[name].check(value)
    return values
