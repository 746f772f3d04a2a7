"""The advice on models follows held-out answers, and so never goes in a circle."""

import re

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import datasets

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")


def recommended(model, data):
    page = irtlib.report.render_report(model.fit(data), data)
    return re.findall(r"--model (\w+)", page)


@pytest.mark.parametrize(("slopes", "expected"), [([1.0, 1.0], ["rasch"]), ([0.2, 3.0], [])])
def test_rasch_is_recommended_to_a_small_class_only_if_it_predicts_as_well(slopes, expected):
    bank = irtlib.ItemBank(pd.DataFrame({"a": slopes * 15, "b": np.linspace(-1, 1, 30)}))
    data = datasets.simulate_responses(bank, np.random.default_rng(0).normal(size=80))
    assert recommended(irtlib.TwoPL(), data) == expected


def test_the_advice_ends():
    data, q = datasets.load("fraction_subtraction"), datasets.load("fraction_subtraction_q")
    assert recommended(irtlib.Rasch(), data) == ["2pl"]
    assert recommended(irtlib.TwoPL(), data) == []
    assert recommended(irtlib.DINO(q), data) == ["2pl"]
