"""What a table says of each student besides their answers: their name and their group."""

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_ids
from irtlib.reading.headings import role
from irtlib.reading.ids import Layout
from irtlib.reading.options import Options
from irtlib.reading.source import Source

NO_GROUP = "(blank)"


def read(table: Source, options: Options, layout: Layout) -> pd.DataFrame | None:
    """Each student's name, if a free column gives it, and group, if the user named the column."""
    roster, student, student_ids = {}, layout.student, layout.student_ids
    parts = table.having("first_name")[:1] + table.having("last_name")[:1]
    if names := table.having("name")[:1] or parts:
        name, torn = one_each(table, names, student)
        if 2 * len(torn) < len(student_ids):  # otherwise they are the names of something else
            roster["name"] = name
    if options.group is not None:
        group, torn = one_each(table, [table.require(options.group)], student)
        if len(torn):
            raise DataError(
                f"A student has one group, but {options.group!r} gives "
                f"{some(student_ids[torn])} several."
            )
        if count := np.count_nonzero(group == ""):
            warn(f"Students whose group is empty form the group {NO_GROUP!r}: {count:,} of them.")
        roster["group"] = group.where(group != "", NO_GROUP)
    return pd.DataFrame(roster).set_axis(student_ids) if roster else None


def one_each(table: Source, columns: list[int], owner: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """Each owner's text in a column, from the rows that give one, and the owners with several."""
    codes, distinct = table.coded(columns)
    spelled = as_ids(distinct, "").str.strip().append(pd.Index([""]))  # NaN has the code -1
    merged, texts = pd.factorize(spelled)
    codes, blank = merged[codes], merged[-1]
    given = codes != blank
    chosen = np.full(owner.max() + 1, blank)
    chosen[owner[given]] = codes[given]
    return texts[chosen], np.unique(owner[given & (chosen[owner] != codes)])


def check_same_student(table: Source, tried: np.ndarray) -> None:
    """Rows with the same value of `tried` are repeats only if their class and name agree."""
    id_name = table.names[table.having("student")[0]]
    for at in [] if role(id_name) == "account" else table.having("class", "name"):
        owner = pd.factorize(tried)[0]
        _, torn = one_each(table, [at], owner)
        if len(torn):
            rows, name = table.rows[owner == torn[0]], table.names[at]
            raise DataError(
                f"The rows {some(rows)} of {table.label} share their {id_name!r} but not their "
                f'{name!r}. If they are different students, give student="{name},{id_name}". '
                f'If they are one student\'s attempts, give ignore="{name}".'
            )
