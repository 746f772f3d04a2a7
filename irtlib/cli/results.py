"""The tables of students and of items, as the commands write them."""

from typing import Any

import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.lookup import bank_of
from irtlib.checks.classical import tally
from irtlib.core.responses import Responses


def students(estimates: pd.DataFrame, responses: Responses) -> pd.DataFrame:
    """The estimates, between each student's name and their points."""
    raw = tally(responses.uncut or responses, "student")
    if not raw.index.equals(estimates.index):
        raw = raw.reindex(estimates.index)
    totals = {name: raw[name] for name in ("points", "out_of") if name not in estimates}
    table = estimates.assign(**totals)
    absent = estimates["n"] == 0  # the prior alone would read as an average result
    for name in table.columns.drop("n") if absent.any() else ():
        column = table[name]
        table[name] = (column.astype("Int64") if column.dtype.kind == "i" else column).mask(absent)
    if responses.roster is None:
        return table
    roster = responses.roster.drop(columns=table.columns, errors="ignore")
    return roster.reindex(table.index).join(table)


def items(fit: Any, review: pd.DataFrame) -> pd.DataFrame:
    """The fit's items with the report's verdicts. A model of one ability makes a whole bank."""
    table, bank = fit.items, bank_of(fit)
    if isinstance(bank, ItemBank) and "prior_mean" not in table:
        table = table.assign(prior_mean=bank.prior.mean, prior_sd=bank.prior.sd)
    return table.join(review[["concern"]])
