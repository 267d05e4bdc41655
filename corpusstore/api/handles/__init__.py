"""Light objects that stand for stored results. They read blocks only when asked something."""

from corpusstore.api.handles.corpora import Corpus
from corpusstore.api.handles.matrices import Counts, Matrix
from corpusstore.api.handles.results import Handle, Labelled, SplitLabel, Splits, Words
from corpusstore.api.handles.vectors import Factors, Vectors, WeightedVectors, Weights

__all__ = [
    "Corpus",
    "Counts",
    "Factors",
    "Handle",
    "Labelled",
    "Matrix",
    "SplitLabel",
    "Splits",
    "Vectors",
    "WeightedVectors",
    "Weights",
    "Words",
]
