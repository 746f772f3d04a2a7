"""Train any model, and judge a fit on answers that it was not trained on."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from irtlib import metrics
from irtlib.core.fit import Fit
from irtlib.core.sequence import read_attempts
from irtlib.reading import read_responses
from irtlib.sparse import BayesianTwoPL, Factorization, Hierarchical
from irtlib.sparse.dynamic.models import Dynamic

PYRO_MODELS = (BayesianTwoPL, Factorization, Hierarchical, Dynamic)


def evaluate(fit: Fit, test: Any, sequential: bool = False) -> pd.Series:
    """The auc, log_loss, accuracy, brier and ece of any fit's predictions of `test`.

    Every answer counts. A student or a question that the fit has not seen gets the prior's
    prediction, with a warning.

    Parameters
    ----------
    fit : Fit
    test : Responses, DataFrame or path
        Right or wrong. Points need a ``pass_mark=`` when they are read.
    sequential : bool
        Predict each answer from that student's earlier answers in `test`, as ``predict_next``
        does. A DataFrame or a file then keeps its repeats.

    Returns
    -------
    Series

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("ecpe"))
    >>> measures = irtlib.evaluate(irtlib.Rasch().fit(train), test)
    >>> measures[["auc", "log_loss"]].round(2).to_dict()
    {'auc': 0.75, 'log_loss': 0.51}
    """
    test = read_attempts(test) if sequential else read_responses(test).right_or_wrong()
    return metrics.summary(test.correct, (fit.predict_next if sequential else fit.predict)(test))


def train_model(model: Any, train: Any, *, seed: int, **pyro_options: Any) -> Fit:
    """Fit any model. Only the Pyro models take the further options, such as ``validation``."""
    return model.fit(train, seed=seed, **(pyro_options if isinstance(model, PYRO_MODELS) else {}))


def predict_quietly(fit: Fit, test: Any) -> np.ndarray:
    """Predict with no warning of unseen ids, for an experiment that holds them out on purpose."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* has not seen")
        return fit.predict(test)
