"""The side of an adaptive test that is particular to attribute profiles."""

from functools import cached_property
from typing import Any

import numpy as np

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.cat import draws
from irtlib.cat.design import Design
from irtlib.cat.diagnosis_rules import DIAGNOSIS_RULES
from irtlib.cat.lookup import Lookup
from irtlib.cat.state import State
from irtlib.cat.table import Table
from irtlib.core import limits
from irtlib.core.errors import DataError


class DiagnosisModel:
    """A diagnostic bank's tables. The estimate is the most probable profile."""

    rules = DIAGNOSIS_RULES
    score_type = np.float32

    def __init__(self, bank: DiagnosticBank, design: Design, prior: Any) -> None:
        for name in ("final_estimate", "stop_se", "cut_score"):
            if getattr(design, name) is not None:
                raise DataError(f"{name} is for ability. A diagnosis can use stop_posterior.")
        if design.estimate not in ("eap", "map"):
            raise DataError("A diagnosis reports the most probable profile: leave `estimate` out.")
        self.bank, self.design, self.states = bank, design, bank.profiles
        self.length = min(design.max_items, len(bank))
        self.prior = bank.prior if prior is None else bank.profile_prior(prior)
        self.log_prior = np.log(np.maximum(self.prior, 1e-300))
        self.log_likelihood = Lookup(self._log_likelihood)

    def estimate(self, state: State) -> None:
        """Bring the posterior and its mode up to date. Early on many profiles tie: draw one."""
        state.log_posterior -= state.log_posterior.max(axis=1, keepdims=True)
        state.weights = np.exp(state.log_posterior)
        tied = (state.log_posterior > -1e-9).cumsum(axis=1, dtype=np.int32)
        pick = draws.uniform(state.keys, draws.Purpose.TIE, state.step) * tied[:, -1]
        state.profile = (tied > pick.astype(np.int32)[:, None]).argmax(axis=1)

    def final(self, state: State) -> dict[str, np.ndarray]:
        return {"profile": state.profile}

    interim = final

    def stopping(self, state: State) -> dict[str, Any]:
        """Who meets the design's stopping rule."""
        if self.design.stop_posterior is None:
            return {}
        return {"posterior": state.posterior.max(axis=1) >= self.design.stop_posterior}

    @cached_property
    def table(self) -> Table:
        cells = self.bank.table.size
        limits.check("cells of profiles x items for this rule", cells, limits.TABLE_CELLS / 4)
        return Table(*_logs(self.bank.table.T.copy()))

    @cached_property
    def at_estimate(self) -> Lookup:
        """P and minus its entropy, [profile, 2, item]."""
        return Lookup(lambda profiles: Table(*_logs(self.bank.table.T[profiles])).at_estimate)

    def _log_likelihood(self, outcomes: np.ndarray) -> np.ndarray:
        """log P(answer | state), for outcomes numbered 2 * item + correct."""
        items, right = np.divmod(outcomes, 2)
        return np.where(right[:, None], *_logs(self.bank.table[items]))


def _logs(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.log(p), np.log1p(-p)
