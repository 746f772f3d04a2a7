"""Run the loop over many examinees, block by block and on many cores."""

from typing import Any

import joblib
import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat.answers import Recorded, Simulated, recorded, simulated
from irtlib.cat.design import Design
from irtlib.cat.loop import NO_ITEM, REASONS, Loop
from irtlib.cat.result import Columns, Record, Result
from irtlib.cat.state import State
from irtlib.core import limits
from irtlib.reading import read_responses

BLOCK_CELLS = 2**19  # examinees x items in one block: its tables stay in the processor's cache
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
    bank : ItemBank or DiagnosticBank
        The items to choose from.
    design : Design
        How to select, estimate and stop.
    truth : array, Series or DataFrame
        Abilities [N], or 0/1 profiles [N, K]. A pandas index gives the ids; else s1, s2, ...
    seed : int
        Under one seed, an examinee gives the same answer to an item whatever the design.
    true_bank : ItemBank or DiagnosticBank, optional
        The parameters by which examinees answer, if not those that the test believes.
    n_jobs : int, optional
        The number of joblib workers; it never changes the result. By default a large study uses
        all cores, and a small one follows ``joblib.parallel_config``, or else runs in place.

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
    loop = Loop(bank, design)
    return run(loop, *simulated(bank, truth, true_bank), seed, n_jobs)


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
    loop, responses = Loop(bank, design), read_responses(responses)
    return run(loop, responses.student_ids, recorded(bank, responses), seed, n_jobs)


def run(
    loop: Loop, ids: pd.Index, source: Simulated | Recorded, seed: int, n_jobs: int | None
) -> Result:
    """Share the examinees among the workers, and gather their records in order."""
    n_steps = len(ids) * loop.model.length
    limits.check("test steps (examinees x max_items)", n_steps, limits.TABLE_CELLS)
    if n_jobs is None and n_steps * loop.n_items > WORTH_WORKERS:
        n_jobs = -1
    size, workers = len(ids), joblib.effective_n_jobs(n_jobs)
    if workers > 1:  # a share is copied on its way back, so a large one costs memory
        size = min(-(-size // workers), max(SHARE_STEPS // loop.model.length, 1))
    shares = joblib.Parallel(n_jobs)(
        joblib.delayed(_run_share)(loop.bank, loop.design, source[first : first + size], seed)
        for first in range(0, len(ids), size)
    )
    return Result(loop.bank, ids, [record for share in shares for record in share])


def _run_share(bank: Bank, design: Design, source: Simulated | Recorded, seed: int) -> list[Record]:
    loop = Loop(bank, design)  # its own, since lookup tables fill as they are used
    size = max(BLOCK_CELLS // max(loop.n_items, len(loop.model.states), 256), 1)
    firsts = range(0, len(source.examinees), size)
    return [_run_block(loop, source[first : first + size], seed) for first in firsts]


def _run_block(loop: Loop, source: Simulated | Recorded, seed: int) -> Record:
    state = loop.start(seed, source.examinees, source.offered())
    n, first = len(state), source.examinees[0]
    examinees: Columns = {}
    steps: Columns = {}

    def write(table: Columns, shape: tuple, where: Any, columns: Columns) -> None:
        for name, values in columns.items():
            if name not in table:
                table[name] = np.empty(shape, values.dtype)
            table[name][where] = values

    def dismiss(state: State, reasons: np.ndarray) -> State:
        """Record those who stop, and return the rest."""
        if not reasons.any():
            return state
        who = reasons > 0
        leaving = state if who.all() else state.take(who)
        ending = {"length": np.full(len(leaving), state.step), "reason": reasons[who]}
        write(examinees, (n,), leaving.examinee - first, loop.model.final(leaving) | ending)
        return state.take(~who)

    # Fixes the columns, even if no one in the block has anything to answer.
    blank = {"item": np.zeros(n, np.int32), "correct": np.zeros(n, np.int8)}
    write(steps, (loop.model.length, n), 0, blank | loop.model.interim(state))
    while len(state):
        items = loop.select(state)
        state = dismiss(state, (items == NO_ITEM) * REASONS.index("bank_empty"))
        if len(state):
            rows, items = state.examinee - first, items[items != NO_ITEM]
            correct = source.answer(state, rows, items)
            loop.update(state, items, correct)
            step = {"item": items, "correct": correct} | loop.model.interim(state)
            write(steps, (), (state.step - 1, rows), step)
            state = dismiss(state, loop.stop(state))
    taken = np.arange(loop.model.length) < examinees["length"][:, None]
    return Record(examinees, {name: table.T[taken] for name, table in steps.items()})
