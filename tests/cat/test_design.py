import dataclasses
import pickle

import numpy as np
import pytest

from irtlib import DataError, ItemBank, cat


@pytest.mark.parametrize(
    "settings",
    [
        {"select": "fischer"},
        {"select": None},
        {"estimate": "mle"},
        {"max_items": 0},
        {"max_items": 2.5},
        {"min_items": 21},
        {"stop_se": -1},
        {"stop_se": float("nan")},
        {"confidence": 95},
        {"stop_posterior": 1.5},
        {"stop": "se"},
        {"randomesque": 0},
        {"acceptance": {"q1": 2}},
        {"blocking": "b"},
        {"indifference": 0},
        {"enemies": ["q1", "q2"]},
        {"pilot": "new"},
        {"pilot": ["new", "new"]},
        {"pilot_count": 2, "pilot": ["new"]},
        {"aim": [0, 0]},
        {"aim": 1},
        {"content_shares": {"a": 0.5, "b": 0.2}},
        {"content_bounds": {"a": (3, 2)}},
        {"content_bounds": {"a": 3}},
        {"content_bounds": {"a": (1, 2)}, "content_shares": {"a": 1}},
    ],
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(DataError, match=next(iter(settings))):
        cat.Design(**settings)


def test_a_design_cannot_change():
    bounds = {"algebra": [1, 2]}
    design = cat.Design("kl", content_bounds=bounds)
    bounds["algebra"][1] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        design.max_items = 5
    with pytest.raises(TypeError):
        design.content_bounds["algebra"] = (0, 0)
    assert repr(design) == "Design(select='kl', content_bounds={'algebra': (1, 2)})"
    assert {pickle.loads(pickle.dumps(design))} == {design}


def test_a_design_must_suit_its_bank(bank, dina, skills):
    plain = ItemBank(bank.items.drop(columns="content"))
    for target, design, cause in [
        (bank, cat.Design("pwkl"), "does not apply"),
        (dina, cat.Design("fisher"), "does not apply"),
        (bank, cat.Design(stop_posterior=0.8), "stop_posterior"),
        (dina, cat.Design("kl", stop_se=0.3), "stop_se"),
        (dina, cat.Design("kl", "wle"), "most probable profile"),
        (dina, cat.Design("kl", content_shares={"a": 1}), "content"),
        (plain, cat.Design("a_stratified", blocking="content"), "content"),
        (bank, cat.Design(acceptance={"lost": 0.5}), "'lost'"),
        (bank, cat.Design(aim="theta"), "aim does not apply"),
        (bank, cat.Design(enemies="passage"), "'passage'.*'stem'"),
        (bank, cat.Design(pilot=["new", "q3"]), "has 'q3'"),
        (skills, cat.Design("kl"), "does not apply"),
        (skills, cat.Design(estimate="ml"), "means"),
        (skills, cat.Design(cut_score=0), "cut_score"),
        (skills, cat.Design(aim=[1, 1]), "4 weights"),
        (skills, cat.Design(aim="poetry"), "'algebra'"),
        (bank.items, cat.Design(), "Expected a bank"),
    ]:
        with pytest.raises(DataError, match=cause):
            cat.Session(target, design)


@pytest.mark.parametrize("truth", [[], [np.nan], ["high"], [[0, 1]], np.full((3, 4), 0.5)])
def test_bad_truth_is_refused(bank, dina, truth):
    for target in (bank, dina):
        with pytest.raises(DataError, match="truth"):
            cat.simulate(target, cat.Design("random"), truth)


def test_sizes_past_the_limits_are_refused(make_bank):
    with pytest.raises(DataError, match="test steps"):
        cat.simulate(make_bank(2001), cat.Design(max_items=2001), np.zeros(100_000))
    with pytest.raises(DataError, match="abilities x items"):
        cat.Session(make_bank(20_000, a=500.0), cat.Design("entropy"))
    with pytest.raises(DataError, match="ability nodes"):
        cat.Session(make_bank(), cat.Design(), prior=(0, 1e9))
