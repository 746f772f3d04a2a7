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
# Each student is classified by estimates that their own answers helped to make. The more their
# profile is in doubt, the more those estimates fit noise. Two things offset it, and grow with the
# square of the doubt: tosses of a coin in each group, and made-up students who have any profile.
# With these numbers, calls at over 95% hold in a small class, whether questions are good or poor.
TOSSES, STUDENTS = 32, 50
TOSSES_PER_SPLIT = 2  # more, each time that G-DINA doubles an item's groups
SMALL_CLASS = 60  # larger samples need less, and made-up students would hide their rare profiles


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
        self.tosses = np.zeros(len(number))  # how many of those answers are tosses of a coin
        self.made_up_students = np.zeros(len(self.first))  # in each class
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
        students = expected.students + self.made_up_students
        return self.pack(p, self.shares.m_step(self.unpack(x)[1], students))

    def log_prior(self, x: np.ndarray) -> float:
        made_up = self._log_joint(x, self.made_up, self.made_up_students)
        return made_up + self.shares.log_prior(self.unpack(x)[1])

    def doubt(self, x: np.ndarray, expected: loop.Expected) -> float:
        """The mean entropy of the students' posteriors, from 0 to 1: the log-likelihood less Q."""
        entropy = expected.log_likelihood - self._log_joint(x, expected.counts, expected.students)
        return entropy / self.answers.n_students / np.log(max(len(self.first), 2))

    def _log_joint(self, x: np.ndarray, answers: np.ndarray, students: np.ndarray) -> float:
        """Of answers [wrong or right, group] and of students [class]."""
        p, share_parameters = self.unpack(x)
        log_shares = np.log(self.shares.of_classes(share_parameters))
        return (answers * np.log([1 - p, p])).sum() + students @ log_shares

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """Rounds of EM that learn the priors as they go."""
        assert isinstance(self.shares, LogLinearShares)
        is_large = self.answers.n_students * len(self.first) > WORTH_SINGLE_PRECISION
        for _ in progress_bar(iter(range(WARM_UP_ROUNDS)), "Learning the priors"):
            expected = self.e_step(x, np.float32 if is_large else float)
            self._make_up(self.doubt(x, expected))
            x = self.m_step(x, expected)
            changes = self.prior.learn(expected.counts), self.shares.learn(self.unpack(x)[1])
            if max(changes) < SETTLED:
                break
        return x

    def _make_up(self, doubt: float) -> None:
        """Groups that meet part of an item's needs get no tosses, which would invent a gap."""
        caution = doubt**2 * min(SMALL_CLASS / self.answers.n_students, 1) ** 0.5
        splits = np.log2(np.bincount(self.item) / 2)[self.item]
        self.tosses = (TOSSES * caution + TOSSES_PER_SPLIT * splits) * (self.prior.kind != 1)
        self.made_up = self.prior.made_up_answers() + self.tosses / 2
        self.made_up_students = STUDENTS * caution * np.bincount(self.member) / len(self.member)
