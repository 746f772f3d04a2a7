"""The loop, its acceleration and the M-step, each on its own."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, softmax

import irtlib
from irtlib.em import loop
from irtlib.em.ability.known_items import KnownItems
from irtlib.em.ability.newton import newton_step
from irtlib.em.ability.parameters import Parameters
from irtlib.em.acceleration import Accelerated

NODES = np.linspace(-4, 4, 21)
# Each model's P[score, node] from one item's row, written without the package, and a true row.
CURVES = {
    "2pl": (irtlib.TwoPL, lambda a, d: expit(np.outer([-1, 1], a * NODES + d)), [1.4, -0.5]),
    "3pl": (
        irtlib.ThreePL,
        lambda a, d, g: expit(-g) * expit(np.outer([-1, 1], a * NODES + d)) + [[0], [expit(g)]],
        [1.4, -0.5, -1.2],
    ),
    "partial credit": (
        irtlib.TwoPL,
        lambda a, *d: softmax(
            np.outer([0, 1, 2], a * NODES / 2**0.5) + np.c_[np.cumsum([0, *d])], 0
        ),
        [1.4, 0.8, -0.5],
    ),
    "graded": (
        irtlib.Graded,
        lambda a, *d: -np.diff(expit(a * NODES + np.c_[[np.inf, *d, -np.inf]]), axis=0),
        [1.4, 0.8, -0.5],
    ),
}


@pytest.mark.parametrize("name", CURVES)
def test_newton_steps_raise_q_and_reach_its_maximum(name):
    model, curve, truth = CURVES[name]
    rng = np.random.default_rng(0)
    counts = rng.poisson(200 * curve(*truth) * np.exp(-(NODES**2) / 8)).astype(float)
    points, no_anchors = np.c_[: len(counts)] * 1.0, KnownItems(np.zeros(1, bool))
    parameters = Parameters(model.curve, model.family, model.fitted, points, no_anchors)

    def q(row):
        return np.sum(counts * np.log(curve(*row)))

    best = minimize(lambda row: -q(row), truth, method="Nelder-Mead", options={"xatol": 1e-7}).x
    for start in truth + rng.uniform(-0.6, 0.6, (5, len(truth))) * [4, 1, 1][: len(truth)]:
        rows = start[None]
        for _ in range(30):
            better = newton_step(parameters, rows, counts[:, None], NODES, None, np.r_[0]).rows
            assert q(better[0]) > q(rows[0]) - 1e-9
            rows = better
        assert_allclose(rows[0], best, atol=1e-5)


@pytest.mark.parametrize("prior", ["learned", None])
@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL, irtlib.Graded])
def test_plain_em_keeps_every_step_and_still_never_falls(model, prior):
    data = irtlib.datasets.load("timss11_two_countries")
    data = irtlib.read_responses(data.to_wide().filter(like="M0")[::4], points=True)
    history = model(prior=prior, accelerate=False).fit(data).history
    assert len(history) > 5
    assert np.diff(history).min() > -1e-9


class Linkage:
    """Dempster, Laird and Rubin's (1977) counts 125, 18, 20 and 34."""

    def e_step(self, x):
        log_likelihood = [125, 38, 34] @ np.log([2 + x[0], 1 - x[0], x[0]])
        return loop.Expected(log_likelihood, 125 * x / (2 + x), None)

    def m_step(self, x, expected):
        return (expected.counts + 34) / (expected.counts + 72)

    def log_prior(self, x):
        return 0.0


@pytest.mark.parametrize("wrap", [lambda step: step, Accelerated])
def test_the_loop_finds_a_known_maximum(wrap):
    run = loop.run(wrap(partial(loop.em_step, Linkage())), np.array([0.5]), 100, 1e-7)
    assert run.converged
    assert run.last.x[0] == pytest.approx((15 + np.sqrt(53809)) / 394, abs=2e-7)


def slow_ascent(x):
    """Small steps up -(x^2 - 1)^2, which is flat at 0 and highest at 1."""
    return loop.Step(x, None, -((x[0] ** 2 - 1) ** 2), x + 0.01 * x * (1 - x**2))


def test_a_slow_run_stops_near_its_limit_and_not_at_its_first_short_move():
    assert loop.run(slow_ascent, np.array([0.5]), 10_000, 1e-3).last.x[0] > 0.9985


def test_acceleration_leaves_a_saddle_quickly():
    calls = []
    counted = Accelerated(lambda x: calls.append(x) or slow_ascent(x))
    run = loop.run(counted, np.array([0.01]), 1000, 1e-6)
    assert run.last.x[0] == pytest.approx(1, abs=1e-5)
    assert len(calls) < 50  # plain steps take over 1,000


def test_the_spread_of_slopes_does_not_collapse_when_students_answer_few():
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"a": rng.normal(1.1, 0.4, 300), "b": rng.normal(size=300)})
    data = irtlib.datasets.simulate_responses(
        irtlib.ItemBank(items), rng.normal(size=10_000), answers_per_student=4
    )
    # Crediting each answer with a known ability would give 0.12.
    assert 0.25 < irtlib.TwoPL().fit(data).item_prior.spread["a"] < 0.5


def test_acceleration_damps_steps_that_overshoot():
    def overshooting(x):
        """Each step up -x^2 lands almost as far beyond the top as it began."""
        return loop.Step(x, None, -(x[0] ** 2), -0.99 * x)

    run = loop.run(Accelerated(overshooting), np.array([0.5]), 1000, 1e-6)
    assert run.last.x[0] == pytest.approx(0, abs=1e-6)
    assert len(run.history) < 10  # plain steps take over 1,000


@pytest.mark.parametrize("model", [irtlib.TwoPL, irtlib.ThreePL])
@pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")
def test_a_tiny_class_settles_quickly_and_does_not_magnify_rounding(model):
    bank = irtlib.datasets.simulate_bank(12)
    for seed in range(10):
        abilities = np.random.default_rng(seed).normal(0, 2, size=13)
        wide = irtlib.datasets.simulate_responses(bank, abilities, seed=seed).to_wide()
        fit, reordered = model().fit(wide), model().fit(wide.iloc[::-1, ::-1])
        assert len(fit.history) < 30
        assert_allclose(reordered.items.b[fit.items.index], fit.items.b, atol=1e-11, rtol=1e-11)
