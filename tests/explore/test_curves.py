"""The figures with sliders, against closed forms."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import binom

from irtlib import DataError, explore


def settings(figure):
    """Each frame, with the words that its sliders show."""
    shown = product(*([v.replace("−", "-") for v in s.values] for s in figure.sliders))
    return zip(shown, figure.frames, strict=True)


def marks(panel):
    return {mark.label: mark for mark in panel.marks}


def test_item_curves_and_their_peak_follow_birnbaum():
    for shown, frame in settings(explore.item_curve()):
        a, b, c = map(float, shown)
        curve, information = (marks(panel)["this item"] for panel in frame.panels)
        p = c + (1 - c) * expit(a * (curve.x - b))
        assert curve.x[0] <= -4 and curve.x[-1] >= 4
        assert np.allclose(curve.y, p)
        assert np.allclose(information.y, a**2 * (1 - p) / p * ((p - c) / (1 - c)) ** 2)
        peak = marks(frame.panels[1])["peak"]
        assert peak.x == pytest.approx(b + np.log((1 + np.sqrt(1 + 8 * c)) / 2) / a, abs=0.0051)
        assert peak.y < frame.panels[1].y.high


def test_em_alternates_between_touching_the_likelihood_and_topping_the_bound():
    scores = np.array([4, 6, 8, 9, 9])
    f = binom.pmf(scores[:, None], 10, [0.5, 0.8])

    def posterior(share):
        joint = f * [1 - share, share]
        return joint / joint.sum(axis=1, keepdims=True)

    runs = {}
    for (step, start), frame in settings(explore.em_bound(scores, 10, (0.5, 0.8))):
        if step == "start":
            runs[start] = float(start)
            continue
        q = posterior(runs[start])
        if step.startswith("M"):
            runs[start] = q[:, 1].mean()
        share, drawn = runs[start], marks(frame.panels[0])
        height, kl = np.log(f @ [1 - share, share]).sum(), (q * np.log(q / posterior(share))).sum()
        assert np.allclose(drawn["gap (KL)"].x, share)
        assert np.allclose(drawn["gap (KL)"].y, [height - kl, height])
        assert f"KL {kl:z.3f}" in frame.sentences[0]
        assert (np.subtract(drawn["log-likelihood ℓ"].y, drawn["bound (ELBO)"].y) > -1e-9).all()
        assert np.allclose(marks(frame.panels[1])["frozen q"].y, q[:4, 1])
        if step.startswith("M"):
            assert max(drawn["bound (ELBO)"].y) <= height - kl + 1e-9


@pytest.mark.parametrize(
    ("scores", "length", "p"), [([100], 100, (0.01, 0.99)), ([1], 2, (0.3, 0.7))]
)
def test_em_draws_a_maximum_at_the_edge_and_a_flat_likelihood(scores, length, p):
    for frame in explore.em_bound(scores, length, p).frames:
        for panel in frame.panels:
            assert panel.y.low < panel.y.high
            assert all(np.isfinite(mark.y).all() for mark in panel.marks)


def test_kl_areas_are_the_integrals_and_agree_in_the_limit():
    def divergence(theta, truth):
        p, q = 0.2 + 0.8 * expit(1.5 * (np.array([truth, theta]) - 0.5))
        return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))

    for shown, frame in settings(explore.kl_and_fisher(1.5, 0.5, 0.2)):
        delta, truth = map(float, shown)
        curvature = (divergence(truth + 1e-3, truth) + divergence(truth - 1e-3, truth)) / 1e-6
        area = quad(divergence, truth - delta, truth + delta, args=truth)[0]
        ratio = float(frame.sentences[-1].split()[-1].rstrip("."))
        assert ratio == pytest.approx(area / (curvature * delta**3 / 3), rel=1e-4, abs=6e-4)
        assert delta > 0.1 or abs(ratio - 1) < 0.01
        close = frame.panels[1]
        assert (close.x.low, close.x.high) == pytest.approx((truth - delta, truth + delta))
        line = marks(close)["KL(θ₀ ‖ θ)"]
        assert np.allclose(line.y, [divergence(theta, truth) for theta in line.x])


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (explore.em_bound, ([11], 10, (0.5, 0.8)), "scores"),
        (explore.em_bound, ([], 10, (0.5, 0.8)), "scores"),
        (explore.em_bound, ([1.5], 10, (0.5, 0.8)), "scores"),
        (explore.em_bound, ([1], 10**9, (0.5, 0.8)), "length"),
        (explore.em_bound, ([1], 10, (0.5, 0.5)), "different"),
        (explore.em_bound, ([1], 10, (0.5, 1)), "p must"),
        (explore.kl_and_fisher, (0, 0), "a must"),
        (explore.kl_and_fisher, (1, np.nan), "b must"),
        (explore.kl_and_fisher, (1, 0, "0.2"), "c must"),
    ],
)
def test_bad_input_is_refused_by_name(function, arguments, cause):
    with pytest.raises(DataError, match=cause):
        function(*arguments)
