import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.datasets import load

pytestmark = pytest.mark.filterwarnings("ignore:The Q-matrix tells apart")


@pytest.mark.parametrize("data", ["ecpe", "fraction_subtraction"])
def test_dina_matches_r_cdm(reference, data):
    expected = reference(f"{data}_dina")
    fit = irtlib.DINA(load(f"{data}_q"), prior=None).fit(load(data))
    items = pd.DataFrame(expected["items"]).set_index("question_id")
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    assert_allclose(fit.items.loc[items.index, items.columns], items, atol=0.005)


def test_gdina_matches_r_cdm(reference):
    expected = reference("ecpe_gdina")
    fit = irtlib.GDINA(load("ecpe_q"), prior=None).fit(load("ecpe"))
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    assert fit.n_parameters == expected["n_parameters"]
    shares = pd.Series(expected["class_probabilities"])
    assert_allclose(fit.profile_probabilities[shares.index], shares, atol=0.005)
    for item, row in zip(expected["items"], fit.bank.table, strict=True):
        needed = fit.bank.profiles[:, np.isin(fit.bank.attributes, item["attributes"])]
        theirs = [item["probabilities"]["".join(map(str, profile))] for profile in needed]
        assert_allclose(row, theirs, atol=0.005)


def test_dino_is_dina_of_the_opposite_answers():
    q, wide = load("ecpe_q"), load("ecpe").to_wide()
    dino, dina = irtlib.DINO(q, prior=None).fit(wide), irtlib.DINA(q, prior=None).fit(1 - wide)
    assert dino.log_likelihood == pytest.approx(dina.log_likelihood, abs=0.01)
    assert_allclose(dino.items[["guess", "slip"]], dina.items[["slip", "guess"]], atol=0.005)


@pytest.fixture
def dina_data():
    rng = np.random.default_rng(0)
    q = np.vstack(
        [np.eye(4, dtype=int)] * 3 + [np.eye(4, dtype=int) + np.eye(4, k=1, dtype=int)] * 3
    )
    ids = pd.Index([f"q{j}" for j in range(24)], name="question_id")
    items = pd.DataFrame(rng.uniform(0.05, 0.25, (24, 2)), ids, ["guess", "slip"])
    profiles = rng.integers(2, size=(3000, 4))
    p = np.where((1 - profiles) @ q.T == 0, 1 - items.slip, items.guess)
    wide = pd.DataFrame(rng.binomial(1, p), columns=list(ids))
    return wide, pd.DataFrame(q, ids, list("ABCD")), items, profiles, p


@pytest.mark.parametrize("model", [irtlib.DINA, irtlib.GDINA])
def test_recovers_simulated_truth(dina_data, model):
    wide, q, items, profiles, p = dina_data
    fit = model(q.sample(frac=1, random_state=0)).fit(wide)  # rows are matched by id
    assert_allclose(fit.items[["guess", "slip"]], items, atol=0.045)
    mastery = fit.students[list("ABCD")].to_numpy()
    right = np.mean((mastery > 0.5) == profiles)
    assert right > 0.95
    assert right == pytest.approx(np.maximum(mastery, 1 - mastery).mean(), abs=0.01)
    pairs = irtlib.read_responses(wide).to_frame()
    truth = p[pairs.student_id.astype(int), q.index.get_indexer(pairs.question_id)]
    assert np.abs(fit.predict(pairs) - truth).mean() < 0.05
    assert_allclose(
        fit.with_students(wide[5:9]).predict(pairs[120:216]), fit.predict(pairs[120:216])
    )


def test_anchors_stay_fixed(dina_data):
    wide, q, items, _, _ = dina_data
    fit = irtlib.DINA(q).fit(wide, anchors=items[:6])
    assert_allclose(fit.items[["guess", "slip"]][:6], items[:6], atol=1e-12)
    assert fit.n_parameters == 2 * 18 + 15


def test_undetermined_attributes_are_flagged():
    with pytest.warns(irtlib.IrtWarning, match="58 of the 256"):
        fit = irtlib.DINA(load("fraction_subtraction_q")).fit(load("fraction_subtraction"))
    # Attribute 1 is only ever needed together with attribute 7.
    without_seven = fit.students.profile.str[6] == "0"
    assert fit.students.flag[without_seven].str.contains("alpha1").all()
    assert (fit.students.flag[fit.students.profile == "11111111"] == "").all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q: q.T, "transposed"),
        (lambda q: q[:8].T, "transposed"),
        (lambda q: q.drop("q3"), "no row.*q3"),
        (lambda q: q.mul(q.index != "q5", axis=0), "all zero.*q5"),
        (lambda q: q.replace(1, 2), "only 0 and 1"),
        (lambda q: q.assign(topic="sums"), "columns 'topic' hold no numbers"),
        (lambda q: q.assign(marks=range(24)), "columns 'marks', in the rows of 'q2'"),
        (lambda q: pd.DataFrame(1, q.index, range(40)), "40 attributes"),
    ],
)
def test_bad_q_matrices(dina_data, spoil, cause):
    wide, q, *_ = dina_data
    with pytest.raises(irtlib.DataError, match=cause):
        irtlib.DINA(spoil(q)).fit(wide)


def falls(fit):
    """The most that gaining one attribute lowers any probability."""
    table = fit.table.reshape(-1, *[2] * fit.q.shape[1])
    return max(-np.diff(table, axis=axis).min() for axis in range(1, table.ndim))


@pytest.mark.parametrize("data", ["ecpe", "fraction_subtraction"])
def test_gdina_is_monotone_by_default(data):
    fit = irtlib.GDINA(load(f"{data}_q")).fit(load(data))
    assert fit.converged
    assert falls(fit) <= 0


def test_gdina_is_free_without_a_prior():
    assert falls(irtlib.GDINA(load("ecpe_q"), prior=None).fit(load("ecpe"))) > 0.3


@pytest.mark.parametrize("model", [irtlib.DINA, irtlib.GDINA])
@pytest.mark.parametrize("students", [30, 3000])
def test_a_miskeyed_question_is_flagged(dina_data, model, students):
    wide, q, *_ = dina_data
    flags = model(q).fit(wide.assign(q1=1 - wide.q1)[:students]).items.flag
    assert flags[flags != ""].to_dict() == {"q1": "negatively discriminating"}


def test_anchors_of_another_rule_are_fixed_or_refused(dina_data):
    wide, q, items, *_ = dina_data
    dino = irtlib.DiagnosticBank(q, items.slip, items.guess, rule="dino")
    with pytest.raises(irtlib.DataError, match=r"rule of DINA.*'q12'"):
        irtlib.DINA(q).fit(wide, anchors=dino)
    with pytest.raises(irtlib.DataError, match=r"row of this Q-matrix.*'q0'"):
        irtlib.DINO(q.assign(B=q.B | q.A)).fit(wide, anchors=dino)
    general = irtlib.GDINA(q).fit(wide, anchors=dino)
    assert_allclose(general.table, dino.table, atol=1e-12)
    assert (general.items[["guess_se", "slip_se"]] == 0).all(axis=None)


def test_the_prior_learns_where_guesses_lie_and_how_alike_they_are():
    rng = np.random.default_rng(0)
    q = pd.DataFrame(np.tile(np.eye(2, dtype=int), (40, 1))).add_prefix("skill")
    q.index = q.index.map("q{}".format)
    bank = irtlib.DiagnosticBank(q, slip=rng.uniform(0.02, 0.4, 80), guess=0.4)
    answers = irtlib.datasets.simulate_responses(bank, rng.integers(2, size=(60, 2)), seed=0)
    items = irtlib.DINA(q).fit(answers).items
    assert items.guess.mean() == pytest.approx(0.4, abs=0.025)
    assert items.guess.std() < 0.04 < 0.07 < items.slip.std()  # each alone would be off by 0.09


def test_mastered_is_the_profile_where_the_answers_can_tell():
    q = pd.DataFrame({"add": [1, 1, 1, 0], "carry": [0, 0, 1, 0], "halve": [0, 0, 0, 1]}, [*"abcd"])
    bank = irtlib.DiagnosticBank(q, slip=0.1, guess=0.1)
    truth = np.random.default_rng(0).integers(2, size=(300, 3))
    fit = irtlib.DINA(q).fit(irtlib.datasets.simulate_responses(bank, truth, seed=0))
    answers = pd.DataFrame([[1, 1, 0, None], [0, 0, 0, 1]], ["Ana", "Ben"], q.index.tolist())
    expected = pd.DataFrame([[True, False, None], [False, None, True]], dtype="boolean")
    mastered = fit.with_students(answers).mastered
    pd.testing.assert_frame_equal(
        mastered, expected.set_axis(mastered.index).set_axis(q.columns, axis=1)
    )


def test_points_need_a_pass_mark(dina_data):
    wide, q, *_ = dina_data
    with pytest.raises(irtlib.DataError, match="pass_mark"):
        irtlib.DINA(q).fit(irtlib.read_responses(wide + wide[::-1].to_numpy(), points=True))
    doubled = irtlib.DINA(q).fit(irtlib.read_responses(2 * wide, points=True))
    pd.testing.assert_frame_equal(doubled.students, irtlib.DINA(q).fit(wide).students)
