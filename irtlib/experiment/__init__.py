"""Splits, held-out evaluation and learning curves."""

from irtlib.experiment.baseline import QuestionMean
from irtlib.experiment.curves import (
    Curve,
    answers_seen_curve,
    data_size_curve,
    practice_curve,
    training_curve,
)
from irtlib.experiment.evaluation import evaluate
from irtlib.experiment.order import with_opportunity
from irtlib.experiment.run import Experiment, run_experiment
from irtlib.experiment.splits import SPLITS, split

__all__ = [
    "SPLITS",
    "Curve",
    "Experiment",
    "QuestionMean",
    "answers_seen_curve",
    "data_size_curve",
    "evaluate",
    "practice_curve",
    "run_experiment",
    "split",
    "training_curve",
    "with_opportunity",
]
