import numpy as np
import pandas as pd
import pytest

import irtlib


@pytest.fixture(scope="session")
def make_bank():
    def make(n=120, seed=0, prior=(0, 1), **columns):
        rng = np.random.default_rng(seed)
        items = {
            "question_id": [f"q{j}" for j in range(n)],
            "a": rng.lognormal(0.2, 0.3, n),
            "b": rng.normal(0, 1.2, n),
            "c": rng.uniform(0.05, 0.25, n),
            "content": [["algebra", "geometry", "number", "number"][j % 4] for j in range(n)],
            "stem": [f"stem{j // 3}" if j % 10 else "" for j in range(n)],
        }
        return irtlib.ItemBank(pd.DataFrame(items | columns), prior=prior)

    return make


@pytest.fixture(scope="session")
def make_dina():
    def make(n=60, attributes=4, seed=0, share=0.3, noise=None):
        rng = np.random.default_rng(seed)
        rows = rng.random((20 * n, attributes)) < share
        q = pd.DataFrame(rows[rows.any(axis=1)][:n].astype(int)).add_prefix("skill")
        q.insert(0, "question_id", [f"q{j}" for j in range(n)])
        slip, guess = rng.uniform(0.05, 0.25, (2, n)) if noise is None else np.full((2, n), noise)
        return irtlib.DiagnosticBank(q, slip=slip, guess=guess)

    return make


@pytest.fixture(scope="session")
def make_marked(make_bank):
    """A mixed test: right or wrong, all or nothing, half points, and marks out of 3."""

    def make(family="partial_credit"):
        items = make_bank().to_frame()
        items["scores"] = np.resize(["0 1", "0 2", "0 0.5 1", "0 1 2 3", "0 1 2 3"], len(items))
        steps = items.scores.str.count(" ")
        for step in 1, 2, 3:
            items[f"b{step}"] = (items.b + 0.7 * (step - 2)).where(steps >= max(step, 2))
        items["c"] = items.c.where(steps == 1, 0)
        return irtlib.ItemBank(items.assign(a=0.7 * items.a, family=family))

    return make


@pytest.fixture(scope="session")
def make_skills(make_bank):
    """Each item loads mainly on one of four skills, and a third of them on the next one too."""

    def make(n=120, seed=0, prior=None):
        rng, items = np.random.default_rng(seed), make_bank(n, seed).to_frame()
        skill = np.arange(n) % 4
        delta = np.eye(4)[skill] * items[["a"]].to_numpy()
        delta += np.eye(4)[(skill + 1) % 4] * rng.choice([0, 0, 0.6], (n, 1))
        loadings = {f"delta_{k + 1}": delta[:, k] for k in range(4)}
        table = items[["content", "stem"]].assign(beta=items.a * items.b, **loadings)
        return irtlib.MultidimensionalBank(table, prior)

    return make


@pytest.fixture(scope="session")
def marked(make_marked):
    return make_marked()


@pytest.fixture(scope="session")
def skills(make_skills):
    return make_skills()


@pytest.fixture
def vectors():
    return np.random.default_rng(1).normal(size=(400, 4))


@pytest.fixture(scope="session")
def bank(make_bank):
    return make_bank()


@pytest.fixture(scope="session")
def dina(make_dina):
    return make_dina()


@pytest.fixture
def thetas():
    return np.random.default_rng(1).normal(size=400)


@pytest.fixture
def profiles():
    return np.random.default_rng(1).integers(0, 2, (400, 4))


@pytest.fixture(scope="session")
def finish():
    """Run a session to its end on answers by question id."""

    def run(session, answers):
        while not session.done:
            session.answer(answers[session.next_item()])
        return session

    return run
