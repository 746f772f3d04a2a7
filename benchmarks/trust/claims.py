"""What a number promises, and how a study measures whether it keeps the promise.

A study simulates one data set and yields a `Measure` for each number that it checks. It is
repeated with other seeds, and each measure is pooled over the repeats.
"""

import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

Z_90 = 1.6449


class Claim(NamedTuple):
    words: str
    low: float
    high: float

    def __str__(self) -> str:
        if self.low == 0:
            return f"{self.words} at most {self.high:g}"
        if self.high == 1:
            return f"{self.words} at least {self.low:g}"
        return f"{self.words} {self.low:g} to {self.high:g}"

    def verdict(self, value: float, error: float) -> str:
        """A value outside the claim misses it, unless chance could explain the gap."""
        gap = max(self.low - value, value - self.high)
        if gap <= 2 * error:
            return "holds" if gap <= 0 else "within error"
        return "**misses**: too wide" if self == COVERS and value > self.high else "**misses**"


COVERS = Claim("covers", 0.85, 0.95)
FALSE_ALARMS = Claim("false alarms", 0, 0.05)
RIGHT = Claim("right", 0.95, 1)
UNBIASED = Claim("estimate / truth", 0.95, 1.05)
AS_OFTEN_AS_STATED = Claim("errors / stated errors", 0.8, 1.25)


class Measure(NamedTuple):
    """Its value is the sum of `counts` over the sum of `out_of`."""

    number: str
    claim: Claim
    counts: Any
    out_of: Any = 1.0


def covers(number: str, estimate: Any, se: Any, truth: Any) -> Measure:
    """Estimates that are infinite or missing state no interval, and are left out."""
    estimate, se = np.asarray(estimate, float), np.asarray(se, float)
    inside = np.abs(estimate - np.asarray(truth)) < Z_90 * se
    return Measure(number, COVERS, inside, np.isfinite(estimate))


def calibrated(number: str, p: Any, happened: Any, least: float = 0.5) -> Measure:
    """Of the calls stated as at least `least` sure: how many are wrong, and how many should be."""
    p = np.asarray(p)
    stated, wrong = np.minimum(p, 1 - p), (p > 0.5) != np.asarray(happened)
    counted = stated <= 1 - least
    return Measure(number, AS_OFTEN_AS_STATED, wrong & counted, stated * counted)


class Study(NamedTuple):
    setting: str
    repeats: int
    simulate: Callable[[np.random.Generator], Iterator[Measure]]

    def run(self) -> list[dict[str, Any]]:
        """A row for each number. The seed comes from the setting, so any study can run alone."""
        found = defaultdict(list)
        for rng in np.random.default_rng(zlib.crc32(self.setting.encode())).spawn(self.repeats):
            with warnings.catch_warnings(action="ignore"):
                for number, claim, *pair in self.simulate(rng):
                    cases = np.array(np.broadcast_arrays(*map(np.atleast_1d, pair)), float)
                    found[number, claim].append(cases.reshape(2, cases.shape[1], -1).sum(axis=2))
        return [
            {"number": number, "claim": claim, **_pooled(repeats)}
            for (number, claim), repeats in found.items()
        ]


def study(setting: str, repeats: int, simulate: Callable, **settings: Any) -> Study:
    return Study(setting, repeats, partial(simulate, **settings))


def _pooled(repeats: list[np.ndarray]) -> dict[str, float]:
    """The ratio and its error, between data sets or, if there is only one, between its rows."""
    units = repeats[0] if len(repeats) == 1 else np.array([r.sum(axis=1) for r in repeats]).T
    counts, out_of = units.sum(axis=1)
    value = counts / out_of
    error = np.std(units[0] - value * units[1], ddof=1) * np.sqrt(units.shape[1]) / out_of
    return {"value": round(value, 4), "error": round(error, 4)}
