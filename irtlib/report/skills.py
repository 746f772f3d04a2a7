"""What a diagnostic fit says to reteach, and to whom."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.responses import Responses

HAS, LACKS, UNKNOWN = "1", "0", "?"


def verdicts(fit: Any, data: Responses) -> pd.DataFrame:
    """Each student's profile as [student, skill], with "?" where the answers cannot tell."""
    mastered = fit.mastered.reindex(data.student_ids)
    marks = np.array([LACKS, HAS, UNKNOWN])[mastered.astype("Int8").to_numpy(int, na_value=2)]
    return pd.DataFrame(marks, mastered.index, mastered.columns)


def profiles(verdicts: pd.DataFrame) -> pd.Series:
    first, *rest = (column for _, column in verdicts.items())
    return sum(rest, first)


def summary(fit: Any, verdicts: pd.DataFrame) -> dict[str, Any]:
    """The skills, those that most students lack first, counted from the students' verdicts."""
    students = fit.students.loc[verdicts.index]
    rows = []
    for skill, verdict in verdicts.items():
        chance = students[skill]
        right = chance.where(verdict == HAS, 1 - chance)[verdict != UNKNOWN]
        row = {
            "name": skill,
            "have": (verdict == HAS).mean(),
            "lack": (verdict == LACKS).mean(),
            "unknown": (verdict == UNKNOWN).mean(),
            "sure": right.mean(),
            "lacking": chance[verdict == LACKS].sort_values(kind="stable").index,
            "questions": fit.q.index[fit.q[skill] == 1],
        }
        rows.append(row)
    table = pd.DataFrame(rows)
    judged = 1 - table["unknown"]
    return {
        "names": list(verdicts.columns),
        "rows": rows,
        "to_reteach": sorted((row for row in rows if row["lack"]), key=lambda row: -row["lack"]),
        "sure": (table["sure"] * judged).sum() / judged.sum() if judged.any() else np.nan,
        "profiles": profiles(verdicts).value_counts(normalize=True).head(8),
    }
