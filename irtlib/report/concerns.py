"""The one place where a fit's flags and the checks become a verdict on each question."""

import numpy as np
import pandas as pd

from irtlib.banks.scoring import Z_90
from irtlib.core.flags import FEW_ANSWERS, IN_DOUBT

MANY_ANSWERS = 100  # to a question: enough to outweigh the prior, and to check the model

# Most urgent first: the heading, and the advice that the page gives once for each.
CONCERNS = {
    "Direction in doubt": "Many questions run against the others, and the answers cannot say which "
    "set is scored backwards. Check the key of both sets before you use any result.",
    "Drifted anchor": "It no longer works as it did when the anchors were calibrated, as when a "
    "question has leaked or been taught. It was estimated anew, and the others set the scale.",
    "Check the key": "Stronger students got it wrong more often than weaker ones, or the class all "
    "but agreed on another answer. The key may be wrong, or the wording may mislead.",
    "May repeat another": "It is far steeper than the rest, as when a question is entered twice or "
    "gives another away. It then counts for too much: leave one of the two out and fit again.",
    "Differs by group": "Students of equal ability do worse on it in one group than in another. "
    "Read it for anything that is not the subject but favours a group.",
    "Separates poorly": "Strong and weak students did about equally well, so the question adds "
    "little to the ranking. It may be ambiguous, guessable or about something else.",
    "Off the curve": "The answers depart from the model's curve by more than chance, and by five "
    "points or more on average. Trust its estimates less.",
    "Worth a look": "It did little to favour the stronger students here, but the answers are few "
    "enough for that to be chance.",
    "Uncertain": "The answers say too little about this question, as when everyone got it right "
    "or few met it. Its estimates come mostly from the other questions.",
}
MILD = ("Worth a look", "Uncertain")  # the others need attention
# An adaptive test chose its later questions from the earlier answers, which biases the checks.
BY_THE_FIT_ALONE = ("Direction in doubt", "Drifted anchor", "Uncertain")
PLAIN_FLAGS = {"all right": "everyone got it right", "all wrong": "everyone got it wrong"}


def judge(table: pd.DataFrame, evidence: pd.DataFrame, adaptive: bool) -> pd.DataFrame:
    """The table of questions with each one's concern, most urgent first."""
    # In a small class the item prior pulls a miskeyed question's slope towards the others', so
    # the verdicts rest on the item-rest correlation, which no prior touches. With many answers
    # the fit must agree, since even a little routing gives sound questions negative values.
    # Rarely right answers are the exception, since a 3PL can pass those off as guesses.
    flat = table["flag"].str.contains("discriminating")
    r = table["item_rest"].where(table["n"] >= FEW_ANSWERS)
    usual = r.dropna().median()
    r = r.where(flat | (table["n"] < MANY_ANSWERS) | (table["proportion"] < 0.3))
    highest_r = r + Z_90 / np.sqrt(table["n"].clip(lower=2) - 1)
    nobody = (table["proportion"] == 0) & (table["n"] >= FEW_ANSWERS)
    applies = {
        "Drifted anchor": table["flag"].str.contains("drifted"),
        "Differs by group": evidence["differs"],
        "Direction in doubt": table["flag"].str.contains(IN_DOUBT),
        "Check the key": (highest_r < 0) | (evidence["key_in_doubt"] & r.notna()) | nobody,
        "May repeat another": table["flag"].str.contains("steep"),
        "Separates poorly": (highest_r < min(0.15, usual / 2)) | (flat & (highest_r < 0.25)),
        "Off the curve": (table["p_value"] * table["p_value"].count() < 0.05)
        & (evidence["rmsd"] >= 0.05),
        "Worth a look": (r < 0) | (flat & r.notna()) | ((r < 0.25) & table["rival"].notna()),
        "Uncertain": table["flag"] != "",
    }
    allowed = BY_THE_FIT_ALONE if adaptive else CONCERNS
    conditions = [applies[name] & (name in allowed) for name in CONCERNS]
    urgency = np.select(conditions, range(len(CONCERNS)), len(CONCERNS))
    table = table.assign(
        flag=table["flag"].replace(PLAIN_FLAGS, regex=True),
        concern=pd.array([*CONCERNS, ""], "str").take(urgency),
    )
    within = highest_r.where(table["concern"] != "", 0).fillna(1)
    return table.iloc[np.lexsort([within, urgency])]
