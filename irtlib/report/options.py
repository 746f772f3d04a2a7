"""Which option the answers themselves point to as the key of a multiple-choice question."""

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from irtlib.checks.classical import rest_scores
from irtlib.core.responses import Responses

# What a sound question looks like. Each is a weak prior, so that a few dozen answers outweigh it.
SHARE_RIGHT = (2, 1.5)  # a beta distribution: a little over half choose the key
EVENNESS = 2  # of a Dirichlet distribution: the others spread over the wrong options
LEAD, LEAD_SD = 0.7, 0.35  # those who choose the key do better on the rest, in SDs
DOUBT = np.log(30)  # about one key in thirty is wrong, so a rival needs these odds


def rivals(data: Responses) -> pd.DataFrame:
    """By question, the likeliest key among the options that drew more students than the key.

    It is ``likelier`` if the answers favour it enough to put the key in doubt, or if the class all
    but agrees on it. It is ``stronger`` if its students also did better on the other questions.
    """
    options = _options(data)
    question = options.groupby(level="question")
    total, count = question["n"].transform("sum"), question["n"].transform("size")
    count = count.clip(lower=max(2, question.size().median()))  # nobody may have chosen an option
    n, others = options["n"], total - options["n"]

    # The log-likelihood that each option is the key, less what all of a question's options share.
    popular = betaln(SHARE_RIGHT[0] + n, SHARE_RIGHT[1] + others)
    spread = -gammaln(EVENNESS + n) - gammaln(EVENNESS * (count - 1) + others)
    precision = n * others / total + LEAD_SD**-2
    leading = ((options["z"] + LEAD / LEAD_SD**2) ** 2 / precision - np.log(precision)) / 2
    options = options.assign(
        evidence=popular + spread + leading, mean=options["z"] / n, share=n / total, count=count
    )

    key = options[options["key"]].droplevel("choice")[["share", "mean", "evidence"]]
    wrong = options[~options["key"]].reset_index("choice").join(key.add_suffix("_key"))
    wrong = wrong.fillna({"share_key": 0, "mean_key": -np.inf, "evidence_key": -np.inf})
    wrong["likelier"] = wrong.eval(
        "evidence - evidence_key > @DOUBT or (count > 2 and share > 0.75 and share_key < 0.1)"
    )
    wrong["stronger"] = wrong["mean"] > wrong["mean_key"]
    found = wrong.query("share > share_key and (likelier or stronger or share > 0.5)")
    best = found.sort_values("evidence").groupby(level="question").last()
    return best[["choice", "likelier", "stronger"]].set_axis(data.question_ids[best.index])


def _options(data: Responses) -> pd.DataFrame:
    """By question and choice: how many chose it, and the sum of their standardized rest scores."""
    right = data.correct == (1 if data.out_of is None else data.out_of[data.question])
    choice = data.extra["choice"].astype("str").fillna("")
    answers = pd.DataFrame(
        {"question": data.question, "choice": choice, "key": right, "z": rest_scores(data)[0]}
    )
    answers = answers[choice != ""].assign(choice=choice.mask(right, ""))  # all keys are one
    rest = answers.groupby("question")["z"]
    sd = rest.transform("std")
    answers["z"] = ((answers["z"] - rest.transform("mean")) / sd.where(sd > 1e-9)).fillna(0)
    return answers.groupby(["question", "choice"]).agg(
        key=("key", "any"), n=("key", "size"), z=("z", "sum")
    )
