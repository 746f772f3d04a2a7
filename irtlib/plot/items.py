"""Figures of a calibrated bank."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irtlib import checks
from irtlib.banks.item_bank import ItemBank
from irtlib.core.errors import DataError, some
from irtlib.plot.style import COLORS, legend, literal, panels

ABILITY = r"ability $\theta$"


def _abilities(bank: ItemBank) -> np.ndarray:
    if not isinstance(bank, ItemBank):
        raise DataError(f"This figure needs an ItemBank, not a {type(bank).__name__}.")
    mean, sd = bank.prior
    return mean + sd * np.linspace(-3, 3, 121)


def item_curves(bank: ItemBank, responses: Any, questions: Sequence[Any] | None = None) -> Any:
    """The curves of `questions` (by default the first six) against the observed proportions.

    Students are grouped by their ability on the other questions. That is measured with error,
    so the bars, where the model expects the groups, lie flatter than the curve.

    Parameters
    ----------
    bank : ItemBank
    responses : Responses, DataFrame or path
    questions : list of ids, optional
        A panel is drawn for each.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> irtlib.plot.item_curves(fit.bank, responses, ["q1", "q3"]).savefig("curves.png")
    """
    thetas, groups = _abilities(bank), checks.observed_curves(bank, responses)
    ids = groups.index.unique()[:6] if questions is None else [str(name) for name in questions]
    if missing := [name for name in ids if name not in groups.index]:
        raise DataError(f"Nobody answered {some(missing)}.")
    curves = bank.probability(thetas)
    with panels(len(ids), (2.45, 2.4)) as (figure, axes):
        for ax, name in zip(axes, ids, strict=True):
            group = groups.loc[[name]]
            x, expected = group["position"], group["expected"]
            error = 2 * np.sqrt(expected * (1 - expected) / group["n"])
            ax.plot(thetas, curves[name], label="curve")
            ax.plot(x, group["observed"], "o", ms=4, color=COLORS[1], zorder=3, label="observed")
            ax.errorbar(x, expected, error, fmt="_", color=COLORS[6], lw=1, label="expected ± 2 SE")
            ax.set(title=literal(name), xlabel=ABILITY, ylim=(-0.04, 1.04))
        for ax in axes[::3]:
            ax.set_ylabel("share of the points" if bank.has_points else "proportion right")
        legend(figure, axes[0])
    return figure


def information(bank: ItemBank) -> Any:
    """The information of a test made of the whole bank, and the standard error that it implies.

    Parameters
    ----------
    bank : ItemBank

    Returns
    -------
    Figure

    Examples
    --------
    >>> import irtlib
    >>> irtlib.plot.information(irtlib.datasets.simulate_bank(20)).savefig("information.png")
    """
    thetas = _abilities(bank)
    total = bank.information(thetas).to_numpy().sum(axis=1)
    with panels(2, (3.5, 3)) as (figure, (left, right)):
        left.plot(thetas, total)
        left.set(xlabel=ABILITY, ylabel=r"test information $I(\theta)$", ylim=(0, None))
        right.plot(thetas, total**-0.5)
        right.set(xlabel=ABILITY, ylabel=r"standard error $1/\sqrt{I(\theta)}$", ylim=(0, None))
    return figure
