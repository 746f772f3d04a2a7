"""The one EM loop, and the E-step that all models share. See "The EM algorithm".

`run` repeats `em_step`, which ``EMModel`` by default wraps in ``Accelerated``. The M-steps belong
to the models: see ``AbilityProblem`` and ``DiagnosticProblem``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from irtlib.banks.scoring import normalize
from irtlib.core.answers import Answers, Block
from irtlib.core.progress import progress_bar

SLOWEST_RATE = 0.999  # assumed until two moves have shown the rate, and whenever a move grows


class Expected(NamedTuple):
    """What the E-step finds."""

    log_likelihood: float
    counts: np.ndarray  # expected answers [score, item, state]
    students: np.ndarray  # expected students [state]
    moments: Any = None  # what the M-step of a population needs, if there is one


class Problem(Protocol):
    """A model and its data, with all parameters in one vector x."""

    def e_step(self, x: np.ndarray) -> Expected: ...

    def m_step(self, x: np.ndarray, expected: Expected) -> np.ndarray: ...

    def log_prior(self, x: np.ndarray) -> float: ...


class Step(NamedTuple):
    """One round of EM: where it began, what it found there, and where it leads."""

    x: np.ndarray
    expected: Expected
    objective: float
    target: np.ndarray


class Run(NamedTuple):
    """EM's last round, and the objective in every round."""

    last: Step
    history: list[float]
    converged: bool


def em_step(problem: Problem, x: np.ndarray) -> Step:
    """An E-step and an M-step. The objective is the log-likelihood plus the log prior."""
    expected = problem.e_step(x)
    objective = expected.log_likelihood + problem.log_prior(x)
    return Step(x, expected, objective, target=problem.m_step(x, expected))


def run(step: Callable[[np.ndarray], Step], x: np.ndarray, rounds: int, tolerance: float) -> Run:
    """Repeat a step until x is within about `tolerance` of its limit."""
    history, last_move = [], 0.0
    for _ in progress_bar(iter(range(rounds + 1)), "EM"):
        now = step(x)
        history.append(now.objective)
        move = np.abs(now.target - now.x).max()
        rate = move / last_move if move < last_move else SLOWEST_RATE
        if move / (1 - rate) < tolerance:  # the moves still to come form a geometric series
            return Run(now, history, converged=True)
        x, last_move = now.target, move
    return Run(now, history, converged=False)


def e_step(
    answers: Answers,
    log_table: np.ndarray,
    log_prior: np.ndarray | Callable[[Block], np.ndarray],
    strides: np.ndarray | None = None,
    note: Callable[[Block, np.ndarray], None] | None = None,
) -> Expected:
    """Share each student out over the states by their posterior, and count answers per state.

    The log prior is [state], or a function that gives it for a block, as [student, state]. `note`
    is shown each block's posteriors, and may weight them in place before they are counted. The
    arithmetic has the precision of the table.
    """

    def share_out(block: Block, log_joint: np.ndarray) -> tuple[int, float, np.ndarray, np.ndarray]:
        if callable(log_prior):
            log_weights = log_prior(block)
        else:
            log_weights = log_prior[:: block.stride] + np.log(block.stride)
        log_joint += log_weights.astype(log_joint.dtype, copy=False)
        posterior, log_marginal = normalize(log_joint)
        if note is not None:
            note(block, posterior)
        took_part = (answers.per_student[block.students] > 0).astype(posterior.dtype)
        counts = block.matrix.T @ posterior
        return block.stride, took_part @ log_marginal, counts, took_part @ posterior

    log_likelihood, students = 0.0, np.zeros(log_table.shape[-1])
    counts = np.zeros((answers.blocks[0].matrix.shape[1], log_table.shape[-1]))
    for stride, log_marginal, answered, present in answers.map(share_out, log_table, strides):
        log_likelihood += float(log_marginal)
        counts[:, ::stride] += answered
        students[::stride] += present
    return Expected(log_likelihood, answers.unfold(counts), students)
