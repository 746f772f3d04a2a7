"""The parameters of items that measure one ability, as plain arrays and as a table."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irtlib.banks.bank import tabulate
from irtlib.banks.curves import NEVER, Cumulative, Curve, Guessing, Logistic, Sigmoid
from irtlib.core.errors import DataError, some
from irtlib.reading.item_table import numbers, refuse

FAMILIES: dict[str, Callable[[np.ndarray], Curve]] = {
    "partial_credit": Logistic,
    "graded": Cumulative,
}
STEP_COLUMN = re.compile(r"b\d+")


class Items(NamedTuple):
    """Step v of item j has the logit slopes[v, j] theta + intercepts[v, j]."""

    slopes: np.ndarray  # [step, item]
    intercepts: np.ndarray
    c: np.ndarray  # [item]
    family: str = "partial_credit"

    @classmethod
    def of(cls, a: Any, steps: Any, c: Any, points: np.ndarray, family: str) -> "Items":
        """From slopes per point and the difficulties of the steps [step, item]."""
        slopes = a * step_sizes(points, family)
        return cls(slopes, np.where(np.isnan(points[1:]), NEVER, -slopes * steps), c, family)

    def take(self, rows: Any) -> "Items":
        """Some of the items. The item axis takes the shape of `rows`."""
        return Items(self.slopes[:, rows], self.intercepts[:, rows], self.c[rows], self.family)

    def at(self, theta: Any) -> Curve:
        """The curves, at abilities that broadcast against the item axis."""
        family = Sigmoid if len(self.slopes) == 1 else FAMILIES[self.family]
        curve = family(self.slopes * theta + self.intercepts)
        return Guessing(curve, self.c) if self.c.any() else curve

    def information(self, theta: Any) -> np.ndarray:
        """Fisher information: the sum over scores of P (P' / P)^2."""
        curve = self.at(theta)
        first, _ = curve.by_theta(self.slopes)
        return np.einsum("s...,s...,s...->...", curve.p, first, first)

    def log_table(self, thetas: np.ndarray) -> np.ndarray:
        """log P[score, item, theta]."""
        shape = (len(self.slopes) + 1, len(self.c), len(thetas))
        return tabulate(lambda rows: self.take(np.c_[rows]).at(thetas).log_p, shape)

    def difficulties(self) -> np.ndarray:
        """The ability at which each item's logits average 0."""
        total = self.slopes.sum(axis=0)
        intercepts = np.where(self.intercepts > NEVER, self.intercepts, 0)
        return -intercepts.sum(axis=0) / np.where(total == 0, 1e-12, total)

    def peak_information(self) -> np.ndarray:
        """About the most information that each item gives: a^2 / 4, if it is right or wrong."""
        if len(self.slopes) == 1:
            return self.slopes[0] ** 2 / 4
        steps = -self.intercepts / np.where(self.slopes == 0, np.inf, self.slopes)
        sure = self._replace(c=0 * self.c).take(np.arange(len(self.c))[None])
        return sure.information(np.vstack([steps, self.difficulties()])).max(axis=0)


def step_sizes(points: np.ndarray, family: str) -> np.ndarray:
    """The points that each step's slope stands for, [step, item]; 0 where there is no step."""
    sizes = points[1:] - points[:-1]
    if family == "graded":  # its steps share one slope
        sizes = np.fmin.reduce(sizes) + 0 * sizes
    return np.fmax(sizes, 0)


def read_steps(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Difficulties [step, item] and points [score, item], from b or b1, b2, ... and scores."""
    count = sum(bool(STEP_COLUMN.fullmatch(name)) for name in table.columns)
    names = [f"b{step + 1}" for step in range(count)]
    if lacking := [name for name in names if name not in table]:
        raise DataError(f"The steps must be numbered from b1, but {some(lacking)} is missing.")
    steps = np.full((max(count, 1), len(table)), np.nan)
    for step, name in enumerate(names):
        given = table[name].notna().to_numpy()
        steps[step, given] = numbers(table[given], name)
    if (plain := np.isnan(steps).all(axis=0)).any():
        refuse(table.index, plain & ("b" not in table), "An item needs b, or steps b1, b2, ...")
        steps[0, plain] = numbers(table if plain.all() else table[plain], "b")
    absent = np.isnan(steps)
    refuse(table.index, (absent[:-1] & ~absent[1:]).any(axis=0), "A step is missing")
    points = np.arange(len(steps) + 1.0)[:, None] + np.zeros(len(table))
    points[1:][absent] = np.nan
    if "scores" in table:
        for text, rows in table.groupby("scores").indices.items():
            if not text:
                continue
            worth = pd.to_numeric(np.array(str(text).split()), errors="coerce")
            fits = ((~absent[:, rows]).sum(axis=0) == len(worth) - 1) & (np.diff(worth) > 0).all()
            rule = "scores must list an item's points in rising order, one more than it has steps"
            refuse(table.index[rows], ~fits, rule)
            points[: len(worth), rows] = worth[:, None]
    return steps, points


def step_columns(values: np.ndarray, points: np.ndarray, suffix: str = "") -> dict[str, Any]:
    """Values [step, item] as the columns b1, b2, ..., which only items of several steps fill."""
    if len(values) == 1:
        return {}
    values = np.where(np.isnan(points[1:]) | np.isnan(points[2]), np.nan, values)
    return {f"b{step + 1}{suffix}": row for step, row in enumerate(values)}


def point_columns(points: np.ndarray, family: str) -> dict[str, Any]:
    """The columns that say what the scores are worth and how the steps combine."""
    scores = [" ".join(f"{x:.15g}" for x in worth[~np.isnan(worth)]) for worth in points.T]
    return {"scores": scores, "family": family}
