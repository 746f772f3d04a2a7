"""Which scores each question has. See "Partial credit"."""

import numpy as np
import pandas as pd

from irtlib.core.responses import Responses
from irtlib.em.known_items import KnownItems

# Enough for 0 to 20, or 0 to 10 by halves. A fit's cost grows with the cube of this, and finer
# marks lose nothing by counting partly as each of the scores beside them.
MOST_SCORES = 21


def score_levels(responses: Responses, anchors: KnownItems, only_earned: bool) -> np.ndarray:
    """What each score is worth, as [score, item], with NaN past an item's last.

    A question's scores are the points that someone earned, and unless `only_earned` also none and
    all of them. An anchor keeps its own.
    """
    n_items = len(responses.question_ids)
    points = np.full((MOST_SCORES if responses.out_of is not None else 2, n_items), np.nan)
    points[0], points[1] = 0, 1 if responses.out_of is None else responses.out_of
    if responses.out_of is not None:
        code, values = pd.factorize(responses.correct)
        question, code = np.divmod(pd.unique(code * n_items + responses.question), n_items)[::-1]
        for j, rows in pd.Series(question).groupby(question).indices.items():
            earned = np.sort(values[code[rows]])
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
