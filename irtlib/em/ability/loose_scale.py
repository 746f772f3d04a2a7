"""Whether the log of an adaptive test fixes the scale.

A test that matches each question to its student makes every answer nearly a toss of a coin.
Flat questions, all of middling difficulty, explain that almost as well as the truth does, and a
prior that is learned from the questions can shrink them to that. So such a log is fitted again,
with a prior that keeps the difficulties apart. If the slopes then differ, the prior set them.
"""

from dataclasses import replace

import numpy as np

from irtlib.em.ability.item_prior import D, ItemPrior
from irtlib.em.population.search import Found, Search

DIFFICULTY_SD = 2.0  # in SDs of ability: wider than any real bank
# The slopes of the two fits are within 15% on maximum-information and two-stage logs, and a factor
# of 1.2 to 3 apart on a-stratified ones from a large bank.
LOOSE = np.log(1.18)
LEAST_ERROR = 0.4  # of the logarithm of a loose scale's unit
# Below that limit slopes still fall short. Their error rises from 0 at this gap to about that one.
HARMLESS = 0.02


class WideDifficulties(ItemPrior):
    """A learned prior, but for the spread of the intercepts."""

    def learn(
        self, rows: np.ndarray, kind: np.ndarray, from_data: np.ndarray, slopes: np.ndarray
    ) -> ItemPrior:
        centre, spread = super().learn(rows, kind, from_data, slopes)
        spread[D] = max(spread[D], DIFFICULTY_SD * max(np.median(rows[:, 0]), 1))
        return WideDifficulties(centre, spread)


def second_opinion(search: Search, found: Found, start: np.ndarray) -> Found:
    """The fit that was found if the answers fix its scale, and otherwise the wider one."""
    wide = replace(search, items=replace(search.items, prior=WideDifficulties()))
    second = wide.run(start, "single" if found.verdict == "adaptive" else "normal")
    gap = abs(np.log(_typical_slope(search, second) / _typical_slope(search, found)))
    if gap < LOOSE:
        return found._replace(scale_error=3 * max(gap - HARMLESS, 0))
    return second._replace(
        verdict=found.verdict, scale_error=max(gap, LEAST_ERROR), loose_scale=True
    )


def _typical_slope(search: Search, found: Found) -> float:
    shape = search.items.parameters.free.shape
    slopes = found.run.last.x[: np.prod(shape)].reshape(shape)[:, 0]
    return np.average(np.abs(slopes), weights=search.items.answers.n)
