"""Anchors that no longer work as they did. See "Populations, linking and fairness"."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irtlib.core.errors import warn
from irtlib.core.responses import Responses
from irtlib.em.ability.fit import LogisticFit
from irtlib.em.population.item_offsets import Samples
from irtlib.populations.agreement import Agreement, Estimates, purify

DRIFTED = "drifted anchor"
FALSE_ALARMS = 0.002  # of fits with sound anchors: the user asked for them to be held
LEAST_DRIFT = (
    0.3  # in SDs of ability. Freeing an anchor that has moved less costs more than it saves
)


def compare_anchors(fit: LogisticFit, responses: Responses, anchored: np.ndarray) -> Agreement:
    """Compare each anchor with where these students would put it, as DIF compares groups."""
    samples = Samples(fit.bank, responses, fit.population.of(responses), fit.model != "Rasch")
    offsets, information, moves = samples.estimates(np.zeros(len(responses.student_ids), int))
    anchors = Estimates(offsets[:, anchored], information[:, anchored], moves[anchored])
    return purify(anchors, LEAST_DRIFT, known=True)


def drifted(test: Agreement, anchor_ids: pd.Index) -> pd.Index:
    """The anchors that stand out from the scatter of all, which their own errors also cause."""
    flagged = test._replace(chi_square=test.chi_square / test.dispersion).flagged(FALSE_ALARMS)
    return anchor_ids[flagged & (2 * flagged.sum() < np.count_nonzero(test.df))]


def named(fit: LogisticFit, moved: pd.Index) -> LogisticFit:
    """The fit, with the anchors that were freed listed and flagged."""
    flags = fit.items["flag"].copy()
    flags[moved] = (DRIFTED + "; " + flags[moved]).str.removesuffix("; ")
    fit = replace(fit, drifted=moved.tolist(), items=fit.items.assign(flag=flags))
    warn(f"{fit.findings[-1]} To hold them fixed, use free_drifted=False.")
    return fit


def with_scatter(fit: LogisticFit, responses: Responses, test: Agreement) -> LogisticFit:
    """Widen the error of the link by as much as the anchors disagree beyond chance."""
    old, theta = fit.population, fit.students["theta"].to_numpy()
    assert old.link_covariance is not None
    covariance, constants = (
        old.link_covariance.copy(),
        slice(0, None, len(old.link_covariance) // 2),
    )
    covariance[constants, constants] *= test.dispersion
    new = old._replace(link_covariance=covariance)
    added = new.link_variance(responses, theta) - old.link_variance(responses, theta)
    students = fit.students.assign(se=np.sqrt(fit.students["se"] ** 2 + added))
    return replace(fit, population=new, students=students, items=_widened(fit, test.scatter))


def _widened(fit: LogisticFit, excess: np.ndarray) -> pd.DataFrame:
    """The items, whose errors take in a further covariance of the scale's shift and stretch."""
    items, (mean, sd) = fit.items.copy(), fit.population.scale
    (shift, both), (_, stretch) = excess
    for name in items.filter(regex=r"^(a|b\d*)$"):
        z = (items[name] - mean) / sd
        added = sd**2 * (shift + 2 * both * z + stretch * z**2)
        if name == "a":
            added = stretch * items["a"] ** 2
        error = items[f"{name}_se"]  # that of a fixed parameter stays 0
        items[f"{name}_se"] = np.sqrt(error**2 + added * (error > 0))
    return items
