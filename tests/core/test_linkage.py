import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csgraph

import irtlib
from irtlib.core.linkage import warn_if_unlinked


@pytest.mark.parametrize("answers", [30, 60, 100, 150, 600])
def test_counts_the_same_groups_as_scipy(answers):
    cells = np.random.default_rng(answers).choice(2500, answers, replace=False)
    student, question = np.divmod(cells, 50)
    graph = coo_array((np.ones(answers), (student, 50 + question)), shape=(100, 100))
    groups = len(set(csgraph.connected_components(graph)[1][student]))
    log = pd.DataFrame({"student_id": student, "question_id": question, "correct": cells % 2})
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_if_unlinked(irtlib.read_responses(log))
    assert [f"into {groups} unlinked" in str(w.message) for w in caught] == [True] * (groups > 1)
