"""What the user said about a table. Whatever they name wins over what the reader would infer."""

import re
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some
from irtlib.reading.cells import as_number
from irtlib.reading.ids import distinct_ids
from irtlib.reading.source import Source

CHOICES = {"blank": ("wrong", "not_presented"), "repeats": ("first", "last", "all")}


class Options(SimpleNamespace):
    """The arguments of :func:`irtlib.read_responses`, checked and in one form each.

    `key`, `points` and `pass_mark` become one value for all questions, a list in their order, or
    a dict by their ids. ``points=True`` becomes NaN, an unstated maximum.
    """

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        for option, choices in CHOICES.items():
            if (value := arguments[option]) not in (None, *choices):
                raise DataError(f"{option}= must be one of {some(choices)}, not {value!r}.")
        if arguments["key"] is not None and arguments["pass_mark"] is not None:
            raise DataError("Give key= for chosen options or pass_mark= for points, not both.")
        for option in ("student", "answer_columns", "ignore", "keep", "missing", "wrong"):
            setattr(self, option, _as_list(arguments[option]))
        points = arguments["points"]
        if isinstance(points, bool):
            points = np.nan if points else None
        self.key = _per_question(arguments["key"], "key", self.key_sheet)
        self.points = _per_question(points, "points")
        self.pass_mark = _per_question(arguments["pass_mark"], "pass_mark")

    @property
    def per_question(self) -> list[Any]:
        return [self.key, self.points, self.pass_mark]

    def expect_points(self) -> None:
        """The table itself says that its cells are points."""
        if self.points is None and self.key is None:
            self.points = np.nan

    @property
    def has_points(self) -> bool:
        """Whether a cell may hold any number."""
        return self.key is None and (self.points is not None or self.pass_mark is not None)


def for_each(given: Any, question_ids: pd.Index, option: str) -> list[Any]:
    """An option's value for each question, or NaN where it gives none."""
    if isinstance(given, dict):
        if given and not question_ids.isin(given).any():
            raise DataError(
                f"{option}= names {some(given)}, not the questions {some(question_ids)}."
            )
        return [given.get(question, np.nan) for question in question_ids]
    if not isinstance(given, list):
        return [np.nan if given is None else given] * len(question_ids)
    if len(given) != len(question_ids):
        raise DataError(
            f"{option}= has {len(given)} entries for {len(question_ids)} questions: "
            f"{some(question_ids, 30)}."
        )
    return given


def _as_list(given: Any) -> list[Any]:
    return [] if given is None else [given] if np.isscalar(given) else list(given)


def _from_text(text: str) -> Any:
    """As typed on the command line: "q1=B,q2=A", "B,A" or "BA"."""
    if re.fullmatch("[^=,]+=[^=,]+(,[^=,]+=[^=,]+)*", text):
        return dict(re.split(" *= *", pair.strip()) for pair in text.split(","))
    return text.split(",") if "," in text else list(text.replace(" ", ""))


def _per_question(given: Any, option: str, sheet: str | None = None) -> Any:
    if given is None or isinstance(given, int | float | np.number):
        return given
    if isinstance(given, str) and not re.search(r"\.[A-Za-z]+$", given):  # not a file's name
        if option != "key" and as_number(given) is not None:
            return given
        given = _from_text(given)
    if isinstance(given, list | tuple | np.ndarray):
        return list(given)
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["question_id", option], dtype=object)
    table = Source(given, ["question_id"], sheet or re.compile(option))
    ids, values = table.find("question_id"), table.find(option)
    if ids is None and len(table.rows) == 1:  # one row beneath the ids
        return dict(zip(table.names, table.row(0), strict=True))
    if len(table.names) == 2:
        ids = ids or 0
        values = 1 - ids
    if ids is None or values is None:
        advice = " If it is on another sheet, name that with key_sheet=." if option == "key" else ""
        raise DataError(f"Expected the columns question_id and {option}. {table.listing()}{advice}")
    return dict(zip(distinct_ids(table, [ids], "question_id"), table.column(values), strict=True))
