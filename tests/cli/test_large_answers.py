"""Large answers go to their output without being held whole."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import corpusstore as cs
from corpusstore.queries import spool


@pytest.fixture
def peak(run, monkeypatch):
    """How many more bytes a large command holds at its peak than a small one."""
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1000)

    def measure(command):
        tracemalloc.start()
        try:
            run(command)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def difference(small, large):
        run(small)  # This imports the modules.
        least = measure(small)
        return measure(large) - least

    return difference


def test_a_whole_concordance_takes_less_memory_than_its_file(store, peak):
    cs.ingest(store, [f"of {'w' * 200}{i % 7} " * 1000 for i in range(20)])
    command = "concordance of --output hits.csv -n"
    most = peak(f"{command} 1", f"{command} all")
    lines = Path("hits.csv").read_text().splitlines()
    assert len(lines) == 1 + 20_000
    assert most < sum(map(len, lines)) / 2


def test_a_matrix_of_similarities_takes_a_few_arrays_and_no_table(store, peak):
    words = [f"w{i}" for i in range(300)]
    text = np.random.default_rng(0).choice(words, (120, 50)).tolist()
    cs.build(store, text, rank=4)
    for name, listed in ("few", words[:2]), ("all", words):
        Path(f"{name}.txt").write_text("\n".join(listed))
    command = "similarity --matrix --output cosines.csv --words"
    most = peak(f"{command} few.txt", f"{command} all.txt")
    assert len(Path("cosines.csv").read_text().splitlines()) == 1 + 300
    # A cell of a table takes over 50 bytes: 24 for its number, and its entry in a row.
    assert most < 20 * 300**2
