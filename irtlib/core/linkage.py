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
    size = len(responses.question_ids)
    of_question: np.ndarray = np.arange(size, dtype=np.int32)
    if anchored is not None:
        of_question[anchored] = anchored.argmax()
    # A dozen ties for each question mostly link them all, and else leave few others to look at.
    sample = np.random.default_rng(0).integers(len(responses), size=min(len(responses), 12 * size))
    for rows in sample, slice(None):
        left = of_question[hub][responses.student[rows]]
        right = of_question[responses.question[rows]]
        new = left != right
        ties = sparse.coo_array((new[new], (left[new], right[new])), (size, size))
        of_question = connected_components(ties, directed=False)[1][of_question]
        if not of_question.any():
            break
    of_question = np.unique(of_question, return_inverse=True)[1]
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
