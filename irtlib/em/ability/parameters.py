"""What EM fits for a model of one ability, and how that is laid out in one vector x.

EM always works on the scale where the students have mean 0 and SD 1. Each item is a row
(a, d_1, ..., d_m, g): its slope, an intercept for each step and, with guessing, g = logit c.

Anchors and the Rasch model's slopes of 1 are known on another scale, where an ability is
origin + unit theta. Those two numbers, the *link*, end x, and the known parameters follow them:
a (origin + unit theta) + d has the slope a unit and the intercept d + a origin.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit

from irtlib.banks.curves import NEVER, Curve
from irtlib.banks.items import Items, step_sizes
from irtlib.banks.scoring import Normal
from irtlib.core.answers import Answers
from irtlib.em.ability.item_prior import USUAL_CENTRE, A, D, G
from irtlib.em.ability.known_items import KnownItems
from irtlib.em.ability.score_levels import padded

NO_GUESSING = -40.0  # the g that stands for c = 0


class Parameters:
    """Which parameters exist, which are free, and which are tied to the link."""

    def __init__(
        self,
        curve: Callable[..., Curve],
        family: str,
        fitted: tuple[str, ...],
        points: np.ndarray,
        anchors: KnownItems,
    ) -> None:
        self._curve, self.family, self.points, self.anchors = curve, family, points, anchors
        sizes = step_sizes(points, family)
        n_steps = np.count_nonzero(sizes, axis=0)
        # A row's slope is per this many points, which puts questions of any length and worth on
        # one footing for the prior. For right or wrong it is 1.
        self.per = sizes[0] if family == "graded" else sizes.sum(axis=0) / np.sqrt(n_steps)
        self.sizes = sizes / self.per  # [step, item]
        self.guessing = "c" in fitted or bool(anchors.c.any())
        self.steps = slice(1, len(points))
        self.kind = np.array([A, *[D] * len(sizes), *[G] * self.guessing])  # of each column
        floors = [(n_steps == 1) & ("c" in fitted)] * self.guessing
        self.exists = np.column_stack([n_steps > 0, *(sizes > 0), *floors])
        self.free = self.exists & ~anchors.found[:, None]
        self.fits_slopes = "a" in fitted
        self.free[:, 0] &= self.fits_slopes
        # Questions for abler students are harder. Where the design shows that, a row holds only
        # what is left of each intercept after this offset, so that one prior suits all rows.
        self.offsets = np.zeros(self.free.shape)
        self._tie_to_link()

    def _tie_to_link(self) -> None:
        """The link counts from `guess`, a scale on which the known items look ordinary."""
        anchored, slopes = self.anchors.found, np.where(self.free[:, 0], 0, self.per)
        slopes[anchored] *= self.anchors.a
        self.linked = np.array([anchored.any(), slopes.any()])  # whether origin and unit are fitted
        origin = np.nanmedian(self.anchors.steps[:, self.anchors.a != 0]) if self.linked[0] else 0.0
        unit = 1 / np.median(np.abs(slopes[slopes != 0])) if self.linked[1] else 1.0
        self.guess = Normal(float(origin), float(unit))
        self.tied = np.zeros((2, *self.free.shape))  # how the rows move with origin and unit
        self.tied[0, :, self.steps] = (anchored * slopes * unit * self.sizes).T
        self.tied[1, :, 0] = slopes * unit

    def pack(self, rows: np.ndarray, link: Any) -> np.ndarray:
        return np.concatenate([rows.ravel(), link])

    def unpack(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x[:-2].reshape(self.free.shape), x[-2:]

    def abilities(self, link: np.ndarray) -> Normal:
        """The students' mean and SD on the scale that results are given on."""
        origin, unit = link
        return Normal(self.guess.mean + self.guess.sd * origin, self.guess.sd * unit)

    def items(self, rows: np.ndarray, which: Any = slice(None)) -> Items:
        """The items at the positions `which`, from their rows."""
        c = np.zeros(len(rows))
        if self.guessing:
            c = np.where(rows[:, -1] > NO_GUESSING, expit(rows[:, -1]), 0)
        intercepts = (rows + self.offsets[which])[:, self.steps].T
        return Items(rows[:, 0] * self.sizes[:, which], intercepts, c, self.family)

    def curve(self, rows: np.ndarray, nodes: np.ndarray, which: Any = slice(None)) -> Curve:
        """The model's curves, [score, item, node]."""
        a, d, c = (values[..., None] for values in self.items(rows, which)[:3])
        return self._curve(nodes, a, d, c) if self.guessing else self._curve(nodes, a, d)

    def scale_moves(self, rows: np.ndarray) -> np.ndarray:
        """How the rows change as all abilities are shifted, or stretched: [2, item, parameter]."""
        moves = np.zeros((2, *rows.shape))
        moves[0, :, self.steps], moves[1, :, 0] = (rows[:, 0] * self.sizes).T, rows[:, 0]
        return moves

    def rescaled(self, x: np.ndarray, mean: float, sd: float) -> np.ndarray:
        """The same curves, on a scale where abilities of this mean and SD have 0 and 1."""
        rows, link = self.unpack(x)
        shift, stretch = self.scale_moves(rows)
        link = link + self.linked * link[1] * np.array([mean, sd - 1])
        return self.pack(rows + mean * shift + (sd - 1) * stretch, link)

    def start(self, answers: Answers, given: KnownItems) -> np.ndarray:
        """Starting values: those given, and for the other items those from their proportions."""
        rough, link = self.flat_rows(answers), np.array([0.0, 1.0])
        rough[:, 0] = 1
        rough[:, self.steps] *= 1.2  # averaging over abilities flattens a curve
        rows = np.where(self.free, rough, self._rows_of(self.anchors))
        rows[:, 0] = np.where(self.free[:, 0], rows[:, 0], self.tied[1, :, 0])
        if self.linked[0]:  # the origin that brings the anchors nearest to their rough values
            weight = self.tied[0] * answers.n[:, None]
            link[0] = np.vdot(weight, rough - rows) / np.vdot(weight, self.tied[0])
            rows += link[0] * self.tied[0]
        if given.found.any() and len(given.points) <= len(self.points):
            values = self.unpack(self.rescaled(self.pack(self._rows_of(given), link), link[0], 1))[
                0
            ]
            usable = self.free & given.found[:, None] & (values > NEVER / 2)
            rows = np.where(usable, values, rows)
        return self.pack(rows, link)

    def flat_rows(self, answers: Answers) -> np.ndarray:
        """Rows of slope 0 that give each score its share of the answers."""
        counts = answers.per_item + 0.5 * np.isfinite(self.points)
        below, above = counts[:-1], counts[1:]
        if self.family == "graded":
            below, above = below.cumsum(axis=0), above[::-1].cumsum(axis=0)[::-1]
        rows = self._empty_rows()
        if self.guessing:  # take off the right answers that were guesses
            guessed = self.free[:, -1]
            above = np.where(guessed, np.maximum(above - below / 4, above / 4), above)
            rows[guessed, -1] = USUAL_CENTRE[G]
        exists = self.sizes > 0
        rows[:, self.steps].T[exists] = np.log(above[exists] / below[exists])
        return rows - self.offsets

    def _empty_rows(self) -> np.ndarray:
        return np.tile(np.array([0, NEVER, NO_GUESSING])[self.kind], (len(self.free), 1))

    def _rows_of(self, known: KnownItems) -> np.ndarray:
        """Rows on the scale `guess`. Those of other items hold only what does not exist."""
        rows = self._empty_rows()
        if (found := known.found).any():
            a = known.a * self.per[found]
            steps = padded(known.steps, len(self.sizes))
            d = a * self.sizes[:, found] * (self.guess.mean - steps)
            rows[found, 0], rows[found, self.steps] = (
                a * self.guess.sd,
                np.nan_to_num(d.T, nan=NEVER),
            )
            if self.guessing:
                rows[found, -1] = np.maximum(logit(known.c), NO_GUESSING)
        return rows
