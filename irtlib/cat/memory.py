"""The bank's table P[score, item, state], rearranged and remembered so that the rules are fast.

Nothing here changes what a rule computes, and you can read rules.py without it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from irtlib.banks.bank import TABLE_BLOCK, Bank
from irtlib.core import limits
from irtlib.core.parallel import slices

CELLS = 2**23  # the most that one table keeps
ROWS = 2**14
PANEL = 256  # ticks: about 1 / a, over which three nodes integrate log P to within 1e-7


class Lookup:
    """``lookup[keys]`` is ``compute(keys)``, a row for each whole number, mostly from memory.

    A million examinees revisit the same few thousand abilities, while one live examinee revisits
    none. Key k lives in slot k mod size, so memory is bounded.
    """

    def __init__(self, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self.compute = compute
        self.rows: Any = None

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        if len(keys) == 1:
            return self.compute(keys)
        if self.rows is None:
            first = self.compute(np.zeros(1, np.int64))
            size = int(np.clip(CELLS // first.size, 1, ROWS))
            self.rows = np.empty((size, *first.shape[1:]), first.dtype)
            self.keys = np.full(size, np.iinfo(np.int64).min)
        slots = keys % len(self.keys)
        rows = self.rows.take(slots, axis=0)
        missing = self.keys[slots] != keys
        if missing.any():
            new, where = np.unique(keys[missing], return_inverse=True)
            parts = slices(0, len(new), TABLE_BLOCK // self.rows[0].size)
            computed = np.concatenate([self.compute(new[part]) for part in parts])
            rows[missing] = computed[where]
            slots, one_each = np.unique(new % len(self.keys), return_index=True)
            self.rows[slots], self.keys[slots] = computed[one_each], new[one_each]
        return rows


class Likelihood:
    """log P(answer | state) at some states, [examinee, state], for one answer from each."""

    def __init__(self, bank: Any, states: np.ndarray) -> None:
        self.bank, self.states, self.n_scores = bank, states, len(bank.points)
        self._rows = Lookup(
            lambda keys: bank.log_likelihood(states, *np.divmod(keys[:, None], self.n_scores))
        )

    def __call__(self, items: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if scores.dtype.kind == "f":  # points that fall between two scores
            return self.bank.log_likelihood(self.states, items[:, None], scores[:, None])
        return self._rows[self.n_scores * items + scores]

    @cached_property
    def information(self) -> Lookup:
        """Fisher information at the same abilities, [item, state]."""
        return Lookup(lambda j: self.bank.curves.take(j[:, None]).information(self.states))


class Terms:
    """What divergences and entropies are made of. Each ends in the axes [state, item].

    The probabilities of the scores add up to 1, so a sum over scores needs only those from 1 up:
    sum_s P_s log Q_s = log Q_0 + sum_{s > 0} P_s log(Q_s / Q_0).
    """

    def __init__(self, log_table: np.ndarray) -> None:
        self._log_p = np.ascontiguousarray(log_table.transpose(0, 2, 1))
        self.log_p0 = self._log_p[0]

    @cached_property
    def p(self) -> np.ndarray:
        """P_s, for each score from 1 up."""
        return np.exp(self._log_p[1:])

    @cached_property
    def log_odds(self) -> np.ndarray:
        """log(P_s / P_0), for each score from 1 up."""
        return self._log_p[1:] - self.log_p0

    @cached_property
    def mean_log_odds(self) -> np.ndarray:
        return (self.p * self.log_odds).sum(axis=0)

    @cached_property
    def minus_entropy(self) -> np.ndarray:
        """sum_s P_s log P_s."""
        return self.log_p0 + self.mean_log_odds

    @cached_property
    def p1_squared(self) -> np.ndarray:
        return self.p[0] ** 2


class Memory:
    """A bank's terms at every state, and at each estimate that has come up.

    An estimate is known by a whole number, its tick: an ability in units of `tick_size`, or the
    number of a profile.
    """

    def __init__(self, bank: Any, states: np.ndarray, tick_size: float = 1) -> None:
        self.bank, self.states, self.tick_size = bank, states, tick_size
        self.formulas: dict[Callable, Lookup] = {}

    def tick(self, estimate: Any) -> Any:
        return np.rint(estimate / self.tick_size).astype(np.int64)

    def distinct(self, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The different estimates, to the nearest tick, and which of them is each examinee's."""
        ticks, own = np.unique(self.tick(estimate), return_inverse=True)
        return ticks * self.tick_size, own

    def recall(self, formula: Callable, estimate: np.ndarray, dtype: type = float) -> np.ndarray:
        """``formula(bank, estimate)``, at the nearest tick."""
        if formula not in self.formulas:
            self.formulas[formula] = Lookup(
                lambda ticks: formula(self.bank, ticks * self.tick_size).astype(dtype)
            )
        return self.formulas[formula][self.tick(estimate)]

    @cached_property
    def terms(self) -> Terms:
        """At every state. Only the rules that sum over states need so large a table."""
        cells = len(self.states) * len(self.bank) * (len(self.bank.points) - 1)
        limits.check(
            "cells of profiles or abilities x items for this rule", cells, limits.TABLE_CELLS / 4
        )
        return Terms(self.bank.log_table(self.states))

    def at(self, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """sum_s P_s log P_s [examinee, item], and P_s from 1 up [score, examinee, item]."""
        rows = self.recall(_own_terms, estimate).swapaxes(0, 1)
        return rows[0], rows[1:]

    def around(self, theta: np.ndarray, delta: float) -> tuple[float, np.ndarray, np.ndarray]:
        """The integrals over theta ± delta of 1, of log P_0 and of each log(P_s / P_0)."""
        centre, reach = self.tick(theta), max(self.tick(delta), 1)
        rows = self._from_zero[centre + reach]
        rows -= self._from_zero[centre - reach]
        return 2 * reach * self.tick_size, rows[:, 0], rows.swapaxes(0, 1)[1:]

    @cached_property
    def _from_zero(self) -> Lookup:
        """Those integrals from 0 to a tick: whole panels, and then a part of one."""
        panels = Lookup(lambda k: self._integrals(k * PANEL, (k + 1) * PANEL))

        def compute(ticks: np.ndarray) -> np.ndarray:
            panel = ticks // PANEL
            passed = np.arange(min(panel.min(), 0), max(panel.max(), 0))
            signs = (passed < panel[:, None]).astype(float) - (passed < 0)  # -1 on the way down
            return np.tensordot(signs, panels[passed], 1) + self._integrals(panel * PANEL, ticks)

        return Lookup(compute)

    def _integrals(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """From tick `low` to tick `high` by Gauss-Legendre quadrature, [interval, score, item]."""
        middle, half = np.array([high + low, high - low])[..., None] * self.tick_size / 2
        nodes = zip(*np.polynomial.legendre.leggauss(3), strict=True)
        items = self.bank.curves.take(np.newaxis)  # in a row, against a column of abilities
        total = half * sum(weight * items.at(middle + half * x).log_p for x, weight in nodes)
        total[1:] -= total[0]
        return total.swapaxes(0, 1)


def _own_terms(bank: Bank, states: np.ndarray) -> np.ndarray:
    terms = Terms(bank.log_table(states))
    return np.stack([terms.minus_entropy, *terms.p], axis=1)
