"""Any input as one kind of table, in which every column has a name and a role."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from irtlib.core.errors import DataError, some
from irtlib.reading.cells import TEXT, as_codes, as_ids, as_number, as_text, plain
from irtlib.reading.files import Sheet, read_file
from irtlib.reading.grid import Grid
from irtlib.reading.headings import role

Coded = tuple[np.ndarray, Any]  # each cell's position among the distinct values, and those


class MissingColumn(DataError):
    """The table lacks a column that it was expected to have."""


class Source:
    """A path, a DataFrame or an array, opened.

    Attributes
    ----------
    names : list of str
        The column names as text; an unnamed column has "".
    roles : list of str
        What each column holds. At first its name decides (see `headings.ROLES`). The user and the
        reader then assign "student", "question" and "ignored"; a column with none of those is free.
    rows : Index
        What the rows are called in messages: a file's row numbers, or a DataFrame's index.
    has_index : bool
        Whether the first column was a DataFrame's named index.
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
            self.label = Path(source).name
            source = read_file(Path(source).expanduser(), set(map(plain, wanted)), sheet, encoding)
        if isinstance(source, Grid):
            self.hold(source.codes, True, source.texts)
        else:
            self.hold(_as_frame(source), False)

    def hold(self, frame: pd.DataFrame, is_text: bool, texts: pa.Array = None) -> None:
        """Make `frame` the cells. With `texts`, it holds positions in them."""
        levels = [name for name in frame.index.names if name is not None]
        self.has_index = frame.index.nlevels == len(levels) == 1 and levels[0] not in frame
        if levels:
            frame = frame.reset_index(drop=any(name in frame for name in levels))
        self._cells, self._texts, self.is_text, self.rows = frame, texts, is_text, frame.index
        names = frame.columns.tolist()
        if frame.columns.nlevels > 1:  # as pivot leaves them
            names = [parts[-1] or parts[0] for parts in names]
        self.names = ["" if name.startswith("Unnamed: ") else name for name in map(as_text, names)]
        self.plain_names = list(map(plain, self.names))
        self.roles = list(map(role, self.names))

    def keep_rows(self, rows: np.ndarray) -> None:
        self._cells, self.rows = self._cells.iloc[rows], self.rows[rows]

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
        if (position := self.find(name)) is None:
            raise MissingColumn(f"No column is named {name!r}. {self.listing()} {advice}".strip())
        return position

    def listing(self) -> str:
        return f"The columns of {self.label} are {some(self.names, 30)}."

    def having(self, *roles: str) -> list[int]:
        return [at for at, one in enumerate(self.roles) if one in roles]

    def free(self) -> list[int]:
        taken = ("student", "question", "ignored")
        return [at for at, one in enumerate(self.roles) if one not in taken]

    def assign(self, new_role: str, positions: Iterable[int | None]) -> None:
        for at in positions:
            if at is not None:
                self.roles[at] = new_role

    def headings(self, positions: list[int], name: str | None = None) -> pd.Index:
        """The names of these columns, which must differ."""
        names = [self.names[at] for at in positions]
        if len(set(names)) < len(names):
            repeated = some(name for name, count in Counter(names).items() if count > 1)
            raise DataError(f"More than one column of {self.label} is named {repeated}.")
        return as_ids(TEXT.__from_arrow__(pa.array(names, pa.large_string())), name)

    def holds_text(self, position: int) -> bool:
        return self.is_text or self.column(position).dtype.kind == "O"

    def frame(self, positions: Iterable[int]) -> pd.DataFrame:
        if self._texts is None:
            return self._cells.iloc[:, list(positions)]
        return pd.DataFrame({at: self.column(at).array for at in positions}, self.rows)

    def column(self, position: int, rows: Any = slice(None)) -> pd.Series:
        cells = self._decoded(self._cells.iloc[rows, position])
        cells.name = self.names[position]
        return cells

    def sample(self, position: int) -> list[str]:
        """A column's first filled cells, as text."""
        return list(filter(None, as_codes(self.column(position, slice(200))).tolist()))

    def row(self, position: int) -> list[str]:
        return as_codes(self._decoded(self._cells.iloc[position])).tolist()

    def coded(self, positions: list[int]) -> Coded:
        """One column, several joined by spaces, or else the index. NaN has the code -1."""
        if len(positions) == 1:
            return self._factorize(self._cells.iloc[:, positions[0]].values)
        if not positions:
            return self.rows.array.factorize()
        first, *others = (self.column(at).astype("str") for at in positions)
        return first.str.cat(others, sep=" ", na_rep="").str.strip().array.factorize()

    def block(self, positions: list[int], keep_numbers: bool = True) -> Coded:
        """The cells [row, column] of some columns. Plain numbers come as they are, with None."""
        everything = list(range(len(self.names)))
        span = slice(positions[0], positions[-1] + 1)  # unlike a list, it makes no copy
        picked = span if positions == everything[span] else positions
        values = (self._cells if positions == everything else self._cells.iloc[:, picked]).values
        if keep_numbers and not self.is_text and values.dtype.kind in "biuf":
            return values, None
        codes, distinct = self._factorize(values.ravel("F"))
        return codes.reshape(values.shape, order="F"), distinct

    def numbers(self, positions: list[int]) -> np.ndarray:
        """The same cells as numbers, with NaN for any others."""
        codes, distinct = self.block(positions)
        if distinct is None:
            return codes.astype(float)
        return np.array([*map(as_number, distinct), None], float)[codes]

    def _decoded(self, cells: pd.Series) -> pd.Series:
        if self._texts is None:
            return cells
        return pd.Series(TEXT.__from_arrow__(self._texts.take(cells.to_numpy())), cells.index)

    def _factorize(self, values: Any) -> Coded:
        if self._texts is None:
            return pd.factorize(values, size_hint=1024)  # the default is as large as the column
        cells = pa.array(values).dictionary_encode()
        texts = self._texts.take(cells.dictionary).dictionary_encode()  # a text may be held twice
        return texts.indices.to_numpy()[cells.indices], TEXT.__from_arrow__(texts.dictionary)


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if not isinstance(source, pd.Series | np.ndarray | Mapping | list | tuple):
        if hasattr(source, "__arrow_c_stream__"):  # Polars and Arrow tables
            return pa.table(source).to_pandas()
        raise DataError(f"Expected a path, a DataFrame or an array, not {type(source).__name__}.")
    try:
        return pd.DataFrame(source, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"The input is not a table: {error}.") from error
