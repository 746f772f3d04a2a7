"""What a student has practised, and how long ago.

For each subject that a student has met, a *trace* counts their attempts, each fading as
exp(-age / lifetime). A sum of traces with lifetimes spread over many scales can follow a power law
of forgetting, yet needs no list of past attempts. Lindsey et al. (2014) and Choffin et al. (2019)
count attempts in windows of time to the same end.
"""

from typing import NamedTuple

import numpy as np

from irtlib.sparse.dynamic.filtering import compiled

# In units of the usual time between two answers. The first never fades: it is a plain count.
LIFETIMES = (np.inf, 1.0, 4.0, 16.0, 64.0, 256.0, 4096.0)
MEASURES = 2 * len(LIFETIMES) + 1


class Traces(NamedTuple):
    """A row for each pair of a student and a subject."""

    counts: np.ndarray  # [row, attempts or right answers, lifetime], as of the last attempt
    last: np.ndarray  # [row, 2]: that attempt's number among the student's answers, and its clock

    @classmethod
    def empty(cls, rows: int) -> "Traces":
        return cls(np.zeros((rows, 2, len(LIFETIMES)), np.float32), np.zeros((rows, 2)))


@compiled
def add_measures(counts: np.ndarray, elapsed: float, weight: float, out: np.ndarray) -> None:
    """Fade one subject's counts. Add log(1 + each) to `out`, and 1 if it was met before."""
    for k, lifetime in enumerate(LIFETIMES):
        fading = np.exp(-elapsed / lifetime)
        for kind in range(2):
            counts[kind, k] *= fading
            out[kind * len(LIFETIMES) + k] += weight * np.log1p(counts[kind, k])
    out[-1] += weight


@compiled
def count_practice(
    row: np.ndarray,
    share: np.ndarray,
    level: np.ndarray,
    now: np.ndarray,
    y: np.ndarray,
    traces: Traces,
) -> tuple[np.ndarray, np.ndarray]:
    """The practice before each answer [answer, level, measure], and the gaps [2, answer, slot].

    A gap is log(1 + the answers) or log(1 + the time) since the slot's subject was last met.
    `row` [answer, slot] points into `traces`, which is updated in place.
    """
    n, slots = row.shape
    practice = np.zeros((n, level.max() + 1, MEASURES), np.float32)
    gaps = np.zeros((2, n, slots), np.float32)
    for t in range(n):
        for slot in range(slots):
            if row[t, slot] < 0:
                continue
            counts, last = traces.counts[row[t, slot]], traces.last[row[t, slot]]
            if counts[0, 0] > 0:
                answers, elapsed = now[t, 0] - last[0], now[t, 1] - last[1]
                gaps[0, t, slot], gaps[1, t, slot] = np.log1p(answers), np.log1p(elapsed)
                add_measures(counts, elapsed, share[t, slot] ** 2, practice[t, level[slot]])
            if not np.isnan(y[t]):
                for k in range(len(LIFETIMES)):
                    counts[0, k] += 1
                    counts[1, k] += y[t]
            last[0], last[1] = now[t, 0], now[t, 1]
    return practice, gaps
