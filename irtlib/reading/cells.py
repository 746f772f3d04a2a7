"""What a cell means: as a column name, as an id or as a number."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # what pandas calls "str"
NOT_AVAILABLE = ("na", "n/a", "#n/a", "<na>", "nan", "null")
ABSENT = ("absent", "abs", "excused")
WORDS = {
    **dict.fromkeys(["true", "yes", "correct", "right", "wahr", "vrai", "verdadero"], 1.0),
    **dict.fromkeys(["false", "no", "incorrect", "wrong", "falsch", "faux", "falso"], 0.0),
    **dict.fromkeys(NOT_AVAILABLE, np.nan),
}
NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf)")
PUNCTUATION = re.compile(r"[\W_]")

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe precedes it.
FORMULA = r"'*[=+\-@\s]"


@lru_cache(4096, typed=True)
def plain(name: object) -> str:
    """A column name without case, spaces or punctuation: "Student ID" is "studentid"."""
    return PUNCTUATION.sub("", unicodedata.normalize("NFKC", str(name)).casefold())


def as_text(value: object) -> str:
    """A value as a person would type it: a spreadsheet stores the id 7 as 7.0."""
    if isinstance(value, (float, np.floating)) and value.is_integer():
        return str(int(value))
    return str(value)


def as_number(value: object) -> float | None:
    """The number that a cell spells, NaN for "NA", and None for any other text."""
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold().replace("−", "-")
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else WORDS.get(text)


def as_numbers(column: pd.Series) -> pd.Series:
    """A column of text as numbers if every cell spells one, and otherwise as it is."""
    if any(cell and as_number(cell) is None for cell in column.iloc[:20]):
        return column
    if column.str.match(r"0\d|\d{16,}$").any():  # a code, such as 007 or the profile 0110
        return column
    filled = pa.array(column.mask(column == ""))
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            return pd.Series(np.array(filled.cast(kind)), column.index)
    codes, spellings = pd.factorize(column)  # decimal commas, TRUE and NA are left
    numbers = [as_number(spelling or "NA") for spelling in spellings]
    return column if None in numbers else pd.Series(np.array(numbers)[codes], column.index)


def as_ids(values: Any, name: str | None) -> pd.Index:
    """Any values as an index of text."""
    if values.dtype.kind in "iu":
        values = TEXT.__from_arrow__(pc.cast(pa.array(np.asarray(values)), pa.large_string()))
    elif values.dtype != TEXT:
        values = pd.array([as_text(value) for value in values], TEXT)
    return pd.Index(values, copy=False, name=name)


def as_codes(column: pd.Series) -> pd.Series:
    """A column as text, with "" for a gap. A gap makes pandas hold the code 1 as 1.0."""
    if column.dtype != TEXT:
        column = column.astype(object).map(as_text, na_action="ignore").astype(TEXT)
    return column.fillna("")
