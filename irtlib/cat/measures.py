"""What a study measures: accuracy, length and use of the bank, each with its error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90
from irtlib.cat.content import Content
from irtlib.cat.design import Design
from irtlib.cat.result import Columns, Result, joined

Row = tuple[str, str, float, float, float, int]  # metric, by, at, value, mc_se, n


def measure(
    result: Result, design: Design, truth: np.ndarray, content: Content | None
) -> Iterator[Row]:
    """The rows of one design in the table of :func:`compare`."""
    final = joined([record.examinees for record in result.records])
    length = final["length"]

    def accuracy(estimates: Columns, who: Any, by: str, at: float) -> Iterator[Row]:
        for metric, x in _outcomes(result.bank, design, estimates, truth, who).items():
            value, error = _mean(x)
            if metric == "rmse":  # by the delta method, from the mean squared error
                value, error = np.sqrt(value), error / (2 * np.sqrt(value) or 1)
            yield metric, by, at, value, error, len(x)

    everyone = slice(None)
    yield from accuracy(final, everyone, "overall", np.nan)
    yield "length", "overall", np.nan, *_mean(length), len(length)
    for metric, (value, error) in _bank_use(result, length, content).items():
        yield metric, "overall", np.nan, value, error, len(length)
    if isinstance(result.bank, ItemBank):
        # A few distinct abilities were chosen as the study's levels; many are put in bins.
        levels = truth if len(np.unique(truth)) <= 25 else np.round(2 * truth) / 2 + 0.0  # no -0
        for level, who in sorted(pd.Series(levels).groupby(levels).indices.items()):
            yield from accuracy(final, who, "ability", level)
            yield "length", "ability", level, *_mean(length[who]), len(who)
    for position, estimates in enumerate(_by_position(result, final), start=1):
        yield from accuracy(estimates, everyone, "position", position)


def _outcomes(
    bank: Any, design: Design, estimates: Columns, truth: np.ndarray, who: Any
) -> Columns:
    """For each metric, the examinees' values of which it is the mean."""
    if "profile" in estimates:
        misses = np.bitwise_count(estimates["profile"][who] ^ truth[who])
        return {
            "profile_recovery": misses == 0,
            "attribute_recovery": 1 - misses / len(bank.attributes),
        }
    error = estimates["theta"][who] - truth[who]
    finite = np.isfinite(error)
    error, se = error[finite], estimates["se"][who][finite]
    outcomes = {"bias": error, "rmse": error**2, "coverage": np.abs(error) <= Z_90 * se}
    uses_ml = "ml" in (design.estimate, design.final_estimate)
    return outcomes | {"infinite": ~finite} if uses_ml else outcomes


def _by_position(result: Result, final: Columns) -> Iterator[Columns]:
    """Everyone's estimate after 1, 2, ... items. Those who have stopped keep their last."""
    names = [name for name in final if name not in ("length", "reason")]
    for position in range(1, final["length"].max() + 1):
        parts: dict[str, list] = {name: [] for name in names}
        for record in result.records:
            length = record.examinees["length"]
            rows = (np.cumsum(length) - length + np.minimum(position, length) - 1)[length > 0]
            for name in names:
                parts[name].append(record.examinees[name].copy())
                parts[name][-1][length > 0] = record.steps[name][rows]
        yield {name: np.concatenate(part) for name, part in parts.items()}


def _bank_use(
    result: Result, length: np.ndarray, content: Content | None
) -> dict[str, tuple[float, float]]:
    """Exposure statistics and their errors, from each examinee's influence on them."""
    rate, n, mean_length = result.exposure.to_numpy(), len(length), length.mean()
    popularity, violated = [], []  # for each test: the sum of its items' exposure rates
    for record in result.records:
        items, size = record.steps["item"], len(record.examinees["length"])
        owner = np.repeat(np.arange(size), record.examinees["length"])
        popularity.append(np.bincount(owner, rate[items], size))
        if content:
            violated.append(content.violated(content.count(owner, items, size)))
    shared = rate @ rate / mean_length  # overlap, if a test may be paired with itself
    influence = (2 * np.concatenate(popularity) - shared * length) / mean_length
    use = {
        "max_exposure": (rate.max(), np.sqrt(rate.max() * (1 - rate.max()) / n)),
        # The jackknife: without an examinee, the items that no one else saw would be unused.
        "unused_items": ((rate == 0).sum(), np.sqrt((rate == 1 / n).sum())),
        "chi_square": (len(rate) * shared - mean_length, _mean(len(rate) * influence - length)[1]),
        "overlap": ((n * shared - 1) / (n - 1) if n > 1 else np.nan, _mean(influence)[1]),
    }
    return use | {"content_violations": _mean(np.concatenate(violated))} if content else use


def _mean(x: np.ndarray) -> tuple[float, float]:
    """A mean and its standard error."""
    n = len(x)
    return x.mean() if n else np.nan, x.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
