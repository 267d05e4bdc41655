"""Users' words in CSV, where they stay text."""

import re

# With its own apostrophes, so that taking one away on import gives the word back.
_FORMULA = re.compile(r"'*[-=+@\t\r]")
_SEPARATOR = re.compile(r'[",;\s]')
ESCAPED = f"^'({_FORMULA.pattern})"


def csv_field(text: str) -> str:
    """`text` as one CSV field, which no spreadsheet takes for a formula."""
    # A concordance has millions of fields, most of which the first test of each pair settles.
    if not text[:1].isalnum() and _FORMULA.match(text):
        text = "'" + text
    needs_quotes = " " in text or _SEPARATOR.search(text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
