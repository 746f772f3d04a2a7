"""Compare models' predictions, and say in words which to use."""

import numpy as np
import pandas as pd

from irtlib import metrics

# What `irtlib fit --model` calls each model, from the simplest to the richest.
COMMAND_LINE_NAMES = {
    "Rasch": "rasch",
    "TwoPL": "2pl",
    "BayesianTwoPL": "bayesian-2pl",
    "Graded": "graded",
    "ThreePL": "3pl",
    "DINA": "dina",
    "DINO": "dino",
    "GDINA": "gdina",
    "Factorization": "factorization",
    "Hierarchical": "hierarchical",
    "Dynamic": "dynamic",
}
NEGLIGIBLE = 0.001  # of log loss. On a large log, a gap can be certain and yet not worth having.


def compare(predicted: dict[str, np.ndarray], y: np.ndarray, cluster: np.ndarray) -> pd.DataFrame:
    """Each model's measures, and its gap in log loss behind the best, with a paired error."""
    table = pd.DataFrame({name: metrics.summary(y, p) for name, p in predicted.items()}).T
    best = metrics.surprise(y, predicted[table["log_loss"].idxmin()])
    gaps = [metrics.surprise(y, p) - best for p in predicted.values()]
    table["gap"] = [gap.mean() for gap in gaps]
    table["gap_se"] = [metrics.clustered_se(gap, cluster) for gap in gaps]
    return table.rename_axis("model")


def conclude(table: pd.DataFrame, kinds: dict[str, str]) -> str:
    """Recommend the simplest model that is not clearly behind. `kinds` names their classes."""
    best, ladder = table["gap"].idxmin(), ["QuestionMean", *COMMAND_LINE_NAMES]
    close = table.index[~(table["gap"] > np.maximum(2 * table["gap_se"], NEGLIGIBLE))]
    rank = {name: ladder.index(kinds[name]) for name in close if kinds[name] in ladder}
    choice = min(rank, key=rank.__getitem__, default=best)
    if kinds[choice] == "QuestionMean":
        return "No model clearly beats each question's success rate, so these answers favour none."
    if len(table) == 1:
        finding = f"Only {choice} was tried"
    elif choice != best:
        finding = f"{best} predicts best, but {choice} is simpler and not clearly behind it"
    elif len(close) == 1:
        finding = f"{best} predicts clearly better than the others"
    else:
        finding = f"{best} predicts best, and is the simplest of the leading models"
    if kinds[choice] not in COMMAND_LINE_NAMES:
        return f"{finding}."
    return f"{finding}. Use --model {COMMAND_LINE_NAMES[kinds[choice]]}."
