"""Where the answers come from: known truth, or a log."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.banks.bank import Bank
from irtlib.cat import draws
from irtlib.cat.loop import find_items
from irtlib.cat.state import State
from irtlib.core.answers import match_in_order
from irtlib.core.errors import DataError, some, warn
from irtlib.core.responses import Responses


@dataclass
class Simulated:
    """Examinees who answer at random, by their true ability or profile."""

    bank: Bank  # the true one
    item: np.ndarray  # where it keeps each item of the bank that the test believes
    truth: np.ndarray  # abilities, or row numbers of bank.profiles
    examinees: np.ndarray

    def __getitem__(self, rows: slice) -> "Simulated":
        return Simulated(self.bank, self.item, self.truth[rows], self.examinees[rows])

    def offered(self) -> None:
        return None

    def answer(self, state: State, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        j = self.item[items]
        uniform = draws.uniform(state.keys, draws.Purpose.ANSWER, j)
        return self.bank.draw(self.truth[rows], j, uniform) > 0


@dataclass
class Recorded:
    """Students who answer as they did in a log."""

    table: Any  # sparse [student, item]: 1 for wrong, 2 for right
    examinees: np.ndarray

    def __getitem__(self, rows: slice) -> "Recorded":
        return Recorded(self.table[rows], self.examinees[rows])

    def offered(self) -> np.ndarray:
        return self.table.toarray() > 0

    def answer(self, state: State, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.table[rows, items] == 2


def simulated(bank: Bank, truth: Any, true_bank: Bank | None) -> tuple[pd.Index, Simulated]:
    """The examinees' ids and their answers, from checked truth."""
    item = np.arange(len(bank))
    if true_bank is not None:
        kinds = [(type(one), getattr(one, "attributes", None)) for one in (bank, true_bank)]
        if kinds[0] != kinds[1]:
            raise DataError("true_bank must be of the same kind as bank, with the same attributes.")
        item = find_items(true_bank, bank.question_ids, "the test's bank", "true_bank")
    values = bank.read_truth(truth)
    if not len(values):
        raise DataError("truth is empty: there are no examinees.")
    if isinstance(truth, pd.Series | pd.DataFrame):
        ids = truth.index.astype(str)
    else:
        ids = "s" + pd.RangeIndex(1, len(values) + 1).astype(str)
    source = Simulated(bank if true_bank is None else true_bank, item, values, np.arange(len(ids)))
    return ids.rename("student_id"), source


def recorded(bank: Bank, responses: Responses) -> Recorded:
    """Each student's first answer to each question of the bank."""
    where = bank.question_ids.get_indexer(responses.question_ids)
    if (where < 0).any() and match_in_order(responses.question_ids, bank.question_ids):
        where = np.arange(len(where))
    item = where[responses.question]
    if (item < 0).all():
        raise DataError(f"None of the questions is in the bank: {some(responses.question_ids)}.")
    if (item < 0).any():
        warn(
            f"{(item < 0).sum():,} answers are left out, as their questions are not in the bank: "
            f"{some(responses.question_ids[where < 0])}."
        )
    shape = len(responses.student_ids), len(bank)
    pair = pd.Index(responses.student.astype(np.int64) * (shape[1] + 1) + item)
    keep = (item >= 0) & ~pair.duplicated()
    entries = responses.correct[keep] + 1, (responses.student[keep], item[keep])
    return Recorded(sparse.csr_array(entries, shape=shape), np.arange(shape[0]))
