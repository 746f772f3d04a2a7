"""What must hold for every model, on any small data set."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import irtlib

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")

LOGISTIC = ["Rasch", "TwoPL", "ThreePL"]
EM = [*LOGISTIC, "DINA", "DINO", "GDINA"]
PYRO = ["BayesianTwoPL", "Factorization", "Hierarchical"]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


@st.composite
def tables(draw):
    """A wide table of simulated answers, from nearly empty to full."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    students, questions = draw(st.integers(4, 80)), draw(st.integers(3, 25))
    logits = rng.normal(size=(students, 1)) * draw(st.floats(0.5, 3)) + rng.normal(size=questions)
    right = (rng.logistic(size=logits.shape) < logits).astype(float)
    hidden = rng.random(right.shape) < draw(st.sampled_from([0, 0.3, 0.9]))
    hidden[0], hidden[:, 0] = False, False
    right[hidden] = np.nan
    # The reader asks about a table of ones and gaps, and a test may turn one column into ones.
    assume((right == 0).any(axis=0).sum() >= 2)
    return pd.DataFrame(right).rename(index="s{}".format, columns="q{}".format)


def build(name, wide):
    order = np.arange(wide.shape[1])
    if name in EM[3:]:
        q = {"question_id": wide.columns, "A": (order % 3 != 0) * 1, "B": (order % 3 != 1) * 1}
        return getattr(irtlib, name)(pd.DataFrame(q))
    if name == "Hierarchical":
        topics = {"question_id": wide.columns, "topic": np.array(["x", "y"])[order % 2]}
        return irtlib.Hierarchical(pd.DataFrame(topics), max_steps=30)
    return getattr(irtlib, name)(**({"max_steps": 30} if name in PYRO else {}))


def to_long(wide):
    cells = wide.stack().dropna().rename_axis(["student_id", "question_id"])
    return cells.rename("correct").reset_index()


def assert_same_students(first, second):
    numbers = first.students.select_dtypes("number")
    assert_allclose(second.students.loc[numbers.index, numbers.columns], numbers, atol=1e-6)


@pytest.mark.parametrize("name", EM + PYRO)
@examples(3)
@given(wide=tables())
def test_names_and_layout_change_nothing(name, wide):
    fit = build(name, wide).fit(wide)
    assert_same_students(fit, build(name, wide).fit(to_long(wide)))
    renamed = wide.rename(index=lambda s: f"Zoë {s[::-1]}", columns=lambda q: f"item {q[::-1]}")
    again = build(name, renamed).fit(renamed)
    assert (again.students.to_numpy() == fit.students.to_numpy()).all()


@pytest.mark.parametrize("name", EM)
@examples(12)
@given(wide=tables())
def test_em_climbs_to_the_same_fit_in_any_row_order(name, wide):
    fit = build(name, wide).fit(wide)
    assert fit.converged
    assert (np.diff(fit.history) >= 0).all()
    assert np.isfinite(fit.items.select_dtypes("number")).all(axis=None)
    assert_same_students(fit, build(name, wide).fit(to_long(wide).sample(frac=1, random_state=0)))


@pytest.mark.parametrize("name", [*LOGISTIC, "BayesianTwoPL"])
@examples(4)
@given(wide=tables())
def test_one_more_right_answer_never_lowers_the_eap(name, wide):
    fit = build(name, wide).fit(wide)
    before = fit.score(wide).theta
    for question in fit.items.index[fit.items.a > 0][:4]:
        after = fit.score(wide.assign(**{question: wide[question].replace(0, 1)})).theta
        assert (after >= before - 1e-9).all()


@pytest.mark.parametrize("name", EM + PYRO)
@examples(2)
@given(wide=tables())
def test_save_then_load_changes_nothing(tmp_path_factory, name, wide):
    fit, path = build(name, wide).fit(wide), tmp_path_factory.mktemp("fit") / "model.irt"
    fit.save(path)
    loaded = irtlib.load(path)
    pairs = to_long(wide.fillna(0).assign(unseen=0.0))
    assert (loaded.predict(pairs) == fit.predict(pairs)).all()
    pd.testing.assert_frame_equal(loaded.items, fit.items)
    pd.testing.assert_frame_equal(loaded.score(wide), fit.score(wide))
