"""Run the loop over many examinees, whose answers are simulated or read from a log."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.banks.bank import Bank
from irtlib.cat import draws
from irtlib.cat.constraints import NO_ITEM, plan_pilot
from irtlib.cat.design import Design
from irtlib.cat.estimators import Columns, kind_of
from irtlib.cat.loop import REASONS, Loop, find_items
from irtlib.cat.result import Record, Result
from irtlib.cat.state import State
from irtlib.core import limits
from irtlib.core.answers import match_in_order
from irtlib.core.errors import DataError, some, warn
from irtlib.core.parallel import cores, map_parts, slices
from irtlib.core.responses import Responses

BLOCK_CELLS = 2**22  # examinees x items x scores in one block: in smaller ones, threads queue
SHARE_STEPS = 1_500_000  # examinees x length that a worker takes at a time
WORTH_WORKERS = 2e9  # examinees x length x items: a few seconds, more than workers take to start


def simulate(
    bank: Bank,
    design: Design,
    truth: Any,
    seed: int = 0,
    *,
    true_bank: Bank | None = None,
    n_jobs: int | None = None,
) -> Result:
    """Give an adaptive test to simulated examinees. See "Maximum information".

    Parameters
    ----------
    bank : ItemBank, MultidimensionalBank or DiagnosticBank
        The items to choose from.
    design : Design
        How to select, estimate and stop.
    truth : array, Series or DataFrame
        Abilities [N] or [N, K], or 0/1 profiles [N, K]. A pandas index gives the ids, which are
        otherwise s1, s2, ...
    seed : int
        Under one seed, an examinee gives the same answer to an item whatever the design.
    true_bank : bank, optional
        The parameters by which examinees answer, if not those that the test believes. It must
        hold any pilot questions too. `truth` is in its terms, which may have other dimensions.
    n_jobs : int, optional
        The number of joblib workers; it never changes the result. By default a large study uses
        all cores, and a small one follows ``joblib.parallel_config``, or else runs in threads.

    Returns
    -------
    :class:`Result`

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> design = irtlib.cat.Design(max_items=30, stop_se=0.35)
    >>> result = irtlib.cat.simulate(bank, design, truth=[-1.0, 0.0, 2.0])
    >>> result.examinees.round(1)  # doctest: +NORMALIZE_WHITESPACE
                theta   se  length reason
    student_id
    s1           -0.4  0.3      11     se
    s2            0.3  0.3      13     se
    s3            1.4  0.3      17     se
    """
    loop = Loop(bank, design).check()
    return run(loop, *simulated(loop, truth, true_bank), seed, n_jobs)


def replay(
    bank: Bank, design: Design, responses: Any, seed: int = 0, *, n_jobs: int | None = None
) -> Result:
    """Give an adaptive test to students in a log, offering only the items that each answered.

    A student who has too few answers in a content area falls short of its lower bound.

    Parameters
    ----------
    bank, design, seed, n_jobs
        As for :func:`simulate`.
    responses : Responses, DataFrame or path
        The log. Answers to questions that are not in the bank are left out, with a warning.

    Returns
    -------
    :class:`Result`

    Examples
    --------
    Ten of a real test's 28 questions give nearly the scores of the whole:

    >>> import irtlib
    >>> ecpe = irtlib.datasets.load("ecpe")
    >>> fit = irtlib.TwoPL().fit(ecpe)
    >>> short = irtlib.cat.replay(fit.bank, irtlib.cat.Design(max_items=10), ecpe)
    >>> print(f"{short.examinees['theta'].corr(fit.students['theta']):.2f}")
    0.93
    """
    loop, responses = Loop(bank, design).check(), bank.read(responses)
    return run(loop, responses.student_ids, recorded(loop, responses), seed, n_jobs)


@dataclass
class Simulated:
    """Examinees who answer at random, by their true ability or profile."""

    examinees: np.ndarray
    truth: np.ndarray
    bank: Bank  # the true one
    item: np.ndarray  # where it keeps each of the test's questions

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, examinees=self.examinees[rows], truth=self.truth[rows])

    def offered(self, questions: slice) -> None:
        return None

    def points(self, keys: np.ndarray, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        j = self.item[items]
        luck = draws.uniform(keys, draws.Purpose.ANSWER, j)
        return self.bank.points[self.bank.draw(self.truth[rows], j, luck), j]


@dataclass
class Recorded:
    """Students who answer as they did in a log."""

    examinees: np.ndarray
    table: Any  # sparse [student, question]: the number of the answer in `earned`, from 1
    earned: np.ndarray

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, examinees=self.examinees[rows], table=self.table[rows])

    def offered(self, questions: slice) -> np.ndarray:
        return self.table.astype(bool).toarray()[:, questions]

    def points(self, keys: np.ndarray, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.earned[self.table[rows, items] - 1]


def simulated(loop: Loop, truth: Any, true_bank: Bank | None) -> tuple[pd.Index, Simulated]:
    """The examinees' ids and their answers, from checked truth."""
    if true_bank is None and loop.design.pilot:
        raise DataError("To simulate pilot questions, give a true_bank that holds them too.")
    bank = loop.bank if true_bank is None else true_bank
    kind_of(bank)  # refuses what is no bank
    if getattr(bank, "attributes", None) != getattr(loop.bank, "attributes", None):
        raise DataError("true_bank must be of the same kind as bank, with the same attributes.")
    item = find_items(bank.question_ids, loop.question_ids, "the test", "true_bank")
    true_points = bank.points[:, item[: loop.n_items]]
    if not loop.has_points and not np.isin(np.nan_to_num(true_points), (0, 1)).all():
        raise DataError("true_bank gives points where the test's bank has right or wrong.")
    values = bank.read_truth(truth)
    if not len(values):
        raise DataError("truth is empty: there are no examinees.")
    if isinstance(truth, pd.Series | pd.DataFrame):
        ids = truth.index.astype(str)
    else:
        ids = "s" + pd.RangeIndex(1, len(values) + 1).astype(str)
    return ids.rename("student_id"), Simulated(np.arange(len(ids)), values, bank, item)


def recorded(loop: Loop, responses: Responses) -> Recorded:
    """Each student's first answer to each of the test's questions."""
    where = loop.question_ids.get_indexer(responses.question_ids)
    if (where < 0).any() and match_in_order(responses.question_ids, loop.question_ids):
        where = np.arange(len(where))
    item = where[responses.question]
    if (item < 0).all():
        raise DataError(f"None of the questions is in the bank: {some(responses.question_ids)}.")
    if (item < 0).any():
        warn(
            f"{(item < 0).sum():,} answers are left out, as their questions are not in the bank: "
            f"{some(responses.question_ids[where < 0])}."
        )
    shape = len(responses.student_ids), len(loop.question_ids)
    pair = pd.Index(responses.student.astype(np.int64) * (shape[1] + 1) + item)
    keep = np.flatnonzero((item >= 0) & ~pair.duplicated())
    number, earned = pd.factorize(responses.correct[keep])
    entries = number.astype(np.int32) + 1, (responses.student[keep], item[keep])
    return Recorded(np.arange(shape[0]), sparse.csr_array(entries, shape=shape), earned)


def run(
    loop: Loop, ids: pd.Index, source: Simulated | Recorded, seed: int, n_jobs: int | None
) -> Result:
    """Share the examinees among the workers, and gather their records in order."""
    n_steps = len(ids) * loop.length
    limits.check("test steps (examinees x max_items)", n_steps, limits.TABLE_CELLS)
    if n_jobs is None and n_steps * loop.n_items > WORTH_WORKERS:
        n_jobs = -1
    work = partial(_run_share, loop.bank, loop.design, seed)

    def shared_out(size: int) -> list[Simulated | Recorded]:
        return [source[first : first + size] for first in range(0, len(ids), size)]

    if (workers := joblib.effective_n_jobs(n_jobs)) > 1:
        # A share is copied on its way back, so a large one costs memory.
        size = min(-(-len(ids) // workers), max(SHARE_STEPS // loop.length, 1))
        shares = joblib.Parallel(n_jobs)(map(joblib.delayed(work), shared_out(size)))
    elif n_jobs or callable(loop.design.select) or loop.design.stop:  # may not be safe in threads
        shares = [work(source)]
    else:
        with cores.borrowed() as threads:
            size = max(-(-len(ids) // threads), _block_size(loop))
            shares = list(map_parts(work, shared_out(size)))
    return Result(loop, ids, [record for share in shares for record in share])


def _block_size(loop: Loop) -> int:
    widest = max(len(loop.question_ids), loop.estimator.width, 256)
    return max(BLOCK_CELLS // widest // len(loop.bank.points), 1)


def _run_share(bank: Bank, design: Design, seed: int, source: Simulated | Recorded) -> list[Record]:
    loop = Loop(bank, design)  # its own, since lookup tables fill as they are used
    blocks = slices(0, len(source.examinees), _block_size(loop))
    return [_run_block(loop, source[rows], seed) for rows in blocks]


def _run_block(loop: Loop, source: Simulated | Recorded, seed: int) -> Record:
    state = loop.start(seed, source.examinees, source.offered(slice(loop.n_items)))
    n, first, estimator = len(state), source.examinees[0], loop.estimator
    before = estimator.interim(state)
    ending = {"length": np.zeros(n, int), "reason": np.zeros(n, np.int8)}
    answer = {"item": np.zeros(n, np.int32), "correct": np.zeros(n, state.answers.dtype)}
    examinees = {name: np.empty_like(x) for name, x in (before | ending).items()}
    steps = {name: np.empty((loop.length, n), x.dtype) for name, x in (answer | before).items()}

    def dismiss(state: State, reasons: np.ndarray) -> State:
        """Record those who stop, and return the rest."""
        if not reasons.any():
            return state
        who = reasons > 0
        leaving = state if who.all() else state.take(who)
        ending = {"length": state.step, "reason": reasons[who]}
        for name, values in (estimator.final(leaving) | ending).items():
            examinees[name][leaving.examinee - first] = values
        return state.take(~who)

    while len(state):
        items = loop.select(state)
        state = dismiss(state, (items == NO_ITEM) * REASONS.index("bank_empty"))
        if len(state):
            rows, items = state.examinee - first, items[items != NO_ITEM]
            answer = {"item": items, "correct": source.points(state.keys, rows, items)}
            loop.update(state, items, answer["correct"])
            for name, values in (answer | estimator.interim(state)).items():
                steps[name][state.step - 1, rows] = values
            state = dismiss(state, loop.stop(state))
    taken = np.arange(loop.length) < examinees["length"][:, None]
    pilot = _pilot_answers(loop, source, seed) if loop.design.pilot else {}
    return Record(before, examinees, {name: x.T[taken] for name, x in steps.items()}, pilot)


def _pilot_answers(loop: Loop, source: Simulated | Recorded, seed: int) -> Columns:
    """Pilot questions change nothing in the test, so they can all be answered afterwards."""
    offered = source.offered(slice(loop.n_items, None))
    if offered is None:
        offered = np.ones((len(source.examinees), len(loop.question_ids) - loop.n_items), bool)
    questions, after = plan_pilot(loop.design, loop.length, seed, source.examinees, offered)
    asked = questions != NO_ITEM
    rows, items = np.nonzero(asked)[0], loop.n_items + questions[asked]
    keys = draws.examinee_keys(seed, source.examinees[rows])
    points = source.points(keys, rows, items) if len(rows) else np.zeros(0)
    return {
        "examinee": source.examinees[rows],
        "after": after[asked],
        "item": items,
        "points": points,
    }
