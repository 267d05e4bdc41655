"""The explorer on a built store: a word's page beside the `neighbours` command, and its memory.

    python benchmarks/explorer.py wikipedia.zarr

It needs the test extra, and chromium on the PATH. A page is timed in the browser, from the start
of its navigation until its last panel is filled. Each word is asked for the first time. Memory is
the sum over the server and all its processes, also while a slow question runs.
"""

import argparse
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from urllib.parse import quote

import psutil
from playwright.sync_api import sync_playwright
from timing import CORPUSSTORE, alternate, run

WORDS = "ship", "freedom", "river", "music", "war"
MOST_COMMANDS = 2
COMPLETE = """async () => {
    while (document.querySelector("[aria-busy=true]")) await new Promise(go => setTimeout(go, 10));
    return performance.now() / 1000;
}"""


class Peak(threading.Thread):
    def __init__(self, process: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.process, self.bytes, self.ended = process, 0, threading.Event()

    def run(self) -> None:
        while not self.ended.wait(0.02):
            with suppress(psutil.Error):
                family = [self.process, *self.process.children()]
                self.bytes = max(self.bytes, sum(each.memory_info().rss for each in family))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--megabytes", type=int, default=1460, help="The server's --memory.")
    parser.add_argument("--slow", default="changes?by=path&a=(all)", help="A slow page, or ''.")
    options = parser.parse_args()
    store, memory = ["--store", options.store], f"{options.megabytes}MB"
    command = [CORPUSSTORE, "explore", "--no-browser", "--quiet", "--memory", memory, *store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(base_url=server.stdout.readline().strip())
                page.set_default_timeout(0)

                def seconds(address: str) -> float:
                    page.goto(address)
                    taken = page.evaluate(COMPLETE)
                    if errors := page.locator(".error, .empty").all_inner_texts():
                        sys.exit(f"{address}: {errors}")
                    return taken

                print(f"  The first page took {seconds('overview'):.2f} s.")
                commands, pages = iter(WORDS), (f"word?q={quote(word)}" for word in WORDS)
                sides = {
                    "command": lambda: (
                        run(CORPUSSTORE, "neighbours", next(commands), *store).seconds
                    ),
                    "page": lambda: seconds(next(pages)),
                }
                medians = alternate(sides, len(WORDS))
                # Watching takes processor time, so it starts only now.
                (peak := Peak(psutil.Process(server.pid))).start()
                for address in filter(None, ["word?q=the", "word?q=king&by=path", options.slow]):
                    print(f"  {address} took {seconds(address):.2f} s.", flush=True)
                peak.ended.set()
        finally:
            server.terminate()
    ratio = medians["page"] / medians["command"]
    print(f"A word's page takes as long as {ratio:.2f} commands; the target is {MOST_COMMANDS}.")
    print(f"The peak was {peak.bytes / 1e6:,.0f} MB, of {options.megabytes:,}.")
    if ratio > MOST_COMMANDS or peak.bytes > options.megabytes * 1e6:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
