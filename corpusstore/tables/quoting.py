"""Users' words in CSV, where they stay text."""

import re

# With its own apostrophes, so that taking one away on import gives the word back.
_FORMULA = re.compile(r"'*[-=+@\t\r]")
ESCAPED = f"^'({_FORMULA.pattern})"


def csv_field(text: str) -> str:
    """`text` as one CSV field, which no spreadsheet takes for a formula."""
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text
