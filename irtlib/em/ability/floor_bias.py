"""Why a small class's guessing floors would be learned too low, and by how much.

The prior's centre is learned from each item's best (a, d, g). But a higher floor leaves a and d
less certain, and so suits more of their values, which the best point alone does not show. By
Laplace's approximation, integrating them out adds -log det H / 2, where H is their information.
The bias is small in one item, but all items share it, and more items only confirm it.
"""

import numpy as np

from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.newton import derivatives, inverse_among
from irtlib.em.ability.parameters import Parameters

# With the expected information for H, the whole term overshoots by about as much as it corrects.
SHARE = 0.5
ENOUGH_ANSWERS = 1000  # the correction fades out towards this many, where the bias is under 0.01
MOST_ITEMS, NUDGE = 100, 1e-3


def floor_shift(
    parameters: Parameters,
    prior: ItemPrior,
    rows: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
) -> np.ndarray:
    """What to add to the rows before the prior learns from them: one shift of all thin floors."""
    shift = np.zeros_like(rows)
    if not parameters.guessing:
        return shift
    fade = parameters.free[:, -1] * (1 - counts.sum(axis=(0, 2)) / ENOUGH_ANSWERS)
    if len(thin := np.flatnonzero(fade > 0)):
        j = thin[:: 1 + len(thin) // MOST_ITEMS]
        precision = prior.precision(rows[j], parameters.kind)[:, :, None] * np.eye(rows.shape[1])
        here = derivatives(parameters, rows[j], counts[:, j], nodes, j)[1] + precision
        # Along this column of the covariance, a and d follow g.
        nudged = rows[j] + NUDGE * inverse_among(here, parameters.free[j])[:, -1]
        there = derivatives(parameters, nudged, counts[:, j], nodes, j)[1] + precision
        before, after = np.linalg.slogdet(np.array([here, there])[..., :-1, :-1])[1]
        shift[thin, -1] = SHARE * np.mean(fade[j] * (before - after)) / (2 * NUDGE)
    return shift
