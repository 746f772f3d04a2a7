"""What happened in a simulated or replayed test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irtlib.cat.estimators import Columns
from irtlib.cat.loop import REASONS, Loop


@dataclass(frozen=True)
class Record:
    """One block of examinees, as plain arrays."""

    before: Columns  # by examinee: the estimate before any item
    examinees: Columns  # by examinee: the final estimate, length and reason
    steps: Columns  # by scored answer, examinee by examinee: item, correct and the estimate
    pilot: Columns  # by pilot answer: examinee, the scored items that it comes after, item, points


class Result:
    """The outcome of :func:`simulate` or :func:`replay`. Each table is built when first used.

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> result = irtlib.cat.simulate(bank, irtlib.cat.Design(max_items=3), truth=[1.0])
    >>> result.steps.round(2)
      student_id  step question_id  correct  theta    se
    0         s1     1         q49        1   0.48  0.82
    1         s1     2         q90        1   1.00  0.72
    2         s1     3         q80        0   0.73  0.61
    """

    def __init__(self, loop: Loop, student_ids: pd.Index, records: list[Record]) -> None:
        self.bank, self.design, self.student_ids = loop.bank, loop.design, student_ids
        self.records, self._question_ids = records, loop.question_ids
        self._labels = loop.estimator.labels

    @cached_property
    def examinees(self) -> pd.DataFrame:
        """Each student's ``theta`` and ``se`` (or ``profile``), ``length`` and ``reason`` to stop.

        The reasons are max_items, se, pass, fail, posterior, custom and bank_empty.
        """
        columns = labelled(self._labels, joined([record.examinees for record in self.records]))
        columns["length"] = columns["length"].astype(np.int64)
        columns["reason"] = pd.Index(REASONS).take(columns["reason"]).array
        return pd.DataFrame(columns, index=self.student_ids)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each answer's student_id, step, question_id and correct, and the estimate after it.

        If the design has pilot questions, the column ``pilot`` marks them.
        """
        columns = joined([record.steps for record in self.records])
        length = np.concatenate([record.examinees["length"] for record in self.records])
        columns["correct"] = columns["correct"].astype(float if self.bank.has_points else np.int64)
        if self.design.pilot:
            columns, length = self._with_pilot(columns, length)
        first = {
            "student_id": self.student_ids.repeat(length),
            "step": np.arange(length.sum()) - np.repeat(np.cumsum(length) - length, length) + 1,
            "question_id": self._question_ids.take(columns.pop("item")),
            "correct": columns.pop("correct"),
        }
        return pd.DataFrame(first | labelled(self._labels, columns), copy=False)

    @cached_property
    def exposure(self) -> pd.Series:
        """The share of examinees who saw each question."""
        ids = self.bank.question_ids
        seen = sum(np.bincount(record.steps["item"], minlength=len(ids)) for record in self.records)
        return pd.Series(seen / len(self.student_ids), index=ids, name="exposure")

    def __repr__(self) -> str:
        length = self.examinees["length"]
        return f"<Result: {len(length):,} examinees, {length.mean():.1f} items each on average>"

    def _with_pilot(self, steps: Columns, length: np.ndarray) -> tuple[Columns, np.ndarray]:
        """Put the pilot answers among the others. Each repeats the estimate that precedes it."""
        pilot = joined([record.pilot for record in self.records])
        who, points = pilot["examinee"], pilot["points"]
        after = np.minimum(pilot["after"], length[who])  # a test that stops early asks them last
        row = (np.cumsum(length) - length)[who] + after
        new = {"item": pilot["item"], "correct": points}
        for name, before in joined([record.before for record in self.records]).items():
            new[name] = before[who]
            new[name][after > 0] = steps[name][row[after > 0] - 1]
        if not np.isin(points, (0, 1)).all():
            steps["correct"] = steps["correct"].astype(float)
        merged = {name: np.insert(steps[name], row, new[name]) for name in steps}
        merged["pilot"] = merged["item"] >= len(self.bank)
        return merged, length + np.bincount(who, minlength=len(length))


def joined(blocks: list[Columns]) -> Columns:
    """The blocks' columns, end to end."""
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def labelled(labels: Columns, columns: Columns) -> dict:
    """The columns, with those that have labels written out, as a profile is in "010110"."""
    return columns | {name: pd.Index(x).take(columns[name]).array for name, x in labels.items()}
