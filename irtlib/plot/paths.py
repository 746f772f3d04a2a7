"""A student's ability as it changes."""

from typing import Any

import pandas as pd

from irtlib.banks.scoring import Z_90
from irtlib.core.errors import DataError, some
from irtlib.plot.style import COLORS, literal, panels

TOPICS_SHOWN = 6


def student_path(path: pd.DataFrame, topics: list[str] | None = None) -> Any:
    """One student's ability in each topic, with a 90% band, against their number of answers.

    Parameters
    ----------
    path : DataFrame
        From a dynamic fit's :meth:`~irtlib.sparse.dynamic.fit.DynamicFit.path`.
    topics : list of str, optional
        By default, the six that the student practised most.

    Returns
    -------
    Figure
        A panel for each topic. Ticks along its foot show when that topic was practised.

    Examples
    --------
    >>> import irtlib
    >>> app = irtlib.datasets.simulate_log(100, 60, 30, n_topics=3, learning=0.5)
    >>> fit = irtlib.Dynamic(app.item_features, steps=200).fit(app.responses)
    >>> path = fit.path(app.responses, app.responses.student_ids[0])
    >>> irtlib.plot.student_path(path).savefig("path.png")
    """
    from matplotlib.ticker import MaxNLocator

    practised = path["n"].groupby("topic", sort=False).max()
    shown = pd.Index(topics or practised.nlargest(TOPICS_SHOWN).index).astype(str)
    if len(unknown := shown.difference(practised.index)):
        raise DataError(f"The path has no topic {some(unknown)}. It has {some(practised.index)}.")
    with panels(len(shown), (7.2 / min(len(shown), 3), 2.6)) as (figure, axes):
        for ax, topic in zip(axes, shown, strict=True):
            rows = path.xs(topic, level="topic")
            answers, theta, reach = rows.index, rows["theta"], Z_90 * rows["se"]
            ax.fill_between(answers, theta - reach, theta + reach, color=COLORS[0], alpha=0.2, lw=0)
            ax.plot(answers, theta)
            ticks = answers[rows["n"].diff() > 0]
            ax.vlines(ticks, 0, 0.04, transform=ax.get_xaxis_transform(), color=COLORS[-1], lw=0.8)
            ax.set(title=literal(topic), xlabel="answers so far")
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
            if ax is not axes[0]:
                ax.sharey(axes[0])
        axes[0].autoscale()
        for ax in axes[::3]:
            ax.set_ylabel("ability, with a 90% band")
    return figure
