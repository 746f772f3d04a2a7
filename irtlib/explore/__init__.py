"""Figures to play with, in a notebook or on a static page.

Python computes every frame in advance. The page only looks frames up and draws them, so it needs
no kernel and no network.
"""

from irtlib.explore.curves import em_bound, item_curve, kl_and_fisher
from irtlib.explore.figure import Figure
from irtlib.explore.trees import adaptive_diagnosis, adaptive_test

__all__ = [
    "Figure",
    "adaptive_diagnosis",
    "adaptive_test",
    "em_bound",
    "item_curve",
    "kl_and_fisher",
]
