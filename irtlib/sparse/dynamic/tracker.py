"""A trained dynamic model, without torch: it follows students and predicts their answers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.banks.belief import Belief, chance
from irtlib.core.parallel import slices
from irtlib.core.responses import Responses
from irtlib.core.sequence import in_order, times_of
from irtlib.sparse.dynamic.filtering import blank_tape, run_filter
from irtlib.sparse.dynamic.layout import Layout
from irtlib.sparse.dynamic.memory import Memory, keys_of
from irtlib.sparse.dynamic.terms import Item, log_keep, terms
from irtlib.sparse.posterior import Normals

ANSWERS_AT_ONCE = 2**15  # keeps the scratch arrays small


class Record(NamedTuple):
    """A log as the model reads it: student by student, in order of time."""

    student: np.ndarray
    question: np.ndarray
    y: np.ndarray
    time: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Record":
        return Record(*(column[rows] for column in self))


def as_record(
    log: Responses, question_ids: pd.Index, time_unit: float
) -> tuple[Record, np.ndarray]:
    """The log in order, and the row from which each answer came."""
    question, rows = question_ids.get_indexer(log.question_ids)[log.question], in_order(log)
    return Record(log.student, question, log.correct, times_of(log) / time_unit).take(rows), rows


class Tracker(NamedTuple):
    """The questions' posterior, the weights w of practice, and the parts' rates of change."""

    layout: Layout
    item: Normals
    w: np.ndarray
    rate: np.ndarray

    def lasting_loadings(self) -> np.ndarray:
        """Loadings [question, part] on what carries over to the next answer, unlike noise."""
        share = self.layout.share[:-1, self.layout.slot_of_part]
        keep = np.exp(log_keep(np.log1p([1, 1]), self.rate))
        return Item.of(self.item.mean[:-1]).delta * share * keep

    def follow(self, memory: Memory, students: int, record: Record) -> tuple[np.ndarray, Memory]:
        """P(correct) of each answer given those before it, and the memory after the last."""
        keys = keys_of(record.student, self.layout.subject[record.question])
        memory = memory.with_room(self.layout, students, keys)
        p = np.empty(len(record.y))
        for rows in slices(0, len(p), ANSWERS_AT_ONCE):
            p[rows] = self._advance(memory, record.take(rows))
        return p, memory

    def forecast(self, memory: Memory, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        """P(correct) if each question came next. Each row is put to its own copy of the student."""
        p = np.empty(len(student))
        for rows in slices(0, len(p), ANSWERS_AT_ONCE):
            subject = self.layout.subject[question[rows]]
            copies = np.arange(len(subject))
            keys, old_keys = keys_of(copies, subject), keys_of(student[rows], subject)
            keys, at = np.unique(keys[subject >= 0], return_index=True)
            copy = memory.copy_for(self.layout, student[rows], keys, old_keys[subject >= 0][at])
            no_time = np.full(len(copies), np.nan)
            p[rows] = self._advance(copy, Record(copies, question[rows], 0 * copies, no_time))
        return p

    def _advance(self, memory: Memory, record: Record) -> np.ndarray:
        steps, context = memory.meet(self.layout, *record)
        item, item_var = map(Item.of, self.item.take(record.question))
        delta, beta, fading = terms(item, context, self.w, self.rate)
        # Each part has a mean square of 1, so doubt about a loading acts like doubt about beta.
        beta_var = item_var.beta + np.vecdot(item_var.delta, context.share**2)
        beliefs, no_tape = Belief(memory.mean, memory.cov), blank_tape(0, self.layout.parts)
        keep = np.exp(fading)
        z, v = run_filter(steps, delta, beta, beta_var, keep, beliefs, memory.stored, no_tape)
        return chance(z, v)[0]
