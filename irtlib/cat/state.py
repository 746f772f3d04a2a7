"""What is known about a block of examinees, part of the way through their tests."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from irtlib.banks.belief import Belief


@dataclass(repr=False)
class State:
    """All who are still being tested, one row each. Selection and stopping functions read it.

    Attributes
    ----------
    step : int
        The number of items that each has answered.
    theta : array [examinee]
        The ability estimate; the EAP wherever ML is infinite. With several abilities it is
        [examinee, ability].
    se : array
        Its error, of the same shape.
    belief : (mean, cov)
        With several abilities, their means and their covariance [examinee, ability, ability].
    profile : array [examinee]
        The most probable profile, as a row number of ``bank.profiles``. For a diagnostic bank.
    posterior : array [examinee, state]
        The posterior over `states`, for one ability or for profiles.
    states : array
        The ability grid [state], or the profiles [state, attribute].
    items : array [examinee, step]
        The items asked, as positions in the bank.
    correct : array [examinee, step]
        The answers to them: 1 or 0, or the points earned.
    available : array [examinee, item]
        Whether the item can still be asked. The loop sees to this: a rule need not.
    examinee : array [examinee]
        Each one's position in the study.

    Examples
    --------
    A rule of your own, which asks the item whose difficulty is nearest the estimate:

    >>> import irtlib
    >>> def nearest(bank, state):
    ...     return -abs(bank.b - state.theta[:, None])
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> irtlib.cat.simulate(bank, irtlib.cat.Design(nearest, max_items=5), truth=[0.0, 1.0])
    <Result: 2 examinees, 5.0 items each on average>
    """

    estimator: Any  # from estimators.py; all blocks share it
    examinee: np.ndarray
    keys: np.ndarray  # of the random draws
    asked: np.ndarray  # [examinee, longest test], filled up to `step`
    answers: np.ndarray  # likewise
    # Caps on a rule's scores, +inf or -inf: taking a minimum is the fastest way to mask a table.
    unasked: np.ndarray
    accepted: np.ndarray | None = None  # by the Sympson-Hetter lottery
    given: Any = None  # items so far, [examinee, content area]
    left: Any = None  # items still on offer, likewise
    step: int = 0

    # The estimator keeps the rest up to date.
    log_posterior: Any = None  # up to a constant
    weights: Any = None  # the posterior, up to a factor
    theta: Any = None
    se: Any = None
    cov: Any = None
    reported_theta: Any = None  # as theta and se, but infinite where ML is
    reported_se: Any = None
    search: Any = None  # the log-likelihood and information where ML, MAP and WLE look for a peak
    near_cut: Any = None  # the log-likelihood to each side of the cut score
    profile: Any = None

    @property
    def states(self) -> np.ndarray:
        return self.estimator.states

    @property
    def posterior(self) -> np.ndarray:
        return self.weights / self.weights.sum(axis=1, keepdims=True)

    @property
    def belief(self) -> Belief:
        return Belief(self.theta, self.cov)

    @belief.setter
    def belief(self, belief: Belief) -> None:
        self.theta, self.cov = belief
        self.se = np.sqrt(np.einsum("nkk->nk", self.cov))

    @property
    def items(self) -> np.ndarray:
        return self.asked[:, : self.step]

    @property
    def correct(self) -> np.ndarray:
        return self.answers[:, : self.step]

    @property
    def scores(self) -> np.ndarray:
        """The answers, numbered as in the bank's table."""
        if self.answers.dtype.kind == "i":
            return self.correct
        scores = self.estimator.bank.scores_of(self.items.ravel(), self.correct.ravel())
        return scores.reshape(self.items.shape)

    @property
    def available(self) -> np.ndarray:
        return self.unasked > 0

    def __len__(self) -> int:
        return len(self.examinee)

    def take(self, rows: np.ndarray) -> State:
        """The state of some of the examinees."""
        return State(**{k: v[rows] if np.ndim(v) else v for k, v in vars(self).items()})
