"""Follow students through a log on a bank's grid of states, one answer at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank, at_scores
from irtlib.banks.scoring import normalize
from irtlib.core.parallel import slices
from irtlib.core.responses import Responses
from irtlib.core.sequence import lock_step, only_questions, with_newcomers

if TYPE_CHECKING:
    from irtlib.em.ability.fit import LogisticFit
    from irtlib.em.diagnosis.fit import DiagnosticFit

CELLS = 2**16  # of the posteriors that advance together, within the processor's cache
# The grid must not depend on the log, or a later answer could change an earlier prediction. This
# one resolves 1,000 answers, after which finer knowledge of ability hardly moves a prediction.
RESOLVED_ANSWERS = 1000
STANDARD_NODES = np.linspace(-10, 10, 201)


def before_each_answer(
    bank: Bank, log: Responses, summarize: Callable[..., np.ndarray], width: int
) -> np.ndarray:
    """summarize(posteriors, states, items) for each row, given its student's earlier rows."""
    states, log_prior = bank.grid(RESOLVED_ANSWERS)
    item = bank.question_ids.get_indexer(log.question_ids)[log.question]
    scores = np.zeros(len(log), float if bank.has_points else np.int8)
    scores[item >= 0] = bank.match(only_questions(log, bank.question_ids))[0].correct
    used, column = np.unique(item, return_inverse=True)
    table = bank.log_table(states, used.clip(0))
    table[:, used < 0] = 0  # an unseen question says nothing of the student

    summaries = np.empty((len(log), width))
    for students, steps in lock_step(log, CELLS // len(states)):
        log_joint = np.tile(log_prior, (len(students), 1))
        for rows in steps:
            log_joint = log_joint[: len(rows)]
            summaries[rows] = summarize(normalize(log_joint.copy())[0], states, item[rows])
            log_joint += at_scores(table[:, column[rows]], scores[rows, None])
    return summaries


def follow_ability(fit: "LogisticFit", log: Responses) -> np.ndarray:
    """Rescore before each answer, and let the fit predict from that score."""
    scores = before_each_answer(fit.scoring_bank, log, lambda p, nodes, _: _moments(p, nodes), 2)
    question = fit.items.index.get_indexer(log.question_ids)[log.question]
    rescored = replace(fit, students=pd.DataFrame(scores, columns=["theta", "se"]))
    return rescored._predict(np.arange(len(log)), question)


def follow_profile(fit: "DiagnosticFit", log: Responses) -> np.ndarray:
    success = np.vstack([fit.bank.table, fit.bank.table.mean(axis=0)])

    def predict(posterior: np.ndarray, _: np.ndarray, item: np.ndarray) -> np.ndarray:
        return np.vecdot(posterior, success[item])[:, None]

    return before_each_answer(fit.bank, log, predict, 1)[:, 0]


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
    students: pd.DataFrame, bank: Bank, log: Responses, score: Callable[[Responses], pd.DataFrame]
) -> pd.DataFrame:
    """Rescore known students with N(theta, se^2) as their prior, and `score` the new ones."""
    log = only_questions(log, bank.question_ids)
    table, (new, items) = score(log), bank.match(log)
    known = table.index.isin(students.index)
    old = students.loc[table.index[known]]
    rows = np.flatnonzero(known[log.student])
    rows = rows[np.argsort(log.student[rows], stable=True)]
    student = (known.cumsum() - 1)[log.student[rows]]
    mean, sd = old[["theta", "se"]].to_numpy().T

    moments = np.empty((len(old), 2))
    for block in slices(0, len(old), CELLS // len(STANDARD_NODES)):
        nodes = mean[block, None] + sd[block, None] * STANDARD_NODES
        log_joint = np.tile(-(STANDARD_NODES**2) / 2, (len(nodes), 1))
        first, last = student.searchsorted([block.start, block.stop])
        for part in slices(first, last, CELLS // len(STANDARD_NODES)):
            i, at = student[part] - block.start, rows[part, None]
            added = bank.log_likelihood(nodes[i], items[new.question[at]], new.correct[at])
            np.add.at(log_joint, i, added)
        moments[block] = _moments(normalize(log_joint)[0], nodes)
    table.loc[known, ["theta", "se"]] = moments
    table.loc[known, "n"] += old["n"]
    return _replace_rows(students, table, with_newcomers(students.index, log)[0])


def _moments(posterior: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The mean and SD of each row."""
    mean = np.vecdot(posterior, nodes)
    variance = np.vecdot(posterior, nodes**2) - mean**2
    return np.column_stack([mean, np.sqrt(np.maximum(variance, 1e-12))])


def _replace_rows(old: pd.DataFrame, new: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    return pd.concat([old[~old.index.isin(new.index)], new]).reindex(ids)
