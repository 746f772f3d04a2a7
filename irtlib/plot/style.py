"""The book's figure style."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart:
# blue, vermilion, green, amber, purple, sky blue, grey, black.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#7F7F7F", "#222222"]
# Colour is never the only cue: the k-th series also has the k-th dash, marker or hatch.
DASHES: list[Any] = [
    "-",
    (0, (4, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (9, 2)),
    (0, (4, 1, 1, 1, 1, 1)),
    (0, (2, 2.5)),
    (0, (9, 1.5, 3, 1.5)),
]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
HATCHES = ["", "////", "....", "xxxx", "----", "||||", "oo", "++"]


def _style() -> Any:
    from matplotlib.rcsetup import cycler

    return {
        "figure.figsize": (7, 3.6),
        "figure.dpi": 120,
        "figure.facecolor": "white",
        "figure.constrained_layout.use": True,
        "font.family": "DejaVu Sans",  # ships with matplotlib, so figures match on every machine
        "font.size": 9.5,
        "mathtext.fontset": "dejavusans",
        "text.color": "#222222",
        "axes.prop_cycle": cycler(color=COLORS, linestyle=DASHES),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#666666",
        "axes.labelcolor": "#222222",
        "axes.titlesize": 10.5,
        "axes.titlelocation": "left",
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#EBEBEB",
        "xtick.color": "#666666",
        "ytick.color": "#666666",
        "xtick.labelcolor": "#333333",
        "ytick.labelcolor": "#333333",
        "lines.linewidth": 1.8,
        "lines.markersize": 5,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "legend.handlelength": 3,  # long enough to show a dash
        "hatch.linewidth": 0.6,
        "image.cmap": "viridis",
    }


def use_style() -> None:
    """Give all later matplotlib and seaborn figures the book's style.

    This is the only function in irtlib that changes matplotlib's global settings.

    Examples
    --------
    >>> import irtlib
    >>> import matplotlib
    >>> irtlib.plot.use_style()
    >>> matplotlib.rcParams["axes.prop_cycle"].by_key()["color"] == irtlib.plot.COLORS
    True
    """
    import matplotlib.pyplot as plt

    plt.get_backend()  # a notebook's backend resets some settings as it starts, so start it first
    plt.rcParams.update(_style())


@contextmanager
def panels(count: int, size: tuple[float, float]) -> Iterator[tuple[Any, Any]]:
    """A styled figure and its `count` axes, each of `size` inches, that pyplot knows nothing of."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows, columns = math.ceil(count / 3), min(count, 3)
    with rc_context(_style()):
        figure = Figure(figsize=(size[0] * columns, size[1] * rows))
        # A notebook knows how to show a figure only once pyplot has drawn one.
        figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
        yield figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def _png(figure: Any) -> bytes:
    figure.savefig(image := BytesIO(), format="png")
    return image.getvalue()


def literal(name: object) -> str:
    """A user's name for something, safe from being typeset as mathematics."""
    return str(name).replace("$", r"\$")


def legend(figure: Any, ax: Any) -> None:
    """Name the lines of `ax` under the figure, where the names hide nothing."""
    columns = 2 if figure.get_figwidth() < 6 else 4
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
