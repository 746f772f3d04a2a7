"""Any input as one kind of table, whose columns are found by name."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from irtlib.core.errors import DataError, some
from irtlib.reading.cells import TEXT, as_number, as_numbers, as_text, plain
from irtlib.reading.files import Sheet, read_file
from irtlib.reading.grid import Grid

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
        self, source: Any, wanted: Iterable[str], sheet: Sheet = None, encoding: str | None = None
    ) -> None:
        self.label = "the table"
        self.notes: list[str] = []
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            self.label = path.name
            source = read_file(path, set(map(plain, wanted)), sheet, encoding)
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
        frame = self.frame
        if self.index_columns or self.holds_text(0):
            frame = frame.iloc[:, 1:].set_axis(self.column(0).tolist())
            frame = frame.rename_axis(columns="student_id")
        self.hold(Grid.from_frame(frame.T.reset_index()) if self.is_text else frame.T)

    @property
    def rows(self) -> pd.Index:
        """What the rows are called in messages: a file's row numbers, or a DataFrame's index."""
        return self._cells.index

    @property
    def frame(self) -> pd.DataFrame:
        if not self.is_text:
            return self._cells
        columns = {at: self.column(at) for at in range(len(self.names))}
        return pd.DataFrame(columns).set_axis(self._cells.columns, axis=1)

    def keep_rows(self, rows: np.ndarray) -> None:
        self._cells, self._coded = self._cells.iloc[rows], {}

    def find(self, *names: str) -> int | None:
        """The position of the column with the first of these names that occurs, if any does."""
        for name in map(as_text, names):
            for known, sought in ((self.names, name), (self.plain_names, plain(name) or name)):
                if known.count(sought) > 1:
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

    def holds_text(self, position: int) -> bool:
        return self.is_text or self._cells.iloc[:, position].dtype.kind == "O"

    def column(self, position: int, rows: Any = slice(None)) -> pd.Series:
        cells = self._cells.iloc[rows, position]
        if not self.is_text:
            return cells
        return pd.Series(TEXT.__from_arrow__(self._texts.take(cells.to_numpy())), cells.index)

    def typed_column(self, position: int) -> pd.Series:
        """A column, as numbers if it is a file's text that spells them."""
        return as_numbers(self.column(position)) if self.is_text else self.column(position)

    def sample(self, position: int) -> list[str]:
        """A column's first filled cells, as text."""
        cells = self.column(position, slice(200)).dropna().tolist()
        return [text for text in map(as_text, cells) if text]

    def row(self, position: int) -> list[str]:
        """A row as text, with "" for a missing value."""
        cells = self._cells.iloc[position]
        if self.is_text:
            return self._texts.take(cells.to_numpy()).to_pylist()
        return list(map(as_text, cells.astype(object).fillna("")))

    def coded(self, position: int) -> Coded:
        """A column's codes and distinct values, in order of appearance. NaN has the code -1."""
        if position not in self._coded:
            self._coded[position] = self._factorize(self._cells.iloc[:, position].array)
        return self._coded[position]

    def block(self, positions: list[int]) -> Coded:
        """The cells [row, column] of some columns. Plain numbers come as they are, with None."""
        cells = self._cells
        everything = list(range(len(self.names)))
        if positions != everything:
            span = slice(positions[0], positions[-1] + 1)  # unlike a list, it makes no copy
            cells = cells.iloc[:, span if positions == everything[span] else positions]
        values = cells.to_numpy()
        if not self.is_text and values.dtype.kind in "biuf":
            return values, None
        codes, distinct = self._factorize(values.ravel("F"))
        return codes.reshape(values.shape, order="F"), distinct

    def numbers(self, positions: list[int]) -> np.ndarray:
        """The same cells as numbers, with NaN for any others."""
        codes, distinct = self.block(positions)
        if distinct is None:
            return codes.astype(float)
        return np.array([*map(as_number, distinct), None], float)[codes]

    def _factorize(self, values: Any) -> Coded:
        if not self.is_text:
            return pd.factorize(values)
        cells = pa.array(np.asarray(values)).dictionary_encode()
        texts = self._texts.take(cells.dictionary).dictionary_encode()  # a text may be held twice
        return texts.indices.to_numpy()[cells.indices], TEXT.__from_arrow__(texts.dictionary)


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if not isinstance(source, pd.Series | np.ndarray | Mapping | list | tuple):
        if hasattr(source, "__arrow_c_stream__"):  # Polars and Arrow tables
            return pa.table(source).to_pandas()
        raise DataError(f"Expected a path, a DataFrame or an array, not {type(source).__name__}.")
    if isinstance(source, np.ndarray) and source.ndim != 2 and not source.dtype.names:
        raise DataError(f"An array must have rows and columns, but its shape is {source.shape}.")
    try:
        return pd.DataFrame(source, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"The input is not a table: {error}.") from error
