"""Figures of prediction experiments and of adaptive-test studies."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from irtlib import metrics
from irtlib.core.errors import DataError
from irtlib.plot.style import COLORS, DASHES, MARKERS, legend, literal, panels

LABELS = {
    "auc": "AUC",
    "log_loss": "log loss (nats)",
    "bias": "bias",
    "rmse": "root mean squared error",
    "profile_recovery": "profiles recovered",
    "attribute_recovery": "attributes recovered",
    "position": "items given",
    "ability": r"true ability $\theta$",
}


def _looks(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """A colour, a dash and a marker for each name, so that colour is never the only cue."""
    turns, looks = cycle(range(len(COLORS))), {}
    for name in dict.fromkeys(names):
        k = 6 if name == "QuestionMean" else next(turns)  # the baseline is grey, and takes no turn
        looks[name] = dict(color=COLORS[k], ls=DASHES[k], marker=MARKERS[k], label=literal(name))
    return looks


def calibration(correct: Any, predictions: Any) -> Any:
    """Observed against predicted proportions right, for each named array of probabilities.

    Parameters
    ----------
    correct : array of 0 and 1
    predictions : dict or DataFrame
        The predicted P(correct) of each answer, by the name of the model.

    Returns
    -------
    Figure
        A marker's area grows with the number of answers in its bin.

    Examples
    --------
    >>> import irtlib
    >>> app = irtlib.datasets.simulate_log(100, 50)
    >>> figure = irtlib.plot.calibration(app.responses.correct, {"truth": app.probability})
    """
    with panels(1, (4.6, 4.8)) as (figure, (ax,)):
        ax.plot([0, 1], [0, 1], "-", color=COLORS[7], lw=0.6)
        for name, look in _looks(predictions.keys()).items():
            bins = metrics.calibration(correct, predictions[name])
            x, y = bins["predicted"], bins["observed"]
            ax.plot(x, y, lw=1.3, markevery=[], **look)
            area = 6 + 70 * bins["n"] / bins["n"].max()  # a bin of few answers is mostly noise
            ax.scatter(x, y, area, color=look["color"], marker=look["marker"])
        ax.set(xlabel="predicted probability", ylabel="observed proportion right")
        legend(figure, ax)
    return figure


def learning_curve(curve: Any) -> Any:
    """One of an experiment's ``curves``, with a line for each model.

    Parameters
    ----------
    curve : Curve

    Returns
    -------
    Figure

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> curve = irtlib.experiment.data_size_curve(irtlib.Rasch(), train, test, [0.5, 1])
    >>> irtlib.plot.learning_curve(curve).savefig("curve.png")
    """
    from matplotlib.ticker import FixedLocator

    columns = ["predicted"] if curve.x == "opportunity" else ["log_loss", "auc"]
    looks = _looks(curve.table["model"])
    with panels(len(columns), (7.2 / len(columns), 3.6)) as (figure, axes):
        for ax, column in zip(axes, columns, strict=True):
            for name, rows in curve.table.groupby("model", sort=False):
                ax.plot(rows[curve.x], rows[column], lw=1.5, ms=3.5, **looks[name])
            if column == "predicted":
                x, observed, se = rows[curve.x], rows["observed"], rows["se"]
                ax.errorbar(x, observed, 2 * se, fmt="ko", mfc="w", lw=1, label="observed ± 2 SE")
            if curve.x == "answers_seen":
                ax.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
            elif curve.x != "step":
                ax.set_xscale("log", base=2)
            if curve.x != "step":
                measured = np.unique(curve.table[curve.x]).tolist()
                ax.xaxis.set_major_locator(FixedLocator(measured, nbins=16 // len(columns)))
            ax.xaxis.set_major_formatter(lambda x, _: f"{x / 1000:.3g}k" if x >= 1e3 else f"{x:g}")
            ax.set(xlabel=literal(curve.label), ylabel=LABELS.get(column, "proportion right"))
        legend(figure, axes[0])
    return figure


def adaptive_study(table: pd.DataFrame, views: list[tuple[str, str]] | None = None) -> Any:
    """The table of :func:`irtlib.cat.compare`, with bands of two Monte Carlo standard errors.

    Parameters
    ----------
    table : DataFrame
    views : list of (metric, by), optional
        One pair for each panel. By default the error, or for a diagnostic bank the recovery.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(30)
    >>> designs = {"fisher": irtlib.cat.Design(max_items=5)}
    >>> table = irtlib.cat.compare(bank, designs, [-1.0, 0.0, 1.0] * 50)
    >>> figure = irtlib.plot.adaptive_study(table, [("rmse", "position")])
    """
    if views is None and (table["metric"] == "rmse").any():
        views = [("rmse", "position"), ("rmse", "ability"), ("bias", "ability")]
    elif views is None:
        views = [("profile_recovery", "position"), ("attribute_recovery", "position")]
    with panels(len(views), (max(3, 7.2 / len(views)), 3.4)) as (figure, axes):
        for ax, (metric, by) in zip(axes, views, strict=True):
            view = table[(table["metric"] == metric) & (table["by"] == by)]
            if view.empty:
                raise DataError(f"The table holds no {metric!r} by {by!r}.")
            for name, rows in view.groupby("design", sort=False):
                x, y, error = rows["at"], rows["value"], 2 * rows["mc_se"]
                (line,) = ax.plot(x, y, label=literal(name))
                ax.fill_between(x, y - error, y + error, color=line.get_color(), alpha=0.15, lw=0)
            ax.locator_params(axis="x", integer=True)
            ax.set(xlabel=LABELS[by], ylabel=LABELS.get(metric, metric))
        legend(figure, axes[0])
    return figure


def exposure(rates: Mapping[str, pd.Series]) -> Any:
    """Each named ``result.exposure``, from the most used item to the least.

    Parameters
    ----------
    rates : dict of Series
        By the name of the design.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(30)
    >>> result = irtlib.cat.simulate(bank, irtlib.cat.Design(max_items=5), [-1.0, 0.0, 1.0])
    >>> figure = irtlib.plot.exposure({"fisher": result.exposure})
    """
    with panels(1, (7, 3.6)) as (figure, (ax,)):
        for name, rate in rates.items():
            ax.plot(np.arange(1, len(rate) + 1), np.sort(rate)[::-1], label=literal(name))
        ax.set(xlabel="items, most used first", ylabel="share of examinees who saw the item")
        legend(figure, ax)
    return figure
