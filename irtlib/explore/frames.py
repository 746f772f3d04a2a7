"""What a figure shows at one moment. The page and the printed still both draw from this."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

BLUE, RED, GREEN, SKY, GREY, BLACK = 0, 1, 2, 5, 6, 7  # positions in the book's COLORS and DASHES


class Mark(NamedTuple):
    """Points, and how to draw them. An area reaches down to 0, and a bar left to 0."""

    kind: Literal["line", "thin", "area", "span", "dots", "rings", "bars", "text"]
    x: Any
    y: Any
    series: int = BLUE
    label: str = ""  # for the legend; or the words of a text


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    numbered: bool = True

    def ticks(self) -> list[float]:
        values = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
        return [v for v in np.round(values, 12) if self.numbered and self.low <= v <= self.high]


class Panel(NamedTuple):
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    height: int = 190  # of the plot on a page, in pixels


class Frame(NamedTuple):
    headline: str
    panels: Sequence[Panel]
    sentences: Sequence[str]
    history: Sequence[tuple[str, bool]] = ()  # the questions so far, and the answers
    after: Sequence[int] = ()  # the frames that a wrong and a right answer lead to


class Slider(NamedTuple):
    label: str
    values: Sequence[str]
    start: int = 0


def number(value: float, form: str = ".2f") -> str:
    """A number in print. The nudge keeps one like 0.125 off the edge between two roundings."""
    return format(value * (1 + 1e-9), "z" + form).replace("-", "−").replace("inf", "∞")
