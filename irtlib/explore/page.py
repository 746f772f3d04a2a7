"""Pack frames into a web page, with the viewer that draws them."""

import html
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from irtlib.explore.frames import Axis, Frame, Mark, Panel, Slider, number
from irtlib.plot import COLORS, DASHES

UNITS = 1000  # along each axis


def document(title: str, frames: Sequence[Frame], sliders: Sequence[Slider]) -> str:
    """The page. Frames have much in common, so each part is stored once and named by number."""
    parts: dict[Any, int] = {}

    def share(*part: Any) -> int:
        return parts.setdefault(part, len(parts))

    @cache
    def axis(a: Axis) -> int:
        return share(a.label, _place(a.ticks(), a), tuple(number(v, "g") for v in a.ticks()))

    def mark(m: Mark, p: Panel) -> int:
        style = share(m.kind, m.series, m.label)
        return share(style, share(*_place(m.x, p.x)), share(*_place(m.y, p.y)))

    def panel(p: Panel) -> int:
        marks = [mark(m, p) for m in p.marks]
        return share(share(p.title, p.height), axis(p.x), axis(p.y), *marks)

    packed = [
        [
            share(frame.headline),
            [panel(p) for p in frame.panels],
            [share(sentence) for sentence in frame.sentences],
            [share(*answer) for answer in frame.history],
            frame.after,
        ]
        for frame in frames
    ]
    dashes = [() if dash == "-" else dash[1] for dash in DASHES]
    content = {"units": UNITS, "colours": COLORS, "dashes": dashes, "sliders": sliders}
    content |= {"frames": packed, "parts": list(parts)}
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return Template(_source("viewer.html")).substitute(
        title=html.escape(title),
        style=_source("viewer.css"),
        script=_source("viewer.js"),
        data=data.replace("<", r"\u003c"),  # so that no question id can end the script
    )


def embedded(title: str, page: str) -> str:
    """The page in a frame. JupyterLab shows only the last words until it trusts the notebook."""
    source = html.escape(page, quote=False).replace("'", "&#39;")
    return (
        f'<iframe class="irtlib-explore" title="{html.escape(title)}" height="440" '
        f"style=\"display: block; width: 100%; max-width: 860px; border: 0\" srcdoc='{source}'>"
        "Run this cell to play with the figure.</iframe>"
    )


def _place(values: Any, axis: Axis) -> tuple[int, ...]:
    """Positions along an axis, in whole units: short to store, and alike on every processor."""
    shares = (np.atleast_1d(values) - axis.low) / (axis.high - axis.low)
    return tuple(np.floor(UNITS * shares + 0.500001).astype(int).tolist())  # halves go up


def _source(name: str) -> str:
    return files("irtlib.explore").joinpath(name).read_text(encoding="utf-8")
