"""What the answers so far say of each examinee: one ability, a profile, or several abilities.

This is all that the loop needs to know about the kind of bank that it runs on.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.banks.multidimensional import Gaussian, by_ability, suffixes
from irtlib.banks.point_estimates import Records, best_node, polish, search_nodes
from irtlib.banks.scoring import Z_90, ability_prior
from irtlib.cat import draws, rules
from irtlib.cat.design import Design
from irtlib.cat.memory import Likelihood, Memory
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some

Columns = dict[str, np.ndarray]
LEAST_DOUBT = 1e-5
# Where the test of a cut score weighs the evidence, in units of `indifference` to each side.
FROM_THE_CUT = np.arange(1, 5)


class Estimator(ABC):
    """Keeps a :class:`State`'s estimate up to date, and knows when it is good enough."""

    rules: ClassVar[dict[str, rules.Rule]]
    subject: ClassVar[str]  # what it estimates, for messages
    settings: ClassVar[tuple[str, ...]]  # those of Design that apply to it alone
    index_type: type = np.float32  # the precision in which a rule's indices are compared
    prior: Any
    width: int  # the numbers that it keeps for one examinee

    def __init__(self, bank: Any, design: Design, prior: Any) -> None:
        self.bank, self.design, self.length = bank, design, min(design.max_items, len(bank))
        self.labels: Columns = {}  # for a column of numbers, how each is written out

    @abstractmethod
    def start(self, state: State) -> None:
        """Set the estimate to the prior's."""

    @abstractmethod
    def update(self, state: State, items: np.ndarray, scores: np.ndarray) -> None:
        """Take in one answer from each examinee."""

    @abstractmethod
    def interim(self, state: State) -> Columns:
        """The estimate as it is reported."""

    def final(self, state: State) -> Columns:
        """The estimate at the end of the test."""
        return self.interim(state)

    @abstractmethod
    def stopping(self, state: State) -> Columns:
        """Who meets each of the design's stopping rules."""

    @abstractmethod
    def describe(self, state: State) -> Any:
        """The first examinee's posterior, for a session to show."""

    @abstractmethod
    def outcomes(self, estimates: Columns, truth: np.ndarray) -> Columns:
        """For each metric of a study, the examinees' values of which it is the mean."""

    @staticmethod
    @abstractmethod
    def parameters(bank: Any, item: int) -> tuple:
        """The numbers that make an item what it is."""


class OnAGrid(Estimator):
    """Bayes's rule on the bank's states: each answer adds a row of the table to log w."""

    def __init__(self, bank: Any, design: Design, prior: Any) -> None:
        super().__init__(bank, design, prior)
        self.states, self.log_prior = bank.grid(self.length, prior)
        self.log_likelihood, self.width = Likelihood(bank, self.states), len(self.states)

    def start(self, state: State) -> None:
        state.log_posterior = np.tile(self.log_prior - self.log_prior.max(), (len(state), 1))
        self.summarize(state)

    def update(self, state: State, items: np.ndarray, scores: np.ndarray) -> None:
        state.log_posterior += self.log_likelihood(items, scores)
        best = state.log_posterior.argmax(axis=1, keepdims=True)  # quicker than max, on short rows
        state.log_posterior -= np.take_along_axis(state.log_posterior, best, axis=1)
        self.summarize(state)

    @abstractmethod
    def summarize(self, state: State) -> None:
        """Work out the weights and the estimate from the log posterior."""

    def posterior(self, state: State) -> np.ndarray:
        """The posterior that the rules average over."""
        return state.posterior


class Ability(OnAGrid):
    """One ability: the posterior mean, or else the ML, MAP or WLE estimate."""

    rules, subject = rules.ABILITY_RULES, "one ability"
    settings = ("final_estimate", "stop_se", "cut_score")

    def __init__(self, bank: Any, design: Design, prior: Any) -> None:
        super().__init__(bank, design, prior)
        if design.blocking == "content" and bank.content is None:
            raise DataError("blocking='content' needs a bank with a `content` column.")
        self.prior = bank.prior if prior is None else ability_prior(prior)
        self.powers = np.vander(self.states - self.prior.mean, 3, increasing=True)  # for moments
        steepest = max(np.abs(bank.curves.slopes.sum(axis=0)).max(), 1)
        # Rounding an estimate to so fine a tick changes an index by under 0.5%.
        self.memory = Memory(bank, self.states, tick_size=0.004 / steepest)
        # Far from a steep item, its information is too small for float32.
        self.index_type = np.float32 if steepest < 8 else np.float64
        if design.cut_score is not None:
            away = design.indifference * np.concatenate([-FROM_THE_CUT, FROM_THE_CUT])
            self.near_cut = Likelihood(bank, design.cut_score + away)

    def start(self, state: State) -> None:
        if self.design.estimate != "eap":
            state.search = np.zeros((len(state), 2, len(self.search.states)))
        if self.design.cut_score is not None:
            state.near_cut = np.zeros((len(state), len(self.near_cut.states)))
        super().start(state)

    def update(self, state: State, items: np.ndarray, scores: np.ndarray) -> None:
        if state.search is not None:
            self._add_to_search(state.search, self.design.estimate, items, scores)
        if state.near_cut is not None:
            state.near_cut += self.near_cut(items, scores)
        super().update(state, items, scores)

    def summarize(self, state: State) -> None:
        # Single precision is ample for weights, and several times faster until it underflows.
        weights = np.maximum(state.log_posterior, -80, dtype=np.float32)
        state.weights = np.exp(weights, out=weights).astype(float)
        state.theta, state.se = state.reported_theta, state.reported_se = self._eap(state)
        if state.search is not None:
            point = self._point_estimate(self.design.estimate, state, state.search)
            state.reported_theta, state.reported_se = point
            # Where ML is infinite, selection keeps the EAP.
            state.theta, state.se = np.where(np.isfinite(point[0]), point, (state.theta, state.se))

    def interim(self, state: State) -> Columns:
        return {"theta": state.reported_theta, "se": state.reported_se}

    def final(self, state: State) -> Columns:
        if (method := self.design.final_estimate) is None:
            return self.interim(state)
        if method == "eap":
            theta, se = self._eap(state)
        else:
            search = np.zeros((len(state), 2, len(self.search.states)))
            for items, scores in zip(state.items.T, state.scores.T, strict=True):
                self._add_to_search(search, method, items, scores)
            theta, se = self._point_estimate(method, state, search)
        return {"theta": theta, "se": se}

    def stopping(self, state: State) -> Columns:
        met = {}
        if state.near_cut is not None:
            # A sequential likelihood-ratio test (Wald, 1947): the mean likelihood on one side of
            # the cut against the greatest on the other. Were the truth on that other side, the
            # ratio would ever reach 1 / alpha with a probability of at most alpha.
            alpha, by_node = 1 - self.design.confidence, state.near_cut.T.copy()
            below, above = np.split(np.exp(by_node - by_node.max(axis=0)), 2)
            met["pass"] = alpha * above.mean(axis=0) >= below.max(axis=0)
            met["fail"] = alpha * below.mean(axis=0) >= above.max(axis=0)
        if self.design.stop_se:
            met["se"] = state.reported_se <= self.design.stop_se
        return met

    def describe(self, state: State) -> pd.Series:
        return pd.Series(state.posterior[0], self.states, name="posterior")

    def outcomes(self, estimates: Columns, truth: np.ndarray) -> Columns:
        finite = np.isfinite(estimates["theta"])
        found = _accuracy((estimates["theta"] - truth)[finite], estimates["se"][finite])
        uses_ml = "ml" in (self.design.estimate, self.design.final_estimate)
        return found | {"infinite": ~finite} if uses_ml else found

    @staticmethod
    def parameters(bank: Any, item: int) -> tuple:
        graded = bank.curves.family == "graded" and np.isfinite(bank.points[2:, item]).any()
        return bank.a[item], bank.steps[:, item], bank.c[item], bank.points[:, item], graded

    @cached_property
    def stratum(self) -> np.ndarray:
        return rules.stratify(self.bank, self.design.strata, self.design.blocking)

    @cached_property
    def search(self) -> Likelihood:
        """Where ML, MAP and WLE look for the highest peak, which is further out than `states`."""
        return Likelihood(self.bank, search_nodes(self.bank.curves, self.prior))

    def _add_to_search(self, search: np.ndarray, method: str, items: Any, scores: Any) -> None:
        search[:, 0] += self.search(items, scores)
        if method == "wle":
            search[:, 1] += self.search.information[items]

    def _eap(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        if state.step == 0:  # exactly the prior, with no residue from the grid
            return np.full(len(state), self.prior.mean), np.full(len(state), self.prior.sd)
        total, first, second = (state.weights @ self.powers).T
        mean = first / total
        return self.prior.mean + mean, np.sqrt(np.maximum(second / total - mean**2, 0))

    def _point_estimate(
        self, method: str, state: State, search: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        start = best_node(method, self.search.states, search[:, 0], self.prior, search[:, 1])
        rows = np.arange(len(state)).repeat(state.step)
        records = Records(rows, self.bank.curves.take(state.items.ravel()), state.scores.ravel())
        return polish(method, start, records, self.prior)


class Profile(OnAGrid):
    """A profile of attributes: the most probable one."""

    rules, subject, settings = rules.DIAGNOSIS_RULES, "a profile", ("stop_posterior",)

    def __init__(self, bank: Any, design: Design, prior: Any) -> None:
        if design.estimate not in ("eap", "map"):
            raise DataError("A diagnosis reports the most probable profile: leave `estimate` out.")
        super().__init__(bank, design, prior)
        self.prior = bank.prior if prior is None else bank.profile_prior(prior)
        self.memory, self.labels = Memory(bank, self.states), {"profile": bank.labels}
        self.states = bank.profiles  # as rules see them: 0s and 1s, in place of their numbers

    def summarize(self, state: State) -> None:
        state.weights = np.exp(state.log_posterior)
        # Early on many profiles tie, so one is drawn.
        tied = (state.log_posterior > -1e-9).cumsum(axis=1, dtype=np.int32)
        pick = draws.uniform(state.keys, draws.Purpose.TIE, state.step) * tied[:, -1]
        state.profile = (tied > pick.astype(np.int32)[:, None]).argmax(axis=1)

    def posterior(self, state: State) -> np.ndarray:
        """The posterior, with at least LEAST_DOUBT left on the profiles other than the best.

        Near certainty every index is proportional to that doubt, so raising it keeps the order of
        the items, which rounding would otherwise scramble.
        """
        best, w = (np.arange(len(state)), state.profile), state.posterior
        w[best] = 0
        w *= np.maximum(1, LEAST_DOUBT / np.maximum(w.sum(axis=1, keepdims=True), 1e-300))
        w[best] = 1 - w.sum(axis=1)
        return w

    def interim(self, state: State) -> Columns:
        return {"profile": state.profile}

    def stopping(self, state: State) -> Columns:
        if self.design.stop_posterior is None:
            return {}
        return {"posterior": state.posterior.max(axis=1) >= self.design.stop_posterior}

    def describe(self, state: State) -> pd.Series:
        return pd.Series(state.posterior[0], self.bank.labels, name="posterior")

    def outcomes(self, estimates: Columns, truth: np.ndarray) -> Columns:
        wrong = np.bitwise_count(estimates["profile"] ^ truth) / len(self.bank.attributes)
        return {"profile_recovery": wrong == 0, "attribute_recovery": 1 - wrong}

    @staticmethod
    def parameters(bank: Any, item: int) -> tuple:
        return (bank.table[item],)


class Abilities(Estimator):
    """Several abilities: the mean of a Gaussian belief."""

    rules, subject, settings = rules.MULTIDIMENSIONAL_RULES, "several abilities", ("stop_se", "aim")
    index_type = np.float64

    def __init__(self, bank: Any, design: Design, prior: Any) -> None:
        if design.estimate not in ("eap", "map"):
            raise DataError("Several abilities are estimated by their means: leave `estimate` out.")
        super().__init__(bank, design, prior)
        self.prior = bank.prior if prior is None else bank.read_prior(prior)
        self.width, self.suffixes = bank.dims**2, suffixes(bank.dims)
        self.aim = None if design.aim is None else self._direction(design.aim)

    def start(self, state: State) -> None:
        state.belief = self.bank.start(len(state), self.prior)

    def update(self, state: State, items: np.ndarray, scores: np.ndarray) -> None:
        state.belief = state.belief.update(self.bank.delta[items], self.bank.beta[items], scores)

    def interim(self, state: State) -> Columns:
        columns = by_ability(state.theta, state.se)
        if (u := self.aim) is not None:
            columns["theta_aim"], columns["se_aim"] = state.theta @ u, np.sqrt(state.cov @ u @ u)
        return columns

    def stopping(self, state: State) -> Columns:
        if self.design.stop_se is None:
            return {}
        se = state.se.max(axis=1) if self.aim is None else self.interim(state)["se_aim"]
        return {"se": se <= self.design.stop_se}

    def describe(self, state: State) -> Gaussian:
        return Gaussian(state.theta[0].copy(), state.cov[0].copy())

    def outcomes(self, estimates: Columns, truth: np.ndarray) -> Columns:
        """Averaged over the abilities; and the error of each one, and of the aim."""
        theta, se = (
            np.column_stack([estimates[name + suffix] for suffix in self.suffixes])
            for name in ("theta", "se")
        )
        each = _accuracy(theta - truth, se)
        found = {metric: x.mean(axis=1) for metric, x in each.items()}
        found |= {f"rmse_{k + 1}": x for k, x in enumerate(each["rmse"].T)}
        if self.aim is not None:
            aimed = _accuracy(estimates["theta_aim"] - truth @ self.aim, estimates["se_aim"])
            found |= {f"{metric}_aim": x for metric, x in aimed.items()}
        return found

    @staticmethod
    def parameters(bank: Any, item: int) -> tuple:
        return bank.beta[item], bank.delta[item]

    def _direction(self, aim: Any) -> np.ndarray:
        """The weight of each ability in the aim."""
        bank, names = self.bank, [f"theta{suffix}" for suffix in self.suffixes]
        areas = [] if bank.content is None else list(pd.unique(bank.content))
        if aim in names:
            return np.eye(bank.dims)[names.index(aim)]
        if aim in areas and (mean := bank.delta[bank.content == aim].mean(axis=0)).any():
            return mean / np.sqrt(mean @ bank.prior.cov @ mean)  # with an SD of 1 over students
        if isinstance(aim, str) or len(aim) != bank.dims:
            choices = some(names + areas, 20)
            raise DataError(f"aim must be {bank.dims} weights or one of {choices}, not {aim!r}.")
        return np.array(aim)


KINDS: dict[str, type[Estimator]] = {"ability": Ability, "profile": Profile, "abilities": Abilities}


def kind_of(bank: Any) -> type[Estimator]:
    """The estimator for what a bank measures."""
    if not isinstance(bank, Bank):
        raise DataError(f"Expected a bank, such as fit.bank, not a {type(bank).__name__}.")
    return KINDS[bank.measures]


def estimator_for(bank: Bank, design: Design, prior: Any) -> Estimator:
    """The bank's estimator, once every setting of the design is known to apply to it."""
    kind = kind_of(bank)
    misfit = f"does not apply to this {type(bank).__name__}, which measures {kind.subject}"
    for name in (name for other in KINDS.values() for name in other.settings):
        if name not in kind.settings and getattr(design, name) is not None:
            raise DataError(f"{name} {misfit}. It takes {' and '.join(kind.settings)}.")
    if not callable(design.select) and design.select not in kind.rules:
        raise DataError(
            f"select={design.select!r} {misfit}. Its rules are {', '.join(kind.rules)}."
        )
    return kind(bank, design, prior)


def _accuracy(error: np.ndarray, se: np.ndarray) -> Columns:
    return {"bias": error, "rmse": error**2, "coverage": np.abs(error) <= Z_90 * se}
