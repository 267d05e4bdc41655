"""What of a result is published. Only what is named here travels, so anything new stays private."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.outdated import mended, why_outdated
from corpusstore.settings import NONE
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.blocks import Block
from corpusstore.storage.results import Result, digest

_FORMS = "; with stems or lemmas, hashes of the words behind those"
# What `_ALLOWED` comes to, in the words that the user is shown.
ALWAYS = {
    "counts": "the matrix, and the words of its rows and columns with their frequencies and sums"
    + _FORMS,
    "factors": f"the vectors and singular values, and their words with their frequencies{_FORMS}",
}
EXTRAS = {
    "text": "the text, as tokens, with its whole vocabulary",
    "metadata": "documents' metadata and file names, and the conditions of --where",
    "lists": "the names and words of word lists",
}
_COUNTING = """window side distance min_count targets contexts coverage splits shuffle seed split_by
    sample subsample stem lemmatise ngram_scaling imported"""
# For each kind, and each extra or none, the names that travel in each part of a manifest.
_ALLOWED = {
    ("counts", None): {
        "layout": """labels.target labels.context labels.included splits.label splits.tokens
            labels.form_hash labels.form_target splits.kept
            splits.rows.indptr splits.rows.indices splits.rows.data
            splits.margins.frequency splits.margins.context_frequency
            splits.margins.target splits.margins.matrix_target
            splits.margins.context splits.margins.matrix_context
            splits.margins.rarer_context splits.margins.rarer_context_words
            splits.rarer.column splits.rarer.margin""",
        "facts": """normaliser tokens targets contexts cells target_coverage context_coverage
            sources forms mended withheld""",
        "settings": _COUNTING,
    },
    ("counts", "metadata"): {"settings": "where"},
    ("counts", "lists"): {"layout": "lists.delete lists.include", "settings": "delete include"},
    ("factors", None): {
        "layout": """labels.target labels.included splits.label splits.rank splits.residual
            labels.form_hash labels.form_target
            splits.u.u splits.summary.row splits.summary.s splits.summary.residual
            splits.summary.norm splits.summary.frequency""",
        "facts": """normaliser targets components residual default_rank sources forms mended
            withheld""",
        "settings": f"""{_COUNTING} measure smoothing shift margins drop_contexts cutoff
            rank tolerance""",
    },
    ("factors", "metadata"): {"settings": "where"},
    ("factors", "lists"): {
        "layout": "lists.delete lists.include lists.stop_contexts lists.keep",
        "settings": "delete include stop_contexts keep",
    },
    ("corpus", "text"): {
        "layout": """tokens.token tokens.segment ngrams.token ngrams.count ngrams.document
            vocabulary.word vocabulary.frequency documents.start""",
        "facts": """documents segments tokens words orders overlong_tokens rejected_tokens
            hard_wrapped_documents skipped commonest ngrams unknown_tokens sentences
            tokens_without_lemma withheld""",
        "settings": """format tokens boundary keep_case encoding form drop_duplicates
            require_count skip_bad""",
    },
    ("corpus", "metadata"): {
        "layout": "documents.metadata",
        "settings": "text_field metadata columns",
    },
    ("corpus", "lists"): {"settings": "require_words"},
}
_PARTS = "layout", "facts", "settings"
_ATTRIBUTES = "encoding-type", "encoding-version", "shape"


@dataclass(frozen=True)
class Public(Result):
    """A result as it is published. Its fact `withheld` names all that it lacks."""

    def read(self, block: Block, name: str) -> NDArray[Any]:
        if name == "metadata" and "documents.metadata" in self.facts.get("withheld", []):
            return np.full(block["arrays"][name]["shape"], "{}", object)
        return super().read(block, name)

    def attributes(self, block: Block) -> dict[str, Any]:
        return {
            key: value for key, value in super().attributes(block).items() if key in _ATTRIBUTES
        }


def allowed(kind: str, extras: Collection[str]) -> dict[str, list[str]]:
    """The names that may travel, in each part of a manifest."""
    lists = [_ALLOWED.get((kind, extra), {}) for extra in (None, *extras)]
    return {part: " ".join(each.get(part, "") for each in lists).split() for part in _PARTS}


def public(result: Result, extras: Collection[str]) -> Public:
    may, held = allowed(result.kind, extras), contents(result)
    withheld = [name for part in _PARTS for name in held[part] if name not in may[part]]
    withheld = sorted({*withheld, *result.facts.get("withheld", [])})
    facts = {name: value for name, value in result.facts.items() if name in may["facts"]}
    # What an earlier publication masked keeps its stand-in.
    unchanged = {*may["settings"], *result.facts.get("withheld", [])}
    # The counts that show older factors to be right may stay behind.
    if result.kind == "factors" and not why_outdated(result):
        facts |= mended(result.settings)
    changed = {
        # Every document has metadata, which `Public.read` leaves empty if it is withheld.
        "layout": _pruned(result.layout, "", [*may["layout"], "documents.metadata"]),
        "facts": facts | ({"withheld": withheld} if withheld else {}),
        "settings": {
            name: value if name in unchanged else _masked(name, value, result.origin)
            for name, value in result.settings.items()
        },
    }
    return Public(result.location, **result.manifest | changed)


def contents(result: Result) -> dict[str, list[str]]:
    """The names that a result holds, in each part of its manifest."""
    layout = list(dict.fromkeys(_names(result.layout, "")))
    return {"layout": layout, "facts": list(result.facts), "settings": list(result.settings)}


def _masked(name: str, value: Any, origin: str) -> Any:
    """A stand-in that tells results apart, and can be typed to choose among them.

    Leaving the setting out would claim that it was at its default.
    """
    if value == NONE:
        return value
    if label := list_labels({name: value}).get(name):
        return f"withheld@{label.hash}"
    return ("withheld=" if name == "where" else "withheld@") + digest(origin, value)[:12]


def _members(node: Mapping[str, Any]) -> Mapping[str, Any]:
    return dict.fromkeys(node["arrays"]) if "arrays" in node else node


def _names(node: Any, prefix: str) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _names(child, prefix)
    elif isinstance(node, dict):
        for name, child in _members(node).items():
            yield from _names(child, f"{prefix}{name}.")
    else:
        yield prefix.rstrip(".")


def _pruned(node: Any, prefix: str, may: Collection[str]) -> Any:
    if isinstance(node, list):
        return [_pruned(child, prefix, may) for child in node]
    if not isinstance(node, dict):
        return node
    kept = [
        name
        for name, child in _members(node).items()
        if any(each.startswith(f"{prefix}{name}.") for each in may)
        or (prefix + name in may and not isinstance(child, dict | list))
    ]
    if "arrays" in node:
        place = {name: node[name] for name in ("path", "start", "stop")}
        return place | {"arrays": {name: node["arrays"][name] for name in kept}}
    return {name: _pruned(node[name], f"{prefix}{name}.", may) for name in kept}
