"""fit.to_pyro, with Pyro's own tools."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro import poutine
from pyro.infer import MCMC, NUTS, Predictive

import irtlib

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"


@pytest.fixture(autouse=True)
def own_state():
    with pyro.get_param_store().scope(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


def assert_it_is_the_fit(fit, rows):
    model, guide = fit.to_pyro(rows)
    draws = Predictive(
        model, guide=guide, num_samples=4000, parallel=True, return_sites=["_RETURN"]
    )
    p = draws()["_RETURN"].sigmoid().mean(dim=0).numpy().ravel()
    np.testing.assert_allclose(p, fit.predict(rows), atol=0.025)

    trace = poutine.trace(poutine.replay(model, poutine.trace(guide).get_trace())).get_trace()
    trace.compute_log_prob()
    y, z = trace.nodes["y"], trace.nodes["_RETURN"]["value"]
    assert y["value"].tolist() == rows["correct"].tolist()
    torch.testing.assert_close(y["log_prob"], y["value"] * z - torch.log1p(z.exp()))
    assert "theta -> y" in pyro.render_model(model).source
    assert "beta -> y" in pyro.render_model(model).source


def test_a_saved_fit_gives_its_own_predictions_in_row_order(fit, answers, tmp_path):
    fit.save(tmp_path / "fit")
    assert_it_is_the_fit(irtlib.load(tmp_path / "fit"), answers.sample(400, random_state=0))


@pytest.mark.filterwarnings("ignore:.*has not seen")
@pytest.mark.parametrize("options", [{}, {"join": "concatenate"}, {"prior": "fixed"}])
def test_unseen_students_and_questions_get_the_prior(options, log, answers):
    old = answers.query("question_id != 'q1' and student_id != 's1'")
    fit = irtlib.Hierarchical(log.item_features, dims=3, **options).fit(old)
    unknown = pd.DataFrame({"student_id": ["s2"], "question_id": ["unknown"], "correct": [1]})
    assert_it_is_the_fit(fit, pd.concat([answers[:300], unknown]))


@pytest.mark.parametrize("name", ["BayesianTwoPL", "Factorization", "Hierarchical"])
def test_fits_saved_in_format_1(name):
    fit = irtlib.load(FORMAT_1 / f"{name}.irt")
    pairs = pd.MultiIndex.from_product([fit.students.index[:20], fit.items.index[:10]])
    rows = pairs.to_frame(index=False, name=["student_id", "question_id"])
    assert_it_is_the_fit(fit, rows.assign(correct=np.arange(len(rows)) % 2))


def test_two_guides_keep_their_own_parameters(fit, answers):
    for rows in (answers[:50], answers[-80:]):
        theta = poutine.trace(fit.to_pyro(rows)[1]).get_trace().nodes["theta"]["fn"].mean
        students = fit.students.index.get_indexer(rows["student_id"].unique())
        np.testing.assert_allclose(theta.detach(), fit.theta.mean[students])


def test_nuts_agrees_with_the_fit(two_pl_data):
    responses = two_pl_data(60, 15)[2]
    fit = irtlib.BayesianTwoPL().fit(responses)
    model, _ = fit.to_pyro(responses)
    sampler = MCMC(NUTS(model, max_tree_depth=3), 60, warmup_steps=40, disable_progbar=True)
    sampler.run()
    beta = sampler.get_samples()["beta"].mean(dim=0)
    assert np.corrcoef(beta, fit.loadings["beta"])[0, 1] > 0.97
