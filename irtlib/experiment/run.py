"""The whole experiment: split, train, evaluate and draw up the learning curves."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, IrtWarning, some
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.core.sequence import read_attempts
from irtlib.experiment import curves
from irtlib.experiment.baseline import QuestionMean
from irtlib.experiment.conclusion import compare, conclude
from irtlib.experiment.curves import Curve
from irtlib.experiment.evaluation import PYRO_MODELS
from irtlib.experiment.held_out import WholeLog
from irtlib.experiment.order import pair_codes, with_opportunity
from irtlib.experiment.splits import FRACTIONS, split
from irtlib.reading import read_responses, read_table
from irtlib.sparse import BayesianTwoPL, Factorization, Hierarchical
from irtlib.sparse.dynamic.models import Dynamic

CURVE_ANSWERS = 20_000  # the curves predict many times, so they sample a large test set


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """What :func:`run_experiment` found.

    Attributes
    ----------
    table : DataFrame
        The five measures on the test set, by model. ``gap`` is the log loss behind the best
        model, and ``gap_se`` its standard error.
    predictions : DataFrame
        The test answers, with a column of P(correct) for each model.
    curves : dict of Curve
        "training", "data_size", "answers_seen" and "practice".
    fits : dict of Fit
        Each model, fitted to the training set.
    notes : tuple of str
        The sizes of the sets, and anything that was left out.
    conclusion : str
        Which model to use: the simplest that is not clearly behind the best.
    next_answers : DataFrame or None
        If ``Dynamic`` took part, a second ``table``, in which every model predicts each test answer
        from all of that student's earlier answers.

    Examples
    --------
    >>> import irtlib
    >>> models = {"mean": irtlib.experiment.QuestionMean(), "2PL": irtlib.TwoPL()}
    >>> result = irtlib.experiment.run_experiment(irtlib.datasets.load("lsat7"), models=models)
    >>> list(result.curves)
    ['data_size', 'answers_seen', 'practice']
    >>> list(result.tables())[:3]
    ['metrics', 'predictions', 'curve_data_size']
    """

    table: pd.DataFrame
    predictions: pd.DataFrame
    curves: dict[str, Curve]
    fits: dict[str, Fit]
    notes: tuple[str, ...]
    conclusion: str
    next_answers: pd.DataFrame | None = None

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, in a dict whose keys can serve as file names."""
        tables = {"metrics": self.table.reset_index(), "predictions": self.predictions}
        if self.next_answers is not None:
            tables["metrics_next_answers"] = self.next_answers.reset_index()
        for name, curve in self.curves.items():
            tables[f"curve_{name}"] = curve.table
            tables[f"curve_{name}_predictions"] = curve.predictions
        return tables

    def __repr__(self) -> str:
        lines = [*self.notes, self.table.round(4).to_string()]
        if self.next_answers is not None:
            lines.append("Next answers, each predicted from all of the student's earlier ones:")
            lines.append(self.next_answers.round(4).to_string())
        return "\n".join([*lines, self.conclusion])


def run_experiment(
    responses: Any,
    item_features: Any = None,
    *,
    by: str = "within_question",
    seed: int = 0,
    fractions: Sequence[float] = FRACTIONS,
    models: Mapping[str, Any] | None = None,
    practice_by: str | None = None,
    device: str = "cpu",
) -> Experiment:
    """Train models on one split, stop them on its validation set, and judge them on its test set.

    Parameters
    ----------
    responses : Responses, DataFrame or path
    item_features : DataFrame or path, optional
        As ``Hierarchical`` takes them. Without them that model is left out.
    by, fractions
        As in :func:`irtlib.split`.
    models : dict, optional
        Unfitted models by name, EM models included. By default, ``QuestionMean`` and the three
        static Pyro models, with ``Dynamic`` if the log has times or repeats.
    practice_by : str, optional
        A column of `item_features`, such as a topic, within which practice is counted.
    seed : int
        Of the split, the fits and the curves.
    device : str
        Where the Pyro models are trained, such as "cpu" or "cuda".

    Returns
    -------
    Experiment

    Examples
    --------
    >>> import irtlib
    >>> models = {"mean": irtlib.experiment.QuestionMean(), "2PL": irtlib.TwoPL()}
    >>> result = irtlib.experiment.run_experiment(irtlib.datasets.load("lsat7"), models=models)
    >>> result.table["log_loss"].round(2).to_dict()
    {'mean': 0.53, '2PL': 0.51}
    """
    asks_for_dynamic = any(isinstance(model, Dynamic) for model in (models or {}).values())
    log = (
        read_attempts(responses) if asks_for_dynamic else read_responses(responses).right_or_wrong()
    )
    notes: list[str] = []
    features = None if item_features is None else read_table(item_features)
    if models is None:
        models, notes = _default_models(log, features)
    if not models or {"student_id", "question_id", "correct"} & set(models):
        raise DataError("Give one or more models, not named student_id, question_id or correct.")
    whole = WholeLog(with_opportunity(log, _topics(features, practice_by)))
    if "time" not in log.extra:
        notes.append("There is no time column, so practice is counted in order of rows.")
    train, valid, test = split(whole.log, by, seed=seed, fractions=fractions)
    notes = [*_describe(by, train, valid, test), *train.notes, *notes]

    order = np.random.default_rng([seed, 4]).permutation(len(test.student_ids))
    sample = test.take(np.sort(np.argsort(order[test.student], stable=True)[:CURVE_ANSWERS]))
    if len(sample) < len(test):
        notes.append(f"All curves but practice use {len(sample):,} of the test answers.")
    options: dict[str, Any] = {"validation": valid, "seed": seed, "predict": whole.predict}
    fits: dict[str, Fit] = {}
    found: dict[str, dict[str, Curve]] = {"training": {}, "data_size": {}, "answers_seen": {}}
    for name, model in models.items():
        options["device"] = "cpu" if isinstance(model, Dynamic) else device
        if isinstance(model, PYRO_MODELS):
            fit, found["training"][name] = curves.training_curve(model, train, sample, **options)
        else:
            fit = model.fit(train, seed=seed)
        fits[name] = fit
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", IrtWarning)  # these fits are thin on purpose
            try:
                found["data_size"][name] = curves.data_size_curve(
                    model, train, sample, full_fit=fit, **options
                )
            except DataError as error:
                notes.append(f"No data-size curve for {name}: {error}")
            try:
                found["answers_seen"][name] = curves.answers_seen_curve(
                    fit, train, sample, seed=seed
                )
            except DataError as error:
                notes.append(f"No answers-seen curve for {name}: {error}")
    predicted = {name: whole.predict(fit, train, test) for name, fit in fits.items()}
    found["practice"] = {
        name: curves.practice_curve(fit, test, predicted[name]) for name, fit in fits.items()
    }

    cluster = test.question if by == "new_questions" else test.student
    table, next_answers = compare(predicted, test.correct, cluster), None
    kinds = {name: type(model).__name__ for name, model in models.items()}
    conclusion = conclude(table, kinds)
    if "Dynamic" in kinds.values():
        notes.append("In the first table, Dynamic uses only a student's earlier training answers.")
        in_turn = {name: whole.predict_next(fit, test) for name, fit in fits.items()}
        next_answers = compare(in_turn, test.correct, cluster)
        conclusion = (
            f"On held-out answers: {conclusion}\nOn next answers: {conclude(next_answers, kinds)}"
        )
    answers = test.to_frame()[["student_id", "question_id", "correct"]]
    return Experiment(
        table,
        pd.DataFrame({**answers, **predicted}),
        {kind: Curve.join(by_model) for kind, by_model in found.items() if by_model},
        fits,
        tuple(notes),
        conclusion,
        next_answers,
    )


def _default_models(
    log: Responses, features: pd.DataFrame | None
) -> tuple[dict[str, Any], list[str]]:
    """The models by name, and a note on each that is left out."""
    models, notes = [QuestionMean(), BayesianTwoPL(), Factorization()], []
    if features is None:
        notes.append("Hierarchical is left out: it needs item features.")
    else:
        models.append(Hierarchical(features))
    # Without either, the order of rows may be no more than that of a sheet's columns.
    if "time" in log.extra or pair_codes(log.student, log.question).max() + 1 < len(log):
        models.append(Dynamic(features))
    return {type(model).__name__: model for model in models}, notes


def _describe(by: str, train: Responses, valid: Responses, test: Responses) -> list[str]:
    notes = [f"Split by {by}: {len(train):,} train, {len(valid):,} valid, {len(test):,} test."]
    for what, unseen in {
        "student": ~test.student_ids.isin(train.student_ids)[test.student],
        "question": ~test.question_ids.isin(train.question_ids)[test.question],
    }.items():
        if unseen.any():
            notes.append(f"{unseen.sum():,} test answers have a {what} with no training answers.")
    return notes


def _topics(features: pd.DataFrame | None, column: str | None) -> pd.Series | None:
    if column is None:
        return None
    if features is None or column not in features:
        found = "no item features" if features is None else f"the columns {some(features.columns)}"
        raise DataError(f"practice_by names the item feature {column!r}, but there are {found}.")
    return features[column]
