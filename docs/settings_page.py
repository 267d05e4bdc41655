"""Prints docs/settings.md from the declarations: python docs/settings_page.py > docs/settings.md"""

from dataclasses import fields

from corpusstore import settings
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import scoring
from corpusstore.tasks.kinds import TaskSettings
from corpusstore.text.settings import IngestSettings

GROUPS = (
    *(IngestSettings, settings.CountSettings, WeightSettings),
    *(settings.SvdSettings, settings.ViewSettings, scoring.SweepSettings),
    *(scoring.ModelSettings, scoring.ScoreSettings, TaskSettings, settings.Resources),
)
assert set(GROUPS) == set(settings.Settings.__subclasses__())

print("# Settings\n")
print("In Python, `--min-count 2` is `min_count=2`. `docs/settings_page.py` writes this page.")
for title in dict.fromkeys(group.title for group in GROUPS):
    print(f"\n## {title}\n\n| Option | Values | Meaning |\n|---|---|---|")
    for setting in (each for group in GROUPS if group.title == title for each in fields(group)):
        kind = setting.metadata["kind"]
        values = "a switch" if kind is settings.FLAG else kind.expected
        cells = f"`{settings.option(setting.name)}`", values, settings.describe(setting)
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|")
