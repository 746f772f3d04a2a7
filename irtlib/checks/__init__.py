"""Do the questions work, and does the model hold? (Chapter: Calibrating a real test.)"""

from irtlib.checks.classical import alpha, distractors, item_statistics, raw_scores, reliability
from irtlib.checks.fairness import dif
from irtlib.checks.misfit import item_fit, observed_curves
from irtlib.checks.structure import dimensionality, local_dependence

__all__ = [
    "alpha",
    "dif",
    "dimensionality",
    "distractors",
    "item_fit",
    "item_statistics",
    "local_dependence",
    "observed_curves",
    "raw_scores",
    "reliability",
]
