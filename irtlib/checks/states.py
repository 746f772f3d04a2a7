"""Either kind of bank as one table of success probabilities, matched to a set of responses."""

from dataclasses import dataclass

import numpy as np

from irtlib.banks.bank import Bank
from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.scoring import ability_grid, normalize
from irtlib.core.answers import Answers, positions
from irtlib.core.responses import Responses

SURE = 1e-10  # probabilities are kept this far from 0 and 1, because answers get divided out


@dataclass(frozen=True)
class States:
    """P[question, state] in the order of the responses' questions, and the prior of the states."""

    table: np.ndarray
    prior: np.ndarray
    thetas: np.ndarray | None  # the states of an ItemBank

    @classmethod
    def of(cls, bank: Bank, data: Responses) -> "States":
        rows = positions(data, bank.question_ids)
        if isinstance(bank, DiagnosticBank):
            return cls(bank.table[rows].clip(SURE, 1 - SURE), bank.prior, None)
        most = Answers(data).longest(bank.curves.peak_information()[rows])
        thetas, _ = ability_grid(bank.prior, most, width=1.5, finest=0.05)
        prior = np.exp(bank.prior.log_weights(thetas))
        table = bank.probability(thetas).to_numpy().T[rows]
        return cls(table.clip(SURE, 1 - SURE), prior / prior.sum(), thetas)

    def posterior(self, log_likelihood: np.ndarray) -> np.ndarray:
        """[student, state], from a log-likelihood of the same shape."""
        return normalize(log_likelihood + np.log(self.prior.clip(1e-300)))[0]
