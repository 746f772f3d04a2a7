"""The one Pyro model behind all three, and its guide (Part III of the book).

    logit P(y_ij = 1) = <theta_i, delta_j> - beta_j,
    (beta_j, delta_j) = mean + scale * u_j + H x_j,   with H = scale * w,

and N(0, I) priors on theta_i, u_j and w.

An item's row holds beta_j in column 0 and delta_j after it. There is one scale (the book's tau)
for each column and each part (u, and every feature block). Learning them is what switches off
unneeded dimensions.
"""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro import poutine

from irtlib.sparse.batches import Batch, InnerProducts, MatrixProduct, Pattern
from irtlib.sparse.features import Features
from irtlib.sparse.posterior import Normals

Moments = tuple[torch.Tensor, torch.Tensor]  # mean and variance
FADED = 0.02  # a dimension is dropped once the answers explain less than this share of its variance
# With few answers to a question, mean field shrinks the SD of the slopes to a fraction of the
# truth, and their errors with it. It is not allowed below this.
LEAST_SLOPE_SD = 0.25


class Program:
    """The model and the guide of one fit. Their parameters live in Pyro's store."""

    def __init__(
        self,
        batches: list[Batch],
        features: Features,
        start: tuple[Normals, Normals, float],
        learn_prior: bool,
        device: torch.device,
    ) -> None:
        theta, beta, slope = start
        self.batches, self.features, self.learn_prior = batches, features, learn_prior
        self.device = device
        self.n_questions = len(beta.mean)
        x = features.x[: self.n_questions]
        self.x, self.x_squared = Pattern(x, device), Pattern(x.power(2), device)
        block, blocks = pd.factorize(features.names["block"])
        self.part = torch.as_tensor(1 + block, device=device)  # of each feature; part 0 is u
        width = 1 + theta.mean.shape[1]
        self.live = torch.arange(width, device=device)  # the columns that are still in use

        # Where the scales and the guide start: near the rough Rasch fit, and about as sure as it.
        scale = np.ones((1 + len(blocks), width))
        if learn_prior:
            scale *= 0.3
            scale[0, 0] = np.sqrt(np.mean(beta.mean**2 + beta.var))
        self.log_scale = self._tensor(np.log(scale))
        mean = np.array([[beta.mean.mean(), slope]]) * learn_prior
        u = np.zeros((self.n_questions, width))
        u[:, 0], u[:, 1] = beta.mean - mean[0, 0], slope - mean[0, 1]
        information = 1 / beta.var[:, None] - 1
        w_information = x.power(2).T @ information * scale[1 + block] ** 2
        self._declare("mean", mean, np.full((1, 2), 1 / (1 + information.sum())))
        self._declare("u", u / scale[0], 1 / (1 + information * scale[0] ** 2))
        self._declare("w", np.zeros_like(w_information), 1 / (1 + w_information))
        # Each batch has parameters of its own, so that Adam moves no student outside the batch.
        for batch in batches:
            self._declare(f"theta{batch.number}", *theta.take(batch.students))

    def model(self, batch: Batch) -> None:
        """The prior and the likelihood. One batch stands in for all of them."""
        scale, dims = self.scale(), len(self.live) - 1
        standard = dist.Normal(self._tensor(0), self._tensor(1))
        latent = {}
        if self.learn_prior:
            # Weak hyperpriors: a few questions must not make the scales of beta and slope vanish.
            spread = dist.Normal(self._tensor([1, 0.4]).log(), 0.5)
            pyro.factor("scale_prior", spread.log_prob(scale[0, :2].log()).sum())
            centre = dist.Normal(self._tensor([[0, 1]]), self._tensor([[1.5, 0.5]]))
            latent["mean"] = pyro.sample("mean", centre.to_event(2))
        if len(self.part):
            with pyro.plate("features", len(self.part)):
                latent["w"] = pyro.sample("w", standard.expand([1 + dims]).to_event(1))
        with pyro.plate("questions", self.n_questions):
            latent["u"] = pyro.sample("u", standard.expand([1 + dims]).to_event(1))
        with poutine.scale(scale=len(self.batches)):
            with pyro.plate("students", len(batch.students)):
                latent["theta"] = pyro.sample("theta", standard.expand([dims]).to_event(1))
            pyro.sample("y", Likelihood(self, batch, latent), obs=batch.right)

    def guide(self, batch: Batch) -> None:
        """Mean field: an independent normal for every unknown, except that u depends on w."""
        if self.learn_prior:
            pyro.sample("mean", self.q("mean", slice(None)).to_event(2))
        u = self.q_u()
        if len(self.part):
            q_w, scale = self.q("w", self.live), self.scale()
            with pyro.plate("features", len(self.part)):
                w = pyro.sample("w", q_w.to_event(1))
            surprise = MatrixProduct.apply(self.x, (w - q_w.mean) * scale[self.part])
            u = dist.Normal(u.mean - self.offset(u.variance) * surprise / scale[0], u.scale)
        with pyro.plate("questions", self.n_questions):
            pyro.sample("u", u.to_event(1))
        with poutine.scale(scale=len(self.batches)), pyro.plate("students", len(batch.students)):
            pyro.sample("theta", self.q_theta(batch).to_event(1))

    def offset(self, u_var: torch.Tensor) -> torch.Tensor:
        """The share of a change in H x_j that u_j undoes, for beta and the general slope.

        Answers that pin down an item pin down the sum of its parts. A guide that ignored this
        would be far too sure of H, and would switch off useful tags.
        """
        return (1 - u_var) * (self.live < 2)

    def q(self, name: str, columns: torch.Tensor | slice) -> dist.Normal:
        """The guide's normal distributions for some columns of an unknown."""
        mean, log_sd = pyro.param(f"q_{name}")[:, columns].transpose(1, 2)
        return dist.Normal(mean, log_sd.exp())

    def q_u(self) -> dist.Normal:
        """u, stored with the share of H x_j that it undoes added in, so that H moves freely."""
        u, scale = self.q("u", self.live), self.scale()
        if not len(self.part):
            return u
        hx = MatrixProduct.apply(self.x, self.q("w", self.live).mean * scale[self.part])
        return dist.Normal(u.mean - self.offset(u.variance) * hx / scale[0], u.scale)

    def q_theta(self, batch: Batch) -> dist.Normal:
        return self.q(f"theta{batch.number}", self.live[1:] - 1)

    def scale(self) -> torch.Tensor:
        """The prior SDs [part, column]."""
        log_scale = pyro.param("scale", self.log_scale) if self.learn_prior else self.log_scale
        return log_scale[:, self.live].exp()

    def item_moments(self, latent: dict[str, Moments]) -> tuple[Moments, torch.Tensor | float]:
        """Mean and variance of every (beta_j, delta_j), and the KL that u pays for following w."""
        scale, (u, u_var) = self.scale(), latent["u"]
        mean, var = u * scale[0], u_var * scale[0] ** 2
        if "mean" in latent:  # only beta and the general dimension have one
            shared_mean, shared_var = (F.pad(m, (0, len(self.live) - 2)) for m in latent["mean"])
            mean, var = mean + shared_mean, var + shared_var
        if "w" not in latent:
            return (mean, var), 0.0
        (w, w_var), offset = latent["w"], self.offset(u_var)
        hx = MatrixProduct.apply(self.x, w * scale[self.part])
        hx_var = MatrixProduct.apply(self.x_squared, w_var * scale[self.part] ** 2)
        cost = ((offset**2 * hx_var)[:, :2] / scale[0, :2] ** 2).sum() / 2
        return (mean + hx, var + (1 - offset) ** 2 * hx_var), cost

    @torch.no_grad()
    def keep_slopes_apart(self) -> None:
        """Hold the prior SD of the general slopes at LEAST_SLOPE_SD or more."""
        pyro.param("scale")[0, 1].clamp_(min=np.log(LEAST_SLOPE_SD))

    @torch.no_grad()
    def drop_faded_dimensions(self) -> float:
        """Drop dimensions whose posterior is back at the prior; give the weakest one's strength."""
        answers = torch.cat([batch.tries.row_starts.diff() for batch in self.batches]).float()
        theta = torch.cat([self.q_theta(batch).mean for batch in self.batches])
        explained = answers @ theta[:, 1:] ** 2 / answers.sum()
        self.live = torch.cat([self.live[:2], self.live[2:][explained > FADED]])
        return min(explained.tolist(), default=1.0)

    @torch.no_grad()
    def posterior(self) -> dict[str, Normals]:
        """The guide in NumPy: theta, and the parts mean, u and H that add up to the items."""

        def arrays(q: dist.Normal, scale: torch.Tensor | float = 1) -> Normals:
            return Normals(*(m.cpu().numpy() for m in (q.mean * scale, q.variance * scale**2)))

        scale = self.scale()
        order = np.argsort(np.concatenate([batch.students for batch in self.batches]))
        thetas = zip(*(arrays(self.q_theta(batch)) for batch in self.batches), strict=True)
        return {
            "theta": Normals(*map(np.concatenate, thetas)).take(order),
            "mean": arrays(self.q("mean", slice(None)), float(self.learn_prior)),
            "u": arrays(self.q_u(), scale[0]),
            "H": arrays(self.q("w", self.live), scale[self.part]),
            "prior": arrays(dist.Normal(0 * scale, scale)),
        }

    def _declare(self, name: str, mean: np.ndarray, var: np.ndarray) -> None:
        pyro.param(f"q_{name}", self._tensor(np.stack([mean.T, np.log(var.T) / 2])))

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device).contiguous()


class Likelihood(dist.TorchDistribution):
    """The Bernoulli likelihood of a batch, which can also average its log over a guide."""

    arg_constraints: ClassVar[dict[str, Any]] = {}  # type: ignore[misc]

    def __init__(self, program: Program, batch: Batch, latent: dict[str, torch.Tensor]) -> None:
        self.program, self.batch, self.latent = program, batch, latent
        super().__init__(event_shape=batch.right.shape)

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        known = {name: (x, torch.zeros_like(x)) for name, x in self.latent.items()}
        return self.expected_log_prob(value, known["theta"], self.program.item_moments(known)[0])

    def expected_log_prob(
        self, right: torch.Tensor, q_theta: Moments, q_item: Moments
    ) -> torch.Tensor:
        """E log P(y), with each logit z taken as normal with its exact mean and variance."""
        theta, theta_var = F.pad(q_theta[0], (1, 0), value=-1), F.pad(q_theta[1], (1, 0))  # -beta
        item, item_var = q_item
        tries = self.batch.tries
        z = InnerProducts.apply(theta, item, tries)
        # Var z = (theta² + theta_var) item_var + theta_var item². In the further dimensions the
        # product of the two variances is left out (Thouless, Anderson and Palmer's correction):
        # it charges mean field for a dimension's mere presence, and prunes ones that are needed.
        charged = theta_var * (self.program.live < 2) if self.program.learn_prior else theta_var
        by_student = torch.cat([theta**2 + charged, theta_var], dim=1)
        z_var = InnerProducts.apply(by_student, torch.cat([item_var, item**2], dim=1), tries)
        # log P(y) = y z - softplus(z), averaged by three-point Gauss-Hermite quadrature.
        reach = (3 * z_var + 1e-12).sqrt()
        softplus = F.softplus(z - reach) + 4 * F.softplus(z) + F.softplus(z + reach)
        return right @ z - tries.values @ softplus / 6
