"""Turn the dynamic model's trained parameters into a fit."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.banks.belief import chance
from irtlib.core.flags import count_flags, join_flags
from irtlib.core.responses import Responses
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.review import review
from irtlib.populations.population import Population
from irtlib.sparse.dynamic.fit import DynamicFit
from irtlib.sparse.dynamic.layout import Layout
from irtlib.sparse.dynamic.memory import Memory, keys_of
from irtlib.sparse.dynamic.practice import MEASURES
from irtlib.sparse.dynamic.task import Task
from irtlib.sparse.dynamic.terms import Item, gain
from irtlib.sparse.dynamic.tracker import Record, Tracker
from irtlib.sparse.posterior import Normals

SUMMARY_ANSWERS = 200_000  # enough for the three digits of a learning rate
FLAT = 0.005  # per answer. Slowing down alone takes this much noise out of the loss.
FEWEST_STEPS = 50  # in fewer, the scales cannot move far from their first values


def make_fit(task: Task, parameters: dict[str, np.ndarray], history: pd.DataFrame) -> DynamicFit:
    parameters = {name: value.copy() for name, value in parameters.items()}  # training goes on
    layout, x = task.layout, task.x
    item, w = posterior(parameters, x, task.block)
    fit = DynamicFit(
        model="Dynamic",
        items=question_table(layout, item, task.log),
        students=pd.DataFrame(index=task.log.student_ids[:0]),
        history=history,
        converged=has_settled(history["loss"].to_numpy()),
        learning=learning_rates(
            Tracker(layout, item, w, np.exp(parameters["log_rate"])), task.record
        ),
        time_unit=task.time_unit,
        question_ids=task.question_ids,
        topics=task.topics,
        layout=layout,
        item=item,
        w=w,
        parameters=parameters,
        features=[x.data, x.indices, x.indptr, task.block],
        memory=vars(Memory.nobody(layout)),
    )
    return fit.with_answers(task.log)


def has_settled(loss: np.ndarray) -> bool:
    """Whether the last fifth of the steps were no better than the fifth before, within noise."""
    fifth = len(loss) // 5
    if fifth < FEWEST_STEPS // 5:
        return False
    before, last = loss[-2 * fifth :].reshape(2, fifth)
    return bool(before.mean() - last.mean() < FLAT + 3 * np.sqrt(2 * last.var() / fifth))


def posterior(
    parameters: dict[str, np.ndarray], x: sparse.csr_array, block: np.ndarray
) -> tuple[Normals, np.ndarray]:
    """The questions' means and variances, with a last row for unseen ones, and the mean of w."""

    def unknown(site: str, tau: np.ndarray) -> Normals:
        mean, log_sd = parameters[f"q_{site}"]
        return Normals(mean * tau, (np.exp(log_sd) * tau) ** 2)

    H = unknown("H", np.exp(parameters["log_tau"])[block])
    mean, var = parameters["mu"] + x @ H.mean, x.power(2) @ H.var
    # An unseen question is like one drawn at random from the others.
    mean[-1], var[-1] = mean[:-1].mean(axis=0), var[:-1].mean(axis=0) + mean[:-1].var(axis=0)
    tau_w = np.exp(parameters["log_tau_w"]).repeat(MEASURES, axis=0)
    return Normals(mean, var), unknown("w", tau_w).mean


def question_table(layout: Layout, item: Normals, log: Responses) -> pd.DataFrame:
    """Each question's a and b along the mean of the shared loadings, before any practice."""
    n = np.bincount(log.question, minlength=len(log.question_ids))
    right = np.bincount(log.question, log.correct, len(n))
    mean, var = (Item.of(table[: len(n)].astype(float)) for table in item)
    general = mean.delta.mean(axis=0) * (layout.slot_of_part == 0)
    general /= np.linalg.norm(general)
    a, a_var = mean.delta @ general, var.delta @ general**2
    b = mean.beta / a
    b_se = np.sqrt(var.beta + b**2 * a_var) / np.abs(a)  # by the delta method
    # Averaging over the other parts flattens the curve.
    others = ((mean.delta * layout.share[: len(n), layout.slot_of_part]) ** 2).sum(axis=1) - a**2
    k = chance(0, others)[1]
    flag = join_flags(count_flags(n, right, n - right))
    a_se = np.maximum(k * np.sqrt(a_var), _static_slope_errors(k * a, b, log))
    columns = {"a": k * a, "b": b, "a_se": a_se, "b_se": b_se, "n": n, "flag": flag}
    return pd.DataFrame(columns, log.question_ids)


def _static_slope_errors(a: np.ndarray, b: np.ndarray, log: Responses) -> np.ndarray:
    """As if abilities stood still. The guide's own errors hide how much the slopes differ."""
    rows = np.column_stack([a, -a * b])
    centre, spread = np.append(rows.mean(axis=0), 0), np.append(rows.std(axis=0) + 1e-3, 1)
    with warnings.catch_warnings(action="ignore"):  # they are about flags, which are not used
        covariance, _ = review(log, rows, 0 * rows, ItemPrior(centre, spread), Population())
    return np.sqrt(covariance[:, 0, 0])


def learning_rates(tracker: Tracker, record: Record) -> pd.Series:
    """Regress the fitted gain, in units of ability, on log(1 + earlier attempts) at each level."""
    layout, item, w, _ = tracker
    every = -(-len(record.y) // SUMMARY_ANSWERS)
    student = np.cumsum(np.diff(record.student, prepend=record.student[0]) != 0)
    record = record._replace(student=student // every).take(student % every == 0)
    keys = keys_of(record.student, layout.subject[record.question])
    memory = Memory.nobody(layout).with_room(layout, record.student[-1] + 1, keys)
    _, context = memory.meet(layout, *record)
    asked = Item.of(item.mean[record.question])
    ability_sd = np.linalg.norm(tracker.lasting_loadings()[record.question, :-1], axis=1).mean()
    design = np.column_stack([context.practice[:, ::MEASURES], np.ones(len(record.y))])
    slopes = np.linalg.lstsq(design, gain(asked, context, w) / ability_sd)[0][:-1]
    return pd.Series(slopes, pd.Index(layout.levels, name="attempts at"), name="learning rate")
