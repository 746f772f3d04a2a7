"""Standard errors of guesses and slips, from the students' scores (de la Torre, 2009).

A student's *score* is the gradient of their log-likelihood. For the success probability p of one
of an item's groups it is w (y / p - (1 - y) / (1 - p)), where w is the student's posterior
probability of that group. The information is the sum over students of score x score.
"""

import numpy as np

from irtlib.banks.profiles import look_alikes
from irtlib.banks.scoring import normalize
from irtlib.core.answers import Block
from irtlib.em.diagnosis.steps import DiagnosticProblem

# With fewer students than this for each parameter, the full matrix is too noisy to invert:
# at this ratio it already overstates the errors by a tenth.
STUDENTS_PER_PARAMETER = 6
MOST_WORK = 1e10  # students x parameters^2, for the full matrix
# From this many students up, the prior counts for no more than it did before it was learned. The
# errors are then those of maximum likelihood, as published, even where all items are alike.
LARGE_SAMPLE = 2000
BIASING_TOSSES = 4  # more are made up only where they offset a bias the other way
FEEDBACK = 2  # the profiles and the learned prior follow the tosses, which about doubles their pull
RIDGE = 1e-5  # on a correlation matrix: the shares are free only up to a common factor


def standard_errors(problem: DiagnosticProblem, x: np.ndarray) -> np.ndarray:
    """The errors [guess or slip, item]. Those of an anchor are 0."""
    p, share_parameters = problem.unpack(x)
    p = p.clip(1e-4, 1 - 1e-4)  # nearer to the edge, 1 / p is too large for single precision
    x = problem.pack(p, share_parameters)
    parameters = len(p) + len(share_parameters)
    students = np.count_nonzero(problem.answers.per_student)
    most = problem.prior.first_strength * max(LARGE_SAMPLE / students, 1) ** 2
    strength = problem.made_up.sum(axis=0) - problem.tosses
    curvature = np.minimum(strength, most) / (p * (1 - p))
    curvature[problem.is_fixed] = 1e30
    if students >= STUDENTS_PER_PARAMETER * parameters and students * parameters**2 <= MOST_WORK:
        prior = np.append(curvature, problem.shares.precision)
        variance = _variances(_information(problem, x) + np.diag(prior))[problem.ends]
    else:
        prior = curvature[problem.ends].T[:, None] * np.eye(2)
        variance = _variances(_information_by_item(problem, x) + prior).T
    variance += _pull_of_tosses(problem.tosses[problem.ends], p[problem.ends], variance) ** 2
    # No probability has an SD above one half, however little the data say.
    return np.where(problem.is_fixed[problem.ends], 0, np.sqrt(np.minimum(variance, 0.25)))


def _pull_of_tosses(tosses: np.ndarray, p: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The bias towards one half in an estimate p, which rests on p (1 - p) / variance answers."""
    pull = FEEDBACK * np.minimum(tosses, BIASING_TOSSES) * variance
    return (0.5 - p) * pull / (pull + p * (1 - p))


def _information(problem: DiagnosticProblem, x: np.ndarray) -> np.ndarray:
    """The information in all groups and the shares together, as Philipp et al. (2018) advise."""
    p, share_parameters = problem.unpack(x)
    answers, item = problem.answers, problem.item
    in_group = problem.groups[item] == np.arange(len(p))[:, None]  # [group, class]
    by_class = np.vstack([in_group, problem.shares.scores(share_parameters).T], dtype=np.float32)
    of_item = np.arange(answers.n_items)[:, None] == item  # [item, group]
    slopes = answers.fold(np.array([of_item / (p - 1), of_item / p])).astype(np.float32)
    log_table, log_shares = problem.log_tables(x, np.float32)

    def products(block: Block, log_joint: np.ndarray) -> np.ndarray:
        log_joint += log_shares
        posterior = normalize(log_joint)[0] + 1e-18  # smaller squares underflow, which is slow
        scores = by_class @ posterior.T  # [parameter, student]
        scores[: len(p)] *= slopes.T @ block.matrix.T
        return (scores @ scores.T).astype(float)

    return np.sum(list(answers.map(products, log_table)), axis=0)


def _information_by_item(problem: DiagnosticProblem, x: np.ndarray) -> np.ndarray:
    """The information [item, 2, 2] in each item's guess and slip, with all else taken as known."""
    p = problem.unpack(x)[0][problem.ends].T
    answers, items = problem.answers, np.arange(len(p))
    # Items that need the same attributes have the same groups, and so the same w.
    first, row = look_alikes((problem.groups - problem.ends[0, :, None]).T)
    lowest, highest = (problem.groups[first] == problem.ends[:, first, None]).astype(np.float32)
    log_table, log_shares = problem.log_tables(x, np.float32)

    def products(block: Block, log_joint: np.ndarray) -> np.ndarray:
        log_joint += log_shares
        posterior = normalize(log_joint)[0]
        w = np.stack([posterior @ lowest.T, posterior @ highest.T], axis=-1, dtype=float)
        squares = (w[..., None] * w[..., None, :]).reshape(len(w), -1)
        sums = answers.unfold(block.matrix.T @ squares)
        return sums.reshape(2, len(p), -1, 2, 2)[:, items, row]

    slopes = np.array([-1 / (1 - p), 1 / p])  # [wrong or right, item, guess or slip]
    return (sum(answers.map(products, log_table)) * slopes[..., None] * slopes[:, :, None]).sum(0)


def _variances(information: np.ndarray) -> np.ndarray:
    """The diagonal of the inverse of a matrix, or of each in a stack."""
    scale = np.sqrt(np.diagonal(information, axis1=-2, axis2=-1) + 1e-30)
    correlation = information / scale[..., None] / scale[..., None, :]
    inverse = np.linalg.inv(correlation + RIDGE * np.eye(scale.shape[-1]))
    return np.diagonal(inverse, axis1=-2, axis2=-1) / scale**2
