"""Which scores each question has. See "Partial credit"."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irtlib.banks.bank import scores_of
from irtlib.core.responses import Responses
from irtlib.em.ability.known_items import KnownItems

# Enough for 0 to 20, or 0 to 10 by halves. A fit's cost grows with the cube of this, and finer
# marks lose nothing by counting partly as each of the scores beside them.
MOST_SCORES = 21


def number_scores(
    responses: Responses, anchors: KnownItems, only_earned: bool
) -> tuple[np.ndarray, Responses]:
    """The table of `score_levels`, and the responses with scores in place of points."""
    if responses.out_of is None and len(anchors.points) <= 2:
        return score_levels(responses, anchors, only_earned), responses
    # Few pairs of a question and its points are distinct, so work on one of each.
    code, values = pd.factorize(responses.correct)
    pair, distinct = pd.factorize(code * len(responses.question_ids) + responses.question)
    code, question = np.divmod(distinct, len(responses.question_ids))
    once = replace(responses, question=question, correct=values[code])
    points = score_levels(once, anchors, only_earned)
    scores = scores_of(points, question, once.correct).take(pair)
    return points, replace(responses, correct=scores, out_of=None)


def score_levels(responses: Responses, anchors: KnownItems, only_earned: bool) -> np.ndarray:
    """What each score is worth, as [score, item], with NaN past an item's last.

    A question's scores are the points that someone earned, and unless `only_earned` also none and
    all of them. An anchor keeps its own.
    """
    n_items = len(responses.question_ids)
    points = np.full((MOST_SCORES if responses.out_of is not None else 2, n_items), np.nan)
    points[0], points[1] = 0, 1 if responses.out_of is None else responses.out_of
    if responses.out_of is not None:
        for j, rows in pd.Series(responses.question).groupby(responses.question).indices.items():
            earned = np.unique(responses.correct[rows])
            if not only_earned or len(earned) < 2:
                earned = np.union1d(earned, points[:2, j])
            kept = np.linspace(0, len(earned) - 1, min(len(earned), MOST_SCORES)).round()
            points[: len(kept), j] = earned[kept.astype(int)]
    points = padded(points, max(len(points), len(anchors.points)))
    points[:, anchors.found] = padded(anchors.points, len(points))
    return points[np.isfinite(points).any(axis=1)]


def padded(values: np.ndarray, rows: int) -> np.ndarray:
    """With rows of NaN added, up to this many."""
    return np.vstack([values, np.full((rows - len(values), values.shape[1]), np.nan)])
