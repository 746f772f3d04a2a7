"""Every rule against a slow, literal version of its formula."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import irtlib
from irtlib import cat
from irtlib.cat.rules import stratify

GRID = np.linspace(-7, 7, 701)


def curves(bank, theta):
    theta = np.atleast_1d(theta)[:, None]
    return bank.c + (1 - bank.c) / (1 + np.exp(-bank.a * (theta - bank.b)))


def kl(p, q):
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


def entropy_drop(w, p):
    right, wrong = w[:, None] * p, w[:, None] * (1 - p)
    left = right.sum(0) * stats.entropy(right) + wrong.sum(0) * stats.entropy(wrong)
    return stats.entropy(w) - left


def ability_index(rule, bank, w, step):
    theta = w @ GRID
    p = curves(bank, theta)[0]
    if rule == "fisher":
        slope = (curves(bank, theta + 1e-5) - curves(bank, theta - 1e-5))[0] / 2e-5
        return slope**2 / (p * (1 - p))
    if rule == "kl":
        around = theta + np.linspace(-3, 3, 201) / np.sqrt(step)
        return np.trapezoid(kl(p, curves(bank, around)), around, axis=0)
    if rule == "posterior_kl":
        return w @ kl(p, curves(bank, GRID))
    return entropy_drop(w, curves(bank, GRID))


def diagnosis_index(rule, bank, w, best):
    p = bank.table.T
    distance = np.linalg.norm(bank.profiles.astype(float) - bank.profiles[best], axis=1)
    others = distance > 0
    return {
        "kl": lambda: kl(p[best], p).sum(axis=0),
        "pwkl": lambda: w @ kl(p[best], p),
        "hkl": lambda: (w[others] / distance[others]) @ kl(p[best], p[others]),
        "mpwkl": lambda: sum(w[d] * (w @ kl(p[d], p)) for d in range(len(w))),
        "gdi": lambda: w @ (p - w @ p) ** 2,
        "entropy": lambda: entropy_drop(w, p),
    }[rule]()


@pytest.mark.parametrize("rule", ["fisher", "kl", "posterior_kl", "entropy"])
@pytest.mark.parametrize("guessing", [0, 0.2])
def test_ability_rule_picks_the_best_by_its_formula(make_bank, rule, guessing):
    bank = make_bank(c=guessing, a=np.random.default_rng(5).uniform(0.6, 2.4, 120))
    steps = cat.simulate(bank, cat.Design(rule, max_items=15), np.linspace(-3, 3, 7)).steps
    table = curves(bank, GRID)
    for _, test in steps.groupby("student_id"):
        w, asked = stats.norm.pdf(GRID), []
        for row in test.itertuples():
            index = ability_index(rule, bank, w / w.sum(), row.step)
            j = bank.question_ids.get_loc(row.question_id)
            assert j not in asked
            assert index[j] >= 0.995 * np.delete(index, asked).max()
            asked.append(j)
            w = w * (table[:, j] if row.correct else 1 - table[:, j])


@pytest.mark.parametrize("rule", ["kl", "pwkl", "hkl", "mpwkl", "gdi", "entropy"])
def test_diagnosis_rule_picks_the_best_by_its_formula(dina, rule):
    labels = list(dina.labels)
    for seed in range(4):
        session, rng = (
            cat.Session(dina, cat.Design(rule, max_items=30), seed),
            np.random.default_rng(seed),
        )
        w, asked = dina.prior.copy(), []
        while not session.done:
            best = labels.index(session.estimate["profile"])
            assert w[best] == pytest.approx(w.max())
            index = diagnosis_index(rule, dina, w, best)
            j = dina.question_ids.get_loc(session.next_item())
            assert index[j] >= 0.995 * np.delete(index, asked).max()
            asked.append(j)
            right = rng.random() < dina.table[j, 5 * seed]
            session.answer(right)
            w = w * (dina.table[j] if right else 1 - dina.table[j])
            w /= w.sum()


@pytest.mark.parametrize("blocking", [None, "b", "content"])
def test_stratified_rule_matches_difficulty_within_the_stage(bank, blocking):
    design = cat.Design("a_stratified", max_items=12, strata=3, blocking=blocking)
    stratum = stratify(bank, 3, blocking)
    for _, test in cat.simulate(bank, design, [-2, 0, 2]).steps.groupby("student_id"):
        theta, unasked = 0, set(range(120))
        for row in test.itertuples():
            pool = [j for j in unasked if stratum[j] == (row.step - 1) // 4]
            best = min(pool, key=lambda j, theta=theta: abs(bank.b[j] - theta))
            assert row.question_id == bank.question_ids[best]
            theta = row.theta
            unasked.remove(best)


def test_strata_follow_their_definitions(bank):
    plain, by_b, by_content = (stratify(bank, 3, kind) for kind in (None, "b", "content"))
    assert plain[np.argsort(bank.a)].tolist() == [0] * 40 + [1] * 40 + [2] * 40
    groups = [(by_b, np.arange(120))]
    groups += [(by_content, np.flatnonzero(bank.content == area)) for area in set(bank.content)]
    for stratum, members in groups:
        for block in members[np.argsort(bank.b[members])].reshape(-1, 3):
            assert stratum[block[np.argsort(bank.a[block])]].tolist() == [0, 1, 2]


def test_random_rule_is_uniform_and_independent_between_steps(make_bank):
    steps = cat.simulate(make_bank(12), cat.Design("random", max_items=2), np.zeros(20_000)).steps
    pairs = pd.Series(zip(steps.question_id[::2], steps.question_id[1::2], strict=True))
    assert pairs.nunique() == 12 * 11
    assert stats.chisquare(pairs.value_counts()).pvalue > 0.001


def test_catr_runs_are_reproduced_item_for_item():
    reference = json.loads((Path(__file__).parents[1] / "reference" / "cat_a.json").read_text())
    bank, runs = irtlib.ItemBank(pd.DataFrame(reference["bank"])), reference["runs"]
    log = [(i, *answer) for i, run in enumerate(runs) for answer in run["responses"].items()]
    log = pd.DataFrame(log, columns=["student_id", "question_id", "correct"])
    steps = cat.replay(bank, cat.Design(max_items=12), log).steps
    for ours, theirs in {"question_id": "question_ids", "correct": "correct"}.items():
        assert steps[ours].tolist() == [x for run in runs for x in run[theirs]]
    for ours, theirs in {"theta": "eap", "se": "posterior_sd"}.items():
        assert steps[ours].tolist() == pytest.approx([x for r in runs for x in r[theirs]], abs=1e-5)


def test_profile_recovery_matches_independent_trials(make_dina):
    expected = {"random": 0.35, "kl": 0.65, "pwkl": 0.815, "hkl": 0.815, "entropy": 0.88}
    designs = {rule: cat.Design(rule, max_items=12) for rule in expected}
    recovery = 0
    for seed in range(6):
        truth = np.random.default_rng(100 + seed).integers(0, 2, (1000, 6))
        table = cat.compare(make_dina(300, 6, seed, share=0.2), designs, truth, seed)
        recovery += cat.overview(table)["profile_recovery"] / 6
    assert recovery.to_dict() == pytest.approx(expected, abs=0.04)


def test_tied_profiles_are_drawn_evenly(dina):
    only_the_first = cat.Design(lambda bank, state: -np.arange(60), max_items=1)
    steps = cat.simulate(dina, only_the_first, np.ones((8000, 4))).steps
    drawn = steps[steps.correct == 1].profile.value_counts()
    assert len(drawn) == (dina.table[0] > 0.5).sum()
    assert stats.chisquare(drawn).pvalue > 0.001


def test_a_users_rule_is_followed(bank, thetas):
    def nearest(bank, state):
        return -np.abs(bank.b - state.theta[:, None])

    ours = cat.simulate(bank, cat.Design(nearest), thetas).steps
    pd.testing.assert_frame_equal(
        ours, cat.simulate(bank, cat.Design("a_stratified", strata=1), thetas).steps
    )


def test_a_users_scores_are_left_alone_and_may_be_infinite(bank):
    scores = np.where(np.arange(120) < 3, np.inf, -np.inf)
    result = cat.simulate(bank, cat.Design(lambda bank, state: scores), [0.0])
    assert result.steps.question_id.tolist() == ["q0", "q1", "q2"]
    assert (scores[:3] == np.inf).all()


def test_a_users_scores_keep_their_precision(bank):
    design = cat.Design(lambda bank, state: 1e9 + np.arange(120), max_items=1)
    assert cat.Session(bank, design).next_item() == "q119"


@pytest.mark.parametrize("scores", [np.zeros(7), np.full(120, np.nan), None])
def test_bad_scores_are_refused(bank, scores):
    with pytest.raises(irtlib.DataError, match="select function"):
        cat.simulate(bank, cat.Design(lambda bank, state: scores), [0.0, 1.0])


def score_curves(bank, theta):
    """P[score, theta, item] of a bank with points, from the models' definitions."""
    theta, p = np.atleast_1d(theta)[:, None], np.zeros((4, np.size(theta), len(bank)))
    for j, item in enumerate(bank.items.itertuples()):
        worth = np.array(item.scores.split(), float)
        steps = [item.b] if len(worth) == 2 else [item.b1, item.b2, item.b3][: len(worth) - 1]
        z = np.pad(item.a * np.diff(worth) * (theta - steps), ((0, 0), (1, 0)))
        if item.family == "graded":
            chance = -np.diff(special.expit(z[:, 1:]), prepend=1, append=0)
        else:
            chance = special.softmax(z.cumsum(axis=1), axis=1)
        p[: len(worth), :, j] = (1 - item.c) * chance.T
        p[1, :, j] += item.c
    return p


@pytest.mark.parametrize("family", ["partial_credit", "graded"])
@pytest.mark.parametrize("rule", ["fisher", "kl", "posterior_kl", "entropy"])
def test_ability_rules_follow_their_formulas_on_points(make_marked, family, rule):
    bank, found = make_marked(family), []
    table = score_curves(bank, GRID)

    def check(bank, state):
        w, theta = stats.norm.pdf(GRID), state.theta[0]
        for j, score in zip(state.items[0], state.scores[0], strict=True):
            w = w * table[score, :, j]
        w, p = w / w.sum(), score_curves(bank, theta)
        if rule == "fisher":
            slope = (score_curves(bank, theta + 1e-6) - p) / 1e-6
            index = (slope**2 / np.maximum(p, 1e-300)).sum(axis=0)[0]
        elif rule == "kl":
            around = theta + np.linspace(-3, 3, 201) / np.sqrt(state.step + 1)
            divergence = special.rel_entr(p, score_curves(bank, around)).sum(axis=0)
            index = np.trapezoid(divergence, around, axis=0)
        elif rule == "posterior_kl":
            index = w @ special.rel_entr(p, table).sum(axis=0)
        else:
            index = w @ special.rel_entr(table, (w @ table)[:, None]).sum(axis=0)
        found.append(cat.ABILITY_RULES[rule](bank, state)[0] / index)
        return index

    cat.simulate(bank, cat.Design(check, max_items=4), [-1.5])
    np.testing.assert_allclose(found, np.ones((4, 120)), atol=0.005)


def test_the_order_of_the_items_survives_near_certainty(dina):
    """With a doubt of 1e-30, rounding would scramble indices that are differences of sums."""
    w = np.random.default_rng(0).uniform(0, 1e-30, 16)
    w[9] = 1
    for rule in "pwkl", "mpwkl":
        session = cat.Session(dina, cat.Design(rule), prior=w)
        assert session.next_item() == dina.question_ids[diagnosis_index(rule, dina, w, 9).argmax()]
