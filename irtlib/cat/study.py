"""Studies by simulation: compare designs on the same answers, and calibrate exposure control."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat.constraints import Content
from irtlib.cat.design import Design
from irtlib.cat.estimators import Columns, Estimator
from irtlib.cat.loop import Loop
from irtlib.cat.result import Result, joined
from irtlib.cat.running import run, simulate, simulated
from irtlib.core.errors import DataError, warn

Row = tuple[str, str, float, float, float, int]  # metric, by, at, value, mc_se, n


def compare(
    bank: Bank,
    designs: Mapping[str, Design],
    truth: Any,
    seed: int = 0,
    *,
    true_bank: Bank | None = None,
    content_bounds: Mapping[str, tuple[int, int]] | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Simulate each design on the same examinees, and measure it.

    Parameters
    ----------
    bank, truth, seed, true_bank, n_jobs
        As for :func:`simulate`.
    designs : mapping
        Designs by name.
    content_bounds : mapping, optional
        The bounds against which violations are counted. By default each design is held to its
        own bounds or shares, and one that has none to those of the first design that has.

    Returns
    -------
    DataFrame
        One row per measurement: design, metric, by ("overall", "ability" or "position"), at (the
        true ability or the position), value, mc_se (its Monte Carlo error) and n (examinees).

    Examples
    --------
    >>> import numpy as np
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> truth = np.random.default_rng(1).normal(size=1000)
    >>> designs = {rule: irtlib.cat.Design(rule) for rule in ("random", "fisher")}
    >>> table = irtlib.cat.compare(bank, designs, truth)
    >>> rmse = table.query("metric == 'rmse' and by == 'overall'")
    >>> rmse.set_index("design")[["value", "mc_se"]].round(2)  # doctest: +NORMALIZE_WHITESPACE
            value  mc_se
    design
    random   0.43   0.01
    fisher   0.28   0.01
    """
    if not isinstance(designs, Mapping) or not designs:
        raise DataError('designs must be a dict of at least one design, as in {"name": design}.')
    for design in designs.values():
        Loop(bank, design).check()  # refuse before any work
    loops = {name: Loop(bank, _scored(design)) for name, design in designs.items()}
    ids, source = simulated(next(iter(loops.values())), truth, true_bank)
    truth = bank.read_truth(truth)
    content = next((loop.content for loop in loops.values() if loop.content), None)
    if content_bounds:
        content = Content(bank, Design(content_bounds=content_bounds))
        content.check_names()
    rows = []
    for name, loop in loops.items():
        held_to = content if content_bounds else loop.content or content
        result = run(loop, ids, source, seed, n_jobs)
        rows += [(name, *row) for row in _measure(result, loop.estimator, truth, held_to)]
    return pd.DataFrame(rows, columns=["design", "metric", "by", "at", "value", "mc_se", "n"])


def overview(table: pd.DataFrame, values: str = "value") -> pd.DataFrame:
    """The overall rows of a study, side by side.

    Parameters
    ----------
    table : DataFrame
        From :func:`compare`.
    values : {"value", "mc_se"}
        The measurements, or their Monte Carlo errors.

    Returns
    -------
    DataFrame [design, metric]

    Examples
    --------
    >>> import numpy as np
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> truth = np.random.default_rng(1).normal(size=1000)
    >>> designs = {rule: irtlib.cat.Design(rule) for rule in ("random", "fisher")}
    >>> table = irtlib.cat.compare(bank, designs, truth)
    >>> summary = irtlib.cat.overview(table)
    >>> summary[["rmse", "max_exposure", "overlap"]].round(1)  # doctest: +NORMALIZE_WHITESPACE
            rmse  max_exposure  overlap
    design
    random   0.4           0.1      0.1
    fisher   0.3           1.0      0.5
    """
    overall = table[table["by"] == "overall"]
    wide = overall.pivot(index="design", columns="metric", values=values)
    in_order = wide.loc[overall["design"].unique(), overall["metric"].unique()]
    return in_order.rename_axis(columns=None)


def sympson_hetter(
    bank: Bank, design: Design, truth: Any, ceiling: float = 0.2, seed: int = 0, *, rounds: int = 24
) -> Design:
    """Find acceptance probabilities that hold every item's exposure to a ceiling.

    An item is asked with probability P(selected) × acceptance, so each round simulates the test
    and sets acceptance = min(1, ceiling / P(selected)). Holding one item back promotes the next,
    hence the rounds. The last third of them are averaged, to quiet the simulation's noise.

    Parameters
    ----------
    bank, design, seed
        As for :func:`simulate`.
    truth : array
        Examinees like those who will sit the test: a few thousand abilities or profiles.
    ceiling : float
        The largest share of examinees who may see any one item.
    rounds : int
        How many times to simulate and adjust.

    Returns
    -------
    Design
        `design`, with its ``acceptance`` set.

    Examples
    --------
    >>> import numpy as np
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(100)
    >>> truth = np.random.default_rng(1).normal(size=2000)
    >>> free = irtlib.cat.Design(max_items=8)
    >>> secure = irtlib.cat.sympson_hetter(bank, free, truth, ceiling=0.3)
    >>> for design in free, secure:
    ...     print(f"{irtlib.cat.simulate(bank, design, truth).exposure.max():.1f}")
    1.0
    0.3
    """
    if not 0 < ceiling <= 1 or rounds < 1:
        raise DataError(f"Need 0 < ceiling <= 1 and rounds >= 1, not {ceiling} and {rounds}.")
    ids = bank.question_ids
    acceptance, selected = np.ones(len(ids)), np.zeros(len(ids))
    design = design.replace(acceptance=None)
    for turn in range(rounds + 1):
        apart = 2**64 * (turn + 1) + seed  # so that a study under `seed` is a fresh sample
        exposure = simulate(bank, _scored(design), truth, apart).exposure.to_numpy()
        if turn == 0 and exposure.mean() > ceiling:
            raise DataError(
                f"Tests of {exposure.sum():.3g} items from a bank of {len(ids)} give a mean "
                f"exposure of {exposure.mean():.3f}, so no design can hold a ceiling of {ceiling}."
            )
        if turn < rounds:
            weight = 1 / max(turn + 1 - 2 * rounds // 3, 1)  # 1, then 1/2, 1/3, ...: a running mean
            selected += weight * (exposure / acceptance - selected)
            acceptance = ceiling / np.maximum(selected, ceiling)
            design = design.replace(acceptance=dict(zip(ids, acceptance, strict=True)))
    if exposure.max() > ceiling + 0.005 + 5 * np.sqrt(ceiling * (1 - ceiling) / len(truth)):
        warn(
            f"Question {ids[exposure.argmax()]!r} is still seen by {exposure.max():.0%}, above the "
            f"ceiling of {ceiling:.0%}. The bank, or one content area, is too small for it."
        )
    return design


def _scored(design: Design) -> Design:
    """The design without its pilot questions, which bear on nothing that a study measures."""
    return design.replace(pilot=None, pilot_count=None)


def _measure(
    result: Result, estimator: Estimator, truth: np.ndarray, content: Content | None
) -> Iterator[Row]:
    """The rows of one design in the table of :func:`compare`."""
    final = joined([record.examinees for record in result.records])
    length, everyone = final["length"], slice(None)

    def accuracy(estimates: Columns, who: Any, by: str, at: float) -> Iterator[Row]:
        theirs = {name: values[who] for name, values in estimates.items()}
        for metric, x in estimator.outcomes(theirs, truth[who]).items():
            value, error = _mean(x)
            if metric.startswith("rmse"):  # by the delta method, from the mean squared error
                value, error = np.sqrt(value), error / (2 * np.sqrt(value) or 1)
            yield metric, by, at, value, error, len(x)

    yield from accuracy(final, everyone, "overall", np.nan)
    yield "length", "overall", np.nan, *_mean(length), len(length)
    for metric, (value, error) in _bank_use(result, length, content).items():
        yield metric, "overall", np.nan, value, error, len(length)
    if "theta" in final:
        ability = truth.reshape(len(truth), -1)[:, 0]
        # A few distinct abilities were chosen as the study's levels; many are put in bins.
        levels = ability if len(np.unique(ability)) <= 25 else np.round(2 * ability) / 2 + 0.0
        for level, who in sorted(pd.Series(levels).groupby(levels).indices.items()):
            yield from accuracy(final, who, "ability", level)
            yield "length", "ability", level, *_mean(length[who]), len(who)
    for position, estimates in enumerate(_by_position(result, final), start=1):
        yield from accuracy(estimates, everyone, "position", position)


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
