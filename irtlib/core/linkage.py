"""Whether shared questions tie all students to one scale."""

import numpy as np
from scipy import sparse

from irtlib.core.errors import some, warn
from irtlib.core.responses import Responses


def linked_sets(
    responses: Responses, anchored: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Number the sets that share no question: by student (-1 with no answers) and by question.

    The `anchored` questions are already on one scale, so they belong to one set.
    """
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    # Tying each student's questions to any one of them links what the student links.
    hub = np.full(len(responses.student_ids), -1, np.int32)
    hub[responses.student] = responses.question
    left, right = hub[responses.student], responses.question
    if anchored is not None and anchored.any():
        anchors = np.flatnonzero(anchored).astype(np.int32)
        left, right = np.append(left, anchors), np.append(right, np.roll(anchors, 1))
    size = len(responses.question_ids)
    of_question = np.arange(size, dtype=np.int32)
    # A few ties for each question do most of the linking, and leave few others to look at.
    for step in len(left) // (8 * size + 1) + 1, 1:
        ends = np.array([of_question.take(left[::step]), of_question.take(right[::step])])
        ends = ends[:, ends[0] != ends[1]]
        ties = sparse.coo_array((np.ones(ends.shape[1], bool), ends), (size, size))
        of_question = connected_components(ties, directed=False)[1][of_question]
    return np.where(hub < 0, -1, of_question[hub]), of_question


def warn_if_unlinked(responses: Responses, anchored: np.ndarray | None = None) -> None:
    """Warn if the students fall into groups that have no question in common."""
    of_student, of_question = linked_sets(responses, anchored)
    labels, sizes = np.unique(of_student[of_student >= 0], return_counts=True)
    if len(labels) > 1:
        named = [
            f"students {some(responses.student_ids[of_student == label], 3)} "
            f"with questions {some(responses.question_ids[of_question == label], 3)}"
            for label in labels[np.argsort(-sizes, kind="stable")[:3]]
        ]
        warn(
            f"The responses fall into {len(labels):,} unlinked groups that share no question: "
            f"{'; '.join(named)}{'; and others' if len(labels) > 3 else ''}. Comparing students "
            "or questions across groups assumes that the groups are equally able."
        )
