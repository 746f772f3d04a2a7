"""The models of Part III, in Pyro. These are the functions that ``fit`` trains.

All are one bilinear model, logit P(y_ij = 1) = <theta_i, delta_j> - beta_j. They differ in how a
question gets its loadings delta_j and its intercept beta_j. Each returns the logits.

`log` holds the answers. `prior` gives the means mu, and the scales tau [part, column], where part
0 is a question's own and the others are blocks of features, and column 0 is for beta.
"""

from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine

from irtlib.sparse.batches import Batch
from irtlib.sparse.prior import Prior


def two_pl(log: Batch, prior: Prior) -> torch.Tensor:
    """One ability, and the logit a_j theta_i - beta_j."""
    mu_beta, mu_a = prior.means()
    tau_beta, tau_a = prior.scales()[0]
    with pyro.plate("questions", log.n_questions):
        beta = pyro.sample("beta", dist.Normal(mu_beta, tau_beta))
        a = pyro.sample("a", dist.Normal(mu_a, tau_a))
    return answer(log, a[..., None], beta)


def factorization(log: Batch, prior: Prior) -> torch.Tensor:
    """Several abilities, and free loadings on each."""
    mu_beta, mu_a = prior.means()
    mu_delta, tau = prior.along_general(mu_a), prior.scales()[0]
    with pyro.plate("questions", log.n_questions):
        beta = pyro.sample("beta", dist.Normal(mu_beta, tau[0]))
        delta = pyro.sample("delta", dist.Normal(mu_delta, tau[1:]).to_event(1))
    return answer(log, delta, beta)


def hierarchical(log: Batch, prior: Prior) -> torch.Tensor:
    """The features x_j move the prior means of the intercept and the loadings, by H x_j."""
    mu_beta, mu_a = prior.means()
    mu_delta, tau = prior.along_general(mu_a), prior.scales()
    with pyro.plate("features", len(prior.part)):
        H = pyro.sample("H", dist.Normal(0.0, tau[prior.part]).to_event(1))
    Hx = prior.x @ H
    with pyro.plate("questions", log.n_questions):
        beta = pyro.sample("beta", dist.Normal(mu_beta + Hx[..., 0], tau[0, 0]))
        delta = pyro.sample("delta", dist.Normal(mu_delta + Hx[..., 1:], tau[0, 1:]).to_event(1))
    return answer(log, delta, beta)


def concatenated(log: Batch, prior: Prior) -> torch.Tensor:
    """Shi's hierarchical model: delta_j = (u_j, H_1 x_j1, ..., H_G x_jG), and a free beta_j."""
    mu_beta, mu_a = prior.means()
    tau, free = prior.scales(), prior.columns_of(0)
    mu_u = prior.along_general(mu_a, len(free))
    with pyro.plate("questions", log.n_questions):
        beta = pyro.sample("beta", dist.Normal(mu_beta, tau[0, 0]))
        pieces = [pyro.sample("u", dist.Normal(mu_u, tau[0, free]).to_event(1))]
    for k, x, columns in prior.blocks():
        with pyro.plate(f"features_{k}", x.shape[1]):
            pieces.append(x @ pyro.sample(f"H_{k}", dist.Normal(0.0, tau[k, columns]).to_event(1)))
    return answer(log, torch.cat(pieces, dim=-1), beta)


def answer(log: Batch, delta: torch.Tensor, beta: torch.Tensor) -> torch.Tensor:
    """Students draw their abilities, and answer the questions that they were given.

    The prior is N(0, I), unless the students who were given other questions are abler or weaker.
    """
    ability = dist.Normal(*log.ability_prior(delta.shape[-1]))
    with poutine.scale(scale=log.weight):  # one minibatch stands in for all of them
        with pyro.plate("students", len(log.students)):
            theta = pyro.sample("theta", ability.to_event(1))
        with pyro.plate("answers", len(log.y)):
            z = log.logits(theta, delta, beta)  # <theta_i, delta_j> - beta_j, for each answer
            pyro.sample("y", dist.Bernoulli(logits=z), obs=log.y)
    return z


def choose(prior: Prior) -> Callable[[Batch, Prior], torch.Tensor]:
    """The simplest of the models that has this prior's dimensions and features."""
    if len(prior.part):
        return concatenated if prior.is_concatenated else hierarchical
    return factorization if prior.reaches.shape[1] > 2 else two_pl
