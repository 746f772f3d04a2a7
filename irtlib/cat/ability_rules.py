"""Selection rules for an item bank (Maximum information; Global information).

Each maps the bank and the state to scores [examinee, item], highest first.
"""

import numpy as np

from irtlib.banks.item_bank import ItemBank
from irtlib.cat.posterior_rules import expected_entropy_drop, random, weighted_kl
from irtlib.cat.state import State


def fisher(bank: ItemBank, state: State) -> np.ndarray:
    """Fisher information at the estimate."""
    return state.model.information[state.model.tick(state.theta)]


def kl(bank: ItemBank, state: State) -> np.ndarray:
    """Chang and Ying's (1996) index: KL(P(estimate) || P(theta)) integrated over estimate ± delta.

    For the n-th item, delta = kl_width / sqrt(n).
    """
    model = state.model
    centre = model.tick(state.theta)
    delta = max(model.tick(model.design.kl_width / np.sqrt(state.step + 1)), 1)
    integrals = model.integrals[centre + delta]
    integrals -= model.integrals[centre - delta]
    at_estimate = model.at_estimate[centre]
    cross = at_estimate[:, 0] * integrals[:, 0] + integrals[:, 1]
    return 2 * delta * model.tick_size * at_estimate[:, 1] - cross


def posterior_kl(bank: ItemBank, state: State) -> np.ndarray:
    """KL(P(estimate) || P(theta)) averaged over the posterior of theta."""
    model = state.model
    return weighted_kl(state.posterior, model.at_estimate[model.tick(state.theta)], model.table)


def entropy(bank: ItemBank, state: State) -> np.ndarray:
    """The expected fall in the entropy of the posterior: the highest leaves the least entropy."""
    return expected_entropy_drop(state.posterior, state.model.table)


def a_stratified(bank: ItemBank, state: State) -> np.ndarray:
    """The difficulty nearest the estimate, in strata of rising a (Chang and Ying, 1999).

    The test spends equal time in each stratum. If one has nothing to offer, the nearest serves.
    """
    model = state.model
    stage = state.step * model.design.strata // model.length
    detour = np.abs(model.stratum - stage) * (np.ptp(bank.b) + 1)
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
    items = bank.items.assign(steepness=steepness, area=area, position=np.arange(len(steepness)))
    items = items.sort_values("b", kind="stable")
    block = items.groupby("area", dropna=False).cumcount() // strata
    blocks = items.groupby(["area", block], dropna=False)["steepness"]
    # The midpoint of its rank spreads a short last block evenly over the strata.
    place = (blocks.rank(method="first") - 0.5) / blocks.transform("size")
    return (place * strata).to_numpy().astype(int)[np.argsort(items["position"].to_numpy())]


ABILITY_RULES = {
    rule.__name__: rule for rule in (random, fisher, kl, posterior_kl, entropy, a_stratified)
}
