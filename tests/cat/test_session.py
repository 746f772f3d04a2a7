import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, ItemBank, cat

FIXTURE = Path(__file__).parents[1] / "fixtures" / "session_format_1.json"


@pytest.mark.parametrize("kind", ["bank", "marked", "dina", "skills"])
def test_a_session_saved_at_every_turn_is_the_same_test(request, finish, kind):
    bank = request.getfixturevalue(kind)
    design = cat.Design("entropy", max_items=8, randomesque=3, acceptance={"q4": 0.5})
    design = design.replace(pilot=["new1", "new2", "new3"], pilot_count=2)
    priors = {"dina": np.arange(1, 17) / 136, "skills": (1, np.eye(4) + 1)}
    prior = priors.get(kind, (1, 0.5))
    answers = {name: j % 3 > 0 for j, name in enumerate([*bank.question_ids, *design.pilot])}
    straight, resumed = (cat.Session(bank, design, 5, prior=prior, exclude=["q7"]) for _ in "ab")
    while not resumed.done:
        item, estimate = resumed.next_item(), resumed.estimate
        resumed = cat.Session.from_json(resumed.to_json(), bank)
        pd.testing.assert_series_equal(resumed.estimate, estimate)
        resumed.answer(answers[item])
        resumed = pickle.loads(pickle.dumps(resumed))
    pd.testing.assert_frame_equal(resumed.steps, finish(straight, answers).steps)
    assert (resumed.reason, resumed.next_item()) == ("max_items", None)


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_still_opens(version):
    saved = json.loads(FIXTURE.with_stem(f"session_format_{version}").read_text())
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


def test_a_stale_or_doubled_request_is_refused(bank):
    session = cat.Session(bank, cat.Design())
    first = session.next_item()
    session.answer(True, first)
    second, before = session.next_item(), session.to_json()
    for question, cause in (first, "already answered"), ("q_other", "not the one"):
        with pytest.raises(DataError, match=cause):
            session.answer(True, question_id=question)
    assert session.to_json() == before
    session.answer(False, second)
    assert session.steps.question_id.tolist() == [first, second]


def test_only_the_questions_that_were_answered_must_stay_in_the_bank(bank, finish):
    design = cat.Design(max_items=9, acceptance={"q1": 0.5}, content_bounds={"algebra": (2, 9)})
    session = cat.Session(bank, design, 0, exclude=["q2"])
    for _ in range(3):
        session.next_item()
        session.answer(True)
    pending, text, asked = session.next_item(), session.to_json(), session.steps.question_id

    def without(ids):
        return cat.Session.from_json(text, ItemBank(bank.items.drop(ids)))

    resumed = without(["q1", "q2", "q3"])
    assert resumed.next_item() == pending
    pd.testing.assert_frame_equal(resumed.steps, session.steps, atol=1e-5)
    resumed = without([pending])
    with pytest.raises(DataError, match="next_item"):
        resumed.answer(True)  # which was meant for the retired question
    assert len(finish(resumed, dict.fromkeys(bank.question_ids, 1)).steps) == 9
    with pytest.raises(DataError, match=repr(asked[1])):
        without([asked[1]])
    changed = bank.items.assign(b=bank.b + 0.1 * (bank.question_ids == asked[0]))
    with pytest.raises(DataError, match="another bank"):
        cat.Session.from_json(text, ItemBank(changed))


def test_a_format_1_session_with_a_cut_score_goes_on_under_the_likelihood_ratio(finish):
    saved = json.loads(FIXTURE.read_text())
    bank = ItemBank(pd.DataFrame(saved["bank"]))
    saved["session"]["design"]["cut_score"] = -1.0  # by the posterior, this is a clear pass
    session = cat.Session.from_json(json.dumps(saved["session"]), bank)
    assert (len(session.steps), session.next_item()) == (3, "q5")
    session.answer(True)
    assert session.estimate["theta"] - 1.645 * session.estimate["se"] > -1 and not session.done


def test_format_1_knew_the_area_1_as_1_point_0():
    saved = json.loads(FIXTURE.read_text())
    items, text = pd.DataFrame(saved["bank"]), saved["session"]
    bank = ItemBank(items.assign(content=[1.0, 2.0] * 6))
    digest = hashlib.sha256(json.dumps([list(items.question_id), ["1.0", "2.0"] * 6]).encode())
    digest.update(np.concatenate([items.a, items.b, items.c, [0, 1]], dtype="<f4").tobytes())
    text["bank"], text["design"]["content_bounds"] = digest.hexdigest(), {"1.0": [3, 4]}
    assert dict(cat.Session.from_json(json.dumps(text), bank).design.content_bounds) == {
        "1": (3, 4)
    }


def test_a_session_takes_points(marked):
    def only(question):
        return cat.Session(marked, cat.Design(), exclude=marked.question_ids.drop(question))

    for question, answer, points in [
        ("q3", 2, 2),
        ("q3", True, 3),
        ("q2", 0.5, 0.5),
        ("q3", 1.5, 1.5),
    ]:
        session = only(question)
        session.answer(answer, question)
        assert session.steps.correct.tolist() == [points]
        score = marked.score(session.steps[["question_id", "correct"]].assign(student_id="s"))
        assert session.estimate["theta"] == pytest.approx(score.theta.item(), abs=1e-4)
    session = only("q3")
    before = session.to_json()
    for answer in 4, -1, np.nan, "2":
        with pytest.raises(DataError, match=r"points earned|out of 3"):
            session.answer(answer, "q3")
    assert session.to_json() == before
