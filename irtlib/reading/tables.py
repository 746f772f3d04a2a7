"""Tables with one row for each id: banks, Q-matrices and item features."""

import re
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.reading.cells import TEXT, as_codes, as_numbers, plain
from irtlib.reading.ids import distinct_ids
from irtlib.reading.rows import drop_summaries, is_sum_or_mean
from irtlib.reading.source import Source

ID_NAME = re.compile("(question|item|problem|exercise|task)(id|no|number|code)?|q?id")
PROFILE = re.compile(r"(\w+_)?profile")  # a column of skills mastered, such as 01101


def read_table(
    source: Any,
    id_column: str = "question_id",
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table with one row for each id, such as a bank, a Q-matrix or item features.

    Parameters
    ----------
    source : path, DataFrame or array
        Any format that :func:`irtlib.read_responses` reads. Without `id_column`, the ids are a
        DataFrame's index or a file's unnamed first column.
    id_column : str
        The column of ids, in any case and spacing. Failing that, it is question_id.
    sheet, encoding : str, optional
        As in :func:`irtlib.read_responses`.

    Returns
    -------
    DataFrame
        Indexed by text id. A file's columns of numbers are numbers, and its empty cells NaN.
        The codes in a column named content stay text.

    Examples
    --------
    >>> from irtlib.reading import read_table
    >>> read_table({"Item": [7, 8], "b": [-0.5, 1.0]}, "item")["b"].to_dict()
    {'7': -0.5, '8': 1.0}
    """
    frame, is_text = _read(source, id_column, sheet, encoding)
    if not is_text:
        return frame
    columns = {name: _typed(str(name), cells) for name, cells in frame.items()}
    return pd.DataFrame(columns, frame.index).replace("", None)


def read_cells(source: Any, id_column: str = "question_id", **options: Any) -> pd.DataFrame:
    """Like :func:`read_table`, but a file's cells stay as typed: the code 1.10 is not 1.1."""
    return _read(source, id_column, **options)[0]


def _typed(name: str, cells: pd.Series) -> pd.Series:
    if PROFILE.fullmatch(name) and cells.str.fullmatch("'[01]+|").all():  # as write_table guards it
        return cells.str.removeprefix("'")
    return cells if plain(name) == "content" else as_numbers(cells)


def _read(
    source: Any, id_column: str, sheet: str | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, bool]:
    """The table by id, and whether its cells are a file's text."""
    if isinstance(source, pd.DataFrame) and _is_ready(source, id_column):
        return source.copy(deep=False), False
    table = Source(source, [id_column, "question_id"], sheet, encoding)
    drop_summaries(table, lambda row: _adds_up(table, row))  # a question may be named "mean"
    if table.notes:
        warn(" ".join(table.notes))
    names = table.names
    if not len(table.rows):
        raise DataError(f"There are no rows in {table.label}.")
    position = table.find(id_column, "question_id")
    if position is None and names and not table.has_index and _ids_are_elsewhere(table):
        advice = "If the ids are the column names, the table is transposed."
        table.require(id_column, f"Name the column of ids {id_column}. {advice}")
    if position is None and (table.has_index or names[:1] == [""]):
        position = 0
    index = distinct_ids(table, [] if position is None else [position], id_column)
    kept = [at for at, name in enumerate(names) if name and at != position]
    return table.frame(kept).set_axis(table.headings(kept), axis=1).set_axis(index), table.is_text


def _is_ready(frame: pd.DataFrame, id_column: str) -> bool:
    """Whether a table is already as it would be read, as a fit's own tables are."""
    ids, names = frame.index, frame.columns
    if not (ids.name == id_column and ids.dtype == TEXT and names.dtype == TEXT and len(ids)):
        return False
    named = all(name and name != id_column and "Unnamed: " not in name for name in names.tolist())
    return named and names.is_unique and ids.is_unique and not (ids.hasnans or "" in ids)


def _adds_up(table: Source, row: int) -> bool:
    numbers = table.numbers(list(range(len(table.names))))
    return len(numbers) > 2 and is_sum_or_mean(numbers[row], np.delete(numbers, row, axis=0))


def _ids_are_elsewhere(table: Source) -> bool:
    """Whether the index, or an unnamed first column, is absent or only counts the rows."""
    first, unnamed = table.column(0), not table.names[0]
    if table.is_text and not unnamed:
        return True
    index = as_numbers(as_codes(first)) if unnamed else table.rows
    if index.dtype.kind in "iu" and any(map(ID_NAME.fullmatch, table.plain_names)):
        return True
    counts_rows = not unnamed and isinstance(index, pd.RangeIndex)
    return counts_rows and first.dtype == "str" and first.is_unique
