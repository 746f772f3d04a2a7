"""One evaluator for every package, which shares no code with any of them.

Each function reads the result.csv that a driver left beside the data. It returns `error`
(lower is better), the `margin` within which two errors count as equal, and the text to show.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax
from scipy.stats import mannwhitneyu

from benchmarks import data


def parameters(folder):
    """RMSE over all the item parameters. Errors within 1% count as equal."""
    truth = pd.read_csv(folder / "items.csv")
    truth = truth.loc[:, truth.any()]  # the 2PL has no c
    estimates = pd.read_csv(folder / "result.csv")[truth.columns]
    rmse = np.sqrt(np.mean((estimates.to_numpy() - truth.to_numpy()) ** 2))
    return {"error": rmse, "margin": 0.01 * rmse, "accuracy": f"RMSE {rmse:.4f}"}


def _log_likelihood(wide, table):
    """Of each student's right and wrong answers in each state."""
    table = table.clip(1e-12, 1 - 1e-12)
    return (wide == 1) @ np.log(table).T + (wide == 0) @ np.log1p(-table).T


def _with_likelihood(folder, log_likelihood, prior):
    """Add the marginal log-likelihood, under the true distribution of the students."""
    joint = log_likelihood + np.log(prior)
    row = parameters(folder)
    row["accuracy"] += f", log-likelihood {logsumexp(joint, axis=1).sum():,.1f}"
    return row


def _logistic(folder, wide):
    nodes = np.linspace(-6, 6, 121)
    table = data.logistic_table(pd.read_csv(folder / "result.csv"), nodes)
    return _with_likelihood(folder, _log_likelihood(wide, table), softmax(-(nodes**2) / 2))


def dense(folder):
    return _logistic(folder, pd.read_csv(folder / "wide.csv").to_numpy())


def sparse(folder):
    log = pd.read_parquet(folder / "long.parquet")
    wide = log.pivot(index="student_id", columns="question_id", values="correct")
    return _logistic(folder, wide.to_numpy())


def points(folder, graded):
    nodes, wide = np.linspace(-6, 6, 121), pd.read_csv(folder / "wide.csv").to_numpy()
    table = data.points_table(pd.read_csv(folder / "result.csv"), nodes, graded).clip(1e-12)
    joint = sum((wide == k) @ np.log(table[..., k]).T for k in range(table.shape[-1]))
    return _with_likelihood(folder, joint, softmax(-(nodes**2) / 2))


def dif(folder):
    """The number of wrong verdicts."""
    truth = pd.read_csv(folder / "items.csv")["dif"]
    flagged = pd.read_csv(folder / "result.csv")["flagged"]
    found, false = (flagged & truth).sum(), (flagged & ~truth).sum()
    text = f"finds {found} of {truth.sum()}, and flags {false} of {(~truth).sum()} sound questions"
    return {"error": float((flagged != truth).sum()), "margin": 0.0, "accuracy": text}


def dina(folder):
    items, q, wide = (pd.read_csv(folder / f"{name}.csv") for name in ("result", "q", "wide"))
    table = data.dina_table(items, q, np.array(list(product((0, 1), repeat=q.shape[1]))))
    return _with_likelihood(folder, _log_likelihood(wide.to_numpy(), table), 1 / len(table))


def held_out(folder):
    p = pd.read_csv(folder / "result.csv")["p"].to_numpy().clip(1e-7, 1 - 1e-7)
    y = pd.read_parquet(folder / "test.parquet")["correct"].to_numpy()
    loss = -np.log(np.where(y == 1, p, 1 - p)).mean()
    auc = mannwhitneyu(p[y == 1], p[y == 0]).statistic / (y.sum() * (1 - y).sum())
    text = f"held-out log loss {loss:.4f}, AUC {auc:.3f}"
    return {"error": loss, "margin": 0.0, "accuracy": text}


def adaptive(folder):
    """Ability RMSE, or the share of profiles missed. The margin is two Monte Carlo errors."""
    result = pd.read_csv(folder / "result.csv", dtype={"profile": str})
    if "profile" in result:
        truth = pd.read_csv(folder / "profiles.csv", dtype=str).sum(axis=1)
        missed = result["profile"] != truth
        name, error, se = "profiles missed", missed.mean(), missed.sem()
    else:
        truth = pd.read_csv(folder / "theta.csv")[: len(result)]
        squares = ((result.filter(regex="^theta").to_numpy() - truth) ** 2).mean(axis=1)
        finite = squares[np.isfinite(squares)]  # ML is infinite for a perfect record
        error = np.sqrt(finite.mean())
        name, se = "ability RMSE", finite.sem() / (2 * error)
        if len(finite) < len(squares):
            name = f"{len(squares) - len(finite)} not finite, the others' {name}"
    return {"error": error, "margin": 2 * se, "accuracy": f"{name} {error:.3f} ± {se:.3f}"}
