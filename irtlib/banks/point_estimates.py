"""ML, MAP and WLE scores: the best node of a wide grid, polished to a root of the score.

See "Maximum likelihood".
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from irtlib.banks.bank import at_scores
from irtlib.banks.items import Items
from irtlib.banks.scoring import Normal
from irtlib.core.answers import Answers, Block
from irtlib.core.parallel import map_parts, slices
from irtlib.core.responses import Responses


class Records(NamedTuple):
    """One entry per answer: who gave it, the item's parameters, and the score."""

    student: np.ndarray
    items: Items
    scores: np.ndarray


def point_estimates(
    method: str, responses: Responses, answers: Answers, items: Items, prior: Normal
) -> tuple[np.ndarray, np.ndarray]:
    """Each student's estimate and its error. The items are in the order of the questions."""
    nodes = search_nodes(items, prior)
    log_table = items.log_table(nodes)
    if method == "wle":
        one_item = items.take(np.c_[: len(items.c)]).information(nodes)
        information = answers.fold(np.broadcast_to(one_item, log_table.shape))  # for any score

    def search(block: Block, log_likelihood: np.ndarray) -> np.ndarray:
        total = block.matrix @ information if method == "wle" else None
        return best_node(method, nodes, log_likelihood, prior, total)

    start = answers.gather(answers.map(search, log_table))
    order = np.argsort(responses.student, kind="stable")
    first = np.concatenate([[0], answers.per_student.cumsum()])  # each student's place in `order`

    def refine(students: slice) -> tuple[np.ndarray, np.ndarray]:
        rows = order[first[students.start] : first[students.stop]]
        student = responses.student[rows].astype(np.intp) - students.start
        records = Records(student, items.take(responses.question[rows]), responses.correct[rows])
        return polish(method, start[students], records, prior)

    parts = slices(0, len(start), 2**14 * len(start) // max(len(responses), 1))
    theta, se = np.concatenate(list(map_parts(refine, parts)), axis=1)
    return theta, se


def search_nodes(items: Items, prior: Normal) -> np.ndarray:
    """Abilities at which to compare likelihoods, since a 3PL likelihood can have several peaks.

    They are dense where the items are, then thin out until every curve is flat.
    """
    steepness = np.maximum(2 * np.sqrt(items.peak_information()), 1e-6)
    b = np.where(steepness > 1e-6, items.difficulties(), prior.mean)
    low, high = np.quantile(b[steepness >= steepness.max() / 20], [0.01, 0.99])
    low, high = min(low, prior.mean - 3 * prior.sd), max(high, prior.mean + 3 * prior.sd)
    step = max(min(0.25 * prior.sd, 1 / steepness.max()), (high - low) / 200)
    gentlest = np.maximum(np.abs(items.slopes[0]), 1e-6)
    flat = (np.abs(b - prior.mean) + 40 * len(items.slopes) / gentlest).max() + step
    tail = step * 1.6 ** np.arange(1 + np.log(flat / step) / np.log(1.6))
    core = np.linspace(low, high, int((high - low) / step) + 2)
    return np.concatenate([low - tail[::-1], core, high + tail])


def best_node(
    method: str,
    nodes: np.ndarray,
    log_likelihood: np.ndarray,
    prior: Normal,
    information: np.ndarray | None = None,
) -> np.ndarray:
    """The highest peak among the search nodes, for each row of `log_likelihood` [student, node].

    For ML it is -inf or inf where the likelihood is highest in the limit, and NaN where it is
    flat. Only WLE reads the test `information` [student, node].
    """
    if method == "map":
        return _peak(nodes, log_likelihood - 0.5 * ((nodes - prior.mean) / prior.sd) ** 2)[0]
    if method == "wle" and information is not None:
        return _peak(nodes, log_likelihood + 0.5 * np.log(information + 1e-300))[0]
    best, top = _peak(nodes, log_likelihood)
    low, high = log_likelihood[:, 0] >= top - 1e-9, log_likelihood[:, -1] >= top - 1e-9
    return np.select([low & high, low, high], [np.nan, -np.inf, np.inf], best)


def _peak(nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertex of a parabola through each row's best node and its neighbours; the best value."""
    rows, best = np.arange(len(values)), values.argmax(1)
    around = np.clip(best, 1, len(nodes) - 2) + np.array([[-1], [0], [1]])
    x, y = nodes[around], values[rows, around]
    (rise, fall), (left, right) = np.diff(y, axis=0) / np.diff(x, axis=0), (x[1:] + x[:-1]) / 2
    peaked = (rise > 0) & (fall < 0)  # the slope is `rise` at `left` and `fall` at `right`
    vertex = left + (right - left) * rise / np.where(peaked, rise - fall, 1)
    return np.where(peaked, vertex, nodes[best]), values[rows, best]


def polish(
    method: str, start: np.ndarray, records: Records, prior: Normal
) -> tuple[np.ndarray, np.ndarray]:
    """Go from `start` to the nearest root of the estimating equation; give theta and its error.

    This is the secant method, kept inside a shrinking bracket. The error is 1 / sqrt(I), with
    the prior's precision added for MAP. Estimates that are not finite stay as they are.
    """
    silent = np.bincount(records.student, minlength=len(start)) == 0
    start = np.where(silent, prior.mean if method == "map" else np.nan, start)
    active = finite = np.isfinite(start)
    theta = np.where(finite, start, 0.0)
    low, high = np.full_like(theta, -np.inf), np.full_like(theta, np.inf)
    value, information = _equation(method, theta, records, prior)
    slope, stride = information, 0.25 * prior.sd
    for _ in range(200):
        step = np.clip(value / np.maximum(slope, 1e-300), -stride, stride)
        # A step this short lands within about 1e-9 of the root, so it needs no check.
        arrived = active & (np.abs(step) < 1e-6)
        theta, active = theta + step * arrived, active & ~arrived & (high - low > 1e-8)
        if not active.any():
            break
        if 2 * (going := active[records.student]).sum() < len(going):  # drop those who are done
            student, items, scores = records
            records = Records(student[going], items.take(going), scores[going])
        low, high = np.where(value > 0, theta, low), np.where(value < 0, theta, high)
        inside = (low <= theta + step) & (theta + step <= high)
        step = np.where(inside, step, (np.where(step > 0, high, low) - theta) / 2) * active
        theta = theta + step
        new_value, new_information = _equation(method, theta, records, prior)
        information = np.where(active, new_information, information)
        secant = (value - new_value) / np.where(active, step, 1)
        value, slope, stride = new_value, np.where(secant > 0, secant, information), stride * 1.5
    with np.errstate(divide="ignore"):
        return np.where(finite, theta, start), np.where(finite, information**-0.5, np.inf)


def _equation(
    method: str, theta: np.ndarray, records: Records, prior: Normal
) -> tuple[np.ndarray, np.ndarray]:
    """The estimating equation's value and the information, for each student."""
    student, items, scores = records
    curve = items.at(theta[student])
    first, second = curve.by_theta(items.slopes)  # P' / P and P'' / P
    mean_product = partial(np.einsum, "sn,sn,sn->n", curve.p, first)
    score = np.bincount(student, at_scores(first, scores), len(theta))
    information = np.bincount(student, mean_product(first), len(theta))
    if method == "map":
        return score - (theta - prior.mean) / prior.sd**2, information + prior.sd**-2
    if method == "wle":  # Warm's J is the sum of P' P'' / P
        warm = np.bincount(student, mean_product(second), len(theta))
        return score + warm / (2 * information + 1e-300), information
    return score, information
