import numpy as np
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.core.answers import Answers
from irtlib.em import loop
from irtlib.em.byte_step import ByteStep


@pytest.mark.parametrize("questions", [1, 8, 13, 64])
def test_it_equals_the_shared_e_step(questions):
    rng = np.random.default_rng(0)
    answers = Answers(irtlib.read_responses(rng.integers(2, size=(1500, questions))), states=256)
    p = rng.uniform(1e-4, 1 - 1e-4, (questions, 7))
    p[0] = 1e-12
    tables = np.log([1 - p, p]), np.log(rng.dirichlet(np.ones(7)))
    assert ByteStep.suits(answers, 7)
    both = ByteStep(answers)(*tables)[:3], loop.e_step(answers, *tables)[:3]
    for ours, shared in zip(*both, strict=True):
        assert_allclose(ours, shared, rtol=1e-9, atol=1e-9)


def test_it_leaves_alone_long_tests_and_missing_answers():
    marks = np.random.default_rng(0).integers(2, size=(1500, 65)).astype(float)
    assert not ByteStep.suits(Answers(irtlib.read_responses(marks)), 7)
    marks[0, 0] = np.nan
    assert not ByteStep.suits(Answers(irtlib.read_responses(marks[:, :8])), 7)


def test_it_leaves_alone_points():
    marks = irtlib.read_responses(np.random.default_rng(0).integers(2, size=(1500, 8)))
    assert not ByteStep.suits(Answers(marks, n_scores=3), 7)
