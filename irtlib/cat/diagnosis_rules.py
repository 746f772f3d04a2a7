"""Selection rules for a diagnostic bank (Adaptive diagnosis).

Each maps the bank and the state to scores [examinee, item], highest first.
"""

import numpy as np

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.cat.posterior_rules import expected_entropy_drop, random, weighted_kl
from irtlib.cat.state import State

LEAST_DOUBT = 1e-5


def kl(bank: DiagnosticBank, state: State) -> np.ndarray:
    """KL from the best profile, summed over all profiles (Xu, Chang and Douglas, 2003)."""
    return _kl_from_best(np.ones_like(state.weights), state)


def pwkl(bank: DiagnosticBank, state: State) -> np.ndarray:
    """KL from the best profile, weighted by the posterior (Cheng, 2009)."""
    return _kl_from_best(_posterior(state), state)


def hkl(bank: DiagnosticBank, state: State) -> np.ndarray:
    """PWKL with each weight divided by its Euclidean distance from the best (Cheng, 2009)."""
    differences = np.bitwise_count(state.profile[:, None] ^ np.arange(len(state.states)))
    distance = np.sqrt(np.maximum(differences, 1), dtype=float)  # the best adds 0 at any weight
    return _kl_from_best(_posterior(state) / distance, state)


def mpwkl(bank: DiagnosticBank, state: State) -> np.ndarray:
    """KL between two profiles, both drawn from the posterior (Kaplan et al., 2015)."""
    w, table = _posterior(state), state.model.table
    return w @ table.p_logit - (w @ table.p) * (w @ table.logit)


def gdi(bank: DiagnosticBank, state: State) -> np.ndarray:
    """The posterior variance of the item's success probability (Kaplan et al., 2015)."""
    w, table = _posterior(state), state.model.table
    return w @ table.p_squared - (w @ table.p) ** 2


def entropy(bank: DiagnosticBank, state: State) -> np.ndarray:
    """The expected fall in the Shannon entropy of the posterior (Tatsuoka, 2002)."""
    return expected_entropy_drop(_posterior(state), state.model.table)


def _kl_from_best(weights: np.ndarray, state: State) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    at_best = state.model.at_estimate[state.profile]
    return total * weighted_kl(weights / total, at_best, state.model.table)


def _posterior(state: State) -> np.ndarray:
    """The posterior, with at least LEAST_DOUBT left on the profiles other than the best.

    Near certainty every index is proportional to that doubt, so raising it keeps the order of
    the items, which rounding would otherwise scramble.
    """
    best = np.arange(len(state)), state.profile
    weights = state.posterior
    weights[best] = 0
    doubt = weights.sum(axis=1, keepdims=True)
    weights *= np.maximum(1, LEAST_DOUBT / np.maximum(doubt, 1e-300))
    weights[best] = 1 - weights.sum(axis=1)
    return weights


DIAGNOSIS_RULES = {rule.__name__: rule for rule in (random, kl, pwkl, hkl, mpwkl, gdi, entropy)}
