"""The fitted posterior as plain arrays, and what follows from it without torch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from irtlib.core.parallel import slices
from irtlib.core.responses import Responses
from irtlib.information import mean_sigmoid

CELLS = 2**21  # of the largest scratch array


class Normals(NamedTuple):
    """Independent normal distributions, element by element."""

    mean: np.ndarray
    var: np.ndarray

    def take(self, rows: np.ndarray) -> "Normals":
        return Normals(self.mean.take(rows, axis=0), self.var.take(rows, axis=0))

    def map(self, matrix: np.ndarray) -> "Normals":
        """The marginals of row @ matrix, for each row."""
        return Normals(self.mean @ matrix, self.var @ matrix**2)


def with_prior(theta: Normals) -> Normals:
    """Add a last row, N(0, I), which position -1 finds."""
    pad = ((0, 1), (0, 0))
    return Normals(np.pad(theta.mean, pad), np.pad(theta.var, pad, constant_values=1))


def by_student(responses: Responses) -> sparse.csr_array:
    """The answers [student, question], each an entry of 1 or 0. Repeats stay separate entries."""
    students, answers = len(responses.student_ids), len(responses)
    # A matrix with one column for each answer sorts them by student in linear time.
    ends = np.arange(answers + 1, dtype=np.int32)
    y = sparse.csc_array((responses.correct, responses.student, ends), (students, answers)).tocsr()
    shape = students, len(responses.question_ids)
    return sparse.csr_array((y.data, responses.question[y.indices], y.indptr), shape)


def at_entries(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A matrix with other values at the same entries."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def logit_moments(theta: Normals, item: Normals) -> Normals:
    """Mean and variance of z = <theta, delta> - beta, row by row. An item is (beta, delta).

    Var z = Var beta + the sum over dimensions of Var theta E delta² + (E theta)² Var delta.
    """
    delta, delta_var = item.mean[:, 1:], item.var[:, 1:]
    mean = np.einsum("nd,nd->n", theta.mean, delta) - item.mean[:, 0]
    var = np.einsum("nd,nd->n", theta.var, delta**2 + delta_var) + item.var[:, 0]
    return Normals(mean, var + np.einsum("nd,nd->n", theta.mean**2, delta_var))


def predictive(
    theta: Normals, item: Normals, student: np.ndarray, question: np.ndarray, plug_in: bool = False
) -> np.ndarray:
    """E sigmoid(z) for each pair, or else the plug-in sigmoid(E z)."""
    p = np.empty(len(student))
    for rows in slices(0, len(p), CELLS // item.mean.shape[1]):
        z = logit_moments(theta.take(student[rows]), item.take(question[rows]))
        mean, var = z.mean.astype(float), z.var.astype(float)
        p[rows] = expit(mean) if plug_in else mean_sigmoid(mean, var)
    return p


def infer_abilities(
    y: sparse.csr_array, item: Normals, general: np.ndarray, mean: np.ndarray, sd: np.ndarray
) -> Normals:
    """Every student's posterior over all dimensions, with the items' posterior held fixed.

    Newton's method on the ELBO, from the `general` abilities given, whose priors have this `mean`
    and `sd`. The variances come from the full covariance matrix, so they do not have mean field's
    overconfidence.
    """
    dims = item.mean.shape[1] - 1
    theta = Normals(np.zeros((len(general), dims)), np.ones((len(general), dims)))
    theta.mean[:, 0], theta.var[:, 0] = mean, sd**2
    for rows in _blocks(y.indptr, CELLS // dims, CELLS // dims**2):
        theta.mean[rows], theta.var[rows] = _newton(
            y[rows], item, Normals(theta.mean[rows], theta.var[rows]), general[rows]
        )
    return theta


def _blocks(starts: np.ndarray, answers: int, students: int) -> Iterator[slice]:
    """Runs of students that stay near both bounds."""
    cost = starts[:-1] // answers + np.arange(len(starts) - 1) // students
    edges = [0, *(np.flatnonzero(np.diff(cost)) + 1), len(cost)]
    return map(slice, edges[:-1], edges[1:])


def _newton(y: sparse.csr_array, item: Normals, prior: Normals, general: np.ndarray) -> Normals:
    """With p = E sigmoid(z) and w = E sigmoid'(z), both taken at E z ± SD z, a student has

    gradient  = sum of (y - p) E delta - r theta + m / s²,
    precision = sum of w (E delta)(E delta)' + diag(r),

    where the prior is N(m, s²) and r = 1 / s² + the sum of w Var delta.
    """
    mean = np.column_stack([general, prior.mean[:, 1:]])
    students, diagonal = len(mean), np.arange(mean.shape[1])
    used, question = np.unique(y.indices, return_inverse=True)
    item = item.take(used)
    delta, delta_var = item.mean[:, 1:], item.var[:, 1:]
    student = np.repeat(np.arange(students), np.diff(y.indptr))
    answered = item.take(question)

    def summed(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, question, y.indptr), (students, len(used)))

    var = np.zeros_like(mean)
    for _ in range(8):
        z = logit_moments(Normals(mean.astype("f"), var.astype("f")).take(student), answered)
        low, high = expit(z.mean - np.sqrt(z.var)), expit(z.mean + np.sqrt(z.var))
        weight = summed((low * (1 - low) + high * (1 - high)) / 2)
        ridge = 1 / prior.var + weight @ delta_var
        gradient = summed(y.data - (low + high) / 2) @ delta - ridge * mean
        gradient += prior.mean / prior.var
        precision = np.stack([weight @ (delta * delta[:, [d]]) for d in diagonal], 1, dtype=float)
        precision[:, diagonal, diagonal] += ridge
        var = 1 / precision[:, diagonal, diagonal]
        step = np.linalg.solve(precision, gradient[..., None])[..., 0]
        mean = mean + step / np.abs(step).max(axis=1, keepdims=True).clip(1)  # at most one SD
    return Normals(mean, np.linalg.inv(precision)[:, diagonal, diagonal])
