"""The M-step for the link: where the students stand on the scale of the known items.

The known items are the anchors, or in the Rasch model every slope. See `parameters.py`.
"""

import numpy as np

from irtlib.em.ability.newton import derivatives
from irtlib.em.ability.parameters import Parameters

SPREAD_WORTH = 2.0  # with a prior, a fitted ability SD starts from two students' worth of SD 1
ORIGIN_SD = 3.0  # keeps the students' mean finite where, say, everyone got every anchor right


def link_prior(link: np.ndarray) -> np.ndarray:
    """For the origin and the unit: the log prior, its gradient and its precision."""
    origin, unit = link
    return np.array(
        [
            [-0.5 * (origin / ORIGIN_SD) ** 2, -SPREAD_WORTH * (np.log(abs(unit)) + 0.5 / unit**2)],
            [-origin / ORIGIN_SD**2, SPREAD_WORTH * (unit**-3 - 1 / unit)],
            [ORIGIN_SD**-2, 2 * SPREAD_WORTH * max(unit**-4, unit**-2)],
        ]
    )


def link_step(
    parameters: Parameters, x: np.ndarray, counts: np.ndarray, nodes: np.ndarray, has_prior: bool
) -> np.ndarray:
    """A Newton step in the link, which moves all that is tied to it."""
    rows, link = parameters.unpack(x)
    which = np.flatnonzero(parameters.tied[1, :, 0])
    tied = parameters.tied[:, which]
    gradient, information = derivatives(parameters, rows[which], counts[:, which], nodes, which)
    gradient = np.einsum("ljp,jp->l", tied, gradient)
    information = np.einsum("ljp,jpq,mjq->lm", tied, information, tied) + 1e-9 * np.eye(2)
    if has_prior:
        _, pull, precision = link_prior(link) * parameters.linked
        gradient, information = gradient + pull, information + np.diag(precision)
    step = np.linalg.solve(information, gradient)
    step /= max(1, abs(step[0]), 2 * abs(step[1] / link[1]))  # so that the unit stays positive
    return parameters.pack(rows + np.tensordot(step, parameters.tied, 1), link + step)
