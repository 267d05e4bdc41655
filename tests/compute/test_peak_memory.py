"""The memory that real processes take, as the operating system measures it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.compute.budget import MB

# Runs a command, and reports its peak resident bytes and those that it wrote to scratch files.
MEASURED = """
import json, sys
import psutil
from corpusstore.cli.main import main
from corpusstore.compute.scratch_folders import LocalFolder

written, write = [], LocalFolder.write
LocalFolder.write = lambda *arguments: (written.append(arguments[-1].nbytes), write(*arguments))
try:
    main(sys.argv[1:])
finally:
    if sys.platform == "win32":
        peak = psutil.Process().memory_info().peak_wset
    elif sys.platform == "linux":  # Its ru_maxrss starts at the size of the parent.
        with open("/proc/self/status") as status:
            peak = 1024 * int(status.read().partition("VmHWM:")[2].split()[0])
    else:
        import resource
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([peak, sum(written)]))
"""


def measured(command):
    arguments = sys.executable, "-c", MEASURED, *command.split(), "--quiet"
    ended = subprocess.run(arguments, capture_output=True, text=True, input="")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1])


def test_a_count_that_must_spill_stays_within_its_budget(store):  # quanteda 2415
    words, tokens, window = 30_000, 2_000_000, 40
    text = np.random.default_rng(0).integers(words, size=tokens)
    Path("text.txt").write_text(" ".join(map("w{}".format, text.tolist())))
    cs.ingest(store, "text.txt")
    # No checkpoint is due, so only what does not fit is written to scratch files.
    options = f"--window {window} --targets all --contexts all --checkpoint 9999"
    peak, spilled = measured(f"count text {options} --memory 550MB --workers 2")
    assert 100 * MB < peak <= 550 * MB < peak + spilled
    result = store.find_counts().result
    margins = result.matrix_target_margin[0]
    assert margins.sum() == 2 * window * tokens - window * (window + 1)


def test_each_further_split_takes_little_memory(store):
    cs.count(cs.ingest(store, topical_text(), name="text"), splits=3)  # This compiles the kernels.
    few, many = (measured(f"count text --splits {n} --memory 400MB")[0] for n in (2, 1000))
    assert many - few < 1000 * 35_000


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits address space.")
@pytest.mark.parametrize("kilobytes", [300_000, 700_000])
def test_a_low_limit_on_address_space_is_refused_with_one_that_works(store, kilobytes):
    def build(limit):
        command = f'ulimit -v {limit}; exec "$0" -m corpusstore build a.txt --rank 4 --quiet'
        arguments = "sh", "-c", command, sys.executable
        return subprocess.run(arguments, capture_output=True, text=True, timeout=300)

    Path("a.txt").write_text("\n".join(topical_text()))
    refused = build(kilobytes)
    assert refused.returncode == 2
    (line,) = refused.stderr.splitlines()
    assert f"`ulimit -v {kilobytes}`" in line
    assert build(line.split()[-3]).returncode == 0
    assert store.find_vectors().neighbours("a0").neighbour[0].startswith("a")
