"""Prints docs/settings.md from the declarations: python docs/settings_page.py > docs/settings.md"""

from itertools import groupby
from operator import attrgetter

import corpusstore as cs

print("# Settings\n")
print("In Python, `--min-count 2` is `min_count=2`. `docs/settings_page.py` writes this page.")
for title, settings in groupby(cs.list_settings(), attrgetter("title")):
    print(f"\n## {title}\n\n| Option | Values | Meaning |\n|---|---|---|")
    for setting in settings:
        values = "a switch" if setting.is_flag else setting.expected
        cells = f"`{setting.option}`", values, setting.help
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|")
