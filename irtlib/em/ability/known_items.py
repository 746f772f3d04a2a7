"""Items whose parameters the user gave, as anchors or as starting values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.core.answers import Answers, match_in_order, refuse_counting_from_1
from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.em.model import require_anchors


class KnownItems(NamedTuple):
    """Which of the responses' questions a bank holds, and its parameters for those."""

    found: np.ndarray  # [question]
    a: np.ndarray = np.empty(0)
    steps: np.ndarray = np.empty((1, 0))
    c: np.ndarray = np.empty(0)
    points: np.ndarray = np.empty((2, 0))


def look_up(bank: ItemBank | None, responses: Responses, family: str) -> KnownItems:
    """A bank's items, in the order of the questions and for the points that those are out of."""
    ids = responses.question_ids
    if bank is None:
        return KnownItems(np.zeros(len(ids), bool))
    where = bank.question_ids.get_indexer(ids)
    if (where < 0).any() and match_in_order(ids, bank.question_ids):
        where = np.arange(len(ids))
    else:
        refuse_counting_from_1(ids, bank.question_ids)
    found, rows = where >= 0, where[where >= 0]
    n_scores = max(2, np.isfinite(bank.points[:, rows]).any(axis=1).sum())
    if n_scores > 2 and bank.curves.family != family:
        raise DataError(
            f"The given items are of the family {bank.curves.family!r}, and this model's are "
            f"{family!r}. Fit Graded with graded items, and another model with the others."
        )
    worth = np.ones(len(rows))
    answered = found[responses.question]
    if bank.has_points:  # refuse more points than an item is out of
        bank.scores_of(where[responses.question[answered]], responses.correct[answered])
    elif responses.out_of is not None:  # right or wrong in the bank, and all or nothing here
        responses.take(answered).right_or_wrong()
        worth = responses.out_of[found]
    steps, points = bank.steps[: n_scores - 1, rows], bank.points[:n_scores, rows]
    return KnownItems(found, bank.a[rows] / worth, steps, bank.c[rows], points * worth)


def require_a_scale(anchors: KnownItems, answers: Answers, ids: pd.Index) -> None:
    """Refuse anchors that cannot say where the students stand."""
    require_anchors(answers, anchors.found)
    answered = answers.n[anchors.found] > 0
    if not anchors.a[answered].any():
        raise DataError(
            f"The anchors that were answered, {some(ids[anchors.found][answered])}, have a slope "
            "of 0: they say nothing of ability, so they cannot set its scale."
        )
