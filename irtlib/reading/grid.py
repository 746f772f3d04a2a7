"""From rows of text to a table: find the separator and the header, and hold the cells compactly.

Every cell stays text, so that 007 and NA stay as they are.
"""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, InvalidRow, ParseOptions, ReadOptions, open_csv

from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.reading.cells import FORMULA, as_number, plain

SEPARATORS = {",": 1, ";": 1, "\t": 1, "|": 1, " ": 0.5}  # names and titles hold spaces too
TOP_ROWS = 60  # the header is sought among these
BLOCK_CELLS = 2**20  # parsed at a time
MANY_COLUMNS = 2000  # Arrow spends as long on each column as Python does on 200 cells
Block = tuple[pa.Array, int]  # cells, column after column, and the number of rows


class Grid(NamedTuple):
    """Cells as positions in `texts`. The index of `codes` is the file's row numbers."""

    codes: pd.DataFrame
    texts: pa.Array


def read_rows(rows: list[list[str]], wanted: Collection[str]) -> Grid:
    """The table in a sheet's rows. One that holds a `wanted` column name is the header."""
    skip, header = _find_header(rows[:TOP_ROWS], wanted)
    return _under_header(*_encode(_blocks(rows, len(header))), skip, header)


def read_separated(data: bytes, wanted: Collection[str]) -> Grid:
    """The table in UTF-8 text, under whichever separator divides its first rows most evenly."""
    lines = list(islice(_lines(data), TOP_ROWS))
    separator = max(SEPARATORS, key=lambda one: _regularity(lines, one))
    skip, header = _find_header(_split(lines, separator), wanted)
    width = max(len(header), _regularity(lines, separator)[1])
    limits.check_unpacked(8 * width * data.count(b"\n"), len(data))
    codes, texts = _parse(data, separator, width)
    if "\n" in "".join(texts.take(codes[-1]).to_pylist()) and data.count(b'"') % 2:
        raise DataError(f"A quote in row {len(codes)} is never closed.")

    spilled = _filled(texts)[codes[skip:, len(header) :]]
    if spilled.shape[1] == 2 and spilled[:, 0].any() and ", " not in lines[skip]:
        header, spilled = ["", *header], spilled[:, 1:]  # R gives its row names no heading
    if spilled.any():
        raise DataError(
            f"Row {skip + 1 + spilled.any(1).argmax()} has more cells than the header's "
            f"{len(header)}. Put quotes around any cell that holds {separator!r}."
        )
    return _under_header(codes, texts, skip, header)


def _parse(data: bytes, separator: str, width: int) -> tuple[np.ndarray, pa.Array]:
    """Arrow is many times quicker than the csv module, but cannot skip spaces before a cell."""
    if width > MANY_COLUMNS or separator == " " or f'{separator} "'.encode() in data:
        rows = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True)
        return _encode(_blocks(rows, width))
    uneven: dict[int, list[str]] = {}  # Arrow takes only rows of the right width
    codes, texts = _encode(_arrow_blocks(data, separator, width, uneven))
    if uneven:  # put them back in their places
        even = np.setdiff1d(np.arange(1, len(codes) + 1), list(uneven), assume_unique=True)
        codes = codes[np.append(even, list(uneven)).argsort(kind="stable")]
    return codes, texts


def _blocks(rows: Iterable[list[str]], width: int) -> Iterator[Block]:
    """Rows of any length. Short ones are padded, and one more column takes in what is left."""
    even = ([*(row + [""] * width)[:width], "".join(row[width:])] for row in rows)
    while block := list(islice(even, 1 + BLOCK_CELLS // width)):
        cells = pa.array(list(chain.from_iterable(block)), pa.string())
        yield cells.take(np.arange(len(cells)).reshape(len(block), -1).T.ravel()), len(block)


def _arrow_blocks(data: bytes, separator: str, width: int, uneven: dict) -> Iterator[Block]:
    """The same from Arrow. Rows of another width come last, and are noted in `uneven`."""

    def set_aside(row: InvalidRow) -> str:
        uneven[row.number] = next(iter(_split([row.text], separator)), [row.text])
        return "skip"

    types = {str(position): pa.string() for position in range(width)}
    read = ReadOptions(column_names=list(types), block_size=4 * BLOCK_CELLS, use_threads=False)
    parse = ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False)
    parse.invalid_row_handler = set_aside
    batches = open_csv(pa.py_buffer(data), read, parse, ConvertOptions(column_types=types))
    for batch in filter(len, batches):
        yield pa.concat_arrays([*batch.columns, pa.repeat("", len(batch))]), len(batch)
    yield from _blocks(uneven.values(), width)


def _encode(blocks: Iterable[Block]) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position among the texts, which lose stray spaces and formula guards."""
    codes, texts, start = [], [], 0
    for cells, height in blocks:
        block = cells.dictionary_encode()
        codes.append(block.indices.to_numpy().reshape(-1, height) + start)
        texts.append(_clean(block.dictionary).cast(pa.large_string()))
        start += len(block.dictionary)
    joined = np.empty((len(codes[0]), end := sum(part.shape[1] for part in codes)), np.int32)
    while codes:  # each part is freed once copied, which halves the memory of np.hstack
        part = codes.pop()
        joined[:, end - part.shape[1] : end] = part
        end -= part.shape[1]
    return joined.T, pa.concat_arrays(texts)


def _find_header(rows: list[list[str]], wanted: Collection[str]) -> tuple[int, list[str]]:
    """The number of rows above the first answer, and the column names."""
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    if not (most := max(filled, default=0)):
        raise DataError("It is empty.")
    named = (i for i, row in enumerate(rows) if any(plain(cell) in wanted for cell in set(row)))
    full = (i for i, count in enumerate(filled) if count >= min(most - 1, 0.7 * most))
    at = next(i for i in chain(named, full) if filled[i] >= min(2, most))
    scores = rows[at] if _are_scores(rows[at][:1]) else rows[at][1:]
    if _are_scores(scores) and len(set(rows[at])) < len(scores):  # headings 1, 2, ... would differ
        return _number_the_columns(rows, len(rows[at]))
    return at + 1, rows[at]


def _number_the_columns(rows: list[list[str]], width: int) -> tuple[int, list[str]]:
    """The same for a table with no header, whose questions are numbered as an array's are."""
    skip = next(i for i, row in enumerate(rows) if len(row) > 1 and _are_scores(row[1:]))
    first, last = zip(*((row[0], row[-1].strip()) for row in rows[skip:] if any(row)), strict=True)
    has_ids = not _are_scores(first) or len(set(first)) == len(first) > 3
    numbers = list(map(str, range(width if any(last) else width - 1)))  # a separator may end a line
    return skip, ["", *numbers[:-1]] if has_ids else numbers


def _are_scores(cells: Iterable[str]) -> bool:
    numbers = (0 if cell.strip() in "A B C D E" else as_number(cell) for cell in cells)
    return all(number is not None and not number > 99 for number in numbers)


def _under_header(codes: np.ndarray, texts: pa.Array, skip: int, header: list[str]) -> Grid:
    """Name the columns, and drop empty rows and empty unnamed columns."""
    names = np.array(_clean(pa.array(header)).to_pylist(), object)
    codes, numbers = codes[skip:, : len(names)], pd.RangeIndex(skip + 1, len(codes) + 1)
    filled = _filled(texts)[codes]
    rows, columns = filled.any(1), filled.any(0) | (names != "")
    if not (rows.all() and columns.all()):
        codes, numbers, names = codes[rows][:, columns], numbers[rows], names[columns]
    return Grid(pd.DataFrame(codes, numbers, names, copy=False), texts)


def _clean(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    is_guarded = pc.any(pc.starts_with(texts, "'")).as_py()  # far quicker than the pattern
    return pc.replace_substring_regex(texts, f"^'({FORMULA})", r"\1") if is_guarded else texts


def _filled(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.not_equal(texts, ""))


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    with suppress(csv.Error):  # under the wrong separator, a long line is one vast cell
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return []


def _regularity(lines: list[str], separator: str) -> tuple[float, int]:
    """How many rows share the usual width, and that width. The true separator scores highest."""
    widths = Counter(len(row) for row in _split(lines, separator) if len(row) > 1)
    return max(((SEPARATORS[separator] * n, width) for width, n in widths.items()), default=(0, 1))
