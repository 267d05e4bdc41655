"""Naive versions of what corpusstore computes, and texts to try them on."""

import random
from collections import Counter
from pathlib import Path

import numpy as np

from corpusstore.text.corpus import NO_WORD, StoredCorpus


def ranked(segments):
    frequency = Counter(word for segment in segments for word in segment if word)
    return sorted(frequency.items(), key=lambda item: (-item[1], item[0]))


def naive_counts(segments, window=1, side="both", distance="flat", keep=lambda position: True):
    """Every pair whose target's position is kept. None is a position without a word."""
    counts, position = Counter(), 0
    for segment in segments:
        for i, target in enumerate(segment):
            for j in range(max(i - window, 0), min(i + window + 1, len(segment))):
                where, d = "left" if j < i else "right", abs(i - j)
                if (
                    d
                    and target
                    and segment[j]
                    and side in ("both", "separate", where)
                    and keep(position)
                ):
                    context = f"{segment[j]}:{where}" if side == "separate" else segment[j]
                    counts[target, context] += {
                        "flat": 1,
                        "linear": window + 1 - d,
                        "harmonic": 1 / d,
                    }[distance]
            position += 1
    return dict(counts)


def cells(matrix, split=None):
    """A stored matrix as {(target, context): value}."""
    found, targets, contexts = matrix.to_scipy(split).tocoo(), matrix.targets, matrix.context_labels
    return {
        (targets[row], contexts[column]): value
        for row, column, value in zip(found.row, found.col, found.data.tolist(), strict=True)
    }


def segments_of(corpus):
    """A stored corpus as lists of words."""
    words = dict(enumerate(corpus.vocabulary().word)) | {NO_WORD: None}
    tokens, starts = corpus.result.token[:], corpus.result.segment_start[:]
    return [
        [words[token] for token in segment.tolist()] for segment in np.split(tokens, starts[1:])
    ]


def metadata(corpus, *names):
    """Each document's fields other than its path, or its values of the fields `names`."""
    found = [fields for _, fields in StoredCorpus(corpus.result).documents()]
    if names:
        return [tuple(map(fields.get, names)) for fields in found]
    return [{name: value for name, value in each.items() if name != "path"} for each in found]


def dense_vectors(weights, rank, power=0.25, drop=0):
    u, s, _ = np.linalg.svd(weights.to_scipy().toarray())
    u *= np.sign(u[np.abs(u).argmax(axis=0), np.arange(len(u))])
    return u[:, drop:rank] * s[drop:rank] ** power


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def topical_text(topics="abcd", lines=1200, seed=0):
    """Each line draws on one topic's ten words, and on three words that all topics share."""
    rng = random.Random(seed)
    vocabularies = [[f"{topic}{i}" for i in range(10)] + ["the", "of", "and"] for topic in topics]
    return [
        " ".join(rng.choices(rng.choice(vocabularies), range(8, 21), k=12)) for _ in range(lines)
    ]


def written(name, content):
    """The name of a new file that holds this text or these bytes."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def snapshot(folder):
    paths = sorted(Path(folder).rglob("*"))  # File systems list them in different orders.
    return {path: path.is_file() and path.read_bytes() for path in paths}


def written_text(corpus, start=0, stop=None):
    """Some positions of a corpus, or all, as they were written."""
    stored = StoredCorpus(corpus.result)
    bounds = np.array([[start], [stored.size if stop is None else stop]])
    return stored.quoter.passages(*bounds)[0]
