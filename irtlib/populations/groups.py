"""The groups that the user names."""

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.responses import Responses


def numbered_groups(responses: Responses) -> tuple[np.ndarray | None, pd.Index]:
    """Each student's group, numbered in order of the names; None unless there are two groups.

    A group in which nobody answered has no number, and its students are counted with the first.
    """
    if responses.roster is None or "group" not in responses.roster:
        return None, pd.Index([], name="group")
    labels = responses.roster["group"].to_numpy()
    present = np.bincount(responses.student, minlength=len(labels)) > 0
    names = pd.Index(sorted(pd.unique(labels[present])), name="group")
    limits.check("groups", len(names), limits.GROUPS)
    return (names.get_indexer(labels).clip(0) if len(names) > 1 else None), names
