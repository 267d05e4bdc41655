from .corpora import Corpus
from .matrices import Counts, Matrix
from .results import Handle, Labelled, SplitLabel, Splits, Words
from .vectors import Factors, Vectors, WeightedVectors, Weights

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
