"""Which population to fit: one normal, or one that follows the design, or has a shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from irtlib.banks.scoring import Normal
from irtlib.core.linkage import linked_sets
from irtlib.core.responses import Responses
from irtlib.em import loop
from irtlib.em.ability.item_prior import G, ItemPrior
from irtlib.em.ability.steps import AbilityProblem
from irtlib.em.population.steps import PopulationProblem
from irtlib.populations import shape
from irtlib.populations.adaptation import Traces
from irtlib.populations.design import LEAST_SPREAD, Design, find_design, forms_differ, only
from irtlib.populations.regression import Coefficients, Regression

TRIAL_ROUNDS, TRIAL_TOLERANCE = 25, 0.01  # enough to judge a shape that may be thrown away


class Found(NamedTuple):
    """A fitted problem, and what its population is."""

    problem: AbilityProblem | PopulationProblem
    run: loop.Run
    verdict: str = "single"  # see Population.design
    design: Design | None = None
    scale_error: float = 0  # of the logarithm of the unit, as far as it rests on the prior
    loose_scale: bool = False  # whether the answers hardly fix it


@dataclass
class Search:
    """Fits the items under each population that the data suggest, and keeps the best."""

    items: AbilityProblem
    responses: Responses
    scored: Responses  # the same, with scores in place of points
    group: np.ndarray | None  # each student's, numbered
    group_names: pd.Index
    climb: Callable[..., loop.Run]

    def run(self, x: np.ndarray, setting: str) -> Found:
        plain = self.items.prior is None
        found = None
        if setting == "assigned" or not (plain or setting == "single"):
            verdict, found = self.try_design(x, trusting=setting == "assigned")
        else:
            verdict = "single"
        if found is None:
            problem, start = (self.items, x) if self.group is None else self._start(x, None)
            found = Found(problem, self.climb(problem, start), verdict)
        # An adaptive log hardly fixes the scale, let alone its shape.
        keep_normal = plain or setting in ("single", "normal") or verdict == "adaptive"
        return found if keep_normal else self._try_shape(found, x)

    def try_design(
        self, x: np.ndarray, trusting: bool, first: Design | None = None
    ) -> tuple[str, Found | None]:
        """A fit whose prior follows the design, if the questions were assigned by ability.

        `first` is the design of the whole log, if its forms are already known to differ.
        """
        counted, anchored, verdict = self.scored, self.items.parameters.anchors.found, "single"
        for name in "assigned", "mixed":
            known = first if name == "assigned" else None
            design = known or find_design(counted, anchored)
            if design is None or not (known or trusting or self._may_differ(design)):
                break
            problem, start = self._start(x, design)
            with problem.items.roughly():
                start = problem.warm_up(start)
                traces = _traces(problem, start, counted)
            found = "assigned" if trusting else traces.verdict()
            if found == "assigned" and (trusting or traces.x.std() > LEAST_SPREAD):
                return name, Found(problem, self.climb(problem, start), name, design)
            if found != "adaptive":
                break
            # The first stage may still have been assigned, so try again with that alone.
            counted, verdict = only(counted, traces.opening()[counted.question]), found
        return verdict, None

    def as_regression(self, found: Found) -> Found:
        """One normal population, as a regression on a constant."""
        if isinstance(found.problem, PopulationProblem):
            return found
        problem, x = self._start(found.run.last.x, None)
        problem.lay_grid(x)
        run = found.run._replace(last=found.run.last._replace(x=x))
        return found._replace(problem=problem, run=run)

    def _may_differ(self, design: Design) -> bool:
        """Forms that only anchors link have no question on which to compare them directly."""
        if self.items.parameters.anchors.found.any():
            of_student, _ = linked_sets(self.responses)
            if len(np.unique(of_student[of_student >= 0])) > 1:
                return True
        return forms_differ(self.responses, design)

    def _start(self, x: np.ndarray, design: Design | None) -> tuple[PopulationProblem, np.ndarray]:
        present, plain = self.items.answers.per_student > 0, self.items.prior is None
        regression = Regression.of(present, design, self.group, plain)
        problem = PopulationProblem(self.items, regression, self.scored)
        return problem, problem.pack(x, Coefficients(0 * regression.ridge, np.empty(0)))

    def _try_shape(self, normal: Found, x: np.ndarray) -> Found:
        """Fit a mixture, and keep it if it is clearly better."""
        items, last = _items(normal.problem), normal.run.last
        students, floor = last.expected.students, _floor(items)
        side = shape.long_tail(students, _pooled_prior(normal.problem), items.nodes, floor)
        if not side or not items.resolved:
            return normal
        problem, fitted = self.as_regression(normal)[:2]
        assert isinstance(problem, PopulationProblem)
        own, coefficients = problem.unpack(fitted.last.x)
        to_beat = items.log_evidence(own, last.expected)
        if floor:  # start the items afresh, or their floors would go on hiding the shape
            items, own = replace(self.items, prior=ItemPrior()), x
        skewed = shape.skewed(coefficients, side)
        mixed = PopulationProblem(items, problem.regression.with_components(skewed), self.scored)
        start = mixed.pack(own, skewed)
        trial = self.climb(mixed, start, TRIAL_ROUNDS, TRIAL_TOLERANCE).last
        gain = mixed.items.log_evidence(mixed.unpack(trial.x)[0], trial.expected) - to_beat
        if not shape.worth_keeping(gain, students.sum(), floor):
            return normal
        run = self.climb(mixed, trial.x, 10 * TRIAL_ROUNDS)
        return normal._replace(problem=mixed, run=run) if run.converged else normal


def _floor(items: AbilityProblem) -> float:
    """The floor two SDs above the centre of those that are fitted; 0 if there are none."""
    fitted = items.parameters.guessing and items.parameters.free[:, -1].any()
    prior = items.prior
    return expit(prior.centre[G] + 2 * prior.spread[G]) if fitted and prior else 0.0


def _items(problem: Any) -> AbilityProblem:
    return problem if isinstance(problem, AbilityProblem) else problem.items


def _pooled_prior(problem: AbilityProblem | PopulationProblem) -> np.ndarray:
    """The share of all students that the prior puts on each node."""
    if isinstance(problem, AbilityProblem):
        return np.exp(Normal().log_weights(problem.nodes))
    sizes = problem.regression.sizes
    return sizes / sizes.sum() @ _cell_priors(problem)


def _cell_priors(problem: PopulationProblem) -> np.ndarray:
    assert problem.items.priors is not None
    return np.exp(problem.items.priors.log_parts(problem.items.nodes, slice(None))).sum(axis=0)


def _traces(problem: PopulationProblem, x: np.ndarray, counted: Responses) -> Traces:
    problem.lay_grid(x)
    own, coefficients = problem.unpack(x)
    table, priors = np.exp(problem.items.log_table(own)), _cell_priors(problem)
    means, _ = problem.regression.priors(coefficients).by_cell()
    priors /= priors.sum(axis=1, keepdims=True)
    return Traces(counted, table, priors, means, problem.regression.cell)
