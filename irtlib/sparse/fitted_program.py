"""A fit as a Pyro model and guide again, made from its arrays alone."""

import uuid
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from irtlib.core.responses import Responses
from irtlib.sparse import bilinear
from irtlib.sparse.batches import Batch
from irtlib.sparse.fit import SparseFit
from irtlib.sparse.guide import Guide
from irtlib.sparse.kernels import SparseMatrix
from irtlib.sparse.posterior import Normals, by_student
from irtlib.sparse.prior import Prior

CPU = torch.device("cpu")


def to_pyro(
    fit: SparseFit, responses: Responses
) -> tuple[Callable[[], torch.Tensor], Callable[[], None]]:
    """See :meth:`SparseFit.to_pyro`."""
    questions = fit.question_ids.get_indexer(responses.question_ids)
    students = fit.students.index.get_indexer(responses.student_ids)
    prior, start = _prior_and_guide(fit, questions)
    start["theta0"] = fit.theta.take(students)
    # Pyro's store is global, so each guide needs names of its own.
    own = Guide(start, prefix=f"irtlib_{uuid.uuid4().hex[:8]}.")
    entry_of_row = np.argsort(responses.student, kind="stable").argsort()
    answers = SparseMatrix(by_student(responses), CPU)
    general = prior.tensor(np.array(fit.population.priors(responses)))
    log = Batch(students, answers, general, order=torch.as_tensor(entry_of_row, device=CPU))
    name = bilinear.choose(prior).__name__

    def model() -> torch.Tensor:
        return getattr(bilinear, name)(log, prior)

    def guide() -> None:
        getattr(own, name)(log, prior)

    return model, guide


def _prior_and_guide(fit: SparseFit, questions: np.ndarray) -> tuple[Prior, dict[str, Normals]]:
    """Take the items apart again into mu + u + H x, so that the guide has the fit's marginals."""
    tau, width = fit.scales.to_numpy(), 1 + fit.dims
    has_means = not np.allclose(tau, 1, atol=1e-4)  # prior="fixed" leaves every scale at 1
    if fit.features is None:  # then a question is like one drawn from the bank at random
        tau = np.sqrt(fit.item.var[-1:]) if len(tau) > 1 else tau
        x, part = sparse.csr_array((len(fit.item.mean), 0)), np.zeros(0, int)
        H = Normals(np.zeros((0, width)), np.zeros((0, width)))
    else:
        part = 1 + pd.factorize(fit.feature_weights["block"])[0]
        x = sparse.csr_array(tuple(fit.features), (len(fit.question_ids), len(part)))
        x = sparse.vstack([x, sparse.csr_array(x.mean(axis=0)[None])], format="csr")  # the unknown
        H = Normals(fit.weights.to_numpy(), fit.weight_variances)
    shift = np.pad(fit.shift, (0, len(fit.item.mean) - len(fit.shift)))
    prior = Prior(
        tau,
        x[questions],
        part,
        shift[questions],
        has_means=has_means,
        learn_scales=False,
        device=CPU,
    )
    tau = np.where(prior.reaches, tau, 1)

    item = Normals(fit.item.mean - np.pad(shift[:, None], ((0, 0), (0, fit.dims))), fit.item.var)
    hx = Normals(x @ H.mean, x.power(2) @ H.var)
    mu = (item.mean - hx.mean)[: len(fit.items), :2].mean(axis=0, keepdims=True) * has_means
    mu_var = 1 / (1 / fit.item.var[: len(fit.items), :2]).sum(axis=0, keepdims=True)
    item, hx = item.take(questions), hx.take(questions)
    # By guide.following, Var item = v + (v / tau²)² Var Hx in the first two columns. Solve for v.
    var, follows = np.maximum(item.var - hx.var, 1e-8), np.ones_like(hx.mean)
    var[:, :2] = (2 * item.var / (1 + np.sqrt(1 + 4 * hx.var * item.var / tau[0] ** 4)))[:, :2]
    follows[:, :2] = var[:, :2] / tau[0, :2] ** 2
    u = item.mean - np.pad(mu, ((0, 0), (0, width - 2))) - follows * hx.mean
    return prior, {
        "mu": Normals(mu, mu_var),
        "u": Normals(u / tau[0], var / tau[0] ** 2),
        "w": Normals(H.mean / tau[part], np.maximum(H.var / tau[part] ** 2, 1e-8)),
    }
