"""Who was given which questions, as a few covariates for each student.

Correspondence analysis places the questions so that those which went to the same students lie
close together. A student's covariates are the mean coordinates of their questions. They depend
on nothing else, so they extend to new students and ignore the order of rows and columns.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from irtlib.core.answers import by_rows
from irtlib.core.linkage import linked_sets
from irtlib.core.parallel import cores
from irtlib.core.responses import Responses

WEAKEST = 0.4  # singular value: that of two forms which differ in a sixth of their questions
MOST_COVARIATES = 24
STUDENTS_PER_COVARIATE = 25
PADDING = 5  # answers added to each question's count, so that rare ones do not lead the analysis
DENSE_CELLS = 200_000  # forms x questions, up to which a full decomposition is the quicker
SIGNIFICANCE = 1e-3
LEAST_SPREAD = 0.2  # of the forms' mean abilities, in SDs of ability: less moves no score much


class Design(NamedTuple):
    """Students with the same questions share a form, and so their covariates."""

    coordinates: np.ndarray  # [question, covariate]
    covariates: np.ndarray  # [form, covariate]: over the students, uncorrelated and standardized
    form: np.ndarray  # [student]
    counted: np.ndarray  # [question]: whether it has coordinates


def only(responses: Responses, rows: np.ndarray) -> Responses:
    """Some of the answers, with every student and question still in its place."""
    student, question = responses.student[rows], responses.question[rows]
    return replace(responses, student=student, question=question, correct=responses.correct[rows])


@cores.borrowed()
def find_design(responses: Responses, anchored: np.ndarray | None = None) -> Design | None:
    """The covariates, or None if the questions were dealt out alike or at random."""
    n_students, n_questions = len(responses.student_ids), len(responses.question_ids)
    most = min(MOST_COVARIATES, n_students // STUDENTS_PER_COVARIATE)
    if not most or len(responses) >= (1 - WEAKEST**2 / 2) * n_students * n_questions:
        return None
    # A number for each question that comes from its id alone. Their sum names a form.
    keys = (pd.util.hash_array(responses.question_ids.to_numpy(object)) >> 24).astype(float)
    where, shape = (responses.student, responses.question), (n_students, n_questions)
    asked = by_rows(np.ones(len(responses), bool), *where, shape)
    asked.data = np.ones(asked.nnz)  # only now, since sorting doubles would take more memory
    form = pd.factorize(asked @ keys)[0]
    _, first, sizes = np.unique(form, return_index=True, return_counts=True)
    if len(sizes) < n_students:
        asked = asked[first]

    values, coordinates = _correspondence(asked, sizes, keys, most)
    if not len(values):
        return None
    lengths = np.diff(asked.indptr).astype(float)
    sizes = np.where(lengths > 0, sizes, 0)

    def covariates() -> np.ndarray:
        return asked @ coordinates / np.maximum(lengths, 1)[:, None]

    # Nothing compares sets of students who share no question, so give each the mean 0.
    of_student, of_question = linked_sets(responses, anchored)
    members = sparse.coo_array((sizes, (of_student[first].clip(0), np.arange(len(sizes)))))
    means = members @ covariates() / np.maximum(members.sum(axis=1), 1)[:, None]
    coordinates = coordinates - means[of_question.clip(max=len(means) - 1)]

    # Gram-Schmidt, from the strongest covariate to the weakest.
    weighted = covariates() * np.sqrt(sizes / sizes.sum())[:, None]
    norms = np.abs(np.diagonal(np.linalg.qr(weighted, "r")))
    kept = np.flatnonzero(norms > 0.1 * np.sqrt(values[: len(norms)] / sizes.dot(lengths)))
    coordinates = coordinates[:, kept] @ np.linalg.inv(np.linalg.qr(weighted[:, kept], "r"))
    return Design(coordinates, covariates(), form, sizes @ asked > 0) if len(kept) else None


def _correspondence(
    asked: sparse.csr_array, sizes: np.ndarray, keys: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The squared singular values that stand out from chance, and the questions' coordinates.

    The matrix is (A - E) / sqrt(row total x column total), where A counts each student's
    answers to each question and E is what those totals alone would give.
    """
    lengths, takers = np.diff(asked.indptr).astype(float), sizes @ asked
    total = takers.sum()
    by_form, by_question = np.sqrt(sizes / np.maximum(lengths, 1)), (takers + PADDING) ** -0.5
    # The largest singular value of a random design (Marchenko and Pastur, 1967).
    chance = np.sqrt(sizes[lengths > 0].sum() / total) + np.sqrt(np.mean(by_question**2))
    least = max(WEAKEST, 1.05 * chance * np.sqrt(max(1 - total / sizes.sum() / len(takers), 0)))

    if np.prod(asked.shape) <= DENSE_CELLS or min(asked.shape) <= 2 * most:
        excess = asked.toarray() - np.outer(lengths, takers / total)
        _, roots, axes = np.linalg.svd(by_form[:, None] * excess * by_question, False)
        values, vectors = roots[:most] ** 2, axes[:most].T
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh  # slow to import

        flipped = asked.T

        def gram(vector: np.ndarray) -> np.ndarray:
            vector = by_question * vector
            rows = by_form**2 * (asked @ vector - lengths * (takers @ vector / total))
            return by_question * (flipped @ rows - takers * (lengths @ rows / total))

        operator = LinearOperator((len(keys), len(keys)), gram, dtype=float)
        start = keys - keys.mean()
        values, vectors = eigsh(operator, 1, v0=start, ncv=8, tol=0.3)  # a quick look
        if values[0] > least**2:
            values, vectors = eigsh(operator, most, v0=start, tol=1e-3)
            values, vectors = values[::-1], vectors[:, ::-1]
    strong = values > least**2
    return values[strong], vectors[:, strong] * by_question[:, None]


@cores.borrowed()
def forms_differ(responses: Responses, design: Design) -> bool:
    """Whether, on the same questions, students of some forms clearly do better than others.

    This regresses the answers on the covariates with an intercept for each question. It needs
    no fitted model, so random booklets cost little.
    """
    student, question = responses.student, responses.question
    n_students, n_questions = len(design.form), len(design.coordinates)
    share = responses.correct.astype(float)
    if responses.out_of is not None:
        share /= np.maximum(responses.out_of, 1e-9)[question]
    takers = np.maximum(np.bincount(question, minlength=n_questions), 1)
    residual = share - (np.bincount(question, share, n_questions) / takers)[question]
    shape = n_students, n_questions
    residuals = by_rows(residual, student, question, shape)
    asked = sparse.csr_array((np.ones(residuals.nnz), residuals.indices, residuals.indptr), shape)
    lengths, sums = np.diff(residuals.indptr), residuals.sum(axis=1)

    x = design.covariates[design.form]
    audience = asked.T @ x / takers[:, None]  # the mean covariates of those who met a question
    scores = x * sums[:, None] - residuals @ audience
    score, variance = scores.sum(axis=0), scores.T @ scores
    chi_square = score @ np.linalg.pinv(variance) @ score
    if special.chdtrc(len(score), chi_square) > SIGNIFICANCE:
        return False
    inverse = np.linalg.pinv((x.T * lengths) @ x - (audience.T * takers) @ audience)
    between = np.sum((inverse @ score) ** 2) - np.trace(inverse @ variance @ inverse)
    # The covariance of two answers by one student is the variance of ability, in these units.
    within = (sums @ sums - residual @ residual) / max(lengths @ (lengths - 1.0), 1)
    return bool(between > LEAST_SPREAD**2 * within)
