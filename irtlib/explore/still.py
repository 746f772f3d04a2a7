"""Draw one frame with matplotlib, for print."""

import textwrap
from typing import Any

from irtlib.explore.frames import Frame, Mark
from irtlib.plot.style import COLORS, DASHES, literal, panels


def draw(frame: Frame) -> Any:
    answers = ", ".join(f"{name} {'right' if right else 'wrong'}" for name, right in frame.history)
    words = " ".join([*frame.sentences, f"So far: {answers}." if answers else ""])
    height = 2.4 + max(panel.height for panel in frame.panels) / 110
    with panels(len(frame.panels), (3.6, height)) as (figure, axes):
        for ax, (title, x, y, marks, _) in zip(axes, frame.panels, strict=True):
            for mark in marks:
                _draw_mark(ax, mark)
            ax.set(title=title, xlabel=x.label, xticks=x.ticks(), xlim=(x.low, x.high))
            ax.set(ylabel=y.label, yticks=y.ticks(), ylim=(y.low, y.high))
            if ax.get_legend_handles_labels()[1]:
                ax.legend(
                    loc="upper left",
                    bbox_to_anchor=(0, -0.22),
                    ncols=2,
                    fontsize=8,
                    borderpad=0,
                    borderaxespad=0,
                    handlelength=2.2,
                    columnspacing=1,
                )
        left = {"x": 0.01, "ha": "left"}
        figure.suptitle(literal(textwrap.fill(frame.headline, 75)), weight="bold", size=10, **left)
        figure.supxlabel(
            "\n" + literal(textwrap.fill(" ".join(words.split()), 108)), size=8.5, **left
        )
    return figure


def _draw_mark(ax: Any, mark: Mark) -> None:
    kind, x, y, series, label = mark
    style = {"color": COLORS[series], "label": literal(label)}
    match kind:
        case "line" | "thin":
            ax.plot(x, y, ls=DASHES[series], lw=1.8 if kind == "line" else 1, **style)
        case "area":
            ax.fill_between(x, y, alpha=0.16, lw=0, **style)
        case "span":
            ax.plot(x, y, ls="-", lw=3.5, solid_capstyle="butt", **style)
        case "dots":
            ax.plot(x, y, "o", ms=6, zorder=3, **style)
        case "rings":
            ax.plot(x, y, "o", ms=8.5, mfc="none", mew=1.4, zorder=3, **style)
        case "bars":
            ax.barh(y, x, height=0.24, **style)
        case "text":
            ax.annotate(literal(label), (x, y), (4, 7), textcoords="offset points", size=8.5)
