"""The one EM loop. See "The EM algorithm"."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from irtlib.banks.scoring import normalize
from irtlib.core.answers import Answers, Block

MEMORY = 8  # past steps that the acceleration draws on


class Expected(NamedTuple):
    """What the E-step finds at the parameters x."""

    x: np.ndarray
    log_likelihood: float
    counts: np.ndarray  # expected answers [wrong or right, item, state]
    students: np.ndarray  # expected students [state]


class Problem(Protocol):
    """A model and its data, with all parameters in one vector x."""

    def e_step(self, x: np.ndarray) -> Expected: ...

    def m_step(self, now: Expected, bold: bool) -> np.ndarray:
        """Better parameters. A bold step is quicker, but may be undone by quadrature error."""

    def log_prior(self, x: np.ndarray) -> float: ...


class Step(NamedTuple):
    """Where an M-step led, and by what move."""

    target: np.ndarray
    move: np.ndarray


class Climb(NamedTuple):
    """Where EM ended, and the objective at each step on the way."""

    last: Expected
    history: list[float]
    converged: bool


def e_step(
    x: np.ndarray,
    answers: Answers,
    log_table: np.ndarray,
    log_weights: np.ndarray,
    strides: np.ndarray | None = None,
    worth: Callable[[np.ndarray, int], np.ndarray] | None = None,
) -> Expected:
    """Share each student out over the states by their posterior, and count answers per state.

    Each student counts once, or else worth(posterior, stride) times.
    """

    def share_out(block: Block, log_joint: np.ndarray) -> tuple[int, float, np.ndarray, np.ndarray]:
        log_joint += log_weights[:: block.stride] + np.log(block.stride)
        posterior, log_marginal = normalize(log_joint)
        if worth is not None:
            posterior *= worth(posterior, block.stride)[:, None]
        took_part = np.minimum(answers.per_student[block.students], 1.0)
        counts = block.matrix.T @ posterior
        return block.stride, took_part @ log_marginal, counts, took_part @ posterior

    log_likelihood, students = 0.0, np.zeros(len(log_weights))
    counts = np.zeros((answers.blocks[0].matrix.shape[1], len(log_weights)))
    for stride, log_marginal, answered, present in answers.map(share_out, log_table, strides):
        log_likelihood += float(log_marginal)
        counts[:, ::stride] += answered
        students[::stride] += present
    return Expected(x, log_likelihood, answers.unfold(counts), students)


def climb(problem: Problem, x: np.ndarray, steps: int, tolerance: float, accelerate: bool) -> Climb:
    """Alternate E- and M-steps until x is within about `tolerance` of its limit.

    With `accelerate`, each round first tries a leap towards that limit. No move is kept
    unless it raises the objective, the log-likelihood plus the log prior.
    """
    now = problem.e_step(x)
    history = [now.log_likelihood + problem.log_prior(x)]
    past: list[Step] = []
    bold, last_move = True, np.inf
    while True:
        target = problem.m_step(now, bold)
        move = np.abs(target - now.x).max()
        past = [*past[-MEMORY:], Step(target, target - now.x)]
        candidates = [target]
        if not accelerate:  # the moves still to come form a geometric series
            distance = move / max(1 - move / last_move, 1e-3)
        elif len(past) == 1:  # one move tells nothing of the rate, so assume a slow one
            distance = 100 * move
        else:
            candidates = [_leap(past), target]
            distance = max(move, np.abs(candidates[0] - now.x).max())
        if distance < tolerance or len(history) > steps:
            return Climb(now, history, distance < tolerance)
        last_move = move
        for candidate in candidates:
            trial = problem.e_step(candidate)
            objective = trial.log_likelihood + problem.log_prior(candidate)
            if objective >= history[-1]:
                now = trial
                history.append(objective)
                break
            past = past[-1:]  # the older steps misled the leap
        else:  # no candidate went higher
            if not bold:  # nor does any step that floating point can resolve
                return Climb(now, history, move < max(tolerance, 1e-4))
            bold, past = False, []


def _leap(past: list[Step]) -> np.ndarray:
    """Anderson's (1965) extrapolation: mix recent targets so that their moves nearly cancel."""
    targets, moves = (np.array(column) for column in zip(*past, strict=True))
    changes = moves[1:] - moves[:-1]
    gram = changes @ changes.T
    gram += np.diag(1e-9 * gram.diagonal() + 1e-300)  # least squares, with a ridge
    leap = np.linalg.solve(gram, changes @ moves[-1]) @ (targets[:-1] - targets[1:])
    if (moves[-1] + leap) @ moves[-1] < 0:  # it points back, at a saddle that EM is leaving
        leap = -leap
    return targets[-1] + leap / max(1, np.abs(leap).max())
