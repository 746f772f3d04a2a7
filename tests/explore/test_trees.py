"""Every path through a test to play with is the test that a live session gives."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import irtlib
from irtlib import DataError, explore
from irtlib.cat import Design, Session

BANK = irtlib.datasets.simulate_bank(40, guessing=True, n_contents=2)
AREAS = dict.fromkeys(set(BANK.content), 0.5)


def diagnostic_bank(n_attributes):
    rng = np.random.default_rng(0)
    needs = rng.random((30, n_attributes)) < 0.3
    needs[np.arange(30), np.arange(30) % n_attributes] = True
    q = pd.DataFrame(needs.astype(int)).add_prefix("skill").assign(question_id=range(30))
    return irtlib.DiagnosticBank(q, slip=rng.uniform(0.05, 0.2, 30), guess=0.15)


def walk(figure, bank, design, seed):
    """Each frame, with a session that has had the answers which lead to it."""
    waiting, count = [(0, [])], 0
    while waiting:
        index, answers = waiting.pop()
        frame, session = figure.frames[index], Session(bank, design, seed)
        for name, correct in zip([name for name, _ in frame.history], answers, strict=True):
            assert session.next_item() == name
            session.answer(correct)
        assert [right for _, right in frame.history] == answers
        assert session.done == (not frame.after) == ("over" in frame.headline)
        assert session.done or f" is {session.next_item()}." in frame.headline
        yield frame, session
        waiting += [(child, [*answers, bool(y)]) for y, child in enumerate(frame.after)]
        count += 1
    assert count == len(figure.frames)


@pytest.mark.parametrize(
    "design",
    [
        Design("fisher", max_items=4),
        Design("kl", "ml", max_items=4),
        Design("entropy", max_items=4, stop_se=0.75, final_estimate="wle"),
        Design("random", max_items=3),
        Design("a_stratified", max_items=4, cut_score=0, confidence=0.7),
        Design(max_items=4, randomesque=5, content_shares=AREAS),
        Design(lambda bank, state: np.where(np.arange(40) < 2, bank.a, -np.inf), max_items=3),
    ],
    ids=lambda design: getattr(design.select, "__name__", design.select),
)
def test_ability_tree_goes_as_a_session_does(design):
    for frame, session in walk(explore.adaptive_test(BANK, design, seed=3), BANK, design, 3):
        drawn = {mark.label: mark for mark in frame.panels[0].marks}
        theta, se = session.estimate[["theta", "se"]]
        if np.isfinite(theta):
            assert drawn["estimate"].x == theta
            assert np.allclose(drawn["90% interval"].x, norm.interval(0.9, theta, se))
        else:
            assert "no finite estimate" in frame.sentences[0]
        posterior = session.posterior
        density = np.interp(posterior.index, drawn["now"].x, drawn["now"].y, left=0, right=0)
        assert np.allclose(density * np.diff(posterior.index)[0], posterior, atol=3e-3)


@pytest.mark.parametrize("rule", irtlib.cat.DIAGNOSIS_RULES)
def test_diagnosis_tree_goes_as_a_session_does(rule):
    bank, design = diagnostic_bank(3), Design(rule, max_items=4, stop_posterior=0.7)
    for frame, session in walk(explore.adaptive_diagnosis(bank, design, seed=3), bank, design, 3):
        skills, profiles = frame.panels
        assert np.allclose(skills.marks[0].x, session.posterior @ bank.profiles)
        assert np.allclose(profiles.marks[0].x, session.posterior.nlargest(4))
        assert profiles.marks[2].label.startswith(session.estimate["profile"])


def test_the_reason_given_is_the_information_of_the_two_best_questions():
    best = BANK.information([0.0]).iloc[0].nlargest(2)
    first = explore.adaptive_test(BANK, Design(max_items=1)).frames[0]
    reason = (
        f"Its information is {best.iloc[0]:.3f}, against {best.iloc[1]:.3f} for {best.index[1]}."
    )
    assert first.sentences[-1] == reason


def test_the_wrong_bank_and_too_large_a_test_are_refused():
    short = Design("entropy", max_items=2)
    with pytest.raises(DataError, match="at most 8 questions, not 20"):
        explore.adaptive_test(BANK, Design())
    with pytest.raises(DataError, match="11 attributes"):
        explore.adaptive_diagnosis(diagnostic_bank(11), short)
    with pytest.raises(DataError, match="needs an ItemBank"):
        explore.adaptive_test(diagnostic_bank(2), short)
    with pytest.raises(DataError, match="needs a DiagnosticBank"):
        explore.adaptive_diagnosis(BANK, short)
