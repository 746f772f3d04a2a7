"""Predict held-out answers at the moment when they were given."""

from dataclasses import replace
from typing import Any

import numpy as np

from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.experiment.evaluation import predict_quietly

ROW = "(row)"


class WholeLog:
    """A log whose rows are numbered, so that its parts can be put back in order after a split."""

    def __init__(self, log: Responses) -> None:
        self.log = replace(log, extra=log.extra.assign(**{ROW: np.arange(len(log))}))

    def predict(self, fit: Any, train: Responses, test: Responses) -> np.ndarray:
        """From the training answers alone. Where ability changes, only the earlier ones count."""
        if fit.kind != "dynamic":
            return predict_quietly(fit, test)
        rows = np.intersect1d(self._rows_of_students(test), np.r_[_rows(train), _rows(test)])
        is_test = np.isin(rows, _rows(test))
        return fit._follow(self.log.take(rows), hidden=is_test)[rows.searchsorted(_rows(test))]

    def predict_next(self, fit: Fit, test: Responses) -> np.ndarray:
        """From all of the student's earlier answers, whichever set they are in."""
        rows = self._rows_of_students(test)
        return fit._follow(self.log.take(rows))[rows.searchsorted(_rows(test))]

    def _rows_of_students(self, test: Responses) -> np.ndarray:
        return np.flatnonzero(self.log.student_ids.isin(test.student_ids)[self.log.student])


def _rows(part: Responses) -> np.ndarray:
    return part.extra[ROW].to_numpy()
