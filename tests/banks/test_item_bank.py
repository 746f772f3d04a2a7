import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib

CATR = json.loads((Path(__file__).parents[1] / "reference" / "cat_a.json").read_text())


def bank_of(a, b, c=0.0, prior=None):
    items = pd.DataFrame({"b": b, "a": a, "c": c}).rename(index="q{}".format)
    return irtlib.ItemBank(items.rename_axis("question_id"), prior)


def score(bank, patterns, method="eap"):
    wide = pd.DataFrame(np.array(patterns, float), columns=list(bank.question_ids))
    return bank.score(wide, method)


def log_likelihood(bank, patterns, thetas):
    p = bank.c + (1 - bank.c) / (1 + np.exp(-bank.a * (thetas[:, None] - bank.b)))
    y = np.array(patterns)
    return y @ np.log(p + 1e-300).T + (1 - y) @ np.log(1 - p + 1e-300).T


def test_information_matches_catr():
    expected = pd.DataFrame({row["theta"]: row["values"] for row in CATR["information"]}).T
    information = irtlib.ItemBank(pd.DataFrame(CATR["bank"])).information(expected.index)
    assert_allclose(information[expected.columns], expected, rtol=1e-8)


@pytest.mark.parametrize("method", ["eap", "map", "ml", "wle"])
def test_scores_match_catr(method):
    log = pd.concat(
        pd.DataFrame({"student_id": i, "question_id": p["question_ids"], "correct": p["correct"]})
        for i, p in enumerate(CATR["patterns"])
    )
    scores = irtlib.ItemBank(pd.DataFrame(CATR["bank"])).score(log, method)
    expected = pd.DataFrame([pattern[method] for pattern in CATR["patterns"]])
    assert_allclose(scores[["theta", "se"]], expected, atol=1e-6)


def test_one_answer_and_none():
    bank, patterns = bank_of(1, [-1, 0, 1]), [[np.nan, 1, np.nan], [np.nan] * 3]
    assert_allclose(score(bank, patterns), [[0.413, 0.911, 1], [0, 1, 0]], atol=5e-4)
    assert_allclose(score(bank, patterns, "ml").theta, [np.inf, np.nan])
    assert_allclose(score(bank, patterns, "wle").theta, [np.log(3), np.nan])
    assert score(bank, patterns, "map").iloc[1].tolist() == [0, 1, 0]


@pytest.mark.parametrize("seed", range(8))
def test_ml_finds_the_highest_peak_or_says_there_is_none(seed):
    rng = np.random.default_rng(seed)
    bank = bank_of(rng.uniform(0.5, 3, 8), rng.normal(0, 1.5, 8), rng.uniform(0.05, 0.35, 8))
    patterns = list(itertools.product([0, 1], repeat=8))
    theta = score(bank, patterns, "ml").theta.to_numpy()
    reached = log_likelihood(bank, patterns, np.clip(theta, -90, 90)).diagonal()
    best = log_likelihood(bank, patterns, np.linspace(-90, 90, 18001)).max(axis=1)
    assert (theta[0], theta[-1]) == (-np.inf, np.inf)
    assert (reached > best - 1e-7).all()
    limit = log_likelihood(bank, patterns, np.array([-90.0, 90.0])).max(axis=1)
    assert (reached > limit)[np.isfinite(theta)].all()


def test_ml_has_no_search_bound():
    assert score(bank_of(0.05, [0] * 10), [[1] * 9 + [0]], "ml").theta.item() == pytest.approx(
        np.log(9) / 0.05
    )
    assert score(bank_of(2, [29, 31]), [[1, 0]], "ml").theta.item() == pytest.approx(30)
    assert score(bank_of(-1, [0, 1]), [[1, 1]], "ml").theta.item() == -np.inf


@pytest.mark.parametrize(
    ("a", "b", "truth", "prior"),
    [
        (1.5, np.linspace(-2, 2, 3000), 0.37, (0, 1)),  # a very long record
        (40, np.linspace(-1, 1, 9), 0.1, (0, 1)),  # very steep items
        (2, np.linspace(7, 12, 200), 10, (0, 1)),  # an extreme ability
        (1, np.linspace(-2, 2, 5), 9, (2, 4)),  # all right, under a wide prior
    ],
)
def test_eap_and_map_in_hard_cases(a, b, truth, prior):
    bank, thetas = bank_of(a, b, prior=prior), np.linspace(-25, 35, 30001)
    pattern = np.random.default_rng(0).random((1, len(b))) < bank.probability(truth).to_numpy()
    thetas = thetas[np.abs(thetas - truth) < 2000 / len(b)]
    with np.errstate(over="ignore"):
        log_posterior = log_likelihood(bank, pattern * 1, thetas)[0]
    log_posterior -= ((thetas - prior[0]) / prior[1]) ** 2 / 2
    weights = np.exp(log_posterior - log_posterior.max())
    mean, sd = (
        np.average(thetas, weights=weights),
        np.sqrt(np.cov(thetas, aweights=weights, ddof=0)),
    )
    assert_allclose(score(bank, pattern).iloc[0, :2], [mean, sd], atol=1e-3 * sd)
    assert score(bank, pattern, "map").theta.item() == pytest.approx(
        thetas[weights.argmax()], abs=2e-3
    )


@pytest.mark.parametrize(
    ("column", "value"), [("a", np.nan), ("b", np.inf), ("b", "hard"), ("c", 1.0), ("c", -0.1)]
)
def test_bad_parameters_name_the_item(column, value):
    items = pd.DataFrame(CATR["bank"]).astype({column: object})
    items.loc[6, column] = value
    with pytest.raises(irtlib.DataError, match="q07"):
        irtlib.ItemBank(items)


def test_repeated_and_unknown_ids_are_named():
    items = pd.DataFrame(CATR["bank"])
    with pytest.raises(irtlib.DataError, match="q07"):
        irtlib.ItemBank(pd.concat([items, items[6:7]]))
    with pytest.raises(irtlib.DataError, match="other"):
        irtlib.ItemBank(items).score(pd.DataFrame({"q01": [1, 0], "other": [0, 1]}))


@pytest.mark.parametrize("name", ["g", "Guess"])
def test_a_guessing_column_is_never_passed_over(name):
    assert list(irtlib.ItemBank({"a": [1.0], "b": [0.0], name: [0.25]}).c) == [0.25]


def test_eap_of_a_record_of_100_000_answers_is_near_its_mode():
    bank = irtlib.datasets.simulate_bank(100_000)
    answers = irtlib.datasets.simulate_responses(bank, [0.7])
    assert_allclose(bank.score(answers), bank.score(answers, "map"), atol=2e-5)
