"""EM for the DINA, DINO and G-DINA models. See "Cognitive diagnosis"."""

import numpy as np

from irtlib.banks.diagnostic_bank import NEVER_CERTAIN
from irtlib.banks.profiles import item_groups, look_alikes
from irtlib.core.answers import Answers
from irtlib.core.responses import Responses
from irtlib.em import loop

# By kind of group (none, some or all of what the item needs): the success probability that is
# assumed before any question is seen, its SD, and how many questions that assumption is worth.
USUAL_SUCCESS = np.array([0.2, 0.5, 0.8])
USUAL_SPREAD = 0.2
WORTH = 2.0


class DiagnosticProblem:
    """Each item sorts profiles into groups, with one success probability p for each group.

    Profiles that no item tells apart form one class. x holds arcsin(sqrt(p)) for every group,
    then the square root of each class's probability: any such vector is a valid model.
    """

    def __init__(self, responses: Responses, q: np.ndarray, rule: str, learn_prior: bool) -> None:
        groups = item_groups(q, rule)
        self.first, self.member = look_alikes(groups)
        self.answers = Answers(responses, states=len(self.first))
        sizes = groups.max(axis=1) + 1
        self.offsets = np.cumsum(sizes) - sizes
        self.groups = groups[:, self.first] + self.offsets[:, None]  # [item, class]
        self.kind = np.ones(sizes.sum(), int)  # of each group: 0 for none, 1 some, 2 all
        self.kind[self.offsets], self.kind[self.offsets + sizes - 1] = 0, 2
        self.fixed = np.full(len(self.kind), np.nan)  # p for the groups of anchor items
        self.class_share = np.bincount(self.member) / len(self.member)
        # The priors act as made-up answers [wrong or right, group] and made-up students [class].
        self.extra_answers = np.zeros((2, len(self.kind)))
        self.extra_students = self.class_share * (q.shape[1] + 1) * learn_prior
        self.centre, self.strength = USUAL_SUCCESS, np.full(3, 3.0)  # of the beta priors, by kind

    def start(self) -> np.ndarray:
        return self.pack(USUAL_SUCCESS[self.kind], self.class_share)

    def pack(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        p = np.where(np.isnan(self.fixed), p, self.fixed)
        return np.append(np.arcsin(np.sqrt(p)), np.sqrt(weights / weights.sum()))

    def unpack(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p, weights = np.sin(x[: len(self.kind)]) ** 2, x[len(self.kind) :] ** 2 + 1e-200
        return np.clip(p, NEVER_CERTAIN, 1 - NEVER_CERTAIN), weights / weights.sum()

    def e_step(self, x: np.ndarray) -> loop.Expected:
        p, weights = self.unpack(x)
        return loop.e_step(self.answers, np.log([1 - p, p])[:, self.groups], np.log(weights))

    def log_prior(self, x: np.ndarray) -> float:
        p, weights = self.unpack(x)
        on_items = (self.extra_answers * np.log([1 - p, p])).sum()
        return on_items + self.extra_students @ np.log(weights)

    def m_step(self, x: np.ndarray, now: loop.Expected) -> np.ndarray:
        wrong, right = self._counts(now) + self.extra_answers + 1e-200
        return self.pack(right / (wrong + right), now.students + self.extra_students)

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """A few rounds that learn a beta prior for each kind of group, as for logistic items."""
        for _ in range(20):
            self.extra_answers = (self.strength * [1 - self.centre, self.centre])[:, self.kind]
            now = self.e_step(x)
            x = self.m_step(x, now)
            p, seen = self.unpack(x)[0], self._counts(now).sum(axis=0)
            from_data = seen / (seen + self.strength[self.kind])
            evidence = np.bincount(self.kind, from_data, 3) + WORTH
            gaps = p - self.centre[self.kind]
            assumed = WORTH * (USUAL_SUCCESS - self.centre)
            shift = (np.bincount(self.kind, gaps, 3) + assumed) / evidence
            variance = (np.bincount(self.kind, gaps**2, 3) + WORTH * USUAL_SPREAD**2) / evidence
            self.centre, before = np.clip(self.centre + shift, 0.02, 0.98), self.strength
            self.strength = np.maximum(self.centre * (1 - self.centre) / variance - 1, 2)
            if np.abs(shift).max() < 0.005 and np.abs(self.strength / before - 1).max() < 0.05:
                break
        return x

    def _counts(self, now: loop.Expected) -> np.ndarray:
        """Expected answers [wrong or right, group]."""
        groups = self.groups.ravel()
        return np.array([np.bincount(groups, side.ravel(), len(self.kind)) for side in now.counts])
