"""Who each student is: their id, their name and their group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_ids
from irtlib.reading.headings import role
from irtlib.reading.options import Options
from irtlib.reading.source import Source

NO_GROUP = "(blank)"


def joined(table: Source, positions: list[int]) -> int | pd.Series | pd.Index:
    """One column, several joined by spaces, or else the rows' numbers."""
    if not positions:
        return pd.RangeIndex(len(table.rows)) if table.is_text else table.rows
    if len(positions) == 1:
        return positions[0]
    first, *others = (table.column(at).astype("str") for at in positions)
    return first.str.cat(others, sep=" ", na_rep="").str.strip()


def read(
    table: Source,
    options: Options,
    roles: Mapping,
    id_columns: list[int],
    student: np.ndarray,
    student_ids: pd.Index,
) -> pd.DataFrame | None:
    """Each student's name, if it is not their id, and their group, if the user named the column."""
    roster = {}
    names = roles["name"][:1] or roles["first name"][:1] + roles["last name"][:1]
    if names and not {*names} <= {*id_columns}:
        name, torn = one_each(table, joined(table, names), student, len(student_ids))
        if 2 * len(torn) < len(student_ids):  # otherwise they are the names of something else
            roster["name"] = name
    if options.group is not None:
        group, torn = one_each(table, table.require(options.group), student, len(student_ids))
        if len(torn):
            raise DataError(
                f"A student has one group, but {options.group!r} gives "
                f"{some(student_ids[torn])} several."
            )
        if count := np.count_nonzero(group == ""):
            warn(f"Students whose group is empty form the group {NO_GROUP!r}: {count:,} of them.")
        roster["group"] = group.where(group != "", NO_GROUP)
    return pd.DataFrame(roster).set_axis(student_ids) if roster else None


def one_each(
    table: Source, column: int | pd.Series | pd.Index, owner: np.ndarray, count: int
) -> tuple[pd.Index, np.ndarray]:
    """Each owner's text in a column, from the rows that give one, and the owners with several."""
    codes, distinct = table.coded(column) if isinstance(column, int) else column.array.factorize()
    spelled = as_ids(distinct, "").str.strip().append(pd.Index([""]))  # NaN has the code -1
    merged, texts = pd.factorize(spelled)
    codes, blank = merged[codes], merged[-1]
    given = codes != blank
    chosen = np.full(count, blank)
    chosen[owner[given]] = codes[given]
    return texts[chosen], np.unique(owner[given & (chosen[owner] != codes)])


def check_same_student(
    table: Source, id_columns: list[int], details: list[int], tried: np.ndarray
) -> None:
    """Rows with the same value of `tried` are one student's repeats only if their details agree."""
    id_name = table.names[id_columns[0]]
    owner, distinct = pd.factorize(tried) if details else (tried, [])
    for at in details if role(id_name) != "account" else []:
        if len(torn := one_each(table, at, owner, len(distinct))[1]):
            rows, name = table.rows[owner == torn[0]], table.names[at]
            raise DataError(
                f"The rows {some(rows)} of {table.label} share their {id_name!r} but not their "
                f'{name!r}. If they are different students, give student="{name},{id_name}". '
                f'If they are one student\'s attempts, give ignore="{name}".'
            )
