"""Follow students through a log with the Gaussian belief, under a model in which nobody learns."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from irtlib.banks.belief import Belief
from irtlib.banks.item_bank import ItemBank
from irtlib.core.responses import Responses
from irtlib.core.sequence import lock_step, only_questions, with_newcomers
from irtlib.em.sequential import add_to_abilities
from irtlib.information import mean_sigmoid
from irtlib.populations.scores import score_in
from irtlib.sparse.posterior import Normals, with_prior

if TYPE_CHECKING:
    from irtlib.sparse.fit import SparseFit

CELLS = 2**16  # of the covariances that advance together, within the processor's cache


def follow(fit: "SparseFit", log: Responses, start: Normals) -> tuple[np.ndarray, Normals]:
    """P(correct) of each row given its student's earlier rows, and their abilities at the end."""
    question = fit.question_ids.get_indexer(log.question_ids)[log.question]
    z, v = np.empty((2, len(log)))
    end = Normals(start.mean.astype(float), start.var.astype(float))
    for students, steps in lock_step(log, CELLS // fit.dims**2):
        everyone = Belief(end.mean[students], end.var[students, None] * np.eye(fit.dims))
        for rows in steps:
            belief, item = everyone.take(slice(len(rows))), fit.item.take(question[rows])
            beta, delta = item.mean[:, 0], item.mean[:, 1:]
            # Doubt about the loadings blurs the logit as doubt about the intercept does.
            squares = belief.mean**2 + belief.cov.diagonal(axis1=1, axis2=2)
            beta_var = item.var[:, 0] + np.vecdot(item.var[:, 1:], squares)
            z[rows], v[rows] = belief.logit(delta, beta, beta_var)
            belief.mean[:], belief.cov[:] = belief.update(delta, beta, log.correct[rows], beta_var)
        end.mean[students] = everyone.mean
        end.var[students] = everyone.cov.diagonal(axis1=1, axis2=2)
    return mean_sigmoid(z, v), end


def follow_newcomers(fit: "SparseFit", log: Responses) -> np.ndarray:
    return follow(fit, log, fit.theta.take(np.full(len(log.student_ids), -1)))[0]


def add_answers(
    fit: "SparseFit", log: Responses, curves: pd.DataFrame
) -> tuple[pd.DataFrame, Normals]:
    """The table of students and their abilities. `curves` has each question's general a and b."""
    log, bank = only_questions(log, fit.question_ids), ItemBank(curves[["a", "b"]])
    ids, place = with_newcomers(fit.students.index, log)
    score = partial(score_in, fit.population, bank, method="eap")
    general = add_to_abilities(fit.students[["theta", "se", "n"]], bank, log, score)
    if fit.dims == 1:
        return general, with_prior(Normals(general[["theta"]].values, general[["se"]].values ** 2))
    theta = fit.theta.take(fit.students.index.get_indexer(ids))
    theta.mean[place], theta.var[place] = follow(fit, log, theta.take(place))[1]
    for d in range(1, fit.dims):
        general[f"theta_{d + 1}"], general[f"se_{d + 1}"] = theta.mean[:, d], theta.var[:, d] ** 0.5
    return general, with_prior(theta)
