"""From responses to a fit, for every model of one ability."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from irtlib.banks.curves import Curve, Guessing
from irtlib.banks.item_bank import ItemBank
from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, some
from irtlib.core.parallel import cores
from irtlib.core.responses import Responses
from irtlib.em import loop
from irtlib.em.ability.fit import LogisticFit
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.known_items import KnownItems, look_up, require_a_scale
from irtlib.em.ability.loose_scale import second_opinion
from irtlib.em.ability.parameters import Parameters
from irtlib.em.ability.score_levels import number_scores
from irtlib.em.ability.steps import AbilityProblem
from irtlib.em.ability.tables import fit_tables
from irtlib.em.model import EMModel
from irtlib.em.population import drift
from irtlib.em.population.search import Search
from irtlib.em.population.steps import PopulationProblem
from irtlib.populations.groups import numbered_groups
from irtlib.populations.population import ADAPTIVE

POPULATIONS = ("auto", "normal", "assigned", "single")
RUNAWAY_SLOPE = 30  # without a prior, a slope this steep is on its way to infinity


@dataclass(kw_only=True)
class AbilityModel(EMModel):
    """The settings of the models of one ability, besides those of :class:`EMModel`.

    Parameters
    ----------
    population : {"auto", "normal", "assigned", "single"}
        By default the prior of ability follows who was given which questions, and leaves the
        normal shape, where the answers clearly show either. "normal" keeps the shape. "assigned"
        follows the questions without that evidence, and "single" is one normal prior for all.
    """

    population: str = "auto"

    curve: ClassVar[Callable[..., Curve]]
    fitted: ClassVar[tuple[str, ...]]  # which of a, d and c each question has of its own
    family: ClassVar[str] = "partial_credit"  # the name of its curve for points, in a bank's table

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population not in POPULATIONS:
            raise DataError(
                f"population must be one of {some(POPULATIONS)}, not {self.population!r}."
            )

    @cores.borrowed()
    def fit(
        self,
        responses: Any,
        seed: int = 0,
        anchors: Any = None,
        start: Any = None,
        free_drifted: bool = True,
    ) -> LogisticFit:
        """Estimate the items, and then each student's ability.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The answers: right or wrong, or points. Students need not have met the same questions.
        seed : int
            Not used: EM draws no random numbers.
        anchors : ItemBank, LogisticFit, DataFrame or path, optional
            Items to hold fixed. They set the scale, and the students' mean and SD are fitted.
        start : ItemBank, DataFrame or path, optional
            Starting values, in place of those from the proportions right.
        free_drifted : bool
            Anchors that clearly disagree with the others are fitted anew, and named in
            ``fit.drifted``. False holds every anchor fixed, and so does ``prior=None``.

        Returns
        -------
        :class:`~irtlib.em.LogisticFit`

        Examples
        --------
        A simulated class with a mean ability of 1, put on a bank's scale by ten anchors:

        >>> import numpy as np
        >>> import irtlib
        >>> bank = irtlib.datasets.simulate_bank(30)
        >>> truth = np.random.default_rng(1).normal(1, 1, size=2000)
        >>> answers = irtlib.datasets.simulate_responses(bank, truth)
        >>> fit = irtlib.TwoPL().fit(answers, anchors=bank.items[:10])
        >>> round(fit.bank.prior.mean, 1)
        1.0
        """
        anchors, start = _as_bank(anchors), _as_bank(start)
        responses = self._read(anchors.read(responses) if _has_points(anchors) else responses)
        search = self._search(responses, anchors)
        fit, anchored = self._calibrate(search, start), search.items.parameters.anchors.found
        if anchors is None or self.prior is None:
            return fit
        test = drift.compare_anchors(fit, responses, anchored)
        moved = drift.drifted(test, responses.question_ids[anchored])
        if free_drifted and len(moved):
            sound = fit.bank.items[anchored].drop(moved)
            search = self._search(responses, ItemBank(sound))
            fit = drift.named(self._calibrate(search, start), moved)
            test = drift.compare_anchors(fit, responses, search.items.parameters.anchors.found)
        return drift.with_scatter(fit, responses, test)

    def _search(self, responses: Responses, anchors: ItemBank | None) -> Search:
        """Number the scores and the groups, and lay out the parameters."""
        known = look_up(anchors, responses, self.family)
        points, scored = number_scores(responses, known, only_earned=self.prior is None)
        answers = Answers(scored, n_scores=len(points))
        if anchors is not None:
            require_a_scale(known, answers, responses.question_ids)
        self._check(responses, answers, known.found)
        problem = self._problem(answers, points, known)
        return Search(problem, responses, scored, *numbered_groups(responses), self._climb)

    def _calibrate(self, search: Search, start: ItemBank | None) -> LogisticFit:
        parameters, given = search.items.parameters, look_up(start, search.responses, self.family)
        x = parameters.start(search.items.answers, given)
        found = search.run(x, self.population)
        if found.verdict in ADAPTIVE and not parameters.anchors.found.any():
            found = second_opinion(search, found, x)
        slopes = found.run.last.x[: parameters.free.size][:: parameters.free.shape[1]]
        runaway = (
            self.prior is None and (np.abs(slopes[parameters.free[:, 0]]) > RUNAWAY_SLOPE).any()
        )
        run = found.run._replace(converged=False) if runaway else found.run
        return LogisticFit(**fit_tables(search, found), **self._outcome(run))

    def _problem(self, answers: Answers, points: np.ndarray, known: KnownItems) -> AbilityProblem:
        curve = type(self).curve
        if "c" not in self.fitted and known.c.any():  # an anchor keeps its floor under any model

            def curve(theta: np.ndarray, a: np.ndarray, d: np.ndarray, c: np.ndarray) -> Curve:
                return Guessing(type(self).curve(theta, a, d), c)

        parameters = Parameters(curve, self.family, self.fitted, points, known)
        prior = None if self.prior is None else ItemPrior()
        return AbilityProblem(answers, parameters, prior, plain=not self.accelerate)

    def _climb(
        self,
        problem: AbilityProblem | PopulationProblem,
        x: np.ndarray,
        rounds: int = 0,
        tolerance: float = 0,
    ) -> loop.Run:
        """Run EM, and go on from a finer grid whenever the slopes have outgrown it."""
        if self.accelerate or self.prior is not None:
            x = problem.warm_up(x)
        rounds = rounds or self.max_iterations
        while True:
            problem.lay_grid(x)
            run = self._run(problem, x, rounds, tolerance)
            x, rounds = run.last.x, rounds - len(run.history)
            if rounds < 1 or not problem.outgrew_grid(x):
                return run


def _as_bank(given: Any) -> ItemBank | None:
    bank = getattr(given, "bank", given)  # a fit stands for its bank
    return bank if bank is None or isinstance(bank, ItemBank) else ItemBank(bank)


def _has_points(bank: ItemBank | None) -> bool:
    return bank is not None and bank.has_points
