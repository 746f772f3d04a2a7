"""From the rows of text in a sheet to a table: find the header, and tidy the cells beneath it.

The cells stay in Arrow until the end, since pandas is slow on a table of many columns.
"""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irtlib.core.errors import DataError
from irtlib.reading.cells import FORMULA, plain

TOP_ROWS = 60  # the header is sought among these


def find_header(rows: list[list[str]], wanted: Collection[str]) -> tuple[int, list[str]]:
    """The number of rows above the first answer, and the column names."""
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    if not any(filled):
        raise DataError("It is empty.")
    most = max(filled)
    named = [i for i, row in enumerate(rows) if any(plain(cell) in wanted for cell in set(row))]
    full = [i for i, count in enumerate(filled) if count >= min(most - 1, 0.7 * most)]
    at = next(i for i in named + full if filled[i] >= min(2, most))
    marks = {"0", "1", "NA", ""}
    first, *rest = rows[at]
    if marks.issuperset(rest) and len(set(rows[at])) < len(rest) + (first in marks):
        # No header, only answers: the questions are numbered, like an array's columns.
        numbers = [str(number) for number in range(len(rest) + 1)]
        at = next(i for i, row in enumerate(rows) if len(row) > 1 and marks.issuperset(row[1:]))
        return at, numbers if first in marks else ["", *numbers[:-1]]
    return at + 1, rows[at]


def as_grid(rows: Iterable[list[str]], width: int) -> pa.Table:
    """Rows as a table. Short ones are padded; the last cell takes in what is left."""
    cells = [[*(row + [""] * width)[: width - 1], "".join(row[width - 1 :])] for row in rows]
    columns = ([row[at] for row in cells] for at in range(width))
    return pa.table({str(at): pa.array(one, pa.large_string()) for at, one in enumerate(columns)})


def tidy(grid: pa.Table, row_numbers: pd.Index, header: list[str]) -> pd.DataFrame:
    """Name the columns; drop stray spaces, formula guards, and empty rows and unnamed columns."""
    names = _clean(pa.array(header, pa.large_string())).to_pylist()
    kept, used = {}, np.zeros(len(grid), bool)
    for at, name in enumerate(names):
        cells = pa.chunked_array(map(_clean, grid[at].chunks), pa.large_string())
        if not (name and used.all()):  # otherwise its cells decide nothing
            filled = np.asarray(pc.not_equal(cells, ""))
            used |= filled
        if name or filled.any():
            kept[at] = cells
    table = pa.table(list(kept.values()), list(map(str, kept))).to_pandas(use_threads=False)
    table.index, table.columns = row_numbers, [names[at] for at in kept]
    return table if used.all() else table[used]


def _clean(cells: pa.Array) -> pa.Array:
    if (trimmed := pc.utf8_trim_whitespace(cells)).nbytes != cells.nbytes:  # else spare the copy
        cells = trimmed
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
    return cells
