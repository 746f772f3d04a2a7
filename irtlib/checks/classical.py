"""Statistics that need no model: proportions, raw scores, item-rest correlations, reliability."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading import read_responses

HALF_RELIABLE = 10  # about this many answers make a score half signal and half noise


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> np.ndarray:
    """top / bottom, and `otherwise` where bottom is not positive."""
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)


def tally(data: Responses, by: str) -> pd.DataFrame:
    """The answers of each "student" or "question", added up. A right answer is one point."""
    position, ids = getattr(data, by), getattr(data, f"{by}_ids")
    n = np.bincount(position, minlength=len(ids))
    points = np.bincount(position, data.correct, len(ids))
    if data.out_of is None:
        right = points = points.astype(np.int64)
        out_of: np.ndarray = n
    else:
        most = data.out_of[data.question]
        right = np.bincount(position[data.correct == most], minlength=len(ids))
        points, out_of = points.round(9), np.bincount(position, most, len(ids)).round(9)
    columns = {"n": n, "right": right, "proportion": ratio(points, out_of)}
    return pd.DataFrame(columns | {"points": points, "out_of": out_of}, index=ids)


def _public(table: pd.DataFrame, data: Responses) -> pd.DataFrame:
    return table.drop(columns=["points", "out_of"]) if data.out_of is None else table


def raw_scores(responses: Any) -> pd.DataFrame:
    """Each student's number of answers ``n``, number ``right`` and ``proportion`` right.

    With points there are also ``points`` and ``out_of``. The proportion is then their ratio, and
    ``right`` counts full marks.

    Parameters
    ----------
    responses : Responses, DataFrame or path

    Returns
    -------
    DataFrame
        By student.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.checks.raw_scores([[1, 0], [None, 1]]).to_dict("list")
    {'n': [2, 1], 'right': [1, 1], 'proportion': [0.5, 1.0]}
    """
    data = read_responses(responses)
    return _public(tally(data, "student"), data)


def rest_scores(data: Responses) -> tuple[np.ndarray, np.ndarray]:
    """For each answer, its student's score on the other questions, and that score's weight.

    Each of the other answers counts by how far it lies above its question's proportion right, so
    that a student who met hard questions is not marked down. When everyone answers everything,
    this is the plain proportion right on the rest, and all weights are equal.
    """
    questions = tally(data, "question")
    n, points, out_of = (questions[name].to_numpy() for name in ("n", "points", "out_of"))
    surprise = data.correct - ratio(points, n)[data.question]
    others = np.bincount(data.student)[data.student] - 1
    if data.out_of is None:
        at_stake = others
    else:
        most = data.out_of[data.question]
        at_stake = np.bincount(data.student, most)[data.student] - most
    above = ratio(np.bincount(data.student, surprise)[data.student] - surprise, at_stake, 0.0)
    typical = ratio(points.sum() - points, out_of.sum() - out_of, 0.0)
    return typical[data.question] + above, others / (others + HALF_RELIABLE)


def item_statistics(responses: Any) -> pd.DataFrame:
    """Each question's ``n``, number ``right``, ``proportion`` right and ``item_rest`` correlation.

    The item-rest correlation is Pearson's, between the answer and the student's score on the
    other questions. On a sparse log that score allows for which questions the student met, and
    students with few other answers count for less. It is NaN if either side does not vary.
    Points are added up as in :func:`raw_scores`.

    Parameters
    ----------
    responses : Responses, DataFrame or path

    Returns
    -------
    DataFrame
        By question.

    Examples
    --------
    >>> import irtlib
    >>> table = irtlib.checks.item_statistics(irtlib.datasets.load("lsat7"))
    >>> table["item_rest"].round(2).tolist()
    [0.25, 0.25, 0.31, 0.22, 0.17]
    """
    data = read_responses(responses)
    rest, weight = rest_scores(data)
    size = len(data.question_ids)
    total = np.bincount(data.question, weight, size)

    def mean(values: np.ndarray) -> np.ndarray:
        return ratio(np.bincount(data.question, weight * values, size), total, 0.0)

    y, x = (values - mean(values)[data.question] for values in (data.correct, rest))
    spread = np.sqrt(mean(y * y) * mean(x * x))
    item_rest = ratio(mean(x * y), np.where(spread > 1e-12, spread, 0))
    return _public(tally(data, "question"), data).assign(item_rest=item_rest)


def distractors(responses: Any) -> pd.DataFrame:
    """Who chose each option, for responses that were scored by a key.

    Parameters
    ----------
    responses : Responses
        Read with ``key=``.

    Returns
    -------
    DataFrame
        By question_id and choice: whether it is the ``key``, the ``n`` and ``share`` of students
        who chose it, and their mean proportion right on the ``rest`` of the test.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.read_responses([["A", "C"], ["A", "D"], ["B", "D"]], key="AC")
    >>> irtlib.checks.distractors(responses).loc["0", "n"].to_dict()
    {'A': 2, 'B': 1}
    """
    data = read_responses(responses)
    if "choice" not in data.extra:
        raise DataError("These responses hold no chosen options. Read them with an answer key.")
    answers = pd.DataFrame(
        {
            "question_id": pd.Categorical.from_codes(data.question, data.question_ids),
            "choice": data.extra["choice"].astype("str").fillna(""),
            "key": data.correct == (1 if data.out_of is None else data.out_of[data.question]),
            "rest": rest_scores(data)[0],
        }
    )
    table = answers.groupby(["question_id", "choice"]).agg(
        key=("key", "any"), n=("key", "size"), rest=("rest", "mean")
    )
    table.insert(2, "share", table["n"] / table["n"].groupby("question_id").transform("sum"))
    return table


def alpha(responses: Any) -> float:
    """Cronbach's alpha of the raw score; NaN unless all took the same questions.

    Parameters
    ----------
    responses : Responses, DataFrame or path

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.checks.alpha(irtlib.datasets.load("lsat7")), 2)
    0.45
    """
    data = read_responses(responses)
    n, points = np.bincount(data.student), data.correct.astype(float)
    totals = np.bincount(data.student, points)[n > 0]
    k = np.count_nonzero(np.bincount(data.question))
    if k < 2 or (n[n > 0] != k).any() or not totals.var() > 1e-12:
        return np.nan
    means = np.bincount(data.question, points) / len(totals)
    of_questions = points @ points / len(totals) - means @ means  # the sum of their variances
    return float(k / (k - 1) * (1 - of_questions / totals.var()))


def reliability(students: pd.DataFrame) -> float:
    """The share of the variance of ability that the EAP estimates recover.

    Var(θ) = Var(EAP) + mean(se²), by the law of total variance; this is the first term's
    share.

    Parameters
    ----------
    students : DataFrame
        ``fit.students``, with ``theta``, ``se`` and ``n``. Those with no answers are left out.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> round(irtlib.checks.reliability(fit.students), 2)
    0.45
    """
    seen = students[students["n"] > 0]
    signal = seen["theta"].var(ddof=0)
    return float(signal / (signal + (seen["se"] ** 2).mean()))
