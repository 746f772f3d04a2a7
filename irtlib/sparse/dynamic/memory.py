"""All that the dynamic model remembers of its students: enough to go on without their answers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from irtlib.banks.belief import Belief
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.sparse.dynamic.filtering import Steps
from irtlib.sparse.dynamic.layout import Layout
from irtlib.sparse.dynamic.practice import Traces, count_practice
from irtlib.sparse.dynamic.terms import Context

SUBJECTS = 2**32  # a key is student * SUBJECTS + subject
BY_STUDENT = "mean", "cov", "held", "now"


@dataclass
class Memory:
    """The first four arrays have a row for each student, and the others one for each key."""

    mean: np.ndarray
    cov: np.ndarray
    held: np.ndarray  # the subject in each slot at their last answer
    now: np.ndarray  # that answer's number, its clock, and its time as the log gave it
    keys: np.ndarray  # the pairs of a student and a subject that have met, in sorted order
    stored: np.ndarray  # the mean and variance of the subject's local part
    counts: np.ndarray  # with `last`, the traces of practice
    last: np.ndarray

    @classmethod
    def blank(cls, layout: Layout, students: int, keys: np.ndarray) -> Self:
        limits.check("cells of covariance", students * layout.parts**2, limits.TABLE_CELLS)
        mean, cov = Belief.prior(students, np.eye(layout.parts, dtype=np.float32))
        held = np.full((students, len(layout.level)), -1)
        now = np.tile([0, 0, np.nan], (students, 1))
        stored = np.tile(np.array([0, 1], np.float32), (len(keys), 1))
        return cls(mean.astype(np.float32), cov, held, now, keys, stored, *Traces.empty(len(keys)))

    @classmethod
    def nobody(cls, layout: Layout) -> Self:
        return cls.blank(layout, 0, np.zeros(0, np.int64))

    def copy_for(
        self, layout: Layout, students: np.ndarray, keys: np.ndarray, old_keys: np.ndarray
    ) -> Self:
        """A memory of `students`, with `old_keys` renamed `keys`. What is unknown starts blank."""
        copy, known = self.blank(layout, len(students), keys), students >= 0
        for name in BY_STUDENT:
            getattr(copy, name)[known] = getattr(self, name)[students[known]]
        row = self.rows(old_keys)
        for name in ("stored", "counts", "last"):
            getattr(copy, name)[row >= 0] = getattr(self, name)[row[row >= 0]]
        return copy

    def with_room(self, layout: Layout, students: int, keys: np.ndarray) -> Self:
        """A copy that has this many students, and these keys besides its own."""
        keys = np.sort(pd.unique(keys[keys >= 0]))
        new = self.blank(layout, students - len(self.now), keys[self.rows(keys) < 0])
        places, joined = self.keys.searchsorted(new.keys), {}
        for name, old in vars(self).items():
            joined[name] = np.insert(
                old, len(old) if name in BY_STUDENT else places, getattr(new, name), axis=0
            )
        return replace(self, **joined)

    def only(self, layout: Layout, students: np.ndarray) -> Self:
        """A memory of these students alone, who are given in increasing order."""
        if len(students) == len(self.now):
            return self
        old_keys = self.keys[np.isin(self.keys // SUBJECTS, students)]
        student, subject = np.divmod(old_keys, SUBJECTS)
        keys = students.searchsorted(student) * SUBJECTS + subject
        return self.copy_for(layout, students, keys, old_keys)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """Where each key is, or -1."""
        if not len(self.keys):
            return np.full(keys.shape, -1)
        row = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[row] == keys, row, -1)

    def meet(
        self,
        layout: Layout,
        student: np.ndarray,
        question: np.ndarray,
        y: np.ndarray,
        time: np.ndarray,
    ) -> tuple[Steps, Context]:
        """Count these answers as practice, and give what the filter needs in order to run on them.

        They come student by student, in order of time. A unit of `time` is the usual gap between
        two answers, and an answer with no time comes one unit after the one before.
        """
        first = np.diff(student, prepend=-1) != 0
        last = np.roll(first, -1)

        def before(values: np.ndarray, remembered: np.ndarray) -> np.ndarray:
            previous = np.roll(values, 1, axis=0)
            previous[first] = remembered[student[first]]
            return previous

        elapsed = np.nan_to_num(time - before(time, self.now[:, 2]), nan=1)
        if early := np.sum(elapsed < 0):
            raise DataError(
                f"{early:,} students have a new answer that is older than their last. Give their "
                "whole logs to with_students instead."
            )
        passed = pd.DataFrame({"answers": 1.0, "clock": elapsed}).groupby(student).cumsum()
        now = np.ascontiguousarray(self.now[student, :2] + passed.to_numpy())
        subject, share = layout.subject[question], layout.share[question]
        stays = (subject == before(subject, self.held)) & (subject >= 0)
        self.held[student[last]] = subject[last]
        self.now[student[last]] = np.column_stack([now, time])[last]

        row, y = self.rows(keys_of(student, subject)), y.astype(np.float32)
        traces = Traces(self.counts, self.last)
        practice, gaps = count_practice(row, share, layout.level, now, y, traces)
        slot = layout.slot_of_part
        return (
            Steps(student.astype(np.int64), y, row[:, 1:].copy(), stays[:, 1:].copy()),
            Context(
                question, share.take(slot, 1), practice.reshape(len(y), -1), gaps.take(slot, 2)
            ),
        )


def keys_of(student: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """The key [answer, slot] of each subject, or -1 where there is none."""
    return np.where(subject < 0, -1, student.astype(np.int64)[:, None] * SUBJECTS + subject)
