"""Selection rules that serve both kinds of bank: they need only the table P[item, state]."""

import numpy as np

from irtlib.banks.bank import Bank
from irtlib.cat import draws
from irtlib.cat.state import State
from irtlib.cat.table import Table


def random(bank: Bank, state: State) -> np.ndarray:
    """Any item, with equal chances."""
    return draws.uniform_by_item(state.keys, draws.Purpose.RANDOM_RULE, state.step, len(bank))


def weighted_kl(weights: np.ndarray, at_estimate: np.ndarray, table: Table) -> np.ndarray:
    """sum_k w_k KL(P_j(estimate) || P_jk), for weights [examinee, state] that add up to 1.

    `at_estimate` holds P and minus its entropy, [examinee, 2, item]. Since KL is cross-entropy
    minus entropy, the sum over states is two matrix products.
    """
    p, minus_entropy = at_estimate[:, 0], at_estimate[:, 1]
    scores = weights @ table.logit
    scores *= p
    scores += weights @ table.log_q
    return np.subtract(minus_entropy, scores, out=scores)


def expected_entropy_drop(weights: np.ndarray, table: Table) -> np.ndarray:
    """H(state) - E H(state | answer), which equals H(answer) - E H(answer | state)."""
    p = weights @ table.p
    np.clip(p, 1e-300, 1 - 2**-53, out=p)
    scores, log = weights @ table.minus_entropy, np.log(p)
    scores -= np.multiply(p, log, out=log)
    q = np.subtract(1, p, out=p)  # in place: at this size, a new array costs as much as a log
    scores -= np.multiply(q, np.log(q, out=log), out=log)
    return scores
