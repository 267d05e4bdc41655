"""From the `layout` of a manifest in format 1 to the variables of format 2. Nothing is read yet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array, InMemory, Joined, Stacked
from corpusstore.storage.format1.blocks import Block, Blocks, Shifted
from corpusstore.storage.grids import Grid
from corpusstore.storage.kinds.counts import CELLS_IN_CHUNK
from corpusstore.storage.kinds.factors import Decomposition, factor_variables
from corpusstore.storage.kinds.matrices import list_variable
from corpusstore.storage.kinds.scores import score_variables

Manifest = Mapping[str, Any]
Variables = dict[str, Array]
_LISTS = "delete", "include", "stop_contexts", "keep"
_LABELS = {name: name for name in ("target", "context", "form_hash", "form_target")}
_MARGINS = "target", "context", "matrix_target", "matrix_context"
# The names under which a publication listed the arrays that it withheld.
_WITHHELD = {"documents.metadata": "document_metadata"} | {
    f"lists.{name}": list_variable(name) for name in _LISTS
}


def facts_of(manifest: Manifest) -> dict[str, Any]:
    facts = dict(manifest["facts"])
    if "withheld" in facts:
        facts["withheld"] = sorted(_WITHHELD.get(name, name) for name in facts["withheld"])
    if manifest["kind"] == "table":
        facts["index"] = manifest["layout"]["index"]
    return facts


def _corpus(manifest: Manifest, blocks: Blocks) -> Variables:
    layout = manifest["layout"]
    series: list[Block] = layout.get("tokens") or layout["ngrams"]
    variables = {
        "word": blocks.joined(layout["vocabulary"], "word"),
        "frequency": blocks.joined(layout["vocabulary"], "frequency"),
        "document_start": blocks.joined(layout["documents"], "start"),
        "block_start": _integers([0, *(block["stop"] for block in series)]),
    }
    if "documents.metadata" not in manifest["facts"].get("withheld", ()):
        # Blocks of documents were cut so that their metadata took a bounded amount of memory.
        most = max(block["stop"] - block["start"] for block in layout["documents"])
        metadata = blocks.joined(layout["documents"], "metadata", chunk_size=most)
        variables["document_metadata"] = metadata
    tokens = blocks.each(series, "token")
    if "ngrams" in layout:
        return variables | {
            "ngram_token": Joined(tokens),
            "ngram_count": blocks.joined(series, "count"),
            "ngram_document": blocks.joined(series, "document"),
            "block_order": _integers(array.shape[1] for array in tokens),
        }
    segments = blocks.each(series, "segment")
    return variables | {
        "token": Joined(tokens),
        "segment_start": Joined(segments),
        "block_segment": _boundaries(segments),
    }


def _counts(manifest: Manifest, blocks: Blocks) -> Variables:
    splits = manifest["layout"]["splits"]
    rows = [block for split in splits for block in split["rows"]]
    variables = _labels(manifest, blocks) | _margins(manifest, blocks)
    variables |= {
        "indptr": _indptr(splits, manifest["facts"]["targets"], blocks),
        "indices": blocks.joined(rows, "indices", chunk_size=CELLS_IN_CHUNK),
        "data": blocks.joined(rows, "data", chunk_size=CELLS_IN_CHUNK),
    }
    for old, new in (("tokens", "split_tokens"), ("kept", "kept_tokens")):
        if old in splits[0]:
            variables[new] = _integers(split[old] for split in splits)
    if all("rarer" in split for split in splits):
        rarer = [split["rarer"] for split in splits]
        columns = blocks.each(rarer, "column")
        variables |= {
            "pooling_indptr": _boundaries(columns),
            "pooling_column": Joined(columns),
            "pooling_margin": blocks.joined(rarer, "margin"),
        }
    return variables


def _indptr(splits: Sequence[Mapping[str, Any]], targets: int, blocks: Blocks) -> Array:
    """Each block numbered its own cells from 0."""
    parts: list[Array] = []
    cells = 0
    for split in splits:
        for block in split["rows"]:
            parts.append(
                Shifted(blocks.array(block, "indptr"), block["stop"] - block["start"], cells)
            )
            cells += block["arrays"]["data"]["shape"][0]
        parts.append(_integers([cells]))
    return Joined(parts, (len(splits), targets + 1))


def _margins(manifest: Manifest, blocks: Blocks) -> Variables:
    margins = [split["margins"] for split in manifest["layout"]["splits"]]
    targets, contexts = manifest["facts"]["targets"], manifest["facts"]["contexts"]
    variables = {f"{name}_margin": _by_split(blocks.each(margins, name)) for name in _MARGINS}
    frequencies = blocks.each(margins, "frequency")
    variables["frequency"] = _by_split([Shifted(array, targets) for array in frequencies])
    if "context_frequency" in margins[0]["arrays"]:
        variables["context_frequency"] = _by_split(blocks.each(margins, "context_frequency"))
    else:
        sides = 2 if manifest["settings"].get("side") == "separate" else 1
        row = partial(_context_frequencies, frequencies, sides, contexts)
        variables["context_frequency"] = Stacked((len(margins), contexts), np.int64, row)
    histograms = blocks.each(margins, "rarer_context")
    return variables | {
        "rarer_indptr": _boundaries(histograms),
        "rarer_margin": Joined(histograms),
        "rarer_words": blocks.joined(margins, "rarer_context_words"),
    }


def _context_frequencies(
    frequencies: Sequence[Array], sides: int, contexts: int, split: int
) -> NDArray[Any]:
    """Where targets and contexts were both the commonest words, one array served for both."""
    return np.repeat(frequencies[split][:], sides)[:contexts]


def _factors(manifest: Manifest, blocks: Blocks) -> Variables:
    splits, decompositions = manifest["layout"]["splits"], []
    for split in splits:
        rows, norms, values, residuals = (
            blocks.array(split["summary"], name) for name in ("row", "norm", "s", "residual")
        )
        dtype = None if split["u"] else np.float32
        u = blocks.joined(split["u"], "u", shape=(len(rows), len(values)), dtype=dtype)
        decompositions.append(Decomposition(rows, u, norms, values, residuals))
    frequency = _by_split(blocks.each([split["summary"] for split in splits], "frequency"))
    variables = factor_variables(decompositions, manifest["facts"]["targets"])
    whole, stored = variables["u"], splits[0]["u"]
    if len(splits) == 1 and stored and stored[-1]["stop"] == whole.shape[1]:
        # Each chunk is then one block, which a query reads without copying it.
        whole.grid = Grid(whole.shape, (1, stored[0]["stop"], whole.shape[2]))
    return _labels(manifest, blocks) | variables | {"frequency": frequency}


def _scores(manifest: Manifest, blocks: Blocks) -> Variables:
    layout, tasks = manifest["layout"], manifest["facts"]["tasks"]
    table = blocks.array(layout["table"], "table")
    shape = len(layout["splits"]), len(tasks), manifest["facts"]["views"]
    return score_variables(shape, lambda: table[:]) | {
        "split": InMemory([split["label"] for split in layout["splits"]]),
        "split_rank": _integers(split["rank"] for split in layout["splits"]),
        "task": InMemory(tasks),
        "task_key": InMemory(layout["task_keys"]),
    }


def _table(manifest: Manifest, blocks: Blocks) -> Variables:
    layout = manifest["layout"]
    return {name: blocks.array(layout["columns"], name) for name in layout["names"]}


def _labels(manifest: Manifest, blocks: Blocks) -> Variables:
    layout = manifest["layout"]
    return (
        {"split": InMemory([split["label"] for split in layout["splits"]])}
        | blocks.renamed(layout["labels"], _LABELS | {"included": "included_target"})
        | blocks.renamed(layout.get("lists"), {name: list_variable(name) for name in _LISTS})
    )


def _by_split(rows: Sequence[Array]) -> Array:
    return Joined(rows, (len(rows), len(rows[0])))


def _integers(values: Iterable[int]) -> Array:
    return InMemory(np.fromiter(values, np.int64))


def _boundaries(parts: Sequence[Array]) -> Array:
    return _integers(accumulate(map(len, parts), initial=0))


VARIABLES_OF_KIND: dict[str, Callable[[Manifest, Blocks], Variables]] = {
    "corpus": _corpus,
    "counts": _counts,
    "factors": _factors,
    "scores": _scores,
    "table": _table,
}
