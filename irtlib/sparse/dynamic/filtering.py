"""The Gaussian belief, carried through a log one answer at a time, and its gradient.

A student's state has many parts, each N(0, 1) at first, but an answer involves only a few: the
shared parts, which every question uses, and one local part for each of the question's topics and
for the question itself. Those few have a full covariance matrix. A local part that is set aside
keeps its mean and variance, and loses its covariance with the rest.

Each step depends on the one before, so the loops are compiled with Numba.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from irtlib.banks import belief

# Sums may be reordered, which lets the processor add several terms at once.
compiled: Any = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
chance, update_weights = compiled(belief.chance), compiled(belief.update_weights)


class Steps(NamedTuple):
    """The answers, in each student's order of time."""

    student: np.ndarray
    y: np.ndarray  # NaN for an answer that is to be predicted but not seen
    local: np.ndarray  # [answer, slot]: the row in `stored` of each local part, or -1 for none
    stays: np.ndarray  # [answer, slot]: whether the student's previous answer had that part there


def blank_tape(answers: int, parts: int) -> belief.Belief:
    shapes = (answers, parts), (answers, parts, parts)
    return belief.Belief(*(np.empty(shape, np.float32) for shape in shapes))


@compiled
def run_filter(
    steps: Steps,
    delta: np.ndarray,
    beta: np.ndarray,
    beta_var: np.ndarray,
    keep: np.ndarray,
    beliefs: belief.Belief,
    stored: np.ndarray,
    tape: belief.Belief,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean z and the variance v of each answer's logit, given the earlier answers.

    `beliefs` (by student) and `stored` (each local part's mean and variance) are updated in place.
    If `tape` has rows, it records the belief that each answer met.
    """
    n, parts = delta.shape
    shared = parts - steps.local.shape[1]
    z, v, s = np.empty(n), np.empty(n), np.empty(parts)
    for t in range(n):
        mean, cov = beliefs.mean[steps.student[t]], beliefs.cov[steps.student[t]]

        # Bring in the local parts that this question needs.
        for a in range(shared, parts):
            if not steps.stays[t, a - shared]:
                row = steps.local[t, a - shared]
                cov[a, :] = cov[:, a] = 0
                mean[a], cov[a, a] = (0.0, 1.0) if row < 0 else (stored[row, 0], stored[row, 1])

        # Drift: theta = keep * theta + sqrt(1 - keep^2) * noise.
        for a in range(parts):
            mean[a] *= keep[t, a]
            for b in range(parts):
                cov[a, b] *= keep[t, a] * keep[t, b]
            cov[a, a] += 1 - keep[t, a] ** 2
        if len(tape.mean):
            for a in range(parts):
                tape.mean[t, a] = mean[a]
                for b in range(parts):
                    tape.cov[t, a, b] = cov[a, b]

        # Predict, and then update.
        for a in range(parts):
            s[a] = dot(cov[a], delta[t])
        z[t], v[t] = dot(mean, delta[t]) - beta[t], dot(s, delta[t]) + beta_var[t]
        p, k = chance(z[t], v[t])
        step, shrink = (0.0, 0.0) if np.isnan(steps.y[t]) else update_weights(p, k, steps.y[t])
        for a in range(parts):
            mean[a] += step * s[a]
            for b in range(parts):
                cov[a, b] -= shrink * s[a] * s[b]

        for a in range(shared, parts):
            row = steps.local[t, a - shared]
            if row >= 0:
                stored[row, 0], stored[row, 1] = mean[a], cov[a, a]
    return z, v


@compiled
def filter_gradients(
    steps: Steps,
    delta: np.ndarray,
    keep: np.ndarray,
    tape: belief.Belief,
    z: np.ndarray,
    v: np.ndarray,
    d_z: np.ndarray,
    d_v: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The chain rule, backwards through `run_filter`, for a log that is sorted by student.

    `d_x` is the derivative of the loss with respect to x. Returns those for delta, beta and
    log(keep).
    """
    n, parts = delta.shape
    shared = parts - steps.local.shape[1]
    d_delta, d_beta, d_log_keep = np.empty_like(delta), np.empty_like(d_z), np.empty_like(keep)
    d_mean, d_cov = np.zeros(parts), np.zeros((parts, parts))
    d_stored = np.zeros((steps.local.max() + 1, 2))
    s, d_s, pull = np.empty(parts), np.empty(parts), np.empty(parts)
    for t in range(n - 1, -1, -1):
        mean, cov = tape.mean[t], tape.cov[t]
        if t + 1 < n and steps.student[t + 1] != steps.student[t]:
            d_mean[:] = d_cov[:] = 0
        for a in range(shared, parts):
            row = steps.local[t, a - shared]
            if row >= 0:
                d_mean[a] += d_stored[row, 0]
                d_cov[a, a] += d_stored[row, 1]
                d_stored[row] = 0

        # The update: mean += step * s and cov -= shrink * s s'.
        for a in range(parts):
            s[a] = dot(cov[a], delta[t])
        for a in range(parts):
            pull[a] = dot(d_cov[a], s)
        p, k = chance(z[t], v[t])
        step, shrink = update_weights(p, k, steps.y[t])
        d_step, d_shrink = dot(d_mean, s), -dot(pull, s)

        # Its weights: step = k (y - p) and shrink = k^2 p (1 - p), with p = sigmoid(k z).
        d_kz = p * (1 - p) * (k**2 * (1 - 2 * p) * d_shrink - k * d_step)
        d_k = (step * d_step + 2 * shrink * d_shrink) / k + z[t] * d_kz
        all_d_z, all_d_v = d_z[t] + k * d_kz, d_v[t] - np.pi / 16 * k**3 * d_k

        # The prediction: s = cov @ delta, z = <mean, delta> - beta and v = <s, delta>.
        d_beta[t] = -all_d_z
        for a in range(parts):
            d_s[a] = step * d_mean[a] - 2 * shrink * pull[a] + all_d_v * delta[t, a]
        for a in range(parts):
            d_delta[t, a] = all_d_z * mean[a] + all_d_v * s[a] + dot(cov[a], d_s)
            d_mean[a] += all_d_z * delta[t, a]
            for b in range(parts):
                d_cov[a, b] += (d_s[a] * delta[t, b] + delta[t, a] * d_s[b]) / 2

        # The drift, which multiplies the mean by keep, and cov - I by keep keep'.
        for a in range(parts):
            d_log_keep[t, a] = d_mean[a] * mean[a] + 2 * (dot(d_cov[a], cov[a]) - d_cov[a, a])
            d_mean[a] *= keep[t, a]
            for b in range(parts):
                d_cov[a, b] *= keep[t, a] * keep[t, b]

        for a in range(shared, parts):
            if not steps.stays[t, a - shared]:
                row = steps.local[t, a - shared]
                if row >= 0:
                    d_stored[row, 0], d_stored[row, 1] = d_mean[a], d_cov[a, a]
                d_mean[a] = d_cov[a, :] = d_cov[:, a] = 0
    return d_delta, d_beta, d_log_keep


@compiled
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """For vectors this short, a loop is faster than a call to BLAS."""
    total = 0.0
    for a in range(len(first)):
        total += first[a] * second[a]
    return total
