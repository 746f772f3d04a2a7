"""Write a table as CSV that a spreadsheet shows as it is, and that irtlib reads back."""

import io
import re
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from irtlib.core.staging import PathLike, whole_or_nothing
from irtlib.reading.cells import FORMULA, TEXT
from irtlib.reading.tables import PROFILE


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table as CSV, whole or not at all. The index is written if it has a name.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, and so does a
    profile of skills, which it would make a number. irtlib's readers take the apostrophe off
    again. Numbers are written in full.

    Parameters
    ----------
    frame : DataFrame
    path : path
        Its folder is made if need be.

    Examples
    --------
    >>> from irtlib.reading import read_table, write_table
    >>> write_table(read_table({"question_id": ["=1+1"], "b": [0.5]}), "items.csv")
    >>> read_table("items.csv")["b"].to_dict()
    {'=1+1': 0.5}
    """
    with whole_or_nothing(path) as scratch:
        write_csv(frame, scratch)


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    safe = spreadsheet_safe(frame)
    table = pd.DataFrame({at: _spelled(cells) for at, (_, cells) in enumerate(safe.items())})
    texts = [safe.columns.astype(TEXT).to_series(), *(cells.dropna() for _, cells in table.items())]
    is_ascii = all(cells.str.isascii().all() for cells in texts)
    encoding = "utf-8" if is_ascii else "utf-8-sig"  # Excel garbles accents without the mark
    # Arrow writes ten times as fast as pandas, but quotes either all text or none.
    needs_quotes = any(cells.str.contains('[,"\r\n]').any() for cells in texts)
    by_pandas = table.set_axis(safe.columns, axis=1).head(len(table) if needs_quotes else 0)
    by_pandas.to_csv(path, index=False, encoding=encoding, lineterminator="\r\n")
    if len(by_pandas) < len(table):
        rows, options = io.BytesIO(), csv.WriteOptions(include_header=False, quoting_style="none")
        # In one piece: for an empty first chunk, Arrow 27 writes whatever its buffer holds.
        whole = pa.Table.from_pandas(table, preserve_index=False).combine_chunks()
        csv.write_csv(whole, rows, options)
        with open(path, "ab") as file:
            file.write(rows.getvalue().replace(b"\n", b"\r\n"))


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as it is written: a named index is a column, and all text stays text."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    table = frame.rename(columns=_guard)
    for position, (name, column) in enumerate(frame.items()):
        if pd.api.types.infer_dtype(column) == "string":
            column = column.astype(TEXT)
            risky = f"{FORMULA}|[01]+$" if PROFILE.fullmatch(str(name)) else FORMULA
            table.isetitem(position, column.mask(column.str.match(f"(?:{risky})"), "'" + column))
        elif column.dtype.kind == "O":
            table.isetitem(position, column.astype(object).map(_guard).array)
    return table


def _spelled(column: pd.Series) -> Any:
    """A column as text, with numbers in full. Arrow would spell the floats 1.0, 2.0 as integers."""
    kind = column.dtype.kind
    if kind in "iu" or (kind == "f" and (column.dropna() % 1 > 0).any()):
        return pd.array(pa.array(column).cast(pa.large_string()), TEXT)
    return column.astype(TEXT).array


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value
