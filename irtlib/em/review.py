"""EM's standard errors and flags, for 2PL items that were estimated in another way."""

import numpy as np

from irtlib.core.answers import Answers
from irtlib.core.responses import Responses
from irtlib.em.ability_flags import ability_flags
from irtlib.em.ability_models import TwoPL
from irtlib.em.item_prior import ItemPrior
from irtlib.em.known_items import look_up
from irtlib.em.score_levels import score_levels
from irtlib.em.standard_errors import item_covariance


def review(
    responses: Responses, rows: np.ndarray, prior: ItemPrior
) -> tuple[np.ndarray, np.ndarray]:
    """The covariance [item, 2, 2] of the `rows` (a, d) by the observed information, and flags."""
    model = TwoPL()
    none = look_up(None, responses, model.family)
    problem = model._problem(Answers(responses), score_levels(responses, none, False), none)
    problem.prior, x = prior, problem.parameters.pack(rows, [0.0, 1.0])
    problem.lay_grid(x)
    counts = problem.e_step(x).counts
    covariance = item_covariance(problem, x, counts)[:, :2, :2]
    return covariance, ability_flags(problem, x, counts, reliability=1)
