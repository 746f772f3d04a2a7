"""Whether another model would serve better, judged by answers that neither model has seen."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

import irtlib
from irtlib.core.errors import IrtWarning
from irtlib.core.responses import Responses

FOLDS = 5
HELD_OUT = 10_000  # answers are enough to tell two models apart, so no further folds are fitted
# Past these sizes, fitting again would take much longer than the rest of the report.
MOST_ANSWERS, MOST_QUESTIONS, MOST_SKILLS = 100_000, 1_000, 8
REFITTED = ("Rasch", "TwoPL", "ThreePL", "Graded", "DINA", "DINO", "GDINA")


class Contest(NamedTuple):
    """How much lower a rival model's log loss is than the fitted model's, and the error of that."""

    rival: str
    gain: float
    se: float

    @property
    def winner(self) -> str:
        """ "rival" or "fitted", or "" if chance could explain the gap."""
        return "" if abs(self.gain) <= 2 * self.se else "rival" if self.gain > 0 else "fitted"


def contest(fit: Any, data: Responses, few_answers: bool, misfit: bool) -> Contest | None:
    """The one comparison that could change the choice of model, if there is one.

    Both models meet the same folds whichever was fitted, so the advice cannot go in a circle.
    """
    skills = [fit.q] if hasattr(fit, "q") else []
    if skills or fit.model == "Rasch":
        rival = "TwoPL" if misfit else None
    else:
        rival = "Rasch" if few_answers else None
    too_large = len(data) > MOST_ANSWERS or len(data.question_ids) > MOST_QUESTIONS
    if rival is None or fit.model not in REFITTED or too_large or len(data) < 10 * FOLDS:
        return None
    if skills and fit.q.shape[1] > MOST_SKILLS:
        return None
    fitted = _held_out_losses(getattr(irtlib, fit.model)(*skills), data)
    gains = fitted - _held_out_losses(getattr(irtlib, rival)(), data)
    return Contest(rival, gains.mean(), gains.std() / np.sqrt(len(gains)))


def _held_out_losses(model: Any, data: Responses) -> np.ndarray:
    fold = np.random.default_rng(0).permutation(len(data)) % FOLDS
    share = data.correct / (1 if data.out_of is None else data.out_of[data.question])
    losses: list[np.ndarray] = []
    while len(losses) < FOLDS and sum(map(len, losses)) < HELD_OUT:
        held = fold == len(losses)
        with warnings.catch_warnings(action="ignore", category=IrtWarning):
            p = model.fit(data.take(~held)).predict(data.take(held)).clip(1e-6, 1 - 1e-6)
        losses.append(-xlogy(share[held], p) - xlogy(1 - share[held], 1 - p))
    return np.concatenate(losses)
