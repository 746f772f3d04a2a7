"""The real data sets that ship with irtlib."""

from importlib import resources
from typing import Any

import pandas as pd

from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.reading import read_responses, read_table

OPTIONS: dict[str, dict[str, Any]] = {  # for reading those that need any
    "mathexam": {"group": "sitting"},
    "timss11_two_countries": {"group": "country", "points": True},
}
RESPONSES = ("lsat6", "lsat7", "timss11", "ecpe", "fraction_subtraction", *OPTIONS)
TABLES = ("timss11_items", "ecpe_q", "fraction_subtraction_q")


def load(name: str) -> Responses | pd.DataFrame:
    """Load a shipped data set. The book's Data page gives each one's source and terms.

    Parameters
    ----------
    name : str
        For responses: "lsat6", "lsat7", "timss11", "ecpe", "fraction_subtraction", "mathexam"
        (grouped by sitting) or "timss11_two_countries" (points, grouped by country). For a
        DataFrame with one row for each question: "timss11_items" (item features), "ecpe_q" or
        "fraction_subtraction_q" (Q-matrices).

    Returns
    -------
    Responses or DataFrame

    Examples
    --------
    >>> import irtlib
    >>> irtlib.datasets.load("lsat6")
    <Responses: 5,000 answers by 1,000 students to 5 questions>
    >>> irtlib.datasets.load("ecpe_q").shape
    (28, 4)
    """
    if name not in RESPONSES + TABLES:
        known = some(RESPONSES + TABLES, 20)
        raise DataError(f"No data set is named {name!r}. The data sets are {known}.")
    with resources.as_file(resources.files("irtlib.data") / f"{name}.csv") as path:
        if name in TABLES:
            return read_table(path).reset_index()
        return read_responses(path, **OPTIONS.get(name, {}))
