"""Seeds, stopping, isolation and awkward input."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from threadpoolctl import threadpool_limits

import irtlib
from irtlib.core import limits
from irtlib.sparse.workspace import Workspace


def test_one_seed_gives_one_result_whatever_the_ids(make_model, fit, log, answers):
    def rename(frame):
        ids = frame.filter(like="_id")
        return frame.assign(**{name: ids[name].str[::-1] for name in ids})

    again = make_model(rename(log.item_features)).fit(rename(answers))
    np.testing.assert_array_equal(again.predict(rename(answers)), fit.predict(answers))
    np.testing.assert_array_equal(again.students, fit.students)


def test_another_seed_gives_the_same_axes(make_model, fit, answers):
    other = make_model().fit(answers, seed=7)
    assert (other.students.corrwith(fit.students).filter(like="theta") > 0.99).all()


def test_global_state_is_untouched_even_inside_a_checkpoint(answers):
    def state():
        numpy = np.random.get_state()[1].tolist()  # noqa: NPY002
        store = {name: value.tolist() for name, value in pyro.get_param_store().items()}
        checks = pyro.poutine.util.is_validation_enabled()
        return numpy, random.getstate(), torch.get_rng_state().tolist(), store, checks

    with pyro.get_param_store().scope():
        pyro.param("log_tau", torch.ones(2))
        before, during = state(), []
        irtlib.BayesianTwoPL().fit(answers, checkpoint=lambda *_: during.append(state()))
        assert state() == during[-1] == before


@pytest.mark.parametrize(("n_answers", "threads"), [(100_000, 1), (1_000_000, 3)])
def test_only_a_large_log_trains_on_torchs_threads(n_answers, threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    with Workspace(n_answers).open():
        assert torch.get_num_threads() == threads
    assert torch.get_num_threads() == 3


@pytest.fixture
def one_blas_thread():
    """A sum's last bit depends on how many threads add it, which only the main thread can set."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.mark.usefixtures("one_blas_thread")
def test_fits_in_threads_equal_fits_alone_and_keep_the_callers_parameters(answers):
    models = [irtlib.BayesianTwoPL(), irtlib.Factorization(dims=2)] * 2
    with pyro.get_param_store().scope(), ThreadPoolExecutor(4) as pool:
        pyro.param("mine", torch.ones(2))
        fits = list(pool.map(lambda model: model.fit(answers), models))
        assert list(pyro.get_param_store()) == ["mine"]
    for model, fit in zip(models[:2], fits[2:], strict=True):
        assert fit.items.equals(model.fit(answers).items)


@pytest.mark.parametrize(
    "setting",
    [
        torch.inference_mode,
        torch.no_grad,
        lambda: torch.device("meta"),
        lambda: torch.autocast("cpu"),
        lambda: pyro.poutine.scale(scale=5.0),
    ],
)
def test_the_callers_settings_do_not_reach_a_fit(setting, log, answers):
    model = irtlib.Hierarchical(log.item_features, dims=2)
    with setting():
        fit = model.fit(answers)
    assert fit.items.equals(model.fit(answers).items)


def test_partial_credit_is_refused():
    points = irtlib.read_responses([[2, 1], [1, 0], [0, 1]], points=True)
    with pytest.raises(irtlib.DataError, match="pass_mark"):
        irtlib.BayesianTwoPL().fit(points)


def test_checkpoints_are_usable_and_change_nothing(make_model, fit, answers):
    seen = {}
    watched = make_model().fit(answers, checkpoint=seen.__setitem__)
    np.testing.assert_array_equal(watched.predict(answers), fit.predict(answers))
    assert list(seen)[:5] == [1, 2, 5, 10, 20]
    assert len(seen[5].history) == 5
    gaps = [np.abs(seen[step].predict(answers) - fit.predict(answers)).mean() for step in (1, 30)]
    assert gaps[1] < gaps[0] / 2


@pytest.mark.filterwarnings("ignore:.*has not seen")
def test_validation_keeps_the_best_state(make_model, answers):
    train, valid, _ = irtlib.split(answers)
    fit = make_model(prior="fixed", dims=1).fit(train, validation=valid)
    losses = fit.history["validation_loss"]
    assert fit.converged
    assert losses.idxmin() < losses.index[-1]
    assert irtlib.evaluate(fit, valid)["log_loss"] == pytest.approx(losses.min(), abs=1e-9)


def test_too_few_steps_warn(make_model, answers):
    with pytest.warns(irtlib.IrtWarning, match="did not converge in 3 steps"):
        fit = make_model(max_steps=3).fit(answers)
    assert not fit.converged
    assert list(fit.history.index) == [1, 2, 3]


def test_unlinked_groups_warn():
    rows = [(f"s{i}", f"q{j}", (i + j) % 2) for i in range(4) for j in range(4) if i // 2 == j // 2]
    with pytest.warns(irtlib.IrtWarning, match="2 unlinked groups"):
        irtlib.BayesianTwoPL().fit(
            pd.DataFrame(rows, columns=["student_id", "question_id", "correct"])
        )


@pytest.mark.filterwarnings("ignore:.*contribute nothing")
@pytest.mark.parametrize("table", [[[1]], [[1, 0, 1]], [[1], [0], [1]], [[1, 1], [1, 1]]])
def test_tiny_tables_give_finite_and_uncertain_results(make_model, table):
    responses = irtlib.read_responses(np.array(table))
    features = pd.DataFrame({"question_id": responses.question_ids, "topic": "only"})
    fit = make_model(features).fit(responses)
    assert np.isfinite(fit.items[["a", "b", "a_se", "b_se"]]).all(axis=None)
    assert (fit.students["se"] > 0.6).all()


def test_every_attempt_counts_when_all_are_kept():
    rows = [("s1", "q1", k < 18) for k in range(20)] + [("s2", "q1", k < 2) for k in range(20)]
    frame = pd.DataFrame(rows, columns=["student_id", "question_id", "correct"])
    fit = irtlib.BayesianTwoPL().fit(irtlib.read_responses(frame, repeats="all"))
    np.testing.assert_allclose(fit.predict(frame.iloc[[0, -1]]), [0.9, 0.1], atol=0.1)


def test_the_progress_bar_is_off_in_tests_unless_asked_for(answers, capsys):
    irtlib.BayesianTwoPL().fit(answers)
    assert capsys.readouterr().err == ""
    irtlib.BayesianTwoPL().fit(answers, progress=True)
    assert "BayesianTwoPL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dims": 0}, "dims must be"),
        ({"dims": limits.DIMENSIONS + 1}, "Too large"),
        ({"prior": None}, "'learned' or 'fixed'"),
        ({"max_steps": 2.5}, "max_steps must be"),
        ({"batch_size": -1}, "batch_size must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(irtlib.DataError, match=message):
        irtlib.Factorization(**options)


def test_a_missing_device_is_named(answers):
    with pytest.raises(irtlib.DataError, match="needs a GPU"):
        irtlib.BayesianTwoPL().fit(answers, device=f"cuda:{torch.cuda.device_count()}")
    with pytest.raises(irtlib.DataError, match="'cpu' or 'cuda'"):
        irtlib.BayesianTwoPL().fit(answers, device="gpu")


@pytest.mark.parametrize("by", ["new_students", "new_questions"])
def test_a_validation_set_of_unknown_ids_does_not_cut_training_short(two_pl_data, by):
    train, valid, _ = irtlib.split(two_pl_data(300, 20)[2], by=by, seed=0)
    fit = irtlib.BayesianTwoPL().fit(train, validation=valid)
    assert fit.history["validation_loss"].notna().all()
    assert fit.items.equals(irtlib.BayesianTwoPL().fit(train).items)


@pytest.mark.parametrize(
    ("dims", "batch_size", "most_steps"), [(1, 3000, 60), (1, 450, 56), (16, 3000, 120)]
)
def test_minibatch_noise_dies_down_soon_and_not_too_soon(answers, dims, batch_size, most_steps):
    whole = irtlib.Factorization(dims).fit(answers)
    batched = irtlib.Factorization(dims, batch_size=batch_size).fit(answers)
    assert whole.converged
    assert len(batched.history) < most_steps
    assert batched.history["loss"].iloc[-1] < whole.history["loss"].iloc[-1] + 3e-4
