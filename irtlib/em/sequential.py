"""Follow students through a log on a bank's grid of states, one answer at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank, Grid, at_scores
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import posterior_summary
from irtlib.core.answers import Answers
from irtlib.core.parallel import map_parts
from irtlib.core.responses import Responses
from irtlib.core.sequence import lock_step, only_questions, with_newcomers
from irtlib.populations.priors import Priors

if TYPE_CHECKING:
    from irtlib.em.ability.fit import LogisticFit
    from irtlib.em.diagnosis.fit import DiagnosticFit

CELLS = 2**16  # of the posteriors that advance together, within the processor's cache
# A grid must not depend on the log, or a later answer could change an earlier prediction. So it
# depends on how many answers came before: a student moves to a finer one after each of these
# counts. After the last, finer knowledge of ability hardly moves a prediction.
RESOLVED_ANSWERS = (16, 64, 256, 1000)


def before_each_answer(
    bank: Bank,
    log: Responses,
    summarize: Callable[..., np.ndarray],
    width: int,
    grid_for: Callable[[int], Grid],
    resolved: tuple[int, ...] = (1,),
) -> np.ndarray:
    """summarize(weights, states, items) for each row, given its student's earlier rows.

    `grid_for` gives the grid for each of the lengths of record in `resolved`.
    """
    item = bank.question_ids.get_indexer(log.question_ids)[log.question]
    scores = np.zeros(len(log), float if bank.has_points else np.int8)
    scores[item >= 0] = bank.match(only_questions(log, bank.question_ids))[0].correct
    column, used = pd.factorize(item)

    @cache
    def grid_and_table(length: int) -> tuple[Grid, np.ndarray]:
        grid = grid_for(length)
        table = bank.log_table(grid.states, used.clip(0)).astype(np.float32)  # twice as quick
        table[:, used < 0] = 0  # an unseen question says nothing of the student
        return grid, table

    summaries, starts = np.empty((len(log), width)), [0, *resolved[:-1]]

    def follow(walk: Iterator[np.ndarray]) -> None:
        steps = list(walk)
        for start, stop, length in zip(starts, [*starts[1:], None], resolved, strict=True):
            if start >= len(steps):
                break
            (states, log_prior), table = grid_and_table(length)
            log_joint = np.tile(log_prior.astype(table.dtype), (len(steps[start]), 1))
            for step, answering in enumerate(steps[:stop]):
                log_joint, rows = log_joint[: len(answering)], answering[: len(log_joint)]
                if step >= start:
                    summaries[rows] = summarize(_weights(log_joint), states, item[rows])
                if scores.dtype.kind == "f":  # a fraction counts partly as each of two scores
                    log_joint += at_scores(table[:, column[rows]], scores[rows, None])
                else:
                    log_joint += table[scores[rows], column[rows]]

    most = CELLS // len(grid_and_table(resolved[0])[0].states)
    list(map_parts(follow, [walk for _, walk in lock_step(log, most)]))
    return summaries


def _weights(log_joint: np.ndarray) -> np.ndarray:
    """Posteriors up to a factor. Each row's top is moved to 0, which keeps its digits."""
    log_joint -= log_joint.max(axis=1, keepdims=True)
    return np.exp(np.maximum(log_joint, -60)).astype(float)


def follow_ability(fit: "LogisticFit", log: Responses) -> np.ndarray:
    """Rescore before each answer, and let the fit predict from that score."""

    def moments(weights: np.ndarray, nodes: np.ndarray, _: np.ndarray) -> np.ndarray:
        sums = weights @ np.vander(nodes, 3, increasing=True)
        return sums[:, 1:] / sums[:, :1]

    bank = fit.scoring_bank
    grid_for = partial(bank.grid, repeats=True)
    mean, square = before_each_answer(bank, log, moments, 2, grid_for, RESOLVED_ANSWERS).T
    scores = pd.DataFrame({"theta": mean, "se": np.sqrt(np.maximum(square - mean**2, 1e-12))})
    question = fit.items.index.get_indexer(log.question_ids)[log.question]
    return replace(fit, students=scores)._predict(np.arange(len(log)), question)


def follow_profile(fit: "DiagnosticFit", log: Responses) -> np.ndarray:
    success = np.vstack([fit.bank.table, fit.bank.table.mean(axis=0)])

    def predict(weights: np.ndarray, _: np.ndarray, item: np.ndarray) -> np.ndarray:
        return (np.vecdot(weights, success[item]) / weights.sum(axis=1))[:, None]

    return before_each_answer(fit.bank, log, predict, 1, fit.bank.grid)[:, 0]


def add_to_profiles(fit: "DiagnosticFit", log: Responses) -> tuple[pd.DataFrame, np.ndarray]:
    """The table of students and their answers, which this fit keeps in place of posteriors."""
    new, items = fit.bank.match(only_questions(log, fit.items.index))
    ids, place = with_newcomers(fit.students.index, log)
    answered = np.hstack([fit.answered, [place[new.student], items[new.question], new.correct]])
    student, question, correct = answered[:, np.isin(answered[0], place)]
    student = pd.Index(place).get_indexer(student)
    changed = Responses(log.student_ids, fit.items.index, student, question, correct.astype("i1"))
    return _replace_rows(fit.students, fit.score(changed), ids), answered


def add_to_abilities(
    students: pd.DataFrame,
    bank: ItemBank,
    log: Responses,
    score: Callable[[Responses], pd.DataFrame],
) -> pd.DataFrame:
    """Rescore known students with N(theta, se^2) as their prior, and `score` the new ones."""
    log = only_questions(log, bank.question_ids)
    table, place = score(log), students.index.get_indexer(log.student_ids)
    known = place >= 0
    table.loc[known, ["theta", "se"]] = students[["theta", "se"]].to_numpy()[place[known]]
    if (rows := known[log.student]).any():
        new, items = bank.match(log.take(rows))
        old = students.loc[new.student_ids]
        means, sds = old[["theta", "se"]].to_numpy().T[:, None]
        priors = Priors(np.ones(1), means, sds, np.arange(len(old)))
        answers = Answers(new, n_scores=len(bank.points))
        theta, se, _ = posterior_summary(answers, bank.curves.take(items), bank.prior, priors)
        table.loc[old.index, ["theta", "se"]] = np.column_stack([theta, se])
    table.loc[known, "n"] += students["n"].to_numpy()[place[known]]
    return _replace_rows(students, table, with_newcomers(students.index, log)[0])


def _replace_rows(old: pd.DataFrame, new: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    return pd.concat([old[new.index.get_indexer(old.index) < 0], new]).reindex(ids)
