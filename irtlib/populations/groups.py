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
    label, labels = pd.factorize(responses.roster["group"])
    present = np.zeros(len(label), bool)
    present[responses.student] = True
    names = pd.Index(sorted(labels[np.unique(label[present])]), name="group")
    limits.check("groups", len(names), limits.GROUPS)
    return (names.get_indexer(labels).clip(0)[label] if len(names) > 1 else None), names
