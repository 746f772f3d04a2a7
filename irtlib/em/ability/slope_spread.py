"""How much the slopes of a 2PL differ, where each question has too few answers to show its own.

Estimates from such a log all lie near their mean, whatever the truth. The spread comes instead
from the marginal likelihood: each question's likelihood, averaged over a prior for its slope.
"""

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.special import log_expit, softmax

from irtlib.banks.belief import chance
from irtlib.core.responses import Responses
from irtlib.em.ability.item_prior import LEAST_SLOPE_SPREAD, D, ItemPrior
from irtlib.populations.priors import Priors

MOST_ANSWERS, MOST_EACH = 40_000, 200  # in the sample that is used, which bounds the cost
NODES = np.linspace(-5, 5, 31)
# Slopes, as multiples of their mean: where the likelihood is computed, and where it is summed.
KNOTS = np.array([-0.6, 0, 0.5, 1, 1.5, 2.2, 3.5])
SLOPES = np.linspace(KNOTS[0], KNOTS[-1], 83)
# The candidates for a gamma prior: its mean, and its SD as a share of that.
MEANS, SHARES = np.reshape(
    np.meshgrid(np.geomspace(0.75, 1.65, 17), np.geomspace(0.1, 1, 14)), (2, -1, 1)
)
# The log of the spread has a Laplace prior of this scale, around the usual one. Its sharp peak
# holds the spread there until the answers clearly ask for another.
SPREAD_DOUBT = 0.25
STRAY = 0.002  # the share of slopes, such as negative ones, that follow no gamma distribution


def slope_spread(
    responses: Responses,
    rows: np.ndarray,
    offsets: np.ndarray,
    prior: ItemPrior,
    priors: Priors | None,
    unit: float,
) -> float:
    """The SD of slopes whose mean is about `unit`. An item (a, d) is its row plus its offset."""
    chosen = _sample(responses.question, len(rows))
    mean, variance = _abilities_without(responses, chosen, rows + offsets, priors)
    items, item = np.unique(responses.question[chosen], return_inverse=True)
    y, offset = responses.correct[chosen], offsets[items, D][item]

    def log_likelihood(slope: float) -> np.ndarray:
        """Of each item, with its intercept integrated out by Laplace's approximation."""
        a, wider = slope * unit, np.sqrt((1 + 3 * slope**2) / 4)  # since d = -a b grows with a
        centre, precision = wider * prior.centre[D], (wider * prior.spread[D]) ** -2
        d, logit = wider * rows[items, D], a * mean + slope * offset
        for _ in range(3):
            p, k = chance(logit + d[item], a**2 * variance)
            gradient = np.bincount(item, k * (y - p)) - precision * (d - centre)
            curvature = np.bincount(item, k**2 * p * (1 - p)) + precision
            d = d + np.clip(gradient / curvature, -2, 2)
        fit = np.bincount(item, log_expit((2 * y - 1) * k * (logit + d[item])))
        return fit - (precision * (d - centre) ** 2 + np.log(curvature / precision)) / 2

    likelihood = softmax(CubicSpline(KNOTS, list(map(log_likelihood, KNOTS)))(SLOPES), axis=0)
    x = SLOPES.clip(1e-30) / MEANS
    gamma = softmax((SHARES**-2 - 1) * np.log(x) - x / SHARES**2, axis=1) * (SLOPES > 0)
    log_marginal = np.log((gamma + STRAY / len(SLOPES)) @ likelihood).sum(axis=1, keepdims=True)
    spreads = MEANS * SHARES
    weights = softmax(log_marginal - np.abs(np.log(spreads / LEAST_SLOPE_SPREAD)) / SPREAD_DOUBT)
    return unit * float(np.sum(weights * spreads))


def _sample(question: np.ndarray, n_items: int) -> np.ndarray:
    """Rows of the log. Many answers to some questions say more than a few answers to all."""
    rng, n = np.random.default_rng(0), np.bincount(question, minlength=n_items)
    taken = rng.random(n_items) < MOST_ANSWERS / np.minimum(n, MOST_EACH).sum()
    share = taken * MOST_EACH / np.maximum(n, 1)
    rows = np.flatnonzero(taken[question])
    return rows[rng.random(len(rows)) < share[question[rows]]]


def _abilities_without(
    responses: Responses, chosen: np.ndarray, items: np.ndarray, priors: Priors | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each chosen answer, the mean and variance of ability given the student's others."""
    logits = items[:, :1] * NODES + items[:, 1:]
    log_table = log_expit(np.vstack([-logits, logits]), dtype=np.float32)
    column = responses.question + len(items) * responses.correct.astype(np.int32)
    students, student = np.unique(responses.student[chosen], return_inverse=True)
    place = np.full(len(responses.student_ids), -1, np.int32)
    place[students] = np.arange(len(students))
    theirs = np.flatnonzero(place[responses.student] >= 0)
    where = place[responses.student[theirs]], column[theirs]
    given = sparse.coo_array((np.ones(len(theirs), "f"), where), (len(students), len(log_table)))
    log_prior = -(NODES**2) / 2 if priors is None else priors.log_weights(NODES, students)
    log_joint = given @ log_table + log_prior.astype(np.float32)
    posterior = softmax(log_joint[student] - log_table[column[chosen]], axis=1)
    mean = posterior @ NODES
    return mean, np.maximum(posterior @ NODES**2 - mean**2, 0)
