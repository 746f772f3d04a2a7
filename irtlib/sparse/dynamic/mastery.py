"""A student's ability on a set of questions: the mean of its logits, without their intercepts.

That mean is linear in the student's state, which gives its error, and it is divided by its SD
among new students. Ability therefore starts as N(0, 1), and practice can carry it higher.
"""

import numpy as np
from scipy import sparse

from irtlib.core import limits
from irtlib.core.parallel import slices
from irtlib.sparse.dynamic.memory import SUBJECTS, Memory
from irtlib.sparse.dynamic.practice import MEASURES, Traces, count_practice
from irtlib.sparse.dynamic.terms import Item, log_keep
from irtlib.sparse.dynamic.tracker import Tracker

CELLS = 2**21  # of the largest scratch array


class Mastery:
    """`members` [topic, question] is 1 where a question belongs to a topic."""

    def __init__(self, tracker: Tracker, members: sparse.csr_array) -> None:
        self.tracker, self.members = tracker, members
        layout, item = tracker.layout, Item.of(tracker.item.mean[:-1])
        subject, share = layout.subject[:-1], layout.share[:-1]
        question, slot = np.nonzero(subject >= 0)
        average = sparse.diags_array(1 / members.sum(axis=1)) @ members

        def by_subject(values: np.ndarray) -> sparse.csr_array:
            """The mean [subject, topic] over a topic's questions of values [question, slot]."""
            entries = values[question, slot], (subject[question, slot], question)
            return sparse.csr_array(entries) @ average.T.tocsr()

        delta = tracker.lasting_loadings()
        self.shared = average @ delta[:, : layout.shared]
        self.local = by_subject(np.pad(delta[:, layout.shared :], ((0, 0), (1, 0))))
        self.patterns = [
            by_subject(share**2 * u[:, None]) for u in (np.ones(len(share)), *item.u.T)
        ]
        self.local_var = (self.local**2).sum(axis=0)
        self.sd = np.sqrt((self.shared**2).sum(axis=1) + self.local_var)
        self.slot = np.zeros(subject.max() + 1, int)  # a slot in which each subject is found
        self.slot[subject[question, slot]] = slot

    def of(self, memory: Memory) -> dict[str, np.ndarray]:
        """Ability, its error and the number of answers [student, topic], as of the last answer."""
        students, topics = len(memory.now), len(self.sd)
        limits.check("students times topics", students * topics, limits.TABLE_CELLS)
        columns = np.empty((3, students, topics))
        for rows in slices(0, students, CELLS // (max(topics, 64) * self.tracker.layout.parts)):
            columns[:, rows] = self._block(memory, rows)
        z, v, n = columns
        return {"theta": z / self.sd, "se": np.sqrt(v) / self.sd, "n": n.astype(int)}

    def _block(self, memory: Memory, students: slice) -> tuple[np.ndarray, ...]:
        layout, shared = self.tracker.layout, self.tracker.layout.shared
        rows = slice(
            *memory.keys.searchsorted(SUBJECTS * np.array([students.start, students.stop]))
        )
        student, subject = np.divmod(memory.keys[rows], SUBJECTS)
        slot, shape = self.slot[subject], (students.stop - students.start, len(self.slot))

        def total(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
            met = sparse.csr_array((values, (student - students.start, subject)), shape)
            return (met @ weights).toarray()

        # Practice counts as it would for one more answer, after the usual gap.
        traces = Traces(memory.counts[rows].copy(), memory.last[rows].copy())
        ones, row = np.ones((len(slot), 1), np.float32), np.arange(len(slot))[:, None].copy()
        now = memory.now[student, :2] + 1
        practice, _ = count_practice(row, ones, layout.level[:1], now, ones[:, 0], traces)
        w = self.tracker.w.reshape(len(layout.levels), MEASURES, -1)
        gains = np.einsum("nm,nmr->rn", practice[:, 0], w[layout.level[slot]])
        z = sum(map(total, gains, self.patterns)) + memory.mean[students, :shared] @ self.shared.T

        # A local part has drifted back towards N(0, 1) since it was last used.
        gaps = np.log1p(memory.now[student, :2] - memory.last[rows]).T
        keep = np.exp(log_keep(gaps, self.tracker.rate[:, shared - 1 + slot]))
        mean, var = memory.stored[rows].T
        z += total(keep * mean, self.local)
        v = self.local_var + total(keep**2 * (var - 1), self.local**2)

        # The parts of the last answer have a full covariance. Local variances are counted above.
        cov, local = memory.cov[students].copy(), np.arange(shared, layout.parts)
        cov[:, local, local] = 0
        delta = np.empty((*z.shape, layout.parts))
        delta[..., :shared] = self.shared
        for part, held in zip(local, memory.held[students, 1:].T, strict=True):
            delta[..., part] = self.local[held].toarray() * (held >= 0)[:, None]
        v += np.vecdot(delta @ cov, delta)

        others = sparse.csr_array((shape[1] - self.members.shape[1], len(self.sd)))
        questions = sparse.vstack([others, self.members.T], format="csr")  # the last subjects
        return z, v, total(memory.counts[rows, 0, 0], questions)
