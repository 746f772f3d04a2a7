"""A bank's table, matched to a set of responses."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from irtlib.banks.bank import at_scores
from irtlib.banks.scoring import ability_grid, normalize
from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, warn
from irtlib.core.responses import Responses
from irtlib.em import find_population
from irtlib.populations.priors import Priors

SURE = 1e-10  # probabilities are kept this far from 0, because answers get divided out


def adaptive_with_warning(responses: Responses, check: str) -> bool:
    """Whether this is the log of an adaptive test, on which the checks accuse sound questions."""
    if adaptive := find_population(responses).adaptive:
        warn(
            "These questions were chosen from the students' earlier answers. Which questions a "
            f"student met then gives their answers away, so no test of {check} is possible."
        )
    return adaptive


@dataclass(frozen=True)
class States:
    """The answers as scores, and the table of their questions, in the order of the responses."""

    data: Responses
    log_table: np.ndarray  # [score, question, state]
    shares: np.ndarray  # [score, question]: of the question's points; 0 and 1 if right or wrong
    log_prior: np.ndarray
    thetas: np.ndarray | None  # the states, if they are abilities
    items: np.ndarray  # where each question is in the bank
    priors: Priors | None  # in place of log_prior, if the students are not one normal population

    @classmethod
    def of(cls, bank: Any, responses: Any) -> "States":
        if bank.measures not in ("ability", "profile"):
            raise DataError("This check needs a bank of one ability, or a diagnostic bank.")
        data, items = bank.match(responses)
        thetas, priors = None, None
        if bank.measures == "ability":
            answers = Answers(data, n_scores=len(bank.points))
            information = answers.longest(bank.curves.peak_information()[items])
            if bank.population and not bank.population.is_one_normal:
                priors = bank.population.of(data)
                information = information + priors.sds.min() ** -2
            states = thetas = ability_grid(bank.prior, information, width=1.5, finest=0.05)[0]
            log_prior = bank.prior.log_weights(thetas)
        else:
            states, log_prior = bank.grid(len(items))
        log_table = bank.log_table(states, items).clip(np.log(SURE))
        shares = np.nan_to_num(bank.points / bank.out_of)[:, items]
        return cls(data, log_table, shares, log_prior, thetas, items, priors)

    def earned(self) -> np.ndarray:
        """Each answer's share of its question's points."""
        return at_scores(self.shares[:, self.data.question], self.data.correct)

    def expected(self, power: int = 1) -> np.ndarray:
        """The expected share, or a power of it, as [question, state]."""
        return np.einsum("sj,sjk->jk", self.shares**power, np.exp(self.log_table))

    def posterior(self, log_likelihood: np.ndarray, students: Any = slice(None)) -> np.ndarray:
        """[student, state], from a log-likelihood of the same shape."""
        if self.priors is None or self.thetas is None:
            return normalize(log_likelihood + self.log_prior)[0]
        return normalize(log_likelihood + self.priors.log_weights(self.thetas, students))[0]
