"""From where EM ended to the tables of a fit: estimates, errors, flags and the learned prior."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.items import Items, point_columns, step_columns
from irtlib.banks.scoring import posterior_summary
from irtlib.em.ability.item_prior import G, ItemPrior
from irtlib.em.ability.parameters import Parameters
from irtlib.em.ability.score_levels import padded
from irtlib.em.ability.slope_flags import ability_flags
from irtlib.em.ability.standard_errors import item_covariance
from irtlib.em.ability.steps import AbilityProblem
from irtlib.em.population.search import Found, Search
from irtlib.em.population.steps import PopulationProblem
from irtlib.em.population.tables import FittedPopulation
from irtlib.populations.population import Population

# Made once: on a short test, even making an Index shows in the time of a fit.
PARAMETERS, PRIOR_COLUMNS = pd.Index(["a", "d", "logit_c"]), pd.Index(ItemPrior._fields)


def fit_tables(search: Search, found: Found) -> dict[str, Any]:
    """The fields of a LogisticFit, on the scale of the known items if there are any."""
    responses, parameters, answers = search.responses, search.items.parameters, search.items.answers
    if parameters.anchors.found.any():  # to get the error of the link
        found = search.as_regression(found)
    if isinstance(found.problem, PopulationProblem):
        fitted = FittedPopulation(found)
        problem, x, counts = found.problem.items, fitted.own, fitted.expected.counts
        population = fitted.for_scoring(responses.question_ids)
    else:
        problem, x, counts = found.problem, found.run.last.x, found.run.last.expected.counts
        fitted = None
        population = Population(found.verdict, parameters.abilities(parameters.unpack(x)[1]))
    abilities, covariance = population.scale, item_covariance(problem, x, counts)
    if fitted is not None:
        covariance[:, :-2, :-2] += fitted.item_covariance()
    if found.scale_error:  # another unit would stretch every logit, and leave each b as it is
        logits = parameters.unpack(x)[0] * parameters.free * (parameters.kind != G)
        covariance[:, :-2, :-2] += found.scale_error**2 * logits[:, :, None] * logits[:, None, :]
        population = population._replace(loose_scale=found.loose_scale)
    rows, covariance = _on_reported_scale(parameters, x, covariance)
    columns, items = _item_columns(parameters, rows + problem.parameters.offsets, covariance)

    own = None if population.is_one_normal else population.of(responses)
    theta, se, log_marginal = posterior_summary(answers, items, abilities, own)
    reliability = 1 - np.average(se**2, weights=answers.per_student) / abilities.sd**2
    se = np.sqrt(se**2 + population.link_variance(responses, theta))
    students = {"theta": theta, "se": se, "n": answers.per_student}
    if parameters.anchors.found.any():  # they set the scale, and se has the link's error
        population = population._replace(scale_variances=(0.0, 0.0))
    else:  # in the Rasch model the slopes set the unit
        population = population.set_by(se, answers.per_student, not parameters.linked.any())
    flags = "" if found.loose_scale else ability_flags(problem, x, counts, reliability)
    columns |= {"n": answers.n, "flag": flags}
    if parameters.linked.any():
        columns |= {"prior_mean": abilities.mean, "prior_sd": abilities.sd}
    if responses.out_of is not None or len(parameters.points) > 2:
        columns |= point_columns(parameters.points, parameters.family)
    n_parameters = parameters.free.sum() + parameters.linked.sum()
    tables = {
        "items": pd.DataFrame(columns, index=responses.question_ids, copy=False),
        "students": pd.DataFrame(students, index=responses.student_ids, copy=False),
        "n_parameters": int(n_parameters + (fitted.n_parameters if fitted else 0)),
        "item_prior": _prior_table(problem, x),
        "covariance": covariance[:, :2, :2],
        "population": population,
    }
    if fitted is not None and search.group is not None:
        mean, sd, log_marginal = posterior_summary(answers, items, abilities, fitted.priors)
        tables |= {
            "groups": fitted.groups(search.group, search.group_names),
            "posteriors": np.array([mean, sd]),
        }
    return tables | {"log_likelihood": float(log_marginal.sum())}


def _on_reported_scale(
    parameters: Parameters, x: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and their covariance, which by the delta method takes in the link's error.

    Where abilities have the mean m and the SD s, a slope is a / s and an intercept d - a m / s.
    """
    rows, link = parameters.unpack(x)
    if not parameters.linked.any():
        return rows, covariance[:, :-2, :-2]
    mean, sd = parameters.abilities(link)
    reported = parameters.unpack(parameters.rescaled(x, -mean / sd, 1 / sd))[0]
    shift, stretch = parameters.scale_moves(np.ones_like(rows))  # for a slope of 1
    by_slope = (stretch - mean * shift) / sd
    jacobian = np.tile(np.eye(rows.shape[1], rows.shape[1] + 2), (len(rows), 1, 1))
    jacobian[:, :, 0] = by_slope
    jacobian[:, :, -2] = -shift * rows[:, :1] / link[1]
    jacobian[:, :, -1] = -by_slope * rows[:, :1] / link[1]
    free = parameters.free[:, :, None] & parameters.free[:, None, :]
    return reported, np.where(free, jacobian @ covariance @ jacobian.mT, 0)


def _item_columns(
    parameters: Parameters, rows: np.ndarray, covariance: np.ndarray
) -> tuple[dict[str, Any], Items]:
    """The columns of estimates and errors, and the items exactly as those columns give them."""
    anchors, points, sizes = parameters.anchors, parameters.points, parameters.sizes
    slope = np.where(rows[:, 0] == 0, 1e-12, rows[:, 0])
    d, exists = rows[:, parameters.steps].T, sizes > 0

    def difficulty(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """b = -(sum of d) / (a sum of sizes) over some steps, and its error by the delta method."""
        size = (weights * sizes).sum(axis=0)
        size[size == 0] = np.nan
        b = -(weights * d).sum(axis=0) / (slope * size)
        gradient = np.zeros_like(rows)
        gradient[:, 0], gradient[:, parameters.steps] = b, (weights / size).T
        variance = np.einsum("jp,jpq,jq->j", gradient, covariance, gradient)
        return b, np.sqrt(variance) / np.abs(slope)

    b, b_se = difficulty(exists)
    steps, steps_se = b[None].copy(), b_se[None]
    if len(sizes) > 1:
        each = [difficulty(exists * one[:, None]) for one in np.eye(len(sizes))]
        steps, steps_se = np.moveaxis(np.array(each), 1, 0)
    a, c = np.where(parameters.free[:, 0], slope / parameters.per, 1), parameters.items(rows).c
    if (fixed := anchors.found).any():  # exactly as they were given, and not through d and g
        a[fixed], c[fixed], steps[:, fixed] = (
            anchors.a,
            anchors.c,
            padded(anchors.steps, len(steps)),
        )
        b = np.where(exists.sum(axis=0) == 1, steps[0], b)

    errors = np.sqrt(covariance.diagonal(0, 1, 2))
    columns = {"a": a, "b": b, "c": c, **step_columns(steps, points)}
    columns |= {"a_se": errors[:, 0] / parameters.per, "b_se": b_se}
    columns |= {"c_se": c * (1 - c) * errors[:, -1], **step_columns(steps_se, points, "_se")}
    if not c.any():
        del columns["c"], columns["c_se"]
    return columns, Items.of(a, steps, c, points, parameters.family)


def _prior_table(problem: AbilityProblem, x: np.ndarray) -> pd.DataFrame | None:
    parameters, prior = problem.parameters, problem.prior
    if prior is None:
        return None
    rows, link = parameters.unpack(x)
    mean, sd = parameters.abilities(link)
    fitted = np.bincount(parameters.kind, parameters.free.any(axis=0), 3) > 0
    to_reported = np.array([[1 / sd, 0, 0], [-mean / sd, 1, 0], [0, 0, 1]])
    centre = prior.centre if fitted[0] else [rows[:, 0].mean(), *prior.centre[1:]]
    spread = np.sqrt(to_reported[:, fitted] ** 2 @ prior.spread[fitted] ** 2)
    table = np.column_stack([to_reported @ centre, spread])
    kinds = slice(fitted.argmax(), fitted.argmax() + fitted.sum())  # a mask is far slower
    return pd.DataFrame(table[kinds], PARAMETERS[kinds], PRIOR_COLUMNS.copy())
