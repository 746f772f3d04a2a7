import numpy as np
import pytest

import irtlib
from irtlib.datasets import simulate_bank, simulate_log, simulate_responses


@pytest.fixture(scope="session")
def log():
    """A small simulated log with two skills."""
    return simulate_log(300, 60, 40, n_skills=2, n_topics=4, seed=1)


@pytest.fixture(scope="session", params=["BayesianTwoPL", "Factorization", "Hierarchical"])
def make_model(request, log):
    def make(features=log.item_features, **options):
        arguments = [features] if request.param == "Hierarchical" else []
        return getattr(irtlib, request.param)(*arguments, **options)

    return make


@pytest.fixture(scope="session")
def answers(log):
    return log.responses.to_frame()[["student_id", "question_id", "correct"]]


@pytest.fixture(scope="session")
def fit(make_model, answers):
    return make_model().fit(answers)


@pytest.fixture(scope="session")
def two_pl_data():
    """Makes (bank, abilities, responses). Abilities are standardized, as a fit's are."""

    def make(students, questions, each=None, seed=0):
        bank = simulate_bank(questions, seed=seed)
        theta = np.random.default_rng(seed + 100).normal(size=students)
        theta = (theta - theta.mean()) / theta.std()
        return bank, theta, simulate_responses(bank, theta, seed=seed, answers_per_student=each)

    return make
