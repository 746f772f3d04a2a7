"""Simulated banks, and simulated answers to any bank."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import TABLE_BLOCK, Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.core.parallel import slices
from irtlib.core.responses import Responses


def simulate_bank(
    n_items: int, *, guessing: bool = False, n_contents: int = 0, seed: int = 0
) -> ItemBank:
    """A bank with log a ~ N(0.1, 0.3²) and b ~ N(0, 1), with ids q1, q2, ...

    Parameters
    ----------
    n_items : int
    guessing : bool
        Give each item a floor c ~ Beta(5, 20), of mean 0.2. Otherwise the bank is 2PL.
    n_contents : int
        Deal the items in turn to this many content areas, named area1, area2, ...
    seed : int
        One seed gives one result.

    Returns
    -------
    ItemBank

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(3, guessing=True, n_contents=2)
    >>> bank.items["content"].tolist()
    ['area1', 'area2', 'area1']
    """
    require_counts(1, n_items=n_items)
    require_counts(0, n_contents=n_contents)
    rng = np.random.default_rng(seed)
    items = pd.DataFrame({"question_id": numbered("q", n_items)})
    items["a"] = rng.lognormal(0.1, 0.3, n_items)
    items["b"] = rng.normal(size=n_items)
    if guessing:
        items["c"] = rng.beta(5, 20, n_items)
    if n_contents:
        items["content"] = numbered("area", n_contents)[np.arange(n_items) % n_contents]
    return ItemBank(items)


def simulate_responses(
    bank: Bank,
    truth: Any,
    *,
    seed: int = 0,
    answers_per_student: int | None = None,
) -> Responses:
    """Answers by students s1, s2, ... Ids keep the order of `truth` and of the bank.

    Parameters
    ----------
    bank : ItemBank or DiagnosticBank
    truth : array
        Abilities [N] for an ItemBank, or 0/1 profiles [N, K] for a DiagnosticBank.
    answers_per_student : int, optional
        Each student gets this many different questions, at random. By default, all of them.
    seed : int
        One seed gives one result.

    Returns
    -------
    Responses

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(50)
    >>> irtlib.datasets.simulate_responses(bank, [-1.0, 0.0, 1.0], answers_per_student=20)
    <Responses: 60 answers by 3 students to 50 questions>
    """
    truth = bank.read_truth(truth)
    n_items = len(bank.question_ids)
    each = n_items if answers_per_student is None else answers_per_student
    require_counts(1, answers_per_student=each)
    if each > n_items:
        raise DataError(f"answers_per_student is {each}, but the bank has {n_items} questions.")
    limits.check("simulated answers", len(truth) * each, limits.TABLE_CELLS)

    # A stream apart from default_rng(seed), which the caller may have used to draw the truth.
    rng = np.random.default_rng([seed, 1])
    question = _different_questions(len(truth), each, n_items, rng)
    uniform = rng.random(question.shape)
    scores = np.empty(question.shape, np.int8)
    for rows in slices(0, len(truth), TABLE_BLOCK // each):
        scores[rows] = bank.draw(truth[rows, None], question[rows], uniform[rows])
    return Responses(
        numbered("s", len(truth)).rename("student_id"),
        pd.Index(bank.question_ids, name="question_id"),
        np.arange(len(truth), dtype=np.int32).repeat(each),
        question.ravel(),
        (bank.points[scores, question] if bank.has_points else scores).ravel(),
        out_of=bank.out_of if bank.has_points else None,
    )


def _different_questions(n: int, each: int, n_items: int, rng: np.random.Generator) -> np.ndarray:
    """`n` random subsets of the bank, as sorted rows, in memory proportional to n * each."""
    if 4 * each > n_items:
        everything = np.tile(np.arange(n_items, dtype=np.int32), (n, 1))
        return np.sort(rng.permuted(everything, axis=1)[:, :each])
    chosen = rng.integers(n_items, size=(n, each), dtype=np.int32)
    rows = np.arange(n)
    while len(rows):  # draw repeats again; at most a quarter of the new draws are repeats too
        chosen[rows] = block = np.sort(chosen[rows])
        row, column = np.nonzero(block[:, 1:] == block[:, :-1])
        chosen[rows[row], column] = rng.integers(n_items, size=len(row))
        rows = rows[np.unique(row)]
    return chosen


def numbered(prefix: str, n: int) -> pd.Index:
    """Ids such as q1, q2, ..., qn."""
    return prefix + pd.RangeIndex(1, n + 1).astype("int64[pyarrow]").astype("str")


def require_counts(least: int, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < least:
            raise DataError(f"{name} must be a whole number, at least {least}, not {count!r}.")
