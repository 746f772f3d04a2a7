import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, ItemBank, cat

FIXTURE = Path(__file__).parents[1] / "fixtures" / "session_format_1.json"


@pytest.mark.parametrize("kind", ["bank", "dina"])
def test_a_session_saved_at_every_turn_is_the_same_test(request, finish, kind):
    bank = request.getfixturevalue(kind)
    design = cat.Design("kl", max_items=8, randomesque=3, acceptance={"q4": 0.5})
    prior = (1, 0.5) if kind == "bank" else np.arange(1, 17) / 136
    answers = {name: j % 3 > 0 for j, name in enumerate(bank.question_ids)}
    straight, resumed = (cat.Session(bank, design, 5, prior=prior, exclude=["q7"]) for _ in "ab")
    while not resumed.done:
        item, estimate = resumed.next_item(), resumed.estimate
        resumed = cat.Session.from_json(resumed.to_json(), bank)
        pd.testing.assert_series_equal(resumed.estimate, estimate)
        resumed.answer(answers[item])
        resumed = cat.Session.from_json(resumed.to_json(), bank)
    pd.testing.assert_frame_equal(resumed.steps, finish(straight, answers).steps)
    assert (resumed.reason, resumed.next_item()) == ("max_items", None)


def test_format_1_still_opens():
    saved = json.loads(FIXTURE.read_text())
    session = cat.Session.from_json(
        json.dumps(saved["session"]), ItemBank(pd.DataFrame(saved["bank"]))
    )
    assert session.estimate.to_dict() == pytest.approx(saved["estimate"], abs=1e-5)
    for item in saved["remainder_if_all_right"]:
        assert session.next_item() == item
        session.answer(True)
    assert session.done


def test_another_bank_or_a_damaged_text_is_refused(bank, dina, make_bank):
    text = cat.Session(bank, cat.Design()).to_json()
    for other in (dina, make_bank(seed=1), make_bank(prior=(0, 2)), make_bank(content="one")):
        with pytest.raises(DataError, match="another bank"):
            cat.Session.from_json(text, other)
    for damaged in (text[:-9], "[]", "{}", text.replace('"correct": []', '"correct": [1]')):
        with pytest.raises(DataError, match="not a saved irtlib session"):
            cat.Session.from_json(damaged, bank)
    with pytest.raises(DataError, match="newer"):
        cat.Session.from_json(json.dumps(json.loads(text) | {"irtlib_session": 3}), bank)


def test_a_users_function_is_passed_again(bank):
    def hardest(bank, state):
        return bank.b

    text = cat.Session(bank, cat.Design(hardest)).to_json()
    with pytest.raises(DataError, match="select="):
        cat.Session.from_json(text, bank)
    assert cat.Session.from_json(text, bank, select=hardest).next_item() == bank.items.b.idxmax()


def test_a_refused_answer_leaves_the_session_unchanged(bank):
    session = cat.Session(bank, cat.Design(max_items=2))

    def refuse(answer, cause):
        before = session.to_json()
        with pytest.raises(DataError, match=cause):
            session.answer(answer)
        assert session.to_json() == before

    assert session.next_item() == session.next_item()
    for answer in (2, -1, 0.5, "1", None, np.nan, [1]):
        refuse(answer, "True or False")
    session.answer(1)
    refuse(1, "next_item")
    session.next_item()
    session.answer(np.False_)
    refuse(True, "over")


def test_a_returning_student(bank, make_bank, finish):
    answers, seen = dict.fromkeys(bank.question_ids, 1), bank.question_ids[5:]
    session = cat.Session(bank, cat.Design(), prior=(2, 0.3), exclude=seen)
    assert session.estimate[["theta", "se"]].tolist() == pytest.approx([2, 0.3], abs=1e-4)
    assert sorted(finish(session, answers).steps.question_id) == list(bank.question_ids[:5])
    score = make_bank(prior=(2, 0.3)).score(
        session.steps[["question_id", "correct"]].assign(student_id="s")
    )
    assert session.estimate["theta"] == pytest.approx(score.theta.item(), abs=1e-4)
    assert cat.Session(bank, cat.Design(), exclude=bank.question_ids).reason == "bank_empty"
    with pytest.raises(DataError, match="only 2"):
        cat.Session(bank, cat.Design(content_bounds={"algebra": (3, 9)}), exclude=seen)
    with pytest.raises(DataError, match="prior"):
        cat.Session(bank, cat.Design(), prior=(0, 0))


def test_a_posterior_serves_as_the_next_prior(dina, finish):
    first = finish(
        cat.Session(dina, cat.Design("gdi", max_items=4)), dict.fromkeys(dina.question_ids, 1)
    )
    second = cat.Session(dina, cat.Design("gdi"), prior=first.posterior[::-1])
    pd.testing.assert_series_equal(second.posterior, first.posterior)


def test_people_do_not_share_their_random_draws_by_default(bank):
    assert len({cat.Session(bank, cat.Design(randomesque=10)).next_item() for _ in range(20)}) > 1
