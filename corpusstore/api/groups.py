"""The groups of settings behind each kind of result: its own, and those of the stages before it."""

from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import CountSettings, SvdSettings, ViewSettings
from corpusstore.settings.scoring import ModelSettings, ScoreSettings

WEIGHT_GROUPS = CountSettings, WeightSettings
FACTOR_GROUPS = *WEIGHT_GROUPS, SvdSettings
VECTOR_GROUPS = *FACTOR_GROUPS, ViewSettings
SCORE_GROUPS = *FACTOR_GROUPS, ModelSettings, ScoreSettings
