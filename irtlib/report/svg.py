"""Small charts as inline SVG: a page holds a thousand, where matplotlib would take a minute.

Only numbers and this package's own labels go into the markup, never a user's text.
"""

from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

Range = tuple[float, float]


def span(values: Any) -> Range:
    """A range that holds all the values, with a margin."""
    low, high = np.min(values), np.max(values)
    margin = 0.05 * (high - low) or 0.5
    return low - margin, high + margin


def _ticks(low: float, high: float) -> np.ndarray:
    ticks = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)).round(12)
    return ticks[(low <= ticks) & (ticks <= high)] + 0.0  # -0 becomes 0


class Chart:
    """Marks on a pair of axes. With no labels, it is a thumbnail for a table row."""

    def __init__(self, x: Range, y: Range, labels: tuple[str, str] | None = None) -> None:
        self.x, self.y = x, y
        self.size = (480, 270) if labels else (300, 128)
        self.left, self.right, self.top, self.bottom = (
            (58, 468, 10, 226) if labels else (8, 292, 8, 120)
        )
        self.marks = self._axes(*labels) if labels else []

    def _positions(self, x: Any, y: Any) -> np.ndarray:
        across = np.interp(x, self.x, (self.left, self.right))
        return np.column_stack([across, np.interp(y, self.y, (self.bottom, self.top))])

    def _pixels(self, x: Any, y: Any) -> list[tuple[int, ...]]:
        return list(map(tuple, self._positions(x, y).round().astype(int).tolist()))

    def _axes(self, x_label: str, y_label: str) -> list[str]:
        marks, xs, ys = [], _ticks(*self.x), _ticks(*self.y)
        for value, (x, _) in zip(xs, self._pixels(xs, xs), strict=True):
            marks.append(f'<text x="{x}" y="{self.bottom + 17}">{value:,g}</text>')
        for value, (_, y) in zip(ys, self._pixels(ys, ys), strict=True):
            marks.append(f'<path class="grid" d="M{self.left} {y}H{self.right}"/>')
            marks.append(f'<text class="y" x="{self.left - 6}" y="{y + 4}">{value:,g}</text>')
        marks.append(f'<text x="{(self.left + self.right) / 2}" y="264">{x_label}</text>')
        marks.append(f'<text transform="translate(11 118) rotate(-90)">{y_label}</text>')
        return marks

    def line(self, x: Any, y: Any) -> "Chart":
        path = " ".join(f"{value:.1f}" for value in self._positions(x, y).ravel())
        self.marks.append(f'<path class="line" d="M{path}"/>')
        return self

    def dots(self, x: Any, y: Any) -> "Chart":
        path = "".join(f"M{x} {y}h0" for x, y in sorted(set(self._pixels(x, y))))
        self.marks.append(f'<path class="dots" d="{path}"/>')
        return self

    def bars(self, edges: np.ndarray, heights: np.ndarray) -> "Chart":
        corners = zip(
            self._pixels(edges[:-1], heights), self._pixels(edges[1:], heights), strict=True
        )
        path = "".join(
            f"M{x0} {self.bottom}V{y}H{x1 - 1}V{self.bottom}z" for (x0, y), (x1, _) in corners
        )
        self.marks.append(f'<path class="bars" d="{path}"/>')
        return self

    def __html__(self) -> str:
        width, height = self.size
        return Markup(f'<svg viewBox="0 0 {width} {height}">{"".join(self.marks)}</svg>')


def histogram(values: np.ndarray, label: str, step: float | None = None) -> Chart:
    """Of values that, if `step` is given, are its multiples: each bar then holds as many."""
    (low, high), bins = span(values), int(np.clip(1.5 * np.sqrt(len(values)), 5, 30))
    edges = np.linspace(low, high, bins + 1)
    if step is not None:
        width = step * max(1, round((high - low) / bins / step))
        edges = np.arange(values.min() - step / 2, values.max() + width, width)
    counts, _ = np.histogram(values, edges)
    chart = Chart((edges[0], edges[-1]), (0, max(4, 1.08 * counts.max())), (label, "students"))
    return chart.bars(edges, counts)
