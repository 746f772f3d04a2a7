"""From where EM ended to the tables of a fit: estimates, errors, flags and the learned prior."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.scoring import Normal, posterior_summary
from irtlib.core.flags import item_flags
from irtlib.core.responses import Responses
from irtlib.em.curves import as_items, derivatives, slopes_and_difficulties
from irtlib.em.item_prior import ItemPrior
from irtlib.em.logistic import LogisticProblem
from irtlib.em.loop import Expected
from irtlib.em.standard_errors import item_covariance

# Made once: on a short test, even making an Index shows in the time of a fit.
PARAMETERS, PRIOR_COLUMNS = pd.Index(["a", "d", "logit_c"]), pd.Index(ItemPrior._fields)


def fit_tables(
    problem: LogisticProblem, last: Expected, responses: Responses, scale: Normal, fixed: np.ndarray
) -> dict[str, Any]:
    """The fields of a LogisticFit, on the anchors' scale.

    `scale` is the origin and unit of EM's scale on that one, and `fixed` the anchors' (a, b, c).
    """
    answers, anchored, (origin, unit) = problem.answers, problem.anchored, scale
    items, (mean, sd) = problem.unpack(last.x)
    to_anchors = np.array([[1 / unit, 0, 0], [-origin / unit, 1, 0], [0, 0, 1]])  # of (a, d, g)
    abilities = Normal(origin + unit * mean, unit * sd)
    a, b, c = slopes_and_difficulties(items @ to_anchors.T)
    a[anchored], b[anchored], c[anchored] = fixed  # exactly, not through d and g
    covariance = item_covariance(problem, last)
    if scale != Normal():
        covariance = to_anchors @ covariance @ to_anchors.T

    theta, se, log_marginal = posterior_summary(answers, as_items(a, b, c), abilities)
    students = {"theta": theta, "se": se, "n": answers.per_student}
    reliability = 1 - np.average(se**2, weights=answers.per_student) / abilities.sd**2
    columns = _item_columns(a, b, c, covariance)
    columns["n"] = answers.n
    columns["flag"] = _flags(problem, last, reliability)
    if problem.fits_sd:
        columns |= {"prior_mean": abilities.mean, "prior_sd": abilities.sd}
    return {
        "items": pd.DataFrame(columns, index=responses.question_ids, copy=False),
        "students": pd.DataFrame(students, index=responses.student_ids, copy=False),
        "log_likelihood": float(log_marginal.sum()),
        "n_parameters": items[~anchored, problem.free].size + problem.fits_mean + problem.fits_sd,
        "item_prior": _prior_table(problem, to_anchors),
        "covariance": covariance[:, :2, :2],
    }


def _item_columns(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, covariance: np.ndarray
) -> dict[str, Any]:
    aa, dd, gg = covariance.diagonal(0, 1, 2).T
    steepness = np.where(a == 0, 1, np.abs(a))  # only an anchor is flat, and it has no error
    b_se = np.sqrt(dd + 2 * b * covariance[:, 0, 1] + b**2 * aa) / steepness  # the delta method
    columns = {"a": a, "b": b, "c": c, "a_se": aa**0.5, "b_se": b_se, "c_se": c * (1 - c) * gg**0.5}
    if not c.any():
        del columns["c"], columns["c_se"]
    return columns


def _flags(problem: LogisticProblem, last: Expected, reliability: float) -> np.ndarray:
    items, (mean, sd) = problem.unpack(last.x)
    a, b, _ = slopes_and_difficulties(items)
    # The prior, or the Rasch model, can hide a flat or miskeyed item. Free its slope for a step.
    start, shortening = items.copy(), 1.0
    if not problem.fits_slopes:
        # A Rasch slope may be far off, and a step is surest near 0. Each answer also shaped its
        # own student's posterior, which hides all but the reliable share of the distance.
        wrong, right = problem.answers.per_item + 0.5
        start[:, 0], start[:, 1] = 0, np.log(right / wrong)
        shortening = max(reliability, 0.2)
    gradient, information = derivatives(start, last.counts, problem.thetas(last.x))
    inverse = np.linalg.inv(information[:, :2, :2] + 1e-6 * np.eye(2))[:, 0]
    alone = a + (start[:, 0] + np.vecdot(inverse, gradient[:, :2]) - a) / shortening
    clearly_lower = alone + 2.5 * np.sqrt(inverse[:, 0] / shortening) < np.median(a)
    slope = np.where(clearly_lower, np.minimum(alone, a), a)
    n, n_right = problem.answers.per_item.sum(axis=0), problem.answers.per_item[1]
    return item_flags(slope * sd, (b - mean) / sd, n, n_right)


def _prior_table(problem: LogisticProblem, to_anchors: np.ndarray) -> pd.DataFrame | None:
    prior, free = problem.prior, problem.free
    if prior is None:
        return None
    spread = np.sqrt(to_anchors[:, free] ** 2 @ prior.spread[free] ** 2)
    centre = prior.centre if problem.fits_slopes else np.array([1.0, *prior.centre[1:]])
    table = np.column_stack([to_anchors @ centre, spread])
    return pd.DataFrame(table[free], PARAMETERS[free], PRIOR_COLUMNS.copy())
