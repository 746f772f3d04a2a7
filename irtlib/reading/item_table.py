"""A table of item parameters, as irtlib or another program wrote it, in irtlib's own terms."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from irtlib.core.errors import DataError, some
from irtlib.reading.cells import as_codes, as_number, plain
from irtlib.reading.tables import read_cells

# What catR, mirt, ltm, py-irt and people call each parameter, without case or punctuation.
NAMES = {
    "a": "a|a1|apar(am(eter)?)?|a?(dscrmn|disc|discrim|discrimination|slope)a?",
    "b": "b|bpar(am(eter)?)?|b?(dffclt|diff|difficulty|location)b?",
    "c": "[cg]|cpar(am(eter)?)?|[cg]?(gussng|(pseudo)?(guess(ing)?|chance)|lower(asymptote)?|floor)"
    "(par(am(eter)?)?)?[cg]?|logit[cg]",
    "ceiling": "u|dpar(am(eter)?)?|[du]?(upper(asymptote)?|ceiling|inattention)[du]?|logitu",
    "intercept": "d?interceptd?",
    "scaling": "d?scaling(constant|factor)?d?",
}
OWN_NUMBERS = re.compile(r"b\d+|prior_mean|prior_sd")
OWN_CODES = ("content", "scores", "family")
NORMAL_OGIVE = (1.6, 1.8)  # the constant D is 1.7, 1.702 or 1.749, as authors round and derive it


def read_items(source: Any) -> pd.DataFrame:
    """A table of logistic items, indexed by question_id, with its parameters named a, b and c.

    The thresholds b1, b2, ..., prior_mean and prior_sd are numbers too, and content, scores and
    family are text. Other columns are kept as they were given, under their names in lower case.
    """
    table = read_cells(source)
    _refuse_other_models(table.columns)
    given, found = dict(table.items()), {}
    for meaning in NAMES:
        if names := _candidates(meaning, given):
            found[meaning] = _one_parameter(meaning, [given.pop(name) for name in names])
    # An intercept in mirt, a ceiling in catR, and a scaling constant in many a manual.
    for name in [name for name in given if plain(name) == "d" and _holds_numbers(given[name])]:
        values = _parameter(given.pop(name))
        found[_meaning_of_d(name, values, found)] = values
    others = _other_columns(given)
    if "a" not in found or not ({"b", "intercept"} & set(found) or "b1" in others):
        raise DataError(
            "A bank needs the columns question_id, a and b. "
            f"Found the columns {some(table.columns, 20)}."
        )
    return pd.DataFrame(_slope_difficulty_floor(found, table.index) | others, table.index)


def _refuse_other_models(names: pd.Index) -> None:
    known = set(map(plain, names))
    if {"a1", "a2"} <= known:
        raise DataError(
            "The slopes a1 and a2 describe several abilities. Give a MultidimensionalBank the "
            "slopes as delta_1, delta_2, ... and minus the intercept as beta."
        )
    if "d1" in known and not known & {"b", "b1"}:
        raise DataError(
            "The intercepts d1, d2, ... mean different things in different models. Give the "
            "thresholds b1, b2, ... instead, as mirt's coef(IRTpars = TRUE) does."
        )


def _candidates(meaning: str, given: dict[str, pd.Series]) -> list[str]:
    """The columns that may hold a parameter. Beside b, a "difficulty" is somebody's rating."""
    names = [name for name in given if re.fullmatch(NAMES[meaning], plain(name))]
    own = [name for name in names if heading(name) == meaning]
    if own and meaning in ("a", "b"):
        return own
    return [name for name in names if name in own or _holds_numbers(given[name])]


def _one_parameter(meaning: str, columns: list[pd.Series]) -> np.ndarray:
    first, *rest = map(_parameter, columns)
    # Two columns may differ by rounding, as g and logit(g) do.
    if not all(np.allclose(first, other, atol=0.006, equal_nan=True) for other in rest):
        names = some(column.name for column in columns)
        raise DataError(f"The columns {names} could each be {meaning}, and differ. Keep only one.")
    return first


def _meaning_of_d(name: str, values: np.ndarray, found: dict[str, np.ndarray]) -> str:
    constant = len(set(values)) == 1 and NORMAL_OGIVE[0] < values[0] < NORMAL_OGIVE[1]
    if name == "D" and (constant or (values == 1).all()):
        return "scaling"
    if "b" not in found:
        return "intercept"
    if "a" in found and np.allclose(values, -found["a"] * found["b"], rtol=0.02, atol=0.02):
        return "intercept"
    if constant:
        return "scaling"
    if not ((values <= 0) | (values > 1)).any():
        return "ceiling"
    raise DataError(
        f"The column {name!r} is not a ceiling, the intercept -ab or a scaling constant such as "
        "1.702. Remove it if a, b and c describe the items without it."
    )


def _slope_difficulty_floor(found: dict[str, np.ndarray], ids: pd.Index) -> dict[str, np.ndarray]:
    if "ceiling" in found:
        rule = "irtlib's curves rise to 1. Remove the column of ceilings to accept that, or refit"
        refuse(ids, np.abs(found["ceiling"] - 1) > 1e-6, f"Some ceilings are not 1, but {rule}")
    if "b" not in found and "intercept" in found:
        refuse(ids, found["a"] == 0, "An intercept gives no difficulty where the slope is 0")
        found["b"] = -found["intercept"] / found["a"]
    if "scaling" in found:
        found["a"] = found["a"] * found["scaling"]
    return {name: found[name] for name in "abc" if name in found}


def _other_columns(given: dict[str, pd.Series]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, cells in given.items():
        own = heading(name)
        if own in columns and (own in OWN_CODES or OWN_NUMBERS.fullmatch(own)):
            raise DataError(f"More than one column could be {own}. Keep only one.")
        if OWN_NUMBERS.fullmatch(own):
            columns[own] = _parameter(cells)
        elif own in OWN_CODES:
            columns[own] = as_codes(cells).array
        else:
            columns[name if own in columns else own] = cells.array
    return columns


def _holds_numbers(cells: pd.Series) -> bool:
    return not np.isnan(_floats(cells)).all()


def _floats(cells: pd.Series) -> np.ndarray:
    """The number in each cell, and NaN where there is none."""
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float, na_value=np.nan)
    return np.array([as_number(cell) for cell in cells.tolist()], float)


def _parameter(cells: pd.Series) -> np.ndarray:
    """A column of numbers, some of which may be missing."""
    values = _floats(cells)
    if cells.dtype.kind not in "fiub":
        words = [bool(cell) and as_number(cell) is None for cell in as_codes(cells).tolist()]
        refuse(cells.index, np.array(words), f"{cells.name} must be a finite number")
    return expit(values) if plain(cells.name).startswith("logit") else values


def heading(name: object) -> str:
    """A column's name, without the case or the spaces that a bank's table may give it."""
    return str(name).strip().lower()


def content_areas(table: pd.DataFrame) -> np.ndarray | None:
    """Each item's content area as text, if the table gives them."""
    return as_codes(table["content"]).to_numpy(dtype=object) if "content" in table else None


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column of item parameters, all of which must be finite numbers."""
    values = _floats(table[column])
    refuse(table.index, ~np.isfinite(values), f"{column} must be a finite number")
    return values


def refuse(question_ids: pd.Index, bad: Any, rule: str) -> None:
    """Raise an error that names the items which break a rule."""
    if bad.any():
        raise DataError(f"{rule}. See {some(question_ids[bad])}.")
