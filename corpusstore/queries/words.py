"""Finding the words of a question, and saying why one has no answer."""

import difflib
import logging
import re
from collections.abc import Iterable, Sequence

import numpy as np

from corpusstore.display import first_few
from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import stored_list
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.selection.suggestions import COMMANDS
from corpusstore.settings import NONE, option
from corpusstore.storage.kinds import FactorsResult, MatrixResult
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result
from corpusstore.svd.factors import split_factors
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.phrases import phrase_labels
from corpusstore.vectors.space import Dense, Numbers, Space

_log = logging.getLogger("corpusstore")


def check_words(words: Sequence[str]) -> None:
    if not words or not all(isinstance(word, str) for word in words):
        raise SettingError("Give one or more words, each as a string.")


def look_up(labels: Labels, words: Sequence[str]) -> Numbers:
    """The target numbers of `words`, with -1 for an unknown one."""
    check_words(words)
    return labels.find(words)


def require_known(labels: Labels, words: Sequence[str]) -> Numbers:
    targets = look_up(labels, words)
    if targets.min() < 0:
        raise UnknownWordError(why_unknown(labels, words[int(targets.argmin())]))
    return targets


def require_vectors(labels: Labels, splits: Sequence[Space], words: Sequence[str]) -> Numbers:
    """The target numbers of `words`, each of which must have a vector in some split."""
    targets = require_known(labels, words)
    if len(lacking := without_vector(splits, targets)):
        raise UnknownWordError(why_missing(labels, splits, lacking[0]))
    return targets


def without_vector(splits: Sequence[Space], targets: Numbers) -> Numbers:
    """Those of `targets` that have a vector in none of `splits`."""
    for split in splits:
        if targets.max(initial=-1) < 0:
            break
        targets = targets[~split.present(targets)]
    return targets


def note_kept(result: Result) -> None:
    if keeps_chosen_words(result):
        _log.warning("These factors hold only the words of --keep, so neighbours are among those.")


def note_absent(words: Iterable[str], lack: str) -> None:
    if quoted := [f"{word!r:.40}" for word in dict.fromkeys(words)]:
        _log.warning("No %s for %s.", lack, first_few(quoted, 5))


def note_unseen(words: Sequence[str]) -> str:
    """For an answer's source, which names the words whose vectors come from their letters."""
    named = first_few([f"{word!r:.40}" for word in words], 5)
    return f"from spelling alone, as not in the vocabulary: {named}"


def spelling_column(result: MatrixResult, *targets: Numbers) -> dict[str, Dense]:
    """Marks the rows that rest on an unseen word, if there are any. CSV files have no source."""
    is_unseen = np.any([each >= len(result.target) for each in targets], axis=0)
    return {"spelling_alone": is_unseen} if is_unseen.any() else {}


def why_missing(labels: Labels, splits: Sequence[Space], target: int) -> str:
    """Why a target has no vector in any of `splits`."""
    result, lacks = labels.result, f"{labels.targets[target]!r} has no vector, as"
    if not any(split.frequent_enough[target] for split in splits):
        if not (highest := max(split.frequencies[target] for split in splits)):
            where = f"split {splits[0].label}" if len(splits) == 1 else "any of the chosen splits"
            return f"{labels.targets[target]!r} does not occur in {where}."
        return (
            f"{lacks} no chosen split holds it {result.settings['min_count']} times; "
            f"{_advice_to_recompute(result, [f'--min-count {highest}'])}."
        )
    if result.kind == "counts":
        return f"{lacks} its weighted row is empty; use more --dims or another --measure."
    if keeps_chosen_words(result) and not any(
        target in each.rows for each in split_factors(result.as_kind(FactorsResult))
    ):
        cure = _advice_to_recompute(result, ["--keep none"])
        return f"{lacks} these factors hold only the words of --keep; {cure}."
    if not result.inputs:
        return f"{lacks} its imported values are all zero; ask about another word."
    return (
        f"{lacks} these components hold next to nothing of its contexts; use more --dims, "
        "or run svd with a higher --rank, and add that here too."
    )


def _advice_to_recompute(result: Result, options: Sequence[str]) -> str:
    """A new result answers only a question that asks for it, so the cure has two steps."""
    return f"run {COMMANDS[result.kind]} again with {' '.join(options)}, and add that here too"


def _joined_phrases(labels: Labels) -> set[str]:
    result = labels.result
    if result.found_phrase is not None:
        return set(result.found_phrase[:])
    listed = stored_list(result, "phrases")
    return phrase_labels(() if listed is None else listed[:], labels.normaliser, labels.form)


def why_unknown(labels: Labels, asked: str) -> str:
    result, word = labels.result, labels.as_target(asked)
    settings = result.settings
    parts = re.split(r"[\s-]+", asked.strip())
    corpus = find(result.location, "corpus", result.origin)
    frequency = StoredCorpus(corpus).frequency(word) if corpus else 0
    close = difflib.get_close_matches(word, labels.targets.tolist(), 3, 0.7)
    guess = f"did you mean {' or '.join(map(repr, close))}?"
    if not frequency and corpus and word in _joined_phrases(labels):
        cure = _advice_to_recompute(result, ["--include FILE"])
        return f"{word!r} was too rare to keep, if it occurs at all; list it in a file, {cure}."
    if not frequency and len(parts) > 1 and labels.find(parts).min() >= 0:
        quoted = " and ".join(map(repr, parts))
        if not corpus or corpus.ngrams:
            return f"{asked!r} is not in the vocabulary, though {quoted} are; ask about one word."
        cure = _advice_to_recompute(result, ["--phrases FILE"])
        return (
            f"{asked!r} is not in the vocabulary, though {quoted} are; to make it one word, "
            f"list it in a file, {cure}."
        )
    if not frequency:
        # Without the text, a rare word cannot be told from one that never occurs.
        doubt = "" if corpus or "imported" in settings else ", or was too rare to keep"
        cure = guess if close else "check its spelling."
        return f"{word!r} is not in the vocabulary{doubt}; {cure}"
    ending = f", or {guess}" if close else "."
    cures = [f"--min-count {frequency}"] if frequency < settings["min_count"] else []
    cures += ["--targets all"] if len(labels.targets) == settings["targets"] else []
    cures += ["--coverage 1"] if settings["coverage"] < 1 else []
    if cures:
        rare = f"{word!r} was too rare to keep (frequency {frequency:,})"
        return f"{rare}; {_advice_to_recompute(result, cures)}{ending}"
    narrowing = "delete", "where", "sample", "subsample", "phrases"
    used = [f"{option(name)} none" for name in narrowing if settings.get(name, NONE) != NONE]
    cure = _advice_to_recompute(result, used or ["--include FILE"])
    return f"{word!r} is in the corpus but was left out of these counts; {cure}{ending}"
