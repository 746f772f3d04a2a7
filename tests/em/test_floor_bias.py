"""The 3PL in a small class, against simulated truth."""

import numpy as np
import pytest

import irtlib


def test_floors_are_not_learned_too_low_from_many_thin_questions(simulate):
    errors, covered = [], []
    for seed in range(10):
        items = irtlib.ThreePL().fit(simulate(100, 100, seed, c=0.2)[0]).items
        errors.append(items.c - 0.2)
        covered.append(np.abs(errors[-1]) < 1.645 * items.c_se)
    assert np.mean(errors) == pytest.approx(0, abs=0.03)
    assert np.mean(covered) > 0.85
