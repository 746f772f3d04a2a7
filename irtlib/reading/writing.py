"""Write a table as CSV that a spreadsheet shows as it is, and that irtlib reads back."""

import re
from typing import Any

import pandas as pd

from irtlib.core.storage import PathLike, whole_or_nothing
from irtlib.reading.cells import FORMULA


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table as CSV, whole or not at all. The index is written if it has a name.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, which irtlib's
    readers take off again. Numbers are written in full.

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
    table = spreadsheet_safe(frame)
    texts = [
        table.columns,
        *(cells.unique() for _, cells in table.items() if cells.dtype.kind == "O"),
    ]
    is_ascii = all(str(text).isascii() for distinct in texts for text in distinct)
    encoding = "utf-8" if is_ascii else "utf-8-sig"  # Excel garbles accents without the mark
    with whole_or_nothing(path) as scratch:
        table.to_csv(scratch, index=False, encoding=encoding, lineterminator="\r\n")


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as it is written: a named index is a column, and no text is a formula."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    table = frame.rename(columns=_guard)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            codes, values = pd.factorize(column, use_na_sentinel=False)
            table.isetitem(position, values.map(_guard).take(codes).array)
    return table


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value
