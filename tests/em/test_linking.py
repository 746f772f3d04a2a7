import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import irtlib


@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL])
def test_many_new_items_do_not_outvote_a_few_anchors(simulate, model):
    wide, items, theta = simulate(3000, 600, a=1.0 if model is irtlib.Rasch else None, mean=1.5)
    wide = wide.where(np.random.default_rng(1).random(wide.shape) < 0.03)
    fit = model().fit(wide, anchors=items[:20])
    assert fit.converged
    assert fit.bank.prior == pytest.approx((1.5, 1), abs=0.15)
    near = (items.b - 1.5).abs() < 1  # further out, the error of the unit dominates
    assert np.median((fit.items.b - items.b)[near]) == pytest.approx(0, abs=0.15)
    assert np.mean(np.abs(fit.students.theta - theta) < 1.645 * fit.students.se) > 0.87
    assert fit.items[["a", "b"]][:20].equals(items[["a", "b"]][:20])
    assert_allclose(fit.score(wide), fit.students)


def test_a_long_test_links_as_it_does_with_no_prior(simulate):
    wide, items, _ = simulate(500, 300, a=1.0, mean=1.5, sd=0.5)
    default, plain = (irtlib.Rasch(prior=p).fit(wide, anchors=items[:5]) for p in ("learned", None))
    assert default.bank.prior == pytest.approx(plain.bank.prior, abs=0.05)
    assert default.items.b_se.median() == pytest.approx(plain.items.b_se.median(), rel=0.05)
    assert default.item_prior.centre["d"] == pytest.approx(-default.items.b.mean(), abs=0.1)


@pytest.mark.parametrize(("origin", "unit"), [(50, 1), (500, 100)])
def test_anchors_on_a_reporting_scale(simulate, origin, unit):
    wide, items, _ = simulate(2000, 20, c=0.2)
    usual = irtlib.ThreePL().fit(wide, anchors=items[:8])
    rescaled = items.assign(a=items.a / unit, b=origin + unit * items.b)
    fit = irtlib.ThreePL().fit(wide, anchors=rescaled[:8])
    assert fit.converged
    assert_allclose((fit.students.theta - origin) / unit, usual.students.theta, atol=0.1)
    assert_allclose((fit.items.b - origin) / unit, usual.items.b, atol=0.15)
    assert_allclose(fit.items.a_se * unit, usual.items.a_se, rtol=0.25)
    assert_allclose(fit.items.b_se / unit, usual.items.b_se, rtol=0.25)


def test_anchors_that_everyone_got_right_leave_the_scale_finite(simulate):
    wide, items, _ = simulate(25, 10)
    fit = irtlib.TwoPL().fit(wide.assign(q0=1.0, q1=1.0), anchors=items[:2])
    assert 1 < fit.bank.prior.mean < 10


def test_groups_that_each_answered_an_anchor_are_linked(simulate):
    wide, items, _ = simulate(400, 20)
    wide.iloc[:200, :10] = wide.iloc[200:, 10:] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        irtlib.TwoPL().fit(wide, anchors=items[7:13])
    with pytest.warns(UserWarning, match="2 unlinked groups"):
        irtlib.TwoPL().fit(wide, anchors=items[4:10])


@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL, irtlib.ThreePL])
def test_anchors_with_no_slope_cannot_set_the_scale(simulate, model):
    wide, items, _ = simulate(300, 10)
    with pytest.raises(irtlib.DataError, match=r"'q0'.* slope of 0"):
        model().fit(wide, anchors=items[:1].assign(a=0.0))
    wide["q1"] = np.nan  # a sloped anchor is no help if nobody answered it
    with pytest.raises(irtlib.DataError, match="slope of 0"):
        model().fit(wide, anchors=items[:2].assign(a=[0.0, 1.0]))


@pytest.mark.filterwarnings("error")
def test_flat_anchors_leave_the_scale_to_the_others(simulate):
    slopes = [0, 0, 0, 0, *[1.3] * 12]
    wide, items, _ = simulate(2000, 16, a=slopes, mean=1.0)
    fit = irtlib.TwoPL().fit(wide, anchors=items[:7])
    without = irtlib.TwoPL().fit(wide.iloc[:, 4:], anchors=items[4:7])
    assert (fit.items.b_se[:7] == 0).all()
    assert fit.bank.prior == pytest.approx(without.bank.prior, abs=0.02)
    assert_allclose(fit.items.b_se[7:], without.items.b_se[3:], rtol=0.05)
