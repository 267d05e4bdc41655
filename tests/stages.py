"""Each stage on a small text, cut into enough blocks for faults and clusters to matter."""

import numpy as np

import corpusstore as cs
from corpusstore.matrix import counts, merged, writing
from corpusstore.matrix.count import graphs, plan
from corpusstore.storage.arrays import Array, InMemory
from corpusstore.storage.kinds import TableResult
from corpusstore.text import assembly
from corpusstore.text.files import parts
from corpusstore.text.ngrams import storing as ngrams


def small_blocks(patch):
    patch.setattr(parts, "SMALLEST_PART", 1)
    patch.setattr(parts, "LARGEST_PART", 60_000)
    patch.setattr(assembly, "TOKENS_IN_BLOCK", 10_000)
    patch.setattr(ngrams, "ROWS_IN_BLOCK", 2_000)
    patch.setattr(plan, "CHUNK_TOKENS", 10_000)
    patch.setattr(graphs, "MERGE_FLOOR", 20_000)
    patch.setattr(merged, "MAX_SPAN_CELLS", 30_000)
    patch.setattr(writing, "CELLS_IN_CHUNK", 10_000)
    patch.setattr(counts, "BLOCK_CELLS", 10_000)


def table_of(location, key, values):
    """The simplest result, whose one variable is `x`."""
    column = values if isinstance(values, Array) else InMemory(values)
    provenance = {"location": location, "key": key, "origin": key, "inputs": [], "settings": {}}
    facts = {"analysis": "test", "rows": len(column), "index": []}
    return TableResult(**provenance, **facts, other_variables={"x": column})


def make_inputs(folder):
    """Six files of 600 words, each of which keeps near its neighbours, and their counts."""
    steps = np.random.default_rng(0).integers(-40, 41, (6, 500, 20))
    for i, lines in enumerate(np.cumsum(steps).reshape(steps.shape) % 600):
        text = "\n".join(" ".join(f"w{word}" for word in line) for line in lines)
        (folder / f"{i}.txt").write_text(text)
        pairs = (f"w{a} w{b}\t{1990 + i}\t{a + 1}\t1\n" for a, b in lines[:, :8].reshape(-1, 2))
        (folder / f"{i}.tsv").write_text("".join(pairs))
    _ingest(folder, folder / "store", quiet=True)
    _count(folder, folder / "store", quiet=True)
    return folder


def _ingest(inputs, store, **resources):
    return cs.ingest(store, str(inputs / "*.txt"), name="text", **resources).result


def _ingest_ngrams(inputs, store, **resources):
    files = str(inputs / "*.tsv")
    return cs.ingest(store, files, name="ngrams", format="google-books", **resources).result


def _count(inputs, store, **resources):
    corpus = cs.open_store(inputs / "store").corpus("text")
    return cs.count(corpus, window=1, splits=2, store=store, **resources).result


def _svd(inputs, store, **resources):
    counted = cs.count(cs.open_store(inputs / "store").corpus("text"), window=1, splits=2)
    return cs.svd(cs.weight(counted), rank=12, store=store, **resources).result


STAGES = {"ingest": _ingest, "ngrams": _ingest_ngrams, "count": _count, "svd": _svd}


def assert_same(result, expected):
    """Every array is identical, but for U and what rounding may change in the other floats."""
    assert result.key == expected.key
    assert result.variables.keys() == expected.variables.keys()
    for name, array in expected.variables.items():
        found, wanted = result.variables[name][:], array[:]
        if name == "u":
            for ours, theirs in zip(np.nan_to_num(found), np.nan_to_num(wanted), strict=True):
                np.testing.assert_allclose(ours @ ours[:9].T, theirs @ theirs[:9].T, atol=1e-3)
        elif name == "component_residual":
            assert np.nanmax(found) <= 1e-3
        elif wanted.dtype.kind == "f":
            np.testing.assert_allclose(found, wanted, rtol=1e-5)
        else:
            np.testing.assert_array_equal(found, wanted)
