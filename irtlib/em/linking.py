"""Where the students stand on the scale of the anchor items. See "Calibrating a real test".

Moving the students and the new items together changes only the anchors' likelihood. EM makes
that move very slowly when anchors are few, and a prior learned on the way then holds the new
items where they were. So the move is made here, directly.
"""

import numpy as np

from irtlib.banks.scoring import Normal
from irtlib.em.curves import log_table, slopes_and_difficulties
from irtlib.em.logistic import LogisticProblem
from irtlib.em.loop import Expected

WORTH_MOVING = 0.5  # the gain in log-likelihood from a move of one standard error


def relink(problem: LogisticProblem, last: Expected) -> tuple[np.ndarray, Normal] | None:
    """Parameters on a scale centred on the students, and its origin and unit on the old one.

    None if the anchors already put the students about where the fit has them.
    """
    from scipy.optimize import minimize  # slow to import, and only anchors need it

    items, abilities = problem.unpack(last.x)
    anchored = problem.anchored
    telling = anchored & (items[:, 0] != 0)  # a flat anchor is the same on every scale
    a, b, c = slopes_and_difficulties(items[telling])
    counts = last.counts[:, telling]

    def loss(students: Normal) -> float:
        return -np.vdot(counts, log_table(students.mean + students.sd * problem.z, a, b, c))

    def search(start: Normal) -> tuple[float, Normal]:
        def moved(step: np.ndarray) -> Normal:
            stretch = np.exp(step[1]) if problem.fits_slopes else 1.0
            return Normal(start.mean + 3 * start.sd * step[0], start.sd * stretch)

        # The penalty keeps the move finite where, say, everyone got every anchor right.
        best = minimize(
            lambda step: loss(moved(step)) + step @ step / 2, np.zeros(2), bounds=[(-5, 5)] * 2
        )
        return best.fun, moved(best.x)

    # Far from the anchors their curves are flat and give no lead, so also start among them.
    unit = 1 / np.median(np.abs(a)) if problem.fits_slopes else abilities.sd
    least, linked = min(search(abilities), search(Normal(np.median(b), unit)))
    if loss(abilities) - least < WORTH_MOVING:
        return None
    if problem.fits_slopes:
        students = Normal()
    else:  # the Rasch model's unit is its slope of 1
        students = Normal(0, abilities.sd)
        abilities, linked = abilities._replace(sd=1), linked._replace(sd=1)
    origin, stretch = np.where(anchored[:, None], linked, abilities).T
    slope, intercept, g = items.T
    moved = np.column_stack([slope * stretch, intercept + slope * origin, g])
    return problem.pack(moved, students), linked
