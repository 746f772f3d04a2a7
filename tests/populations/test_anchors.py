import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib

from .designs import as_log, grades, slopes


def linked(seed=0, n=1000, n_anchors=20, drifted=0, noise=0.0, rasch=False):
    """A class with a mean of 0.4, and anchors of which the first have become easier by 1."""
    rng = np.random.default_rng(seed)
    theta, a, b = rng.normal(0.4, 1, n), slopes(rng, 40) ** (not rasch), rng.normal(size=40)
    now = b - (np.arange(40) < drifted)
    responses = as_log(rng, theta, a, now, np.tile(np.arange(40), (n, 1))).responses
    items = pd.DataFrame({"a": a, "b": rng.normal(b, noise)}, responses.question_ids)
    return responses, items[:n_anchors], theta


@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL])
@pytest.mark.parametrize("count", [4, 7])
def test_drifted_anchors_are_named_and_do_not_set_the_scale(model, count):
    responses, anchors, theta = linked(drifted=count, rasch=model is irtlib.Rasch)
    with pytest.warns(UserWarning, match="'q0'.*no longer work"):
        fit = model().fit(responses, anchors=anchors)
    assert fit.drifted == list(anchors.index[:count]) and "q0" in fit.findings[0]
    assert fit.items.flag[:20].tolist() == ["drifted anchor"] * count + [""] * (20 - count)
    assert fit.bank.prior.mean == pytest.approx(theta.mean(), abs=0.05)
    assert (anchors.b - fit.items.b)[fit.drifted].mean() == pytest.approx(1, abs=0.2)
    assert fit.items[["a", "b"]][count:20].equals(anchors[count:])
    held = model().fit(responses, anchors=anchors, free_drifted=False)
    assert not held.drifted and held.bank.prior.mean > theta.mean() + 0.12


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n", "noise"), [(40, 0), (1000, 0), (3000, 0.1)])
def test_anchors_that_are_right_or_nearly_so_stay_fixed(n, noise):
    for seed in range(4):
        responses, anchors, _ = linked(seed, n, noise=noise)
        assert not irtlib.TwoPL().fit(responses, anchors=anchors).drifted


@pytest.mark.parametrize(("n", "n_anchors", "noise"), [(30, 3, 0), (300, 5, 0.5)])
def test_a_linked_students_error_includes_the_links(n, n_anchors, noise):
    with_link, without = [], []
    for seed in range(25):
        responses, anchors, theta = linked(seed, n, n_anchors, noise=noise)
        fit = irtlib.TwoPL().fit(responses, anchors=anchors, free_drifted=False)
        with_link.append((fit.students.theta - theta) / fit.students.se)
        without.append((fit.students.theta - theta) / fit.bank.score(responses).se)
    assert_allclose(fit.score(responses), fit.students)
    assert np.mean(np.abs(with_link) < 1.645) == pytest.approx(0.9, abs=0.04)
    assert np.mean(np.abs(without) < 1.645) < 0.85


def test_a_chain_of_cohorts_hangs_from_the_anchors_in_the_first():
    covered = []
    for seed in range(4):
        log = grades(seed, n_grades=5, reach=0.45, sd=1)
        anchors = pd.DataFrame({"a": log.a, "b": log.b}, log.responses.question_ids)[:10]
        fit = irtlib.TwoPL().fit(log.responses, anchors=anchors)
        assert fit.students.theta[-500:].mean() == pytest.approx(log.theta[-500:].mean(), abs=0.4)
        covered.append((np.abs(fit.items.b - log.b) < 1.645 * fit.items.b_se)[10:])
    assert np.mean(covered) >= 0.8
    assert fit.items.b_se[-15:].median() > 1.3 * fit.items.b_se[10:25].median()


def test_forms_that_only_anchors_link_get_their_own_means():
    log = grades(n_grades=3, each=200, shared=0)
    items = pd.DataFrame({"a": log.a, "b": log.b}, log.responses.question_ids)
    fit = irtlib.TwoPL().fit(log.responses, anchors=items[::3])
    assert np.corrcoef(fit.students.theta, log.theta)[0, 1] > 0.94


def test_a_new_questions_error_includes_the_scatter_of_the_anchors():
    errors = []
    for seed in range(20):
        responses, anchors, _ = linked(seed, n=2000, n_anchors=8, noise=0.2)
        truth = linked(seed, n=2000, n_anchors=40)[1][8:]
        items = irtlib.TwoPL().fit(responses, anchors=anchors, free_drifted=False).items
        errors.append(((items["b"] - truth["b"]) / items["b_se"]).dropna())
        assert not items[["a_se", "b_se"]][:8].any(axis=None)
    assert 0.85 < np.mean(np.abs(errors) < 1.645) < 0.95
