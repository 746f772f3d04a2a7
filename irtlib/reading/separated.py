"""CSV and its kin, with every cell as text so that 007 and NA stay as they are."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.reading.grid import TOP_ROWS, as_grid, find_header, tidy


def read_separated(data: bytes, wanted: Collection[str]) -> pd.DataFrame:
    """The table in UTF-8 text, under whichever separator divides its first rows most evenly."""
    top = io.StringIO(data[: 2**22].decode("utf-8-sig", errors="ignore"), newline="")
    lines = list(islice(top, TOP_ROWS))
    if any("\0\0" in line or line.count("\0") > 3 for line in lines):
        raise DataError("It is not a table in a known format. If it is text, give encoding=.")
    splits = {mark: _split(lines, mark) for mark in ",;\t|"}
    separator = max(splits, key=lambda mark: _regularity(splits[mark]))
    skip, header = find_header(splits[separator], wanted)
    width = max(len(header), _regularity(splits[separator])[1])
    limits.check_unpacked(8 * width * data.count(b"\n"), len(data))

    grid, row_numbers = _parse(data, separator, width, skip)
    last = [cells[-1].as_py() for cells in grid.columns] if len(grid) else []
    if any("\n" in cell for cell in last if cell) and data.count(b'"') % 2:
        raise DataError(f"A quote in row {row_numbers[-1]} is never closed.")
    for cells in grid.columns[len(header) :]:
        if (row := pc.index(pc.match_substring_regex(cells, r"[^\s\pZ]"), True).as_py()) >= 0:
            raise DataError(
                f"Row {row_numbers[row]} has more cells than the header's {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
    return tidy(grid, row_numbers, header)


def _parse(data: bytes, separator: str, width: int, skip: int) -> tuple[pa.Table, pd.Index]:
    """The rows after the first `skip`, and their numbers in the file."""
    uneven: dict[int, list[str]] = {}  # Arrow takes only rows of the right width

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(iter(_split([row.text], separator)), [row.text])
        return "skip"

    names = [str(position) for position in range(width)]
    grid = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    numbers = pd.RangeIndex(1, len(grid) + len(uneven) + 1).difference(list(uneven))
    if uneven := {number: cells for number, cells in uneven.items() if number > skip}:
        parts = [grid, as_grid(uneven.values(), width + 1)]
        numbers, order = numbers.append(pd.Index(list(uneven))).sort_values(return_indexer=True)
        grid = pa.concat_tables(parts, promote_options="default").take(order)
    above = np.count_nonzero(numbers[:skip] <= skip)
    return grid[above:], numbers[above:]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    with suppress(csv.Error):  # under the wrong separator, a long line is one vast cell
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return []


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the usual width, and that width. The true separator scores highest."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))
