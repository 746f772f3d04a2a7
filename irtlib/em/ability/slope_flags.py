"""The slope that each question's answers alone suggest, by which every fit flags its questions."""

import numpy as np

from irtlib.core.flags import item_flags
from irtlib.core.parallel import map_parts
from irtlib.em.ability.item_prior import G
from irtlib.em.ability.newton import derivatives, inverse_among
from irtlib.em.ability.steps import AbilityProblem


def ability_flags(
    problem: AbilityProblem, x: np.ndarray, counts: np.ndarray, reliability: float
) -> np.ndarray:
    """A prior, or the Rasch model, can hide a flat or miskeyed item. Free its slope for a step."""
    parameters, answers = problem.parameters, problem.answers
    rows = parameters.unpack(x)[0]
    a, start, shortening = rows[:, 0], rows, 1.0
    if not parameters.fits_slopes:
        # A Rasch slope may be far off, and a step is surest near 0. Each answer also shaped its
        # own student's posterior, which hides all but the reliable share of the distance.
        start, shortening = parameters.flat_rows(answers), max(reliability, 0.2)

    def freed(j: slice) -> np.ndarray:
        gradient, information = derivatives(parameters, start[j], counts[:, j], problem.nodes, j)
        information += 1e-6 * np.eye(rows.shape[1])
        inverse = inverse_among(information, parameters.exists[j] & (parameters.kind != G))[:, 0]
        return np.array([start[j, 0] + np.vecdot(inverse, gradient), inverse[:, 0]])

    stepped, variance = np.hstack(list(map_parts(freed, problem.item_blocks())))
    alone = a + (stepped - a) / shortening
    clearly_lower = alone + 2.5 * np.sqrt(variance / shortening) < np.median(a)
    # One miskeyed question lowers the slope that Rasch items share, which is no fault of theirs.
    otherwise = a if parameters.fits_slopes else np.maximum(alone, a)
    slope = np.where(clearly_lower, np.minimum(alone, a), otherwise)
    full_marks = answers.per_item[np.isfinite(parameters.points).sum(axis=0) - 1, np.arange(len(a))]
    b = parameters.items(rows).difficulties()
    return item_flags(slope, b, answers.n, full_marks, answers.per_item[0])
