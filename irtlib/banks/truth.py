"""The true abilities or profiles of simulated students."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.diagnostic_bank import Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.profiles import profile_numbers
from irtlib.core.errors import DataError
from irtlib.information import probability


def read_truth(bank: Bank, truth: Any) -> np.ndarray:
    """One checked number for each student: an ability, or a row number of ``bank.profiles``."""
    attributes = [] if isinstance(bank, ItemBank) else bank.attributes
    if attributes and isinstance(truth, pd.DataFrame) and set(attributes) <= set(truth.columns):
        truth = truth[attributes]
    try:
        values = np.asarray(truth, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"truth must hold numbers: {error}.") from error
    if not attributes:
        if values.ndim != 1 or not np.isfinite(values).all():
            raise DataError("truth must be a vector with one finite ability for each student.")
        return values
    if values.shape[1:] != (len(attributes),) or not np.isin(values, (0, 1)).all():
        raise DataError(f"truth must be 0/1 profiles [students, {len(attributes)}].")
    return profile_numbers(values)


def true_probability(bank: Bank, truth: np.ndarray, j: np.ndarray) -> np.ndarray:
    """P(correct) on the items at positions j, for :func:`read_truth`'s values. Both broadcast."""
    if isinstance(bank, ItemBank):
        return probability(truth, bank.a[j], bank.b[j], bank.c[j])
    return bank.table[j, truth]
