"""How the groups that the user named compare, and which questions work differently in them."""

from typing import Any, NamedTuple

import pandas as pd

from irtlib import checks
from irtlib.core.errors import DataError
from irtlib.core.responses import Responses

LEAST_GROUP = 10  # students: the figures of a smaller group would give away its members' own


class Groups(NamedTuple):
    shown: pd.DataFrame  # mean, sd, mean_se and n, of the groups that are large enough
    withheld: pd.Index
    dif: pd.DataFrame | None  # of the questions that could be compared
    obstacle: str  # to comparing any


def compare(fit: Any, data: Responses) -> Groups | None:
    """None unless the fit was given groups."""
    if getattr(fit, "groups", None) is None or data.roster is None or "group" not in data.roster:
        return None
    large = fit.groups["n"] >= LEAST_GROUP
    shown, withheld = fit.groups[large], fit.groups.index[~large]
    if len(shown) < 2:
        return Groups(shown, withheld, None, f"That takes two groups of {LEAST_GROUP} or more.")
    if len(withheld):
        data = data.take(data.roster["group"].isin(shown.index).to_numpy()[data.student])
    try:
        return Groups(shown, withheld, checks.dif(fit, data).dropna(subset="p_value"), "")
    except DataError as error:  # the fit has several abilities, or the groups are too many
        return Groups(shown, withheld, None, str(error))
