import numpy as np
import pytest

import irtlib
from irtlib.datasets import simulate_log
from irtlib.experiment import SPLITS, QuestionMean, run, run_experiment


@pytest.fixture(scope="module")
def log():
    return simulate_log(400, 120, n_topics=4)


@pytest.fixture(scope="module")
def result(log):
    untimed = log.responses.to_frame().drop(columns="time")
    return run_experiment(untimed, log.item_features, practice_by="topic")


def test_the_three_models_beat_the_baseline(result):
    table = result.table
    assert list(table.index) == ["QuestionMean", "BayesianTwoPL", "Factorization", "Hierarchical"]
    assert (table["log_loss"].iloc[1:] < table.at["QuestionMean", "log_loss"] - 0.03).all()
    assert table.at["QuestionMean", "gap"] > 3 * table.at["QuestionMean", "gap_se"]
    np.testing.assert_allclose(table["gap"], table["log_loss"] - table["log_loss"].min())


def test_every_table_can_be_recomputed_from_the_exported_predictions(result):
    tables = result.tables()
    rows = tables["predictions"]
    for row in tables["metrics"].itertuples():
        assert row.brier == pytest.approx(((rows[row.model] - rows["correct"]) ** 2).mean())
    assert list(result.curves) == ["training", "data_size", "answers_seen", "practice"]
    for name in ("training", "data_size", "answers_seen"):
        rows, keys = tables[f"curve_{name}_predictions"], ["model", result.curves[name].x]
        brier = rows.eval("error = (probability - correct) ** 2").groupby(keys)["error"].mean()
        table = tables[f"curve_{name}"].set_index(keys)
        np.testing.assert_allclose(table["brier"], brier[table.index], atol=1e-6)


def test_without_features_hierarchical_is_left_out_with_a_note():
    result = run_experiment(irtlib.datasets.load("lsat7"))
    assert list(result.fits) == ["QuestionMean", "BayesianTwoPL", "Factorization"]
    assert "Hierarchical is left out" in repr(result)
    assert repr(result).endswith("Use --model bayesian-2pl.")


def test_dynamic_joins_in_where_there_are_times_and_follows_the_practice_curve():
    app = simulate_log(400, 60, 60, n_topics=2, learning=0.8)
    assert "Dynamic" in run._default_models(app.responses, None)[0]
    models = {"2PL": irtlib.TwoPL(), "moving": irtlib.Dynamic(app.item_features, 1, steps=80)}
    result = run_experiment(app.responses, app.item_features, models=models, practice_by="topic")
    assert repr(result).endswith("Use --model dynamic.")
    assert all("moving" in set(curve.table["model"]) for curve in result.curves.values())
    assert result.next_answers.at["moving", "log_loss"] < result.table.at["moving", "log_loss"]
    first = result.curves["practice"].table.query("opportunity <= 3")
    miss = (first["predicted"] - first["observed"]).groupby(first["model"]).mean()
    assert abs(miss["moving"]) < 0.05 < 0.1 < miss["2PL"]


@pytest.mark.parametrize("by", SPLITS)
def test_any_split_works_with_any_model_and_trains_on_train_alone(log, by):
    result = run_experiment(
        log.responses, by=by, models={"mean": QuestionMean(), "em": irtlib.Rasch()}
    )
    train, _, test = irtlib.split(log.responses, by)
    assert result.fits["em"].items["n"].sum() == len(train)
    assert result.predictions["correct"].tolist() == test.correct.tolist()
    assert set(result.curves["data_size"].table["model"]) == {"mean", "em"}
    assert ("answers_seen" in result.curves) != any("No answers-seen" in n for n in result.notes)


def test_curves_sample_a_large_test_set(log, monkeypatch):
    monkeypatch.setattr(run, "CURVE_ANSWERS", 100)
    result = run_experiment(log.responses, models={"mean": QuestionMean()})
    assert set(result.curves["data_size"].table["n"]) == {100}
    assert len(result.predictions) > 500


def test_bad_input(log):
    with pytest.raises(irtlib.DataError, match="'topic', 'tags'"):
        run_experiment(log.responses, log.item_features, practice_by="chapter")
    with pytest.raises(irtlib.DataError, match="one or more models"):
        run_experiment(log.responses, models={})
