"""A small corpus, and the explorer as a user starts it.

Run as a program, it checks that the installed package goes from raw files to the first page.
"""

import json
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

HOSTILE = "</title></svg>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"
AUTHORS = "Austen", HOSTILE, "=cmd|' /C calc'!A0"
WORDS = {
    "sea": ["ship", "sail", "wave", "harbour", "storm"],
    "sky": ["rocket", "orbit", "moon", "star", "launch"],
}
fetch = build_opener(ProxyHandler({})).open


def write_corpus(folder):
    """Twelve documents of 1900 to 1911. "craft" is used of the sea in six, and then of the sky."""
    rng, lines = random.Random(0), []
    for number in range(12):
        sentences = [
            " ".join(rng.choices(words, k=6) + ["craft"] * ((topic == "sky") == (number > 5)))
            for _ in range(8)
            for topic, words in WORDS.items()
        ]
        sentences += [
            "אמר המלך שלום עליכם היום",
            "我们 喜欢 大海",
            "Then 1 < 2 & ship > sail {{7*7}}.",
        ]
        about = {"year": 1900 + number, "author": AUTHORS[number % 3]}
        lines.append(json.dumps({"text": "\n\n".join(sentences), **about}))
    folder.mkdir()
    (folder / "voyages.jsonl").write_text("\n".join([*lines, "{broken"]), "utf-8")
    return folder


@contextmanager
def serving(folder, *options, env=None):
    """The process, and the address that it prints."""
    command = [sys.executable, "-m", "corpusstore", "explore", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=env) as it:
        try:
            yield it, it.stdout.readline().strip()
        finally:
            it.terminate()


def serving_voyages(folder):
    write_corpus(folder / "voyages")
    return serving(folder, "voyages", "--skip-bad", "--rank=14", "--memory=1200MB", "--no-browser")


def last_message(lines):
    return json.loads(lines.splitlines()[-1])["html"]


def check_first_page(address):
    assert "<h1><bdi>voyages</bdi></h1>" in fetch(address).read().decode()
    assert "--paper" in fetch(f"{address}static/explorer.css").read().decode()
    assert "harbour" in last_message(fetch(f"{address}panel/overview/commonest").read())
    assert "<svg" in last_message(fetch(f"{address}panel/word/frequency?q=ship&by=year").read())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with serving_voyages(Path(scratch)) as (_, printed):
            check_first_page(printed)
        print("The explorer went from raw files to its first page.")
