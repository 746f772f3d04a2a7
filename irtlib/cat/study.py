"""Compare designs on the same examinees and the same answers, with Monte Carlo errors."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat.answers import simulated
from irtlib.cat.content import Content
from irtlib.cat.design import Design
from irtlib.cat.loop import Loop
from irtlib.cat.measures import measure
from irtlib.cat.running import run
from irtlib.core.errors import DataError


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
    loops = {name: Loop(bank, design) for name, design in designs.items()}  # refuse before work
    ids, source = simulated(bank, truth, true_bank)
    stated = Content(bank, Design(content_bounds=content_bounds)) if content_bounds else None
    borrowed = next((loop.content for loop in loops.values() if loop.content), None)
    rows = []
    for name, loop in loops.items():
        content = stated or loop.content or borrowed
        result = run(loop, ids, source, seed, n_jobs)
        rows += [(name, *row) for row in measure(result, loop.design, source.truth, content)]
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
