import numpy as np
import pandas as pd
import pytest
from scipy import stats

from irtlib import DataError, DiagnosticBank, IrtWarning, cat

BOUNDS = {"algebra": (5, 7), "geometry": (2, 3), "number": (1, 4)}


def counts(bank, result):
    area = bank.items.content[result.steps.question_id].to_numpy()
    return pd.crosstab(result.steps.student_id, area)


@pytest.mark.parametrize("rule", cat.ABILITY_RULES)
def test_every_rule_keeps_bounds_and_shares(bank, thetas, rule):
    stingy = dict.fromkeys(bank.question_ids, 0.1)
    design = cat.Design(rule, max_items=12, randomesque=3, acceptance=stingy)
    given = counts(bank, cat.simulate(bank, design.replace(content_bounds=BOUNDS), thetas))
    assert (given.sum(axis=1) == 12).all()
    for area, bounds in BOUNDS.items():
        assert given[area].between(*bounds).all()
    shares = {"algebra": 0.75, "number": 0.25}
    given = counts(bank, cat.simulate(bank, design.replace(content_shares=shares), thetas))
    assert given.drop_duplicates().to_dict("records") == [{"algebra": 9, "number": 3}]


def running_counts(make_bank, shares, length):
    """Items of each area so far, [examinee, step, area], in tests that pick at random."""
    areas = np.arange(length * len(shares)) % len(shares)
    bank = make_bank(len(areas), content=areas)
    design = cat.Design("random", max_items=length, content_shares=dict(enumerate(shares)))
    asked = bank.items.content[cat.simulate(bank, design, np.zeros(4)).steps.question_id]
    return np.eye(len(shares))[asked.to_numpy(int).reshape(4, length)].cumsum(axis=1)


def furthest_behind(shares, length):
    """The same, [step, area], by Kingsbury and Zara's rule alone."""
    given = np.zeros((length + 1, len(shares)))
    for t in range(length):
        given[t + 1] = given[t] + np.eye(len(shares))[np.argmax(shares * (t + 1) - given[t])]
    return given[1:]


def test_shares_hold_at_every_length_and_the_plain_rule_stands_where_it_can(make_bank):
    rng, length, rescued = np.random.default_rng(0), 60, []
    for large, small in rng.integers(2, 7, (40, 2)):  # a few large areas and a few small ones
        shares = np.append(rng.uniform(10, 10.2, large), rng.uniform(1, 1.1, small))
        shares /= shares.sum()
        target = np.outer(np.arange(1, length + 1), shares)
        given, plain = running_counts(make_bank, shares, length), furthest_behind(shares, length)
        assert np.abs(given - target).max() < 1
        rescued.append(np.abs(plain - target).max() >= 1)
        assert rescued[-1] or (given == plain).all()
    assert any(rescued) and not all(rescued)


def test_areas_with_equal_shares_do_not_fall_due_together(make_bank):
    shares = np.array([0.31, 0.31, 0.31, 0.014, 0.014, 0.014, 0.014, 0.014])
    target = np.outer(np.arange(1, 81), shares)
    assert (target - furthest_behind(shares, 80)).max() > 1
    assert np.abs(running_counts(make_bank, shares, 80) - target).max() < 1


def test_no_test_stops_before_its_lower_bounds_are_met(bank, thetas):
    result = cat.simulate(
        bank, cat.Design(max_items=12, stop_se=0.9, content_bounds=BOUNDS), thetas
    )
    assert counts(bank, result).drop_duplicates().values.tolist() == [[5, 2, 1]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"content_bounds": {"algebra": (31, 40)}, "max_items": 50}, "only 30"),
        ({"content_bounds": BOUNDS, "max_items": 7}, "need 8"),
        ({"content_bounds": BOUNDS, "max_items": 15}, "allow 14"),
        ({"content_bounds": {"poetry": (0, 1)}}, "'poetry'"),
        ({"content_shares": {"algebra": 0.9, "number": 0.1}, "max_items": 40}, "only 30"),
    ],
)
def test_content_that_cannot_be_met_is_refused(bank, settings, cause):
    with pytest.raises(DataError, match=cause):
        cat.simulate(bank, cat.Design(**settings), [0.0])


def test_randomesque_draws_evenly_from_the_best(bank):
    exposure = cat.simulate(bank, cat.Design(max_items=1, randomesque=5), np.zeros(5000)).exposure
    best = bank.information([0.0]).iloc[0].nlargest(5).index
    assert exposure[best].sum() == pytest.approx(1)
    assert stats.chisquare(5000 * exposure[best]).pvalue > 0.001


@pytest.mark.parametrize("case", ["fisher", "with content", "diagnosis"])
def test_sympson_hetter_holds_its_ceiling_on_new_examinees(bank, dina, case):
    rng = np.random.default_rng(2)
    design, truth = cat.Design(max_items=12), rng.normal(size=24_000)
    if case == "with content":
        design = design.replace(content_bounds=BOUNDS, randomesque=2)
    if case == "diagnosis":
        bank, design, truth = dina, cat.Design("pwkl", max_items=8), rng.integers(0, 2, (24_000, 4))
    assert cat.simulate(bank, design, truth[:500]).exposure.max() > 0.6
    design = cat.sympson_hetter(bank, design, truth[:4000], ceiling=0.25)
    exposure = cat.simulate(bank, design, truth[4000:]).exposure
    assert exposure.max() == pytest.approx(0.25, abs=0.02)  # 3 errors of a calibration on 4,000


def test_a_ceiling_out_of_reach_is_not_passed_off_as_held(bank, thetas):
    with pytest.raises(DataError, match="no design can hold"):
        cat.sympson_hetter(bank, cat.Design(max_items=30), thetas, ceiling=0.2)
    with pytest.warns(IrtWarning, match="too small"):
        cat.sympson_hetter(bank, cat.Design(content_shares={"algebra": 1}), thetas, ceiling=0.2)


@pytest.mark.parametrize(
    ("kind", "rule"),
    [("bank", rule) for rule in cat.ABILITY_RULES]
    + [("skills", rule) for rule in cat.MULTIDIMENSIONAL_RULES]
    + [("dina", rule) for rule in cat.DIAGNOSIS_RULES],
)
def test_no_enemies_meet_in_20000_tests(make_bank, make_skills, make_dina, kind, rule):
    rng, column = np.random.default_rng(0), "stem"
    if kind == "bank":
        bank, truth = make_bank(24), rng.normal(size=20_000)
    elif kind == "skills":
        bank, truth = make_skills(24), rng.normal(size=(20_000, 4))
    else:
        dina, truth, column = make_dina(24), rng.integers(0, 2, (20_000, 4)), "content"
        bank = DiagnosticBank(dina.q.assign(content=np.arange(24) // 3), table=dina.table)
    stingy = dict.fromkeys(bank.question_ids, 0.3)  # so that items are taken back, too
    design = cat.Design(rule, max_items=6, randomesque=2, acceptance=stingy)
    stem = pd.factorize(bank.columns[column].replace("", None))[0]

    def pairs(design, truth):
        asked = bank.question_ids.get_indexer(cat.simulate(bank, design, truth).steps.question_id)
        stems = np.sort(stem[asked].reshape(len(truth), 6))
        return ((np.diff(stems) == 0) & (stems[:, 1:] >= 0)).sum()

    assert pairs(design, truth[:100]) > 0
    assert pairs(design.replace(enemies=column), truth) == 0


@pytest.mark.parametrize(
    "stem", [["a", "a", "a ", "", None, "b", "b", "a"], [1, 1, 1, np.nan, np.nan, 2, 2, 1]]
)
def test_enemies_count_once_towards_length_and_content(make_bank, stem):
    bank = make_bank(8, stem=stem)
    tested = cat.simulate(bank, cat.Design(enemies="Stem"), [0.0, 1.0]).examinees
    assert tested[["length", "reason"]].values.tolist() == [[4, "bank_empty"]] * 2
    bank = make_bank(8, stem=list("abcdaefg"))  # both algebra items have the stem a
    with pytest.raises(DataError, match="only 1"):
        cat.Session(bank, cat.Design(enemies="stem", content_bounds={"algebra": (2, 2)}))
