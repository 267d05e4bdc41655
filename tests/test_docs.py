import re
import subprocess
import sys
from pathlib import Path

from reference import cells

DOCS = Path(__file__).parents[1] / "docs"


def run_examples(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(example, names)
    return names


def test_the_settings_page_is_current():
    printed = subprocess.check_output([sys.executable, DOCS / "settings_page.py"], text=True)
    assert printed == (DOCS / "settings.md").read_text("utf-8")


def test_the_examples_run_and_plain_zarr_reads_the_same_counts():
    counts, plain = run_examples("python.md")["counts"], run_examples("format.md")
    assert list(plain["targets"]) == counts.targets
    assert (plain["matrix"] != counts.to_scipy("0")).nnz == 0
    assert cells(counts, "0")["civil", "war"] > 0
