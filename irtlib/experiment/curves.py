"""Four learning curves: by training step, by amount of data, by answers seen, and by practice.

See "Splits, stopping and learning curves".
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib import metrics
from irtlib.core.errors import DataError
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.experiment.evaluation import predict_quietly, train_model
from irtlib.experiment.order import pair_codes, rank_within, time_ranks
from irtlib.reading import read_responses

Predict = Callable[[Fit, Responses, Responses], np.ndarray]

LABELS = {
    "step": "Training step",
    "training_answers": "Answers in the training set",
    "answers_seen": "Answers seen from the student",
    "opportunity": "Practice opportunity",
}
OPPORTUNITY_BINS = np.union1d(2 ** np.arange(31), 3 * 2 ** np.arange(30))  # 1, 2, 3, 4, 6, 8, 12


@dataclass(frozen=True, eq=False)
class Curve:
    """A learning curve, for one or more models.

    Attributes
    ----------
    x : str
        The name of the column along which the curve runs.
    table : DataFrame
        A row for each model and x, with the number of answers ``n`` and the measures.
    predictions : DataFrame
        What the table was computed from: model, x, student_id, question_id, correct, probability.

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> curve = irtlib.experiment.data_size_curve(irtlib.Rasch(), train, test, [0.5, 1])
    >>> curve.label
    'Answers in the training set'
    >>> irtlib.experiment.Curve.join({"a": curve, "b": curve}).table["model"].tolist()
    ['a', 'a', 'b', 'b']
    """

    x: str
    table: pd.DataFrame
    predictions: pd.DataFrame

    @property
    def label(self) -> str:
        """The x axis, in words."""
        return LABELS[self.x]

    @staticmethod
    def join(curves: "dict[str, Curve]") -> "Curve":
        """Stack curves of one kind, with their keys as the models' names."""
        tables = [curve.table.assign(model=name) for name, curve in curves.items()]
        rows = [curve.predictions.assign(model=name) for name, curve in curves.items()]
        x = next(iter(curves.values())).x
        return Curve(x, pd.concat(tables, ignore_index=True), pd.concat(rows, ignore_index=True))


def training_curve(
    model: Any,
    train: Any,
    test: Any,
    *,
    validation: Any = None,
    predict: Predict | None = None,
    **options: Any,
) -> tuple[Fit, Curve]:
    """Fit a Pyro model, and predict `test` at each checkpoint.

    Parameters
    ----------
    model : BayesianTwoPL, Factorization, Hierarchical or Dynamic
    train, test : Responses, DataFrame or path
    validation : Responses, DataFrame or path, optional
        It alone decides when to stop.
    predict : function, optional
        Called as ``predict(fit, train, test)`` in place of ``fit.predict(test)``.
    **options
        For ``model.fit``, such as ``seed``.

    Returns
    -------
    fit : Fit
    curve : Curve

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> model = irtlib.BayesianTwoPL()
    >>> fit, curve = irtlib.experiment.training_curve(model, train, test, validation=valid)
    >>> curve.table.columns.tolist()
    ['model', 'step', 'n', 'auc', 'log_loss', 'accuracy', 'brier', 'ece']
    """
    test, points = _right_or_wrong(test), []

    def checkpoint(step: int, fit: Fit) -> None:
        points.append(_point(fit, test, predict and predict(fit, train, test), step=step))

    fit = model.fit(train, validation=validation, checkpoint=checkpoint, **options)
    return fit, _quality_curve("step", points)


def data_size_curve(
    model: Any,
    train: Any,
    test: Any,
    shares: Sequence[float] = (1 / 64, 1 / 16, 1 / 4, 1),
    *,
    full_fit: Fit | None = None,
    seed: int = 0,
    predict: Predict | None = None,
    **options: Any,
) -> Curve:
    """Refit on nested random shares of the training answers, and predict the same `test`.

    Parameters
    ----------
    model
        Any unfitted model.
    train, test : Responses, DataFrame or path
    shares : sequence of float
        Each above 0 and at most 1.
    full_fit : Fit, optional
        The fit to all of `train`, which saves making it again.
    seed : int
        One seed gives one result.
    predict : function, optional
        Called as ``predict(fit, train, test)`` in place of ``fit.predict(test)``.
    **options
        For the fit of a Pyro model, such as ``validation``.

    Returns
    -------
    Curve

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> curve = irtlib.experiment.data_size_curve(irtlib.Rasch(), train, test, [0.25, 1])
    >>> curve.table[["training_answers", "log_loss"]].round(2)
       training_answers  log_loss
    0              1000      0.53
    1              4000      0.52
    """
    train, test = _right_or_wrong(train), _right_or_wrong(test)
    if not len(shares) or not all(0 < share <= 1 for share in shares):
        raise DataError(f"shares must be above 0 and at most 1, not {shares}.")
    order = np.random.default_rng([seed, 2]).permutation(len(train))
    points = []
    for size in np.unique(np.ceil(np.multiply(shares, len(train))).astype(int)):
        part = train.take(np.sort(order[:size]))
        if size == len(train) and full_fit is not None:
            fit = full_fit
        else:
            fit = train_model(model, part, seed=seed, **options)
        points.append(
            _point(fit, test, predict and predict(fit, part, test), training_answers=size)
        )
    return _quality_curve("training_answers", points)


def answers_seen_curve(
    fit: Fit, train: Any, test: Any, counts: Sequence[int] | None = None, *, seed: int = 0
) -> Curve:
    """Score each student from k answers, with the items fixed, and predict their test answers.

    A student's training answers are shown first, and test answers only when those run out; each
    in order of time, or at random if there is no time. Every k is judged on the same answers:
    those never shown, by the students who have enough to show.

    Parameters
    ----------
    fit : Fit
    train, test : Responses, DataFrame or path
    counts : sequence of int, optional
        The values of k. By default 0, 1, 2, 4, ..., as far as most test answers allow.
    seed : int
        One seed gives one result.

    Returns
    -------
    Curve

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> fit = irtlib.Rasch().fit(train)
    >>> curve = irtlib.experiment.answers_seen_curve(fit, train, test, [0, 3])
    >>> curve.table[["answers_seen", "log_loss"]].round(2)
       answers_seen  log_loss
    0             0      0.53
    1             3      0.52
    """
    train, test = _right_or_wrong(train), _right_or_wrong(test)
    own = train.student_ids.isin(test.student_ids)[train.student]
    pool = _concatenate(train.take(own), test)
    is_test = np.arange(len(pool)) >= len(pool) - len(test)
    showable = pool.question_ids.isin(train.question_ids)[pool.question]
    when = time_ranks(pool) if "time" in pool.extra else np.zeros(len(pool))
    chance = np.random.default_rng([seed, 3]).random(len(pool))
    rank = rank_within(pool.student, np.lexsort((chance, when, is_test, ~showable)))
    available = np.bincount(pool.student, showable)[pool.student]
    if counts is None:
        reach = 0.75 * np.median(available[is_test])
        counts = [0, 1, *(k for k in (2, 4, 8, 16, 32, 64) if k <= reach)]
    if not len(counts) or min(counts) < 0:
        raise DataError(f"counts must be one or more numbers of answers, not {counts}.")

    most, pair = max(counts), pair_codes(pool.student, pool.question)
    enough = available >= most
    target = pool.take(is_test & enough & ~np.isin(pair, pair[rank < most]))
    if not len(target):
        raise DataError(f"No student has {most} answers to show and a test answer left to predict.")
    points = []
    for k in sorted(set(counts)):
        # Listing every student gives the prior to those with no answers, as all have at k = 0.
        rows = enough & (rank < k)
        answers = pool.student[rows], pool.question[rows], pool.correct[rows]
        extra = pool.extra[rows].reset_index(drop=True)
        shown = Responses(pool.student_ids, pool.question_ids, *answers, extra)
        points.append(_point(fit.with_students(shown), target, answers_seen=k))
    return _quality_curve("answers_seen", points)


def practice_curve(fit: Fit, test: Any, probability: np.ndarray | None = None) -> Curve:
    """Observed and predicted success by practice opportunity: they part if students learn.

    Parameters
    ----------
    fit : Fit
    test : Responses
        With the column that :func:`with_opportunity` adds.
    probability : array, optional
        The predictions, such as those of ``fit.predict_next``. By default, ``fit.predict(test)``.

    Returns
    -------
    Curve
        Its table pools opportunities into bins that start at 1, 2, 3, 4, 6, 8, 12, ..., and ``se``
        is the standard error of observed - predicted.

    Examples
    --------
    >>> import irtlib
    >>> log = irtlib.experiment.with_opportunity(irtlib.datasets.load("lsat7"))
    >>> train, valid, test = irtlib.split(log)
    >>> curve = irtlib.experiment.practice_curve(irtlib.Rasch().fit(train), test)
    >>> curve.table["opportunity"].tolist()
    [1, 2, 3, 4]
    """
    test = _right_or_wrong(test)
    if "opportunity" not in test.extra:
        raise DataError("No 'opportunity' column: call with_opportunity on the log, then split it.")
    opportunity = test.extra["opportunity"].to_numpy(int)
    rows = _point(fit, test, probability, opportunity=opportunity)
    start = OPPORTUNITY_BINS[OPPORTUNITY_BINS.searchsorted(opportunity, "right") - 1]
    table = [
        {
            "model": fit.model,
            "opportunity": x,
            "n": len(part),
            "observed": part["correct"].mean(),
            "predicted": part["probability"].mean(),
            "se": metrics.clustered_se(part["correct"] - part["probability"], part["student_id"]),
        }
        for x, part in rows.groupby(start)
    ]
    return Curve("opportunity", pd.DataFrame(table), rows)


def _right_or_wrong(source: Any) -> Responses:
    return read_responses(source).right_or_wrong()


def _point(fit: Fit, test: Responses, probability: Any = None, **x: Any) -> pd.DataFrame:
    probability = predict_quietly(fit, test) if probability is None else probability
    answers = replace(test, extra=pd.DataFrame(), roster=None).to_frame()
    return pd.DataFrame({"model": fit.model, **x, **answers, "probability": probability})


def _quality_curve(x: str, points: Iterable[pd.DataFrame]) -> Curve:
    predictions = pd.concat(points, ignore_index=True)
    table = [
        {"model": name, x: at, "n": len(part), **metrics.summary(part.correct, part.probability)}
        for (name, at), part in predictions.groupby(["model", x])
    ]
    return Curve(x, pd.DataFrame(table), predictions)


def _concatenate(first: Responses, second: Responses) -> Responses:
    """One log after another, with repeats kept."""
    frame = pd.concat([first.to_frame(), second.to_frame()], ignore_index=True)
    student, student_ids = frame.pop("student_id").factorize()
    question, question_ids = frame.pop("question_id").factorize()
    correct = frame.pop("correct").to_numpy(np.int8)
    return Responses(student_ids, question_ids, student, question, correct, frame)
