"""The side of an adaptive test that is particular to ability: grids, estimates and stopping."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.point_estimates import Records, best_node, polish, search_nodes
from irtlib.banks.scoring import ability_prior
from irtlib.cat.ability_rules import ABILITY_RULES, stratify
from irtlib.cat.design import Design
from irtlib.cat.kl_integrals import antiderivatives
from irtlib.cat.lookup import Lookup
from irtlib.cat.state import State
from irtlib.cat.table import Table
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.information import fisher_information, log_probabilities


class AbilityModel:
    """An item bank's tables, on two grids.

    The posterior lives on the coarse grid `states`. What a rule needs at the estimate itself is
    looked up by `tick`, on a grid so fine that rounding to it changes no choice that matters.
    """

    rules = ABILITY_RULES

    def __init__(self, bank: ItemBank, design: Design, prior: Any) -> None:
        if design.stop_posterior:
            raise DataError("stop_posterior is for a DiagnosticBank. For ability, use stop_se.")
        if design.blocking == "content" and bank.content is None:
            raise DataError("blocking='content' needs a bank with a `content` column.")
        self.bank, self.design = bank, design
        self.length = min(design.max_items, len(bank))
        self.prior = bank.prior if prior is None else ability_prior(prior)
        mean, sd = self.prior
        self.states = bank.grid(self.length, self.prior).states
        self.log_prior = -0.5 * ((self.states - mean) / sd) ** 2
        self.powers = np.vander(self.states - mean, 3, increasing=True)  # for moments
        self.log_likelihood = Lookup(lambda outcomes: self._log_likelihood(outcomes, self.states))
        steepest = max(np.abs(bank.a).max(), 1)
        self.tick_size = 0.004 / steepest
        # Far from a steep item, its information is too small for float32.
        self.score_type = np.float32 if steepest < 8 else np.float64

    def estimate(self, state: State) -> None:
        """Bring the posterior and the estimate up to date."""
        state.log_posterior -= state.log_posterior.max(axis=1, keepdims=True)
        # Single precision is ample for weights, and its exp is several times faster.
        state.weights = np.exp(state.log_posterior, dtype=np.float32).astype(float)
        state.theta, state.se = state.reported_theta, state.reported_se = self._eap(state)
        if self.design.estimate == "eap":
            return
        if state.step:
            state.search += self.search[2 * state.items[:, -1] + state.correct[:, -1]]
        else:
            state.search = np.zeros((len(state), 2, len(self.search_nodes)))
        point = self._point_estimate(self.design.estimate, state, state.search)
        state.reported_theta, state.reported_se = point
        # Where ML is infinite, selection keeps the EAP.
        state.theta, state.se = np.where(np.isfinite(point[0]), point, (state.theta, state.se))

    def interim(self, state: State) -> dict[str, np.ndarray]:
        """The estimate as it is reported, where ML may be infinite."""
        return {"theta": state.reported_theta, "se": state.reported_se}

    def final(self, state: State) -> dict[str, np.ndarray]:
        """The estimate at the end of the test."""
        if (method := self.design.final_estimate) is None:
            return self.interim(state)
        if method == "eap":
            theta, se = self._eap(state)
        else:
            nothing = np.zeros((len(state), 2, len(self.search_nodes)))
            outcomes = (2 * state.items + state.correct).T
            search = sum((self.search[outcome] for outcome in outcomes), nothing)
            theta, se = self._point_estimate(method, state, search)
        return {"theta": theta, "se": se}

    def stopping(self, state: State) -> dict[str, Any]:
        """Who meets each of the design's stopping rules. An infinite estimate meets none."""
        design, se, met = self.design, state.reported_se, {}
        if design.cut_score is not None:
            margin = ndtri(design.confidence) * se
            met["pass"] = state.theta - margin > design.cut_score
            met["fail"] = state.theta + margin < design.cut_score
        if design.stop_se:
            met["se"] = se <= design.stop_se
        return met

    def tick(self, theta: np.ndarray) -> np.ndarray:
        """The nearest point of the fine grid, by number."""
        return np.rint(theta / self.tick_size).astype(np.int64)

    @cached_property
    def information(self) -> Lookup:
        """Fisher information, [tick, item]."""
        bank, size, kind = self.bank, self.tick_size, self.score_type
        return Lookup(
            lambda t: fisher_information(t[:, None] * size, bank.a, bank.b, bank.c).astype(kind)
        )

    @cached_property
    def at_estimate(self) -> Lookup:
        """P and minus its entropy, [tick, 2, item]."""
        return Lookup(lambda ticks: self._table(ticks * self.tick_size).at_estimate)

    @cached_property
    def integrals(self) -> Lookup:
        """Antiderivatives in theta of logit P and of log(1 - P), [tick, 2, item]."""
        return Lookup(lambda ticks: antiderivatives(self.bank, ticks * self.tick_size))

    @cached_property
    def table(self) -> Table:
        """The whole table on the coarse grid, which only the posterior rules need."""
        cells = len(self.states) * len(self.bank)
        limits.check("cells of abilities x items for this rule", cells, limits.TABLE_CELLS / 4)
        return self._table(self.states)

    @cached_property
    def search_nodes(self) -> np.ndarray:
        """Where ML, MAP and WLE look for the highest peak. They reach further than `states`."""
        return search_nodes(self.bank.curves, self.prior)

    @cached_property
    def search(self) -> Lookup:
        """An answer's log-likelihood and information, [outcome, 2, search node]."""

        def compute(outcomes: np.ndarray) -> np.ndarray:
            bank, nodes, j = self.bank, self.search_nodes, outcomes[:, None] // 2
            information = fisher_information(nodes, bank.a[j], bank.b[j], bank.c[j])
            return np.stack([self._log_likelihood(outcomes, nodes), information], axis=1)

        return Lookup(compute)

    @cached_property
    def stratum(self) -> np.ndarray:
        return stratify(self.bank, self.design.strata, self.design.blocking)

    def _eap(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        if state.step == 0:  # exactly the prior, with no residue from the grid
            return np.full(len(state), self.prior.mean), np.full(len(state), self.prior.sd)
        total, first, second = (state.weights @ self.powers).T
        mean = first / total
        return self.prior.mean + mean, np.sqrt(np.maximum(second / total - mean**2, 0))

    def _point_estimate(
        self, method: str, state: State, search: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        start = best_node(method, self.search_nodes, search[:, 0], self.prior, search[:, 1])
        bank, j, rows = self.bank, state.items.ravel(), np.arange(len(state)).repeat(state.step)
        records = Records(rows, bank.curves.take(j), state.correct.ravel())
        return polish(method, start, records, self.prior)

    def _table(self, thetas: np.ndarray) -> Table:
        bank = self.bank
        return Table(*log_probabilities(bank.a * (thetas[:, None] - bank.b), bank.c))

    def _log_likelihood(self, outcomes: np.ndarray, thetas: np.ndarray) -> np.ndarray:
        """log P(answer | theta), for outcomes numbered 2 * item + correct."""
        bank, (j, right) = self.bank, np.divmod(outcomes[:, None], 2)
        return np.where(right, *log_probabilities(bank.a[j] * (thetas - bank.b[j]), bank.c[j]))
