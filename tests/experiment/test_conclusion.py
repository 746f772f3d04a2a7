import pandas as pd
import pytest

from irtlib.cli.fitting import MODELS
from irtlib.experiment.conclusion import COMMAND_LINE_NAMES, conclude

KINDS = {"mean": "QuestionMean", "one": "BayesianTwoPL", "many": "Factorization"}


@pytest.mark.parametrize(
    ("gaps", "se", "ending"),
    [
        ([0.05, 0.01, 0], 0.002, "--model factorization."),
        ([0.05, 0.003, 0], 0.002, "--model bayesian-2pl."),
        ([0.05, 0.0005, 0], 0.0001, "--model bayesian-2pl."),
        ([0.05, 0, 0.001], 0.002, "--model bayesian-2pl."),
        ([0.003, 0.001, 0], 0.002, "favour none."),
    ],
)
def test_the_simplest_model_that_is_not_clearly_behind_is_recommended(gaps, se, ending):
    assert conclude(pd.DataFrame({"gap": gaps, "gap_se": se}, list(KINDS)), KINDS).endswith(ending)


def test_the_names_are_those_of_the_command_line():
    assert MODELS.items() <= {(flag, kind) for kind, flag in COMMAND_LINE_NAMES.items()}
