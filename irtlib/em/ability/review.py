"""What EM does for a 2PL that is fitted in another way: its population, errors and flags."""

import warnings
from typing import Any

import numpy as np

from irtlib.core.answers import Answers
from irtlib.core.responses import Responses
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.known_items import look_up
from irtlib.em.ability.models import TwoPL
from irtlib.em.ability.newton import derivatives
from irtlib.em.ability.score_levels import score_levels
from irtlib.em.ability.slope_flags import ability_flags
from irtlib.em.ability.slope_spread import slope_spread
from irtlib.em.ability.standard_errors import item_covariance
from irtlib.em.population.finder import find_population
from irtlib.populations.groups import numbered_groups
from irtlib.populations.population import Population

LOOSE_ERROR = 0.5  # of the logarithm of the unit, where an adaptive log leaves it to the prior
CENTRE_DOUBT = 0.1  # the mean of the slopes given is taken to be right to about this share


def survey(responses: Responses, population: str) -> dict[str, Any]:
    """The fields of a PopulationFit. Every prior in it is normal."""
    if numbered_groups(responses)[0] is None:
        return {"population": find_population(responses, population)}
    with warnings.catch_warnings(action="ignore"):  # the caller gives its own
        fit = TwoPL(population="normal" if population == "auto" else population).fit(responses)
    return {"population": fit.population, "groups": fit.groups, "posteriors": fit.posteriors}


def review(
    responses: Responses,
    rows: np.ndarray,
    offsets: np.ndarray,
    prior: ItemPrior,
    population: Population,
) -> tuple[np.ndarray, np.ndarray]:
    """The covariance [item, 2, 2] of the items' errors, and their flags.

    An item (a, d) is its row plus its offset, and `prior` is that of the rows.
    """
    model = TwoPL()
    none = look_up(None, responses, model.family)
    problem = model._problem(Answers(responses), score_levels(responses, none, False), none)
    problem.prior, x = prior.cautious(), problem.parameters.pack(rows, [0.0, 1.0])
    problem.parameters.offsets = offsets
    problem.priors = None if population.is_one_normal else population.of(responses)
    problem.lay_grid(x)
    counts = problem.e_step(x).counts
    covariance = item_covariance(problem, x, counts)[:, :2, :2]
    flags = np.full(len(rows), "", object)
    if not population.loose_scale:
        flags = ability_flags(problem, x, counts, reliability=1)

    # One Newton step gives each slope's posterior. Dividing out its prior leaves the likelihood.
    parameters, variance, centre = problem.parameters, covariance[:, 0, 0], prior.centre[:2]
    blocks = problem.item_blocks()
    found = [derivatives(parameters, rows[j], counts[:, j], problem.nodes, j) for j in blocks]
    gradient, complete = map(np.concatenate, zip(*found, strict=True))
    precision, slopes = problem.prior.precision(rows, parameters.kind), rows[:, 0] - centre[0]
    step = np.vecdot(covariance[:, 0], gradient - precision * (rows - centre))
    score, observed = step / variance + precision[:, 0] * slopes, 1 / variance - precision[:, 0]
    # A few answers can show no information at all, by chance. Give them their usual share.
    known = complete[:, 0, 0] - complete[:, 0, 1] ** 2 / (complete[:, 1, 1] + precision[:, 1])
    usual = known * np.clip(observed.sum() / known.sum(), 0.05, 1)
    unit = max(abs(centre[0]), 0.3)
    spread = slope_spread(responses, rows, offsets, prior, problem.priors, unit)
    error = _squared_errors(slopes, score + usual * slopes, usual, spread, unit)
    error *= variance * (usual + precision[:, 0])
    along = covariance[:, 0] / variance[:, None]  # how (a, d) move with an error in a
    added = (error - variance)[:, None, None] * along[:, :, None] * along[:, None, :]
    if population.loose_scale:  # another unit would stretch every logit
        added += LOOSE_ERROR**2 * (rows + offsets)[:, :, None] * (rows + offsets)[:, None, :]
    return covariance + added + _link_covariance(responses, rows[:, 0], population), flags


def _link_covariance(responses: Responses, a: np.ndarray, population: Population) -> Any:
    """What the links between forms add: an item's scale is as uncertain as its students'.

    A stretch t and a shift s of that scale move (a, d) by a (t, s), and an ability theta by
    s + t theta. So the variance of three abilities gives the covariance of t and s.
    """
    if population.link_covariance is None:
        return 0
    ones, n = np.ones(len(responses.student_ids)), np.bincount(responses.question, minlength=len(a))
    by_student = (population.link_variance(responses, theta * ones) for theta in (-1, 0, 1))
    low, shift, high = (
        a**2 * np.bincount(responses.question, variance[responses.student], len(a)) / n.clip(1)
        for variance in by_student
    )
    stretch, both = (low + high) / 2 - shift, (high - low) / 4
    return np.array([[stretch, both], [both, shift]]).T


def _squared_errors(
    estimates: np.ndarray, h: np.ndarray, information: np.ndarray, tau: float, unit: float
) -> np.ndarray:
    """E (a - estimate)² for slopes with the log-likelihoods h a - I a² / 2, all from their centre.

    Under the prior N(mu, tau²), a slope has the posterior variance v = tau² / (1 + tau² I) and the
    mean mu + v (h - I mu). Mean field's own tau is too low where slopes are thinly measured.
    """
    kept = 1 / (1 + tau**2 * information)
    mu = kept @ h / (kept @ information + 1 / (CENTRE_DOUBT * unit) ** 2)
    v = tau**2 * kept
    return v + (mu + v * (h - information * mu) - estimates) ** 2
