"""Prints docs/settings.md from the declarations: python docs/settings_page.py > docs/settings.md"""

from dataclasses import fields

from corpusstore import settings

print("# Settings\n")
print("In Python, `--min-count 2` is `min_count=2`. `docs/settings_page.py` writes this page.")
for group in settings.Settings.__subclasses__():
    print(f"\n## {group.title}\n\n| Option | Values | Meaning |\n|---|---|---|")
    for setting in fields(group):
        kind = setting.metadata["kind"]
        values = "a switch" if kind is settings.FLAG else kind.expected
        print(f"| `{settings.option(setting.name)}` | {values} | {settings.describe(setting)} |")
