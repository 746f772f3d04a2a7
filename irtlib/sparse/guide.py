"""The guide of the models in bilinear.py: a normal for each unknown, with the same sites."""

from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine

from irtlib.sparse.batches import Batch
from irtlib.sparse.posterior import Normals
from irtlib.sparse.prior import Prior


class Guide:
    """Mean field, except that a question moves with the mean and the weights above it.

    The parameters are a mean and a log SD for mu, for each batch's theta, and for
    u = (item - mu - H x) / tau and w = H / tau. Measured in units of tau, they all follow a
    shrinking scale at once. `start` gives their first values, and `prefix` begins their names.
    """

    def __init__(self, start: dict[str, Normals], prefix: str = "q_") -> None:
        self.start, self.prefix = start, prefix

    def two_pl(self, log: Batch, prior: Prior) -> None:
        (mu_beta, mu_a), (u, sd) = self.means(prior), self.scaled("u", prior, prior.tau()[0])
        with pyro.plate("questions", log.n_questions):
            pyro.sample("beta", dist.Normal(mu_beta + u[:, 0], sd[:, 0]))
            pyro.sample("a", dist.Normal(mu_a + u[:, 1], sd[:, 1]))
        self.students(log, prior)

    def factorization(self, log: Batch, prior: Prior) -> None:
        (mu_beta, mu_a), (u, sd) = self.means(prior), self.scaled("u", prior, prior.tau()[0])
        mu_delta = prior.along_general(mu_a)
        with pyro.plate("questions", log.n_questions):
            pyro.sample("beta", dist.Normal(mu_beta + u[:, 0], sd[:, 0]))
            pyro.sample("delta", dist.Normal(mu_delta + u[:, 1:], sd[:, 1:]).to_event(1))
        self.students(log, prior)

    def hierarchical(self, log: Batch, prior: Prior) -> None:
        (mu_beta, mu_a), tau = self.means(prior), prior.tau()
        with pyro.plate("features", len(prior.part)):
            H = pyro.sample("H", dist.Normal(*self.scaled("w", prior, tau[prior.part])).to_event(1))
        u, sd = self.scaled("u", prior, tau[0])
        moved = u + (prior.x @ H) * following(sd / tau[0])
        beta, delta = mu_beta + moved[..., 0], prior.along_general(mu_a) + moved[..., 1:]
        with pyro.plate("questions", log.n_questions):
            pyro.sample("beta", dist.Normal(beta, sd[:, 0]))
            pyro.sample("delta", dist.Normal(delta, sd[:, 1:]).to_event(1))
        self.students(log, prior)

    def concatenated(self, log: Batch, prior: Prior) -> None:
        (mu_beta, mu_a), tau, free = self.means(prior), prior.tau(), prior.columns_of(0)
        u, sd = self.scaled("u", prior, tau[0])
        mu_u = prior.along_general(mu_a, len(free))
        with pyro.plate("questions", log.n_questions):
            pyro.sample("beta", dist.Normal(mu_beta + u[:, 0], sd[:, 0]))
            pyro.sample("u", dist.Normal(mu_u + u[:, free], sd[:, free]).to_event(1))
        H, sd = self.scaled("w", prior, tau[prior.part])
        for k, x, columns in prior.blocks():
            block: Any = np.ix_(prior.part == k, columns)
            with pyro.plate(f"features_{k}", x.shape[1]):
                pyro.sample(f"H_{k}", dist.Normal(H[block], sd[block]).to_event(1))
        self.students(log, prior)

    def means(self, prior: Prior) -> tuple[torch.Tensor, torch.Tensor]:
        if not prior.has_means:
            return prior.means()
        (mean,), (sd,) = self.param("mu", prior, np.arange(2))
        return (
            pyro.sample("mu_beta", dist.Normal(mean[0], sd[0])) + prior.shift(),
            pyro.sample("mu_a", dist.Normal(mean[1], sd[1])),
        )

    def students(self, log: Batch, prior: Prior) -> None:
        with poutine.scale(scale=log.weight), pyro.plate("students", len(log.students)):
            pyro.sample("theta", dist.Normal(*self.theta(log, prior)).to_event(1))

    def theta(self, log: Batch, prior: Prior) -> tuple[torch.Tensor, torch.Tensor]:
        # Each batch has parameters of its own, so that Adam moves no student outside the batch.
        return self.param(f"theta{log.number}", prior, prior.live[1:] - 1)

    def scaled(
        self, name: str, prior: Prior, tau: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        mean, sd = self.param(name, prior, prior.live)
        return mean * tau, sd * tau

    def param(
        self, name: str, prior: Prior, columns: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The means and SDs [row, column] of some columns of an unknown."""

        def first() -> torch.Tensor:
            mean, var = self.start[name]
            return prior.tensor(np.stack([mean.T, np.log(var.T) / 2]))

        stored = pyro.param(self.prefix + name, first)
        if len(columns) < stored.shape[1]:
            stored = stored.index_select(1, torch.as_tensor(columns, device=prior.device))
        mean, log_sd = stored.transpose(1, 2)
        return mean, log_sd.exp()

    @torch.no_grad()
    def posterior(self, batches: list[Batch], prior: Prior) -> dict[str, Normals]:
        """In NumPy: theta, the parts that add up to the items, and their prior."""

        def arrays(mean: torch.Tensor, sd: torch.Tensor) -> Normals:
            return Normals(mean.detach().cpu().numpy().copy(), sd.cpu().numpy() ** 2)

        tau = prior.tau() * prior.tensor(prior.reaches[:, prior.live])
        (u, sd), H = self.scaled("u", prior, tau[0]), self.scaled("w", prior, tau[prior.part])
        if len(prior.part) and not prior.is_concatenated:
            u = u + (prior.x @ H[0]) * (following(sd / tau[0]) - 1)
        mu = (m * prior.has_means for m in self.param("mu", prior, np.arange(2)))
        shift = prior.shift().expand(len(u))
        order = np.argsort(np.concatenate([batch.students for batch in batches]))
        thetas = zip(*(arrays(*self.theta(batch, prior)) for batch in batches), strict=True)
        return {
            "theta": Normals(*map(np.concatenate, thetas)).take(order),
            "mu": arrays(*mu),
            "shift": arrays(shift, 0 * shift),
            "u": arrays(u, sd),
            "H": arrays(*H),
            "prior": arrays(0 * tau, tau),
        }


def following(sd: torch.Tensor) -> torch.Tensor:
    """The share of a change in H x_j that a question follows, given its SD over its prior's.

    A normal posterior's mean moves with its prior's by (posterior variance / prior variance), so a
    well-measured question stays put. A guide that ignored this would be far too sure of H, and
    would switch off useful tags. The further loadings, seldom well measured, follow in full.
    """
    return torch.cat([sd[:, :2] ** 2, torch.ones_like(sd[:, 2:])], dim=1)
