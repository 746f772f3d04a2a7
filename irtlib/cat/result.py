"""What happened in a simulated or replayed test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat.loop import REASONS

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Record:
    """One block of examinees, as plain arrays: a row per examinee, and a row per answer."""

    examinees: Columns  # length, reason and the final estimate
    steps: Columns  # item, correct and the estimate after it; examinee by examinee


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

    def __init__(self, bank: Bank, student_ids: pd.Index, records: list[Record]) -> None:
        self.bank, self.student_ids, self.records = bank, student_ids, records

    @cached_property
    def examinees(self) -> pd.DataFrame:
        """Each student's ``theta`` and ``se`` (or ``profile``), ``length`` and ``reason`` to stop.

        The reasons are max_items, se, pass, fail, posterior, custom and bank_empty.
        """
        columns = labelled(self.bank, joined([record.examinees for record in self.records]))
        columns["length"] = columns["length"].astype(np.int64)
        columns["reason"] = pd.Index(REASONS).take(columns["reason"]).array
        return pd.DataFrame(columns, index=self.student_ids)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each answer's student_id, step, question_id and correct, and the estimate after it."""
        columns = labelled(self.bank, joined([record.steps for record in self.records]))
        length = self.examinees["length"].to_numpy()
        first = {
            "student_id": self.student_ids.repeat(length),
            "step": np.arange(length.sum()) - np.repeat(np.cumsum(length) - length, length) + 1,
            "question_id": self.bank.question_ids.take(columns.pop("item")),
            "correct": columns.pop("correct").astype(np.int64),
        }
        return pd.DataFrame(first | columns, copy=False)

    @cached_property
    def exposure(self) -> pd.Series:
        """The share of examinees who saw each question."""
        ids = self.bank.question_ids
        seen = sum(np.bincount(record.steps["item"], minlength=len(ids)) for record in self.records)
        return pd.Series(seen / len(self.student_ids), index=ids, name="exposure")

    def __repr__(self) -> str:
        length = self.examinees["length"]
        return f"<Result: {len(length):,} examinees, {length.mean():.1f} items each on average>"


def joined(blocks: list[Columns]) -> Columns:
    """The blocks' columns, end to end."""
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def labelled(bank: Any, columns: Columns) -> dict[str, Any]:
    """The columns, with profiles written out as in "010110"."""
    if "profile" in columns:
        return columns | {"profile": pd.Index(bank.labels).take(columns["profile"]).array}
    return columns
