"""Any input as one kind of table, whose columns are found by name and read as ids."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import (
    TEXT,
    as_ids,
    as_number,
    as_numbers,
    as_text,
    plain,
    without_typography,
)
from irtlib.reading.files import Sheet, read_file
from irtlib.reading.grid import Grid
from irtlib.reading.headings import row_kind

Coded = tuple[np.ndarray, Any]  # each cell's position among the distinct values, and those


class MissingColumn(DataError):
    """The table lacks a column that it was expected to have."""


class Source:
    """A path, a DataFrame or an array, opened.

    Attributes
    ----------
    names : list of str
        The column names as text; an unnamed column has "".
    index_columns : int
        How many of the leading columns were a DataFrame's named index.
    is_text : bool
        Whether the cells are those of a CSV file or a spreadsheet, and so all text.
    notes : list of str
        What has been read and dropped so far.
    """

    def __init__(
        self,
        source: Any,
        wanted: Iterable[str | None],
        sheet: Sheet = None,
        encoding: str | None = None,
    ) -> None:
        self.label = "the table"
        self.notes: list[str] = []
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            self.label = path.name
            source = read_file(path, {plain(name) for name in wanted if name}, sheet, encoding)
        self.hold(source)

    def hold(self, source: Any) -> None:
        """Make `source` the table's cells."""
        self.is_text = isinstance(source, Grid)
        self._texts: pa.Array
        frame, self._texts = source if self.is_text else (_as_frame(source), None)
        if frame.columns.nlevels > 1:  # as pivot leaves them
            frame = frame.set_axis([upper[-1] or upper[0] for upper in frame.columns], axis=1)
        self.index_columns = 0
        if any(name is not None for name in frame.index.names):
            twice = any(name in frame.columns for name in frame.index.names)
            self.index_columns = 0 if twice else frame.index.nlevels
            frame = frame.reset_index(drop=twice)
        self._cells = frame
        self._coded: dict[int, Coded] = {}
        names = map(as_text, frame.columns.tolist())
        self.names = ["" if name.startswith("Unnamed: ") else name for name in names]
        self.plain_names = [plain(name) for name in self.names]

    def transpose(self) -> None:
        """Make the first column, or else a DataFrame's index, the header."""
        cells = self._cells
        if not (self.index_columns or self.holds_text(0)):
            return self.hold(cells.T)
        names, rest = self.column(0).tolist(), cells.iloc[:, 1:].to_numpy().T
        if not self.is_text:
            return self.hold(pd.DataFrame(rest, pd.Index(self.names[1:], name="student_id"), names))
        students = len(self._texts) + np.arange(len(rest))
        codes = pd.DataFrame(np.column_stack([students, rest]), columns=["student_id", *names])
        texts = pa.concat_arrays([self._texts, pa.array(self.names[1:], self._texts.type)])
        return self.hold(Grid(codes.set_axis(codes.index + 2), texts))

    @property
    def rows(self) -> pd.Index:
        """What the rows are called in messages: a file's row numbers, or a DataFrame's index."""
        return self._cells.index

    @property
    def frame(self) -> pd.DataFrame:
        if not self.is_text:
            return self._cells
        columns = dict(enumerate(map(self.column, range(len(self.names)))))
        return pd.DataFrame(columns).set_axis(self._cells.columns, axis=1)

    def keep_rows(self, rows: np.ndarray) -> None:
        self._cells, self._coded = self._cells.iloc[rows], {}

    def summary_rows(self) -> dict[int, int]:
        """Rows at the top or the foot of a sheet labelled like "Total", with the label's column."""
        edge, found = self.edge(8) if self.is_text else [], {}
        for row in edge:
            cells = self.row(row)
            at = next(at for at, cell in enumerate(cells) if cell)
            if row_kind(cells[at]) in ("summary", "points"):
                found[self.rows[row]] = at
        return found

    def drop_summary(self, row: int, label_column: int) -> None:
        label = self.row(self.rows.get_loc(row))[label_column]
        self.notes.append(f"Row {row}, {label!r}, is a summary and was left out.")
        self.keep_rows(self.rows != row)

    def find(self, *names: str) -> int | None:
        """The position of the column with the first of these names that occurs, if any does."""
        for name in map(as_text, names):
            for known, sought in ((self.names, name), (self.plain_names, plain(name) or None)):
                if known.count(sought) > 1:  # type: ignore[arg-type]
                    raise DataError(f"More than one column of {self.label} is named {name!r}.")
                if sought in known:
                    return known.index(sought)
        return None

    def require(self, name: str, advice: str = "") -> int:
        position = self.find(name)
        if position is None:
            raise MissingColumn(f"No column is named {name!r}. {self.listing()} {advice}".strip())
        return position

    def listing(self) -> str:
        return f"The columns of {self.label} are {some(self.names, 30)}."

    def headings(self, positions: list[int], name: str | None = None) -> pd.Index:
        """The names of these columns, which must differ."""
        names = [self.names[at] for at in positions]
        if len(set(names)) < len(names):
            repeated = some(name for name, count in Counter(names).items() if count > 1)
            raise DataError(f"More than one column of {self.label} is named {repeated}.")
        return pd.Index(names, TEXT, name=name)

    def column(self, position: int, rows: Any = slice(None)) -> pd.Series:
        cells = self._cells.iloc[rows, position]
        return pd.Series(self._text(cells.to_numpy()), cells.index) if self.is_text else cells

    def typed_column(self, position: int) -> pd.Series:
        """A column, as numbers if it is a file's text that spells them."""
        return as_numbers(self.column(position)) if self.is_text else self.column(position)

    def sample(self, position: int) -> list[Any]:
        """A column's first filled cells."""
        cells = self.column(position, slice(200)).dropna().tolist()
        return [cell for cell in cells if not isinstance(cell, str) or cell]

    def edge(self, reach: int) -> list[int]:
        """The positions of the first and the last rows."""
        everyone = range(len(self.rows))
        return sorted({*everyone[:reach], *everyone[-reach:]})

    def row(self, position: int) -> list[str]:
        """A row as text, with "" for a missing value."""
        cells = self._cells.iloc[position]
        if self.is_text:
            return self._texts.take(cells.to_numpy()).to_pylist()
        return list(map(as_text, cells.astype(object).fillna("")))

    def block(self, positions: list[int]) -> Coded:
        """The cells [row, column] of some columns. Plain numbers come as they are, with None."""
        cells = self._cells
        if positions != list(range(len(self.names))):
            adjacent = positions == list(range(positions[0], positions[-1] + 1))  # then no copy
            cells = cells.iloc[:, slice(positions[0], positions[-1] + 1) if adjacent else positions]
        values = cells.to_numpy()
        if not self.is_text and values.dtype.kind in "biuf":
            return values, None
        codes, distinct = self._factorize(values.ravel("F"))
        return codes.reshape(values.shape, order="F"), distinct

    def numbers(self, positions: list[int]) -> np.ndarray:
        """The same cells as numbers, with NaN for any others."""
        codes, distinct = self.block(positions)
        return (
            codes if distinct is None else np.array([*map(as_number, distinct), None], float)[codes]
        )

    def holds_text(self, position: int) -> bool:
        return self.is_text or self._cells.iloc[:, position].dtype.kind == "O"

    def coded(self, position: int) -> Coded:
        """A column's codes and distinct values, in order of appearance. NaN has the code -1."""
        if position not in self._coded:
            cells = self._cells.iloc[:, position]
            self._coded[position] = self._factorize(
                cells.to_numpy() if self.is_text else cells.array
            )
        return self._coded[position]

    def _factorize(self, values: Any) -> Coded:
        if not self.is_text:
            return pd.factorize(values)
        cells = pa.array(values).dictionary_encode()
        texts = self._texts.take(cells.dictionary).dictionary_encode()  # a text may be held twice
        return texts.indices.to_numpy()[cells.indices], TEXT.__from_arrow__(texts.dictionary)

    def _text(self, codes: np.ndarray) -> Any:
        return TEXT.__from_arrow__(self._texts.take(codes))

    def ids(self, column: int | pd.Series | pd.Index, name: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's position among the distinct ids, and those ids in order of appearance."""
        codes, distinct = (
            self.coded(column) if isinstance(column, int) else column.array.factorize()
        )
        ids = as_ids(distinct, name)  # only the distinct values are turned into text
        numeric = distinct.dtype.kind in "iuf"
        if codes.min(initial=0) < 0 or (not numeric and (ids == "").any()):
            blank = np.append(ids == "", True)[codes]
            raise DataError(
                f"Row {self.rows[blank.argmax()]} of {self.label} has no {name} "
                f"(rows without one: {blank.sum():,})."
            )
        if not numeric and distinct.dtype != TEXT:  # 7 and "7" are one id
            codes, ids = _merge(codes, ids, ids)
        if self.is_text and not ids.str.isdigit().all():
            codes, ids = _as_typed(codes, ids)
        return codes.astype(np.int32, copy=False), ids

    def distinct_ids(
        self, column: int | pd.Series | pd.Index, name: str, advice: str = ""
    ) -> pd.Index:
        """The ids of a table that must have one row for each."""
        if isinstance(column, pd.RangeIndex):
            return as_ids(column, name)
        codes, ids = self.ids(column, name)
        if len(ids) < len(codes):
            repeated = some(ids[np.bincount(codes) > 1])
            raise DataError(f"The {name} {repeated} is repeated in {self.label}. {advice}".strip())
        return ids


def _as_typed(codes: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Ids as they were meant, before a keyboard or a spreadsheet had its way with them."""
    if not ids.str.isascii().all():
        codes, ids = _merge(codes, ids, without_typography(ids))
    if ids[0].endswith(".0") and ids.str.fullmatch(r"(0|[1-9]\d*)\.0").all():  # saved as floats
        ids = ids.str.removesuffix(".0")
    if not (lower := ids.str.lower()).equals(ids) and lower.has_duplicates:
        alike = some(ids[lower.duplicated(keep=False)], 6)
        warn(f"The {ids.name}s {alike} differ only in case. They are kept apart.")
    return codes, ids


def _merge(codes: np.ndarray, ids: pd.Index, meanings: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Make one id, spelled as it first was, of those with the same meaning."""
    return pd.factorize(meanings)[0][codes], ids[~meanings.duplicated()]


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series):
        return source.to_frame()
    if hasattr(source, "__arrow_c_stream__"):  # Polars and Arrow tables
        return pa.table(source).to_pandas()
    if isinstance(source, np.ndarray) and source.ndim != 2 and not source.dtype.names:
        raise DataError(f"An array must have rows and columns, but its shape is {source.shape}.")
    if not isinstance(source, np.ndarray | Mapping | list | tuple):
        raise DataError(f"Expected a path, a DataFrame or an array, not {type(source).__name__}.")
    try:
        return pd.DataFrame(source, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"The input is not a table: {error}.") from error
