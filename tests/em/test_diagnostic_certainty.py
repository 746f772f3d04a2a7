"""Every probability and error of a diagnostic fit, against simulated truth."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.em.diagnosis import standard_errors as diagnostic_errors

pytestmark = pytest.mark.filterwarnings("ignore:The Q-matrix tells apart")


def draw_q(rng, attributes, questions):
    """Each attribute alone, and then one to three at random."""
    q = np.eye(questions, attributes, dtype=int)
    for row in q[attributes:]:
        row[rng.choice(attributes, rng.integers(1, 4), replace=False)] = 1
    return q


def answer(rng, q, profiles, guess, slip):
    """A Q-matrix and a table of simulated DINA answers, as DataFrames."""
    p = np.where((1 - profiles) @ q.T == 0, 1 - slip, guess)
    ids = pd.Index([f"q{j}" for j in range(len(q))], name="question_id")
    wide = pd.DataFrame(1.0 * (rng.random(p.shape) < p), columns=list(ids))
    return pd.DataFrame(q, ids).add_prefix("skill"), wide


POPULATIONS = {
    "independent": lambda rng, n, k: rng.random((n, k)) < 0.5,
    "correlated": lambda rng, n, k: rng.normal(size=(n, 1)) > rng.normal(size=(n, k)),
    "ladder": lambda rng, n, k: rng.integers(k + 1, size=(n, 1)) > np.arange(k),
    "eight types": lambda rng, n, k: (rng.random((8, k)) < 0.6)[rng.integers(8, size=n)],
}


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize(
    ("attributes", "students", "questions", "classes"), [(8, 30, 32, 12), (10, 200, 30, 3)]
)
def test_mastery_probabilities_hold(population, attributes, students, questions, classes):
    rng, mastery, rival, truth = np.random.default_rng(0), [], [], []
    for _ in range(classes):
        truth.append(POPULATIONS[population](rng, students, attributes))
        guess, slip = rng.uniform(0.05, 0.3, (2, questions))
        q, wide = answer(rng, draw_q(rng, attributes, questions), truth[-1], guess, slip)
        fit = irtlib.DINA(q).fit(wide)
        mastery.append(fit.students[q.columns])
        known = irtlib.DiagnosticBank(q, slip=slip, guess=guess)
        rival.append(known.score(wide)[q.columns])
    pd.testing.assert_frame_equal(fit.score(wide), fit.students)

    mastery, truth = np.array(mastery), np.array(truth)
    wrong, stated = (mastery > 0.5) != truth, np.minimum(mastery, 1 - mastery)
    assert 0.75 < wrong.mean() / stated.mean() < 1.4
    assert wrong[stated < 0.05].mean() < 0.04
    # The rival knows every guess and slip, but nothing of the population.
    allowed = 1.2 if population == "independent" else 1.0 if students == 30 else 0.9
    assert wrong.mean() < allowed * ((np.array(rival) > 0.5) != truth).mean()


def test_a_small_class_is_no_surer_than_it_should_be_on_average():
    # Enough classes to tell the ratio from 1.15, which it exceeds without the made-up answers.
    rng, wrong, stated = np.random.default_rng(1), 0, 0
    for _ in range(150):
        truth = rng.random((12, 4)) < 0.5
        q, wide = answer(rng, draw_q(rng, 4, 16), truth, *rng.uniform(0.05, 0.25, (2, 16)))
        mastery = irtlib.DINA(q).fit(wide).students[q.columns].to_numpy()
        wrong += np.sum((mastery > 0.5) != truth)
        stated += np.minimum(mastery, 1 - mastery).sum()
    assert 0.8 < wrong / stated < 1.1


@pytest.mark.parametrize(
    ("model", "noise"), [(irtlib.GDINA, (0.05, 0.3)), (irtlib.DINA, (0.25, 0.4))]
)
def test_a_small_class_holds_where_the_questions_are_not_as_usual(model, noise):
    rng, wrong, stated = np.random.default_rng(2), 0, 0
    for _ in range(60):
        truth = POPULATIONS["correlated"](rng, 30, 4)
        q, wide = answer(rng, draw_q(rng, 4, 20), truth, *rng.uniform(*noise, (2, 20)))
        mastery = model(q).fit(wide).students[q.columns].to_numpy()
        wrong += np.sum((mastery > 0.5) != truth)
        stated += np.minimum(mastery, 1 - mastery).sum()
    assert 0.8 < wrong / stated < 1.25


@pytest.mark.parametrize("population", ["independent", "correlated"])
def test_sure_calls_and_intervals_hold_for_a_small_class_and_poor_questions(population):
    rng, wrong, covered = np.random.default_rng(3), [], []
    for _ in range(100):
        truth, noise = POPULATIONS[population](rng, 30, 4), rng.uniform(0.25, 0.4, (2, 20))
        q, wide = answer(rng, draw_q(rng, 4, 20), truth, *noise)
        fit = irtlib.DINA(q).fit(wide)
        mastery, errors = fit.students[q.columns].to_numpy(), fit.items[["guess_se", "slip_se"]]
        wrong += list(((mastery > 0.5) != truth)[np.abs(mastery - 0.5) > 0.45])
        covered.append(np.abs(fit.items[["guess", "slip"]] - noise.T) < 1.645 * errors.to_numpy())
    assert len(wrong) > 500
    assert np.mean(wrong) < 0.04
    assert 0.85 < np.mean(covered) < 0.96


def practice_log(rng, truth):
    """Each student answers the six questions of each of three skills."""
    students, attributes = truth.shape
    q, wide = answer(rng, np.eye(attributes, dtype=int).repeat(6, axis=0), truth, 0.2, 0.1)
    practised = rng.random((students, attributes)).argsort(axis=1) < 3
    return q, wide.where(practised.repeat(6, axis=1)), practised


@pytest.mark.parametrize(("attributes", "students"), [(8, 300), (10, 1500)])
def test_an_unpractised_skill_is_near_its_base_rate(attributes, students):
    rng = np.random.default_rng(0)
    truth = rng.random((students, attributes)) < np.linspace(0.3, 0.8, attributes)
    q, wide, practised = practice_log(rng, truth)
    mastery = irtlib.DINA(q).fit(wide).students[q.columns].where(~practised)
    assert_allclose(mastery.mean(), truth.mean(axis=0), atol=0.1)
    assert (mastery - mastery.mean()).abs().max(axis=None) < 0.1


def test_an_unpractised_skill_follows_the_skills_that_go_with_it():
    rng = np.random.default_rng(0)
    truth = POPULATIONS["ladder"](rng, 500, 8)
    q, wide, practised = practice_log(rng, truth)
    mastery = irtlib.DINA(q).fit(wide).students[q.columns].to_numpy()[~practised]
    wrong = np.mean((mastery > 0.5) != truth[~practised])
    assert wrong < 0.2
    assert wrong == pytest.approx(np.minimum(mastery, 1 - mastery).mean(), abs=0.04)


def test_many_students_reveal_any_distribution_of_profiles():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(3000, 4))
    truth[:, 3] = truth[:, :3].sum(axis=1) % 2  # no pair or triple of skills shows this
    q, wide = answer(rng, np.eye(4, dtype=int).repeat(4, axis=0), truth, 0.15, 0.15)
    shares = irtlib.DINA(q).fit(wide).profile_probabilities
    assert shares[shares.index.str.count("1") % 2 == 0].sum() > 0.97


@pytest.mark.parametrize("prior", ["learned", None])
def test_errors_match_de_la_torre_2009(prior):
    sets = [[m] for m in range(5)] * 2
    sets += [*itertools.combinations(range(5), 2), *itertools.combinations(range(5), 3)]
    q = np.array([np.isin(range(5), attributes) for attributes in sets], dtype=int)
    rng = np.random.default_rng(0)
    q, wide = answer(rng, q, rng.integers(2, size=(2000, 5)), 0.2, 0.2)
    errors = irtlib.DINA(q, prior=prior).fit(wide).items[["guess_se", "slip_se"]]
    published = [[0.015, 0.015], [0.011, 0.022], [0.010, 0.030]]
    assert_allclose(errors.groupby(q.sum(axis=1)).mean(), published, atol=0.002)


def test_errors_by_item_are_the_curvature_of_the_log_likelihood(monkeypatch):
    monkeypatch.setattr(diagnostic_errors, "MOST_WORK", 0)
    rng = np.random.default_rng(0)
    q, wide = answer(rng, draw_q(rng, 3, 12), rng.integers(2, size=(800, 3)), 0.3, 0.2)
    for answers in (wide, wide.where(rng.random(wide.shape) < 0.8)):
        fit = irtlib.DINA(q, prior=None).fit(answers)
        y, masters = answers.to_numpy()[:, :, None], fit.table[5] > 0.5

        def log_likelihood(change, fit=fit, y=y, masters=masters):
            table = fit.table.copy()
            table[5] += np.where(masters, -change[1], change[0])
            likelihood = np.nanprod(y * table + (1 - y) * (1 - table), axis=1)
            return np.log(likelihood @ fit.profile_probabilities.to_numpy()).sum()

        steps, f = 1e-4 * np.eye(2), log_likelihood
        hessian = [[f(a + b) - f(a - b) - f(b - a) + f(-a - b) for a in steps] for b in steps]
        expected = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-8)))
        assert_allclose(fit.items[["guess_se", "slip_se"]].iloc[5], expected, rtol=1e-3)


@pytest.mark.parametrize("model", [irtlib.DINA, irtlib.GDINA])
@pytest.mark.parametrize(
    ("students", "questions", "answered", "classes"),
    [(30, 20, 1, 12), (200, 20, 1, 10), (1500, 10, 1, 12), (1500, 200, 0.08, 1)],
)
def test_intervals_cover(model, students, questions, answered, classes):
    rng, covered = np.random.default_rng(0), []
    for _ in range(classes):
        truth = rng.uniform(0.05, 0.35, (2, questions))
        q, wide = answer(
            rng, draw_q(rng, 4, questions), rng.integers(2, size=(students, 4)), *truth
        )
        items = model(q).fit(wide.where(rng.random(wide.shape) < answered)).items
        errors = items[["guess_se", "slip_se"]].to_numpy()
        covered.append(np.abs(items[["guess", "slip"]] - truth.T) < 1.645 * errors)
    assert 0.85 <= np.mean(covered) <= 0.96


def test_guess_and_slip_that_the_answers_cannot_fix_get_the_widest_error():
    rng = np.random.default_rng(0)
    q, wide = answer(rng, np.ones((1, 1), int), rng.integers(2, size=(200, 1)), 0.2, 0.2)
    errors = irtlib.DINA(q, prior=None).fit(wide).items[["guess_se", "slip_se"]]
    assert errors.to_numpy().tolist() == [[0.5, 0.5]]
