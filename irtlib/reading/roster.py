"""What is known about each student besides their answers: a name and a group."""

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_ids

NO_GROUP = "(blank)"


def groups(cells: pd.Series, student: np.ndarray, student_ids: pd.Index) -> np.ndarray:
    """Each student's group, from the rows that give one. `student` is each row's student."""
    codes, distinct = pd.factorize(cells)
    labels = np.append(as_ids(distinct, "group").str.strip(), "")  # NaN has the code -1
    merged, labels = pd.factorize(np.where(labels == "", NO_GROUP, labels))
    codes, blank = merged[codes], merged[-1]
    given = codes != blank
    group = np.full(len(student_ids), blank)
    group[student[given]] = codes[given]
    if (torn := given & (group[student] != codes)).any():
        names = some(student_ids[np.unique(student[torn])])
        raise DataError(f"A student has one group, but the group= column gives {names} several.")
    if count := np.count_nonzero(group == blank):
        warn(f"Students whose group is empty form the group {NO_GROUP!r}: {count:,} of them.")
    return labels[group]
