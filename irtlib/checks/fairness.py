"""Questions that work differently in a group. See "Populations, linking and fairness"."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.lookup import bank_of
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.core.parallel import cores
from irtlib.em.population.item_offsets import Samples
from irtlib.populations import agreement
from irtlib.populations.groups import numbered_groups
from irtlib.populations.population import Population

LEAST_DIF = 0.1  # in SDs of ability: with enough students, every question differs by a little


@cores.borrowed()
def dif(fit: Any, responses: Any, purify: bool = True) -> pd.DataFrame:
    """Test whether students of equal ability, but of different groups, answer a question alike.

    A question's slope and difficulties are compared across the groups, whose scales are lined up
    on the questions that show no difference. See "Populations, linking and fairness".

    Parameters
    ----------
    fit : Fit or ItemBank
        Of one ability.
    responses : Responses
        Read with ``group=``.
    purify : bool
        False lines the scales up on all the other questions, sound or not.

    Returns
    -------
    DataFrame
        By question: ``chi_square``, ``df`` and ``p_value``, which are NaN unless two groups gave
        ten answers each; ``effect``, by how much ability the question is ``harder_for`` one group
        than for the group that finds it easiest; and ``flagged``, at a false discovery rate of
        5%, where the curves also lie more than 0.1 SD of ability apart.

    Examples
    --------
    >>> import irtlib
    >>> exam = irtlib.datasets.load("mathexam")  # the groups are two sittings
    >>> table = irtlib.checks.dif(irtlib.TwoPL().fit(exam), exam)
    >>> table.index[table["flagged"]].tolist()
    ['quad', 'payflow', 'planning', 'hesse']
    """
    bank = bank_of(fit)
    if not isinstance(bank, ItemBank):
        raise DataError("DIF needs a model of one ability, such as TwoPL.")
    responses = bank.read(responses)
    group, names = numbered_groups(responses)
    if group is None:
        raise DataError("DIF needs two groups or more. Name their column with group= on reading.")
    cells = len(responses.question_ids) * (len(names) * len(bank.points)) ** 2
    limits.check(
        "cells to compare so many groups on so many questions", 5 * cells, limits.TABLE_CELLS
    )

    priors = (bank.population or Population(scale=bank.prior)).of(responses)
    samples = Samples(bank, responses, priors, slopes=getattr(fit, "model", "") != "Rasch")
    test = agreement.purify(samples.estimates(group), LEAST_DIF, agreement.ROUNDS if purify else 1)
    easier = np.where(test.df > 0, test.easier, np.nan) * bank.prior.sd
    hardest = names.to_numpy()[np.nan_to_num(easier, nan=np.inf).argmin(axis=0)]
    columns = {
        "chi_square": test.chi_square,
        "df": test.df,
        "p_value": test.p_value,
        "effect": np.fmax.reduce(easier) - np.fmin.reduce(easier),
        "harder_for": np.where(test.df > 0, hardest, ""),
        "flagged": test.flagged(),
    }
    return pd.DataFrame(columns, index=responses.question_ids)
