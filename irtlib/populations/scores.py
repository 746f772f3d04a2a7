"""Scores under the prior that each student's questions imply."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.point_estimates import Records, polish
from irtlib.banks.scoring import Normal, posterior_summary
from irtlib.core.answers import Answers
from irtlib.populations.population import Population


def score_in(population: Population, bank: ItemBank, source: Any, method: str) -> pd.DataFrame:
    """As ``bank.score``. MAP takes a prior that is not normal by its mean and SD."""
    responses, method = bank.read(source), str(method).lower()
    if population.is_one_normal or method not in ("eap", "map"):
        table = bank.score(responses, method)
    else:
        scored, used = bank.match(responses)
        answers, items = Answers(scored, n_scores=len(bank.points)), bank.curves.take(used)
        priors = population.of(responses)
        theta, se, _ = posterior_summary(answers, items, bank.prior, priors)
        if method == "map":
            records = Records(scored.student, items.take(scored.question), scored.correct)
            theta, se = polish(method, theta, records, Normal(*priors.by_student()))  # type: ignore[arg-type]
        table = pd.DataFrame(
            {"theta": theta, "se": se, "n": answers.per_student}, scored.student_ids
        )
    if population.link_covariance is not None:
        added = population.link_variance(responses, table["theta"].to_numpy())
        table["se"] = np.sqrt(table["se"] ** 2 + added)
    return table
