import numpy as np
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.em.ability import steps as ability_steps


def both_fits(monkeypatch, students, questions, **options):
    bank = irtlib.datasets.simulate_bank(questions)
    truth = np.random.default_rng(0).normal(size=students)
    log = irtlib.datasets.simulate_responses(bank, truth, **options)
    quick = irtlib.TwoPL().fit(log)
    monkeypatch.setattr(ability_steps, "LARGE_LOG", np.inf)
    columns = ["a", "b", "a_se", "b_se"]
    return quick.items[columns], irtlib.TwoPL().fit(log).items[columns]


@pytest.mark.parametrize("questions", [40, 400])
def test_it_moves_a_large_fit_by_far_less_than_the_tolerance(monkeypatch, questions):
    quick, exact = both_fits(monkeypatch, 5000, questions, answers_per_student=40)
    assert not quick.equals(exact)
    assert_allclose(quick, exact, atol=1e-5)


def test_long_records_keep_every_digit(monkeypatch):
    quick, exact = both_fits(monkeypatch, 200, 1000)
    assert quick.equals(exact)
