"""The population of a log, for models and checks that do not fit one themselves."""

import warnings
from dataclasses import replace
from typing import Any

from irtlib.core.parallel import cores
from irtlib.em.ability.models import TwoPL
from irtlib.em.population.tables import FittedPopulation
from irtlib.populations.design import find_design, forms_differ
from irtlib.populations.population import ADAPTIVE, Population
from irtlib.reading import read_responses


@cores.borrowed()
def find_population(responses: Any, population: str = "auto") -> Population:
    """The normal prior that each student's questions imply, with the whole sample standardized.

    It costs little unless students who met different questions differ in ability. Then it fits
    the 2PL.

    Parameters
    ----------
    responses : Responses, DataFrame or path
    population : str
        See :class:`~irtlib.em.ability.calibration.AbilityModel`.

    Returns
    -------
    :class:`~irtlib.populations.population.Population`

    Examples
    --------
    >>> import irtlib
    >>> irtlib.em.find_population(irtlib.datasets.load("timss11")).design
    'single'
    """
    model, responses = (
        TwoPL(population=population, tolerance=0.003),
        replace(read_responses(responses), roster=None),
    )
    design = None if population == "single" else find_design(responses)
    if design is None or not (population == "assigned" or forms_differ(responses, design)):
        return Population()
    with warnings.catch_warnings(action="ignore"):  # the caller gives its own
        search = model._search(responses, None)
    x = search.items.parameters.start(search.items.answers, search.items.parameters.anchors)
    verdict, found = search.try_design(x, trusting=population == "assigned", first=design)
    if verdict in ADAPTIVE:  # whether that fixes the scale takes the whole fit
        with warnings.catch_warnings(action="ignore"):
            return replace(model, population="normal").fit(responses).population
    if found is None:
        return Population(verdict)
    return FittedPopulation(found).for_scoring(responses.question_ids)
