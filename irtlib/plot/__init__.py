"""The book's figure style, and ready-made figures.

Each function returns a matplotlib ``Figure``: show it as the last line of a notebook cell, or
write it with ``figure.savefig(path)``. None needs a display.
"""

from irtlib.plot.items import information, item_curves
from irtlib.plot.paths import student_path
from irtlib.plot.studies import adaptive_study, calibration, exposure, learning_curve
from irtlib.plot.style import COLORS, DASHES, HATCHES, MARKERS, use_style

__all__ = [
    "COLORS",
    "DASHES",
    "HATCHES",
    "MARKERS",
    "adaptive_study",
    "calibration",
    "exposure",
    "information",
    "item_curves",
    "learning_curve",
    "student_path",
    "use_style",
]
