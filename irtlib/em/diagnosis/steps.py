"""EM for the DINA, DINO and G-DINA models. See "Cognitive diagnosis"."""

from collections.abc import Callable
from functools import partial

import numpy as np

from irtlib.banks.diagnostic_bank import NEVER_CERTAIN
from irtlib.banks.profiles import look_alikes
from irtlib.core.answers import Answers
from irtlib.core.progress import progress_bar
from irtlib.core.responses import Responses
from irtlib.em import loop
from irtlib.em.byte_step import ByteStep
from irtlib.em.diagnosis.monotone import Order
from irtlib.em.diagnosis.profile_shares import FreeShares, LogLinearShares
from irtlib.em.diagnosis.success_prior import SuccessPrior

WARM_UP_ROUNDS = 20
WORTH_SINGLE_PRECISION = 50_000  # students x classes. Its rounding varies with the row order.
SETTLED = 0.1  # a change in the priors, relative to their spread, that no estimate would show


class DiagnosticProblem:
    """Each item sorts the profiles into groups, with one success probability p for each group.

    Profiles that no item tells apart form one class. x holds arcsin(sqrt(p)) for every group,
    and then the parameters of the profiles' shares: any such vector is a valid model.
    """

    def __init__(
        self, responses: Responses, groups: np.ndarray, has_prior: bool, monotone: bool
    ) -> None:
        """`groups` [item, profile] numbers each item's groups from 0, as binary numbers."""
        self.first, self.member = look_alikes(groups)
        # Past 2,048 states, smaller blocks would spend their time reading the table.
        self.answers = Answers(responses, states=min(len(self.first), 2048))
        self.share_out: Callable[..., loop.Expected] = partial(loop.e_step, self.answers)
        if ByteStep.suits(self.answers, len(self.first)):
            self.share_out = ByteStep(self.answers)
        sizes = groups.max(axis=1) + 1
        self.ends = np.cumsum(sizes) - [sizes, np.ones_like(sizes)]  # lowest and highest group
        self.groups = groups[:, self.first] + self.ends[0, :, None]  # [item, class]
        self.item = np.repeat(np.arange(len(sizes)), sizes)  # of each group
        number = np.arange(sizes.sum()) - self.ends[0, self.item]
        self.prior = SuccessPrior(np.bitwise_count(number) / np.log2(sizes)[self.item])
        self.made_up = np.zeros((2, len(number)))  # the prior, as answers [wrong or right, group]
        self.shares = LogLinearShares(self.member) if has_prior else FreeShares(self.member)
        self.order = Order(number) if monotone else None
        self.fixed = np.full(len(number), np.nan)  # p for the groups of anchor items

    @property
    def is_fixed(self) -> np.ndarray:
        return ~np.isnan(self.fixed)

    def start(self) -> np.ndarray:
        return self.pack(self.prior.centre, self.shares.start())

    def pack(self, p: np.ndarray, share_parameters: np.ndarray) -> np.ndarray:
        return np.append(np.arcsin(np.sqrt(p)), share_parameters)

    def unpack(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p = np.sin(x[: len(self.item)]) ** 2
        if self.order:  # an accelerated step can overshoot the constraints
            p = self.order.lift(p)
        p = np.where(self.is_fixed, self.fixed, p)
        return np.clip(p, NEVER_CERTAIN, 1 - NEVER_CERTAIN), x[len(self.item) :]

    def log_tables(self, x: np.ndarray, dtype: type = float) -> tuple[np.ndarray, np.ndarray]:
        """log P[wrong or right, item, class], and the log share of each class."""
        p, share_parameters = self.unpack(x)
        log_shares = np.log(self.shares.of_classes(share_parameters), dtype=float)
        return np.log([1 - p, p]).astype(dtype)[:, self.groups], log_shares.astype(dtype)

    def e_step(self, x: np.ndarray, dtype: type = float) -> loop.Expected:
        """The shared E-step, with its counts pooled as [wrong or right, group]."""
        expected = self.share_out(*self.log_tables(x, dtype))
        groups = self.groups.ravel()
        pooled = [np.bincount(groups, side.ravel(), len(self.item)) for side in expected.counts]
        return expected._replace(counts=np.array(pooled))

    def m_step(self, x: np.ndarray, expected: loop.Expected) -> np.ndarray:
        """A group's success probability is its right answers over its answers."""
        wrong, right = expected.counts + self.made_up + 1e-200
        p = right / (wrong + right)
        if self.order:
            p = self.order.pool(p, wrong + right)
        return self.pack(p, self.shares.m_step(self.unpack(x)[1], expected.students))

    def log_prior(self, x: np.ndarray) -> float:
        p, share_parameters = self.unpack(x)
        return (self.made_up * np.log([1 - p, p])).sum() + self.shares.log_prior(share_parameters)

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """Rounds of EM that learn the priors as they go."""
        assert isinstance(self.shares, LogLinearShares)
        is_large = self.answers.n_students * len(self.first) > WORTH_SINGLE_PRECISION
        for _ in progress_bar(iter(range(WARM_UP_ROUNDS)), "Learning the priors"):
            self.made_up = self.prior.made_up_answers()
            expected = self.e_step(x, np.float32 if is_large else float)
            x = self.m_step(x, expected)
            changes = self.prior.learn(expected.counts), self.shares.learn(self.unpack(x)[1])
            if max(changes) < SETTLED:
                break
        return x
