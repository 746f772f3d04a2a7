"""Whether shared questions tie all students to one scale."""

import numpy as np

from irtlib.core.errors import some, warn
from irtlib.core.responses import Responses


def warn_if_unlinked(responses: Responses, anchored: np.ndarray | None = None) -> None:
    """Warn if the students fall into groups that have no question in common.

    The `anchored` questions are already on one scale, so they count as one question.
    """
    n_students, n_questions = len(responses.student_ids), len(responses.question_ids)
    # Tying each student's questions to any one of them links what the student links.
    hub = np.full(n_students, -1, np.int32)
    hub[responses.student] = responses.question
    left, right = hub[responses.student], responses.question
    group = np.arange(n_questions, dtype=np.int32)
    if anchored is not None and anchored.any():
        group[anchored] = anchored.argmax()
        left, right = group[left], group[right]
    while len(left):  # merge groups along the ties that still cross between two of them
        np.minimum.at(group, np.maximum(left, right), np.minimum(left, right))
        while (group != group[group]).any():
            group = group[group]
        left, right = group[left], group[right]
        crossing = left != right
        left, right = left[crossing], right[crossing]
    of_student = np.where(hub < 0, -1, group[hub])
    labels, sizes = np.unique(of_student[hub >= 0], return_counts=True)
    if len(labels) > 1:
        named = [
            f"students {some(responses.student_ids[of_student == label], 3)} "
            f"with questions {some(responses.question_ids[group == label], 3)}"
            for label in labels[np.argsort(-sizes, kind="stable")[:3]]
        ]
        warn(
            f"The responses fall into {len(labels):,} unlinked groups that share no question: "
            f"{'; '.join(named)}{'; and others' if len(labels) > 3 else ''}. Comparing students "
            "or questions across groups assumes that the groups are equally able."
        )
