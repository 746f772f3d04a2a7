"""Calibrating from the log of our own adaptive tests."""

import numpy as np
import pytest

import irtlib
from irtlib import cat, checks, datasets, report


def adaptive_log(rule, steepness=1.0, length=20, **options):
    items = datasets.simulate_bank(200).items
    bank = irtlib.ItemBank(items.assign(a=items.a * steepness))
    theta = np.random.default_rng(1).normal(size=1000)
    steps = cat.simulate(bank, cat.Design(rule, max_items=length, **options), theta).steps
    return bank, theta, irtlib.read_responses(steps[["student_id", "question_id", "correct"]])


@pytest.mark.parametrize(("steepness", "length"), [(1, 20), (1.7, 20), (0.8, 20), (1, 40)])
def test_a_stratified_log_gives_wide_errors_no_verdicts_and_no_bank(steepness, length, tmp_path):
    bank, theta, log = adaptive_log("a_stratified", steepness, length)
    fit = irtlib.TwoPL().fit(log)
    items, truth = fit.items, bank.items.loc[fit.items.index]
    for name in "ab":
        assert np.mean(np.abs(items[name] - truth[name]) < 1.645 * items[f"{name}_se"]) > 0.8
    assert np.mean(np.abs(fit.students.theta - theta) < 1.645 * fit.students.se) > 0.8
    assert (report.review_questions(fit, log).concern == "").all()
    assert "hardly fix the scale" in report.render_report(fit, log)
    fit.save(tmp_path / "fit.irt")
    fit = irtlib.load(tmp_path / "fit.irt")
    assert np.isfinite([fit.predict(log), fit.predict_next(log)]).all()
    assert np.allclose(fit.score(log), fit.students)
    with pytest.raises(irtlib.DataError, match=r"anchors.*pilot"):
        fit.bank  # noqa: B018


def test_anchors_fix_the_scale_of_a_stratified_log():
    bank, _, log = adaptive_log("a_stratified")
    items = irtlib.TwoPL().fit(log, anchors=bank.items[::2]).bank.items
    assert (items.a / bank.items.a)[1::2].median() == pytest.approx(1, abs=0.15)


def test_a_maximum_information_log_makes_a_bank_but_no_test_of_fit():
    bank, _, log = adaptive_log("fisher")
    fit = irtlib.TwoPL().fit(log)
    assert (fit.bank.items.a / bank.items.a).median() == pytest.approx(1, abs=0.1)
    assert report.review_questions(fit, log).concern.isin(["", "Uncertain"]).all()
    for tested in fit.bank, bank:
        with pytest.warns(irtlib.IrtWarning, match="no test of item fit"):
            assert checks.item_fit(tested, log).p_value.isna().all()


def test_errors_hold_where_a_stratified_log_only_just_fixes_the_scale():
    covered = []
    for seed in range(4):
        bank = datasets.simulate_bank(85, seed=seed)
        theta = np.random.default_rng([seed, 1]).normal(size=1000)
        steps = cat.simulate(bank, cat.Design("a_stratified"), theta).steps
        items = irtlib.TwoPL().fit(steps[["student_id", "question_id", "correct"]]).items
        covered += list(np.abs(items.a - bank.items.a[items.index]) < 1.645 * items.a_se)
    assert np.mean(covered) > 0.85
