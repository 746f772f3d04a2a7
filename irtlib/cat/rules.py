"""The selection rules. Each maps the bank and the state to an index [examinee, item].

The item with the highest index is asked. Below, P_s is an item's chance of the score s, and w is
the posterior [examinee, state], so that ``w @ x`` is the posterior mean of x [state, item].
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from irtlib.banks.bank import Bank
from irtlib.banks.belief import shrinkage
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.multidimensional import MultidimensionalBank
from irtlib.cat import draws
from irtlib.cat.state import State

Rule = Callable[[Any, State], np.ndarray]
IN_A_ROW = np.newaxis  # takes every item, laid out against a column of abilities


def at_the_estimate(formula: Callable[[Any, np.ndarray], np.ndarray]) -> Rule:
    """Make a rule of a formula in theta. Estimates recur, so its values are remembered."""

    @wraps(formula)
    def rule(bank: Bank, state: State) -> np.ndarray:
        return state.estimator.memory.recall(formula, state.theta, state.estimator.index_type)

    return rule


def random(bank: Bank, state: State) -> np.ndarray:
    """Any item, with equal chances."""
    return draws.uniform_by_item(state.keys, draws.Purpose.RANDOM_RULE, state.step, len(bank))


# One ability. See "Maximum information" and "Global information".


@at_the_estimate
def fisher(bank: ItemBank, theta: np.ndarray) -> np.ndarray:
    """Fisher information, I(theta) = sum_s P_s'(theta)^2 / P_s(theta).

    For the 2PL this is a^2 P (1 - P). The sum is ``Items.information`` in banks/items.py.
    """
    return bank.curves.take(IN_A_ROW).information(theta[:, None])


def kl(bank: ItemBank, state: State) -> np.ndarray:
    """KL(P(estimate) || P(theta)) integrated over estimate ± delta (Chang and Ying, 1996)."""
    estimator, memory = state.estimator, state.estimator.memory
    theta, own = memory.distinct(state.theta)
    delta = estimator.design.kl_width / np.sqrt(state.step + 1)
    width, log_p0, log_odds = memory.around(theta, delta)
    minus_entropy, p = memory.at(theta)
    integral = np.einsum("snj,snj->nj", p, log_odds)  # of sum_s P_s(estimate) log P_s(theta)
    integral += log_p0
    minus_entropy *= width  # in place: at this size a new array costs as much as a log
    return np.subtract(minus_entropy, integral, out=integral).astype(estimator.index_type)[own]


def a_stratified(bank: ItemBank, state: State) -> np.ndarray:
    """The difficulty nearest the estimate, in strata of rising a (Chang and Ying, 1999).

    The test spends equal time in each stratum. If one has nothing to offer, the nearest serves.
    """
    estimator = state.estimator
    stage = state.step * estimator.design.strata // estimator.length
    detour = np.abs(estimator.stratum - stage) * (np.ptp(bank.b) + 1)
    return -detour - np.abs(bank.b - state.theta[:, None])


def stratify(bank: ItemBank, strata: int, blocking: str | None) -> np.ndarray:
    """The stratum of each item, from 0 for the least discriminating.

    With b-blocking (Chang, Qian and Ying, 2001), each run of `strata` items of similar difficulty
    gives one to every stratum. Content blocking (Yi and Chang, 2003) does so within each area.
    """
    steepness = np.abs(bank.a)
    if blocking is None:
        return np.argsort(np.argsort(steepness, kind="stable")) * strata // len(steepness)
    area = bank.content if blocking == "content" else 0
    items = pd.DataFrame({"b": bank.b, "steepness": steepness, "area": area})
    items = items.sort_values("b", kind="stable")
    block = items.groupby("area", dropna=False).cumcount() // strata
    blocks = items.groupby(["area", block], dropna=False)["steepness"]
    # The midpoint of its rank spreads a short last block evenly over the strata.
    place = (blocks.rank(method="first") - 0.5) / blocks.transform("size")
    return (place * strata).sort_index().to_numpy().astype(int)


# One ability or a profile: these need only the table and the posterior.


def posterior_kl(bank: Bank, state: State) -> np.ndarray:
    """KL from the estimate, weighted by the posterior (Chang and Ying, 1996; Cheng, 2009)."""
    return _weighted_kl(state.estimator.posterior(state), state)


def entropy(bank: Bank, state: State) -> np.ndarray:
    """The expected fall in the posterior's entropy (Lindley, 1956; Tatsuoka, 2002).

    H(state) - E H(state | answer) equals H(answer) - E H(answer | state).
    """
    w, terms = state.estimator.posterior(state), state.estimator.memory.terms
    index, p0 = w @ terms.minus_entropy, 1
    for p in w @ terms.p:
        index -= _p_log_p(p)
        p0 = np.subtract(p0, p, out=p)
    index -= _p_log_p(p0)
    return index


def _weighted_kl(w: np.ndarray, state: State) -> np.ndarray:
    """sum_k w_k KL(P(estimate) || P(state k)), which is cross-entropy minus entropy."""
    memory = state.estimator.memory
    minus_entropy, p = memory.at(state.profile if state.theta is None else state.theta)
    mean_log_p = w @ memory.terms.log_p0
    for p_s, log_odds in zip(p, w @ memory.terms.log_odds, strict=True):
        mean_log_p += np.multiply(p_s, log_odds, out=log_odds)
    return np.subtract(minus_entropy, mean_log_p, out=mean_log_p)


def _p_log_p(p: Any) -> np.ndarray:
    terms = np.maximum(p, 1e-300)
    return np.multiply(np.log(terms, out=terms), p, out=terms)


# A profile. See "Adaptive diagnosis".


def profile_kl(bank: Bank, state: State) -> np.ndarray:
    """KL from the best profile, summed over all profiles (Xu, Chang and Douglas, 2003)."""
    n = len(state.states)
    return n * _weighted_kl(np.full_like(state.weights, 1 / n), state)


def hkl(bank: Bank, state: State) -> np.ndarray:
    """PWKL with each weight divided by its Euclidean distance from the best (Cheng, 2009)."""
    differences = np.bitwise_count(state.profile[:, None] ^ np.arange(len(state.states)))
    distance = np.sqrt(np.maximum(differences, 1), dtype=float)  # the best adds 0 at any weight
    w = state.estimator.posterior(state) / distance
    total = w.sum(axis=1, keepdims=True)
    return total * _weighted_kl(w / total, state)


def mpwkl(bank: Bank, state: State) -> np.ndarray:
    """KL between two profiles, both drawn from the posterior (Kaplan et al., 2015)."""
    w, terms = state.estimator.posterior(state), state.estimator.memory.terms
    return w @ terms.mean_log_odds - np.einsum("snj,snj->nj", w @ terms.p, w @ terms.log_odds)


def gdi(bank: Bank, state: State) -> np.ndarray:
    """The posterior variance of the item's success probability (Kaplan et al., 2015)."""
    w, terms = state.estimator.posterior(state), state.estimator.memory.terms
    return w @ terms.p1_squared - (w @ terms.p[0]) ** 2


# Several abilities. See "Several abilities at once".


def belief_entropy(bank: MultidimensionalBank, state: State) -> np.ndarray:
    """The fall in the entropy of the Gaussian belief, or of its aim: D-optimality.

    An answer multiplies the determinant of the covariance by 1 - w v, where v is the variance
    of the item's logit and w = k^2 p (1 - p).
    """
    z, v = state.belief.every_logit(bank.delta, bank.beta)
    return -np.log1p(-shrinkage(z, v) * _bearing(bank, state, v)) / 2


def belief_fisher(bank: MultidimensionalBank, state: State) -> np.ndarray:
    """The share of that determinant that Fisher information at the estimate would remove.

    The item's information is the matrix P (1 - P) delta delta' (Segall, 1996).
    """
    z, v = state.belief.every_logit(bank.delta, bank.beta)
    p = expit(z)
    information = p * (1 - p)
    return information * _bearing(bank, state, v) / (1 + information * v)


def _bearing(bank: MultidimensionalBank, state: State, v: np.ndarray) -> np.ndarray:
    """The part of a logit's variance v that the aim u explains: (u' cov delta)^2 / u' cov u."""
    if (u := state.estimator.aim) is None:
        return v
    s = state.cov @ u
    return (s @ bank.delta.T) ** 2 / (s @ u)[:, None]


ABILITY_RULES: dict[str, Rule] = {
    rule.__name__: rule for rule in (random, fisher, kl, posterior_kl, entropy, a_stratified)
}
DIAGNOSIS_RULES: dict[str, Rule] = {
    "random": random,
    "kl": profile_kl,
    "pwkl": posterior_kl,
    "hkl": hkl,
    "mpwkl": mpwkl,
    "gdi": gdi,
    "entropy": entropy,
}
MULTIDIMENSIONAL_RULES: dict[str, Rule] = {
    "random": random,
    "fisher": belief_fisher,
    "entropy": belief_entropy,
}
