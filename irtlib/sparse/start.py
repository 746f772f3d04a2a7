"""Where training starts: a rough Rasch fit, and further dimensions from its residuals."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse
from scipy.special import expit

from irtlib.sparse.posterior import Normals, at_entries


@dataclass(frozen=True)
class Start:
    """The first values of the prior, and of the guide's parameters."""

    tau: np.ndarray
    shift: np.ndarray
    guide: dict[str, Normals]


def starting_point(
    batches: list[sparse.csr_array],
    expected: np.ndarray,
    x: sparse.csr_array,
    part: np.ndarray,
    reaches: np.ndarray,
    learned: bool,
    rng: np.random.Generator,
) -> Start:
    """Start near the rough fit, and about as sure as it.

    `batches` hold the answers [student, question], and `expected` those students' prior means.
    `part` is that of each feature in `x`, and `reaches` [part, column] says which parts make up
    which of an item's numbers.
    """
    edges = np.cumsum([y.shape[0] for y in batches])[:-1]
    answers = np.concatenate([np.diff(y.indptr) for y in batches])
    asked = reduce(np.add, (np.bincount(y.indices, minlength=x.shape[0]) for y in batches))
    pieces = zip(batches, np.split(expected, edges), strict=True)
    audience = sum(at_entries(y, np.ones(y.nnz, np.int8)).T @ m for y, m in pieces) / asked.clip(1)
    ability, beta, residuals = _rough_rasch(batches, expected, audience, answers, asked)
    shift = audience * learned * (audience @ beta.mean) / (audience @ audience + 1e-9)
    beta = Normals(beta.mean - shift, beta.var)
    slope = np.sqrt(np.mean(ability.mean**2 + ability.var))

    dims = reaches.shape[1] - 1
    mean = np.zeros((len(answers), dims), np.float32)
    var = np.repeat(1 / (1 + answers[:, None] / 20), dims, axis=1).astype(np.float32)
    mean[:, 0], var[:, 0] = ability.mean / slope, ability.var / slope**2
    # A dimension looks for its pattern by question and by feature, in the parts that reach it.
    for used in np.unique(reaches[:, 2:], axis=1).T:
        further = 1 + np.flatnonzero((reaches[:, 2:] == used[:, None]).all(axis=0))
        views = [sparse.eye_array(len(asked))] * int(used[0]) + [x[:, used[part]]]
        view = sparse.hstack(views, format="csr", dtype=np.float32)
        patterns = _leading_patterns(residuals, answers, asked, view, len(further), rng)
        mean[:, further[: patterns.shape[1]]] = patterns
    thetas = map(Normals, np.split(mean, edges), np.split(var, edges))

    tau = np.full(reaches.shape, 0.3 if learned else 1.0)
    if learned:
        tau[0, 0] = np.sqrt(np.mean(beta.mean**2 + beta.var))
    mu = np.array([[beta.mean.mean(), slope]]) * learned
    u = np.zeros((len(asked), 1 + dims))
    u[:, 0], u[:, 1] = beta.mean - mu[0, 0], slope - mu[0, 1]
    information = 1 / beta.var[:, None] - 1
    w_information = x.power(2).T @ information * tau[part] ** 2
    guide = {
        "mu": Normals(mu, np.full((1, 2), 1 / (1 + information.sum()))),
        "u": Normals(u / tau[0], 1 / (1 + information * tau[0] ** 2)),
        "w": Normals(np.zeros_like(w_information), 1 / (1 + w_information)),
    }
    return Start(
        tau * reaches, shift, guide | {f"theta{k}": theta for k, theta in enumerate(thetas)}
    )


def _rough_rasch(
    batches: list[sparse.csr_array],
    expected: np.ndarray,
    audience: np.ndarray,
    answers: np.ndarray,
    asked: np.ndarray,
) -> tuple[Normals, Normals, list[sparse.csr_array]]:
    """Abilities, intercepts and each batch's residuals y - P, after a few Newton steps.

    Abilities begin at what is `expected`, and an intercept at the mean of that over its `audience`.
    An answer carries information of at most 1/4, so with that curvature no step can overshoot.
    """
    theta, beta = expected.astype(np.float32), audience.astype(np.float32)
    theta_var, beta_var = 1 / (1 + answers / 4), 1 / (1 + asked / 4)
    by_batch = np.split(theta, np.cumsum([y.shape[0] for y in batches])[:-1])  # views of theta

    def residual(y: sparse.csr_array, theta: np.ndarray) -> sparse.csr_array:
        return at_entries(y, y.data - expit(np.repeat(theta, np.diff(y.indptr)) - beta[y.indices]))

    for _ in range(4):
        beta -= beta_var * (
            sum(r.sum(axis=0) for r in map(residual, batches, by_batch)) + beta - audience
        )
        by_student = np.concatenate([r.sum(axis=1) for r in map(residual, batches, by_batch)])
        theta += theta_var * (by_student - (theta - expected))
    return Normals(theta, theta_var), Normals(beta, beta_var), [*map(residual, batches, by_batch)]


def _leading_patterns(
    residuals: list[sparse.csr_array],
    answers: np.ndarray,
    asked: np.ndarray,
    view: sparse.csr_array,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The students' leading singular vectors of residuals @ view.

    Zero is a saddle point for a further dimension, and a random start often shrinks back to it
    before it has found anything. Rows and columns are scaled so that busy ones do not dominate.
    """
    exposure = view.power(2).T @ asked
    columns = view @ sparse.diags_array((exposure + asked.mean()) ** -0.5, dtype=np.float32)
    rows = ((answers + answers.mean()) ** -0.5)[:, None].astype(np.float32)
    edges = np.cumsum([r.shape[0] for r in residuals])[:-1]
    vectors = rng.standard_normal((len(answers), count), np.float32)
    for _ in range(10):  # orthogonal iteration
        pieces = zip(residuals, np.split(rows * vectors, edges), strict=True)
        loadings = columns @ (columns.T @ sum(r.T @ piece for r, piece in pieces))
        vectors = np.linalg.qr(rows * np.vstack([r @ loadings for r in residuals]))[0]
    return vectors * np.sqrt(len(answers)) * 0.7
