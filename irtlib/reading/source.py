"""Any input as one kind of table, whose columns are found by name and read as ids."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import TEXT, as_ids, as_numbers, as_text, plain, without_typography
from irtlib.reading.files import read_file

NO_COLUMNS = pd.DataFrame()
SUMMARY_ROW = re.compile(
    "(grand|overall|class|item|question)?(totals?|sum|mean|average|avg|median)|(percent|proportion)correct"
    "|pointspossible|max(imum)?(points|score|marks)|pvalue|difficulty|stdev"
)


class MissingColumn(DataError):
    """The table lacks a column that it was expected to have."""


class Source:
    """A path, a DataFrame or an array, opened.

    Attributes
    ----------
    frame : DataFrame
        The cells. Its index names the rows in messages.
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
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.label, self.is_text = "the table", False
        self.notes: list[str] = []
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            headings = {plain(name) for name in wanted if name}
            self.label = path.name
            source, self.is_text = read_file(path, headings, sheet, encoding)
        frame = _as_frame(source)
        if frame.columns.nlevels > 1:  # as pivot leaves them
            frame = frame.set_axis([upper[-1] or upper[0] for upper in frame.columns], axis=1)
        self.index_columns = 0
        if any(name is not None for name in frame.index.names):
            twice = any(name in frame.columns for name in frame.index.names)
            self.index_columns = 0 if twice else frame.index.nlevels
            frame = frame.reset_index(drop=twice)
        self.frame = frame
        names = map(as_text, frame.columns.tolist())
        self.names = ["" if name.startswith("Unnamed: ") else name for name in names]
        self.plain_names = [plain(name) for name in self.names]

    def summary_rows(self) -> dict[int, int]:
        """Rows at the top or the foot of a sheet labelled like "Total", with the label's column.

        The fence that closes a table copied from Markdown counts as one.
        """
        if not self.is_text:
            return {}
        edge, found = self.frame.index[:2].union(self.frame.index[-8:]), {}
        for row, cells in zip(edge, self.frame.iloc[:, :20].loc[edge].to_numpy(), strict=True):
            at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
            named = SUMMARY_ROW.fullmatch(plain(label.replace("%", "percent")))
            if (named or label == "```") and (self.column(at) == label).sum() == 1:
                found[row] = at
        return found

    def drop_summary(self, row: int, label_column: int) -> None:
        label = self.column(label_column)[row]
        self.notes.append(f"Row {row}, {label!r}, is a summary and was left out.")
        self.frame = self.frame.drop(index=row)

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

    def column(self, position: int) -> pd.Series:
        return self.frame.iloc[:, position]

    def typed_column(self, position: int) -> pd.Series:
        """A column, as numbers if it is a file's text that spells them."""
        return as_numbers(self.column(position)) if self.is_text else self.column(position)

    def sample(self, position: int) -> list[object]:
        """A column's first filled cells."""
        cells = np.asarray(self.column(position).array[:200], object)
        return [cell for cell in cells[pd.notna(cells)] if cell != ""]

    def ids(self, values: pd.Series | pd.Index, name: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's position among the distinct ids, and those ids in order of appearance."""
        codes, distinct = values.array.factorize()
        ids = as_ids(distinct, name)  # only the distinct values are turned into text
        numeric = distinct.dtype.kind in "iuf"
        if codes.min(initial=0) < 0 or (
            not numeric and pc.index(pa.array(ids.array), "").as_py() >= 0
        ):
            blank = (codes < 0) | np.isin(codes, np.flatnonzero(ids == ""))
            raise DataError(
                f"Row {self.frame.index[blank.argmax()]} of {self.label} has no {name} "
                f"(rows without one: {blank.sum():,})."
            )
        if not numeric and distinct.dtype != TEXT:  # 7 and "7" are one id
            codes, ids = _merge(codes, ids, ids)
        if self.is_text and not ids.str.isascii().all():
            codes, ids = _merge(codes, ids, without_typography(ids))
        if self.is_text and ids.str.fullmatch(r"(0|[1-9]\d*)\.0").all():  # saved as floats
            ids = ids.str.removesuffix(".0")
        if self.is_text and not (lower := ids.str.lower()).equals(ids) and lower.has_duplicates:
            alike = some(ids[lower.duplicated(keep=False)], 6)
            warn(f"The {name}s {alike} differ only in case. They are kept apart.")
        return codes.astype(np.int32), ids

    def distinct_ids(self, values: pd.Series | pd.Index, name: str, advice: str = "") -> pd.Index:
        """The ids of a table that must have one row for each."""
        if isinstance(values, pd.RangeIndex):
            return as_ids(values, name)
        codes, ids = self.ids(values, name)
        if len(ids) < len(codes):
            repeated = ids[np.bincount(codes) > 1]
            raise DataError(
                f"The {name} {some(repeated)} is repeated in {self.label}. {advice}".strip()
            )
        return ids


def other_columns(columns: dict[str, Any]) -> pd.DataFrame:
    """The ``extra`` of a Responses. Most have none, and copying no columns beats building them."""
    return pd.DataFrame(columns) if columns else NO_COLUMNS.copy(deep=False)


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
