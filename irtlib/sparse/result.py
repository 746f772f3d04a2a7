"""From the guide's parts to a fit: add up the items, fix the axes and fill the tables."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, null_space

from irtlib.core.parallel import cores
from irtlib.core.responses import Responses
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.review import review
from irtlib.populations.population import Population
from irtlib.sparse.features import Features
from irtlib.sparse.fit import SparseFit, general_curves, score_students
from irtlib.sparse.posterior import Normals, with_prior


def assemble(
    parts: dict[str, Normals], features: Features, n: np.ndarray, rescale: bool
) -> dict[str, Normals]:
    """The posteriors of theta, of the items and of H, and the prior, on standard axes.

    Shifting, stretching or rotating the abilities changes no logit if the items follow suit.
    """
    theta, item = parts["theta"], _add_up(parts, features)
    item.mean[len(n) :, 0] += _served_shift(parts["u"], parts["prior"].var[0, 0], n)
    centre, spread = np.zeros_like(theta.mean[0]), np.ones_like(theta.mean[0])
    if rescale:
        # Long records leave gradient steps almost no pull towards mean 0 and variance 1, so
        # finish that move here. Ten imagined students from N(0, 1) steady a tiny class.
        count = len(theta.mean) + 10
        centre += theta.mean.sum(axis=0, dtype=float) / count
        spread *= np.sqrt((((theta.mean - centre) ** 2 + theta.var).sum(0, float) + 10) / count)
    loadings = item.mean[: len(n), 1:] * spread
    if parts["prior"].var.all():
        axes = _standard_axes(loadings)
    else:  # in a concatenation each dimension belongs to one part, and a rotation would mix them
        axes = np.diag(np.where(loadings.sum(axis=0) < 0, -1, 1).astype(np.float32))
    item_axes = block_diag(np.float32(1), spread[:, None] * axes)
    item_axes[1:, 0] = -centre
    reaches = parts["prior"].var > 0
    return {
        "theta": with_prior(Normals(theta.mean - centre, theta.var).map(axes / spread[:, None])),
        "item": item.map(item_axes),
        "shift": parts["shift"],
        "H": parts["H"].map(item_axes),
        "prior": Normals(parts["prior"].mean, parts["prior"].map(item_axes).var * reaches),
    }


def _add_up(parts: dict[str, Normals], features: Features) -> Normals:
    """(beta_j, delta_j) of every known question, and a last row for an unknown one."""
    u, h, x = parts["u"], parts["H"], features.x
    answered, width = u.mean.shape
    shared = Normals(*(np.pad(m, ((0, 0), (0, width - 2))) for m in parts["mu"]))
    mean, var = shared.mean + x @ h.mean, x.power(2) @ h.var
    # With no features to go on, a question is like one drawn from the bank at random.
    var = np.vstack([var, var.mean(axis=0) + mean.var(axis=0)])
    mean = np.vstack([mean, mean.mean(axis=0)])
    free_var = parts["prior"].var[0]
    mean[:answered] += u.mean
    mean[:answered, 0] += parts["shift"].mean
    var[answered:, 0] += parts["shift"].mean.var()  # nobody knows who will be given a new question
    var[:answered, :2] *= (u.var[:, :2] / free_var[:2]) ** 2  # the rest is undone by u
    var[:answered] += u.var
    var[answered:] += free_var
    return Normals(mean, var + shared.var)


def _served_shift(u: Normals, prior_var: float, n: np.ndarray) -> float:
    """How much harder the questions that get served are than their features say.

    An answer to a new question is most likely to be to one that will be served often. The
    shift is zero unless it is over three times what chance would give.
    """
    kept = np.maximum(1 - u.var[:, 0] / prior_var, 0.01)  # of each intercept, after shrinkage
    weights = n / n.sum() / kept - 1 / kept.sum()
    shift, chance = weights @ u.mean[:, 0], prior_var * (weights**2 @ kept)
    return shift if shift**2 > 9 * chance else 0.0


def _standard_axes(loadings: np.ndarray) -> np.ndarray:
    """A rotation that makes the dimensions mean the same under every seed.

    The first axis follows the average question, so that higher theta means abler. The others
    are the principal axes of what is left, each signed so that its loadings skew to the right.
    """
    average = loadings.mean(axis=0, dtype=float)
    general = average / np.linalg.norm(average) if average.any() else np.eye(len(average))[0]
    rest = null_space(general[None])
    rest = rest @ np.linalg.eigh(rest.T @ (loadings.T @ loadings) @ rest)[1][:, ::-1]
    further = loadings @ rest
    rest[:, (further * further * further).sum(axis=0) < 0] *= -1
    return np.column_stack([general, rest]).astype(np.float32)


def _item_table(
    responses: Responses, posterior: dict[str, Normals], population: Population
) -> pd.DataFrame:
    """The general curves, with errors from the observed information and not from the guide.

    Mean field gives the error that a slope would have if the abilities were known, which is too
    small. For b = -d / a, the delta method gives Var b = (Var d + 2 b Cov(a, d) + b² Var a) / a².
    """
    items = general_curves(posterior["item"], responses.question_ids)
    a, b = items.to_numpy().T
    rows = np.column_stack([a, -a * b])
    offsets = np.column_stack([0 * a, -posterior["shift"].mean])
    centre, spread = (rows - offsets).mean(axis=0), np.sqrt(posterior["prior"].var[0, 1::-1])
    prior = ItemPrior(np.append(centre, 0), np.append(spread, 1))  # the third is for guessing
    covariance, flags = review(responses, rows - offsets, offsets, prior, population)
    (aa, ad), (_, dd) = covariance.T
    return items.assign(
        a_se=np.sqrt(aa),
        b_se=np.sqrt(dd + 2 * b * ad + b**2 * aa) / np.abs(a),
        n=np.bincount(responses.question, minlength=len(items)),
        flag=flags,
    )


@cores.borrowed()
def make_fit(
    name: str,
    responses: Responses,
    features: Features,
    students: dict[str, Any],
    posterior: dict[str, Normals],
    history: list[dict[str, float]],
    converged: bool,
) -> SparseFit:
    """The fit for a posterior from :func:`assemble`, and what ``survey`` found of the students."""
    item, x, population = posterior["item"], features.x, students["population"]
    columns = ["beta", *(f"delta_{d}" for d in range(1, item.mean.shape[1]))]
    blocks = pd.Index(["(free)", *features.names["block"].unique()], name="block")
    weights = pd.DataFrame(posterior["H"].mean, columns=columns, dtype=float)
    scores = score_students(responses, item, features.question_ids, population)[0]
    students = students | {"population": population.set_by(*scores[["se", "n"]].to_numpy().T)}
    return SparseFit(
        model=name,
        items=_item_table(responses, posterior, population),
        students=scores,
        history=pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="step")),
        converged=converged,
        theta=posterior["theta"],
        item=item,
        question_ids=features.question_ids,
        scales=pd.DataFrame(np.sqrt(posterior["prior"].var), blocks, columns, float),
        feature_weights=features.names.join(weights),
        features=(x.data, x.indices, x.indptr) if x.shape[1] else None,
        weight_variances=posterior["H"].var,
        shift=posterior["shift"].mean,
        **students,
    )
