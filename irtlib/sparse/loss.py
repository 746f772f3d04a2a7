"""The negative ELBO without sampling: a stand-in for Pyro's TraceMeanField_ELBO.

    ELBO = E log p(y | z) - the sum over unknowns of E KL(guide || prior).

The guide and the model run once, on means and variances instead of draws. The gradient then has no
Monte Carlo noise, and a few dozen steps are often enough.
"""

from collections.abc import Callable
from typing import Any

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from pyro.poutine.util import prune_subsample_sites, site_is_subsample

from irtlib.core.parallel import slices
from irtlib.sparse.uncertain import LikeTensor, Logits, Source, Uncertain

CHUNK = 2**17  # answers whose quadrature fits in the processor's cache


def negative_elbo(
    model: Callable, guide: Callable, *args: Any, thouless: bool = False
) -> torch.Tensor:
    """A loss for Pyro's SVI. It raises NotImplementedError for a model that it cannot follow.

    With `thouless`, the variance of each logit omits :func:`uncertain.thouless_term`.
    """
    try:
        with WithoutDraws(), pyro.validation_enabled(False):  # its checks need real tensors
            guide_trace = poutine.trace(guide).get_trace(*args)
            model_trace = poutine.trace(poutine.replay(model, guide_trace)).get_trace(*args)
        q, p = _sample_sites(guide_trace), _sample_sites(model_trace)
        unknowns = {name for name, site in p.items() if not site["is_observed"]}
        if unmatched := unknowns ^ q.keys():
            raise TypeError(f"the site {min(unmatched)!r} is not in both the model and the guide")
        terms = [
            -_kl(q[name], site) if name in q else _expected_log_prob(site, thouless)
            for name, site in p.items()
        ]
        return -torch.stack(terms).sum()
    except (TypeError, AttributeError) as error:
        raise NotImplementedError(
            f"The sampling-free loss cannot handle this model: {error}. "
            "Train it with Pyro's TraceMeanField_ELBO or Trace_ELBO."
        ) from error


class WithoutDraws(poutine.messenger.Messenger):
    """An effect handler that gives each normal site its mean and variance instead of a draw."""

    def _pyro_sample(self, msg: Any) -> None:
        if msg["value"] is None and not site_is_subsample(msg):
            loc, sd = _normal(msg)
            own = {Source(frozenset([msg["name"]])): (1, sd**2)}
            msg["value"] = Uncertain(loc.mean, loc.noise | own)


def _sample_sites(trace: Any) -> dict[str, Any]:
    nodes = prune_subsample_sites(trace).nodes
    sites = {name: site for name, site in nodes.items() if site["type"] == "sample"}
    for name, site in sites.items():
        if site["mask"] is not None:
            raise TypeError(f"the site {name!r} is masked")
    return sites


def _normal(site: Any) -> tuple[Uncertain, torch.Tensor]:
    """The mean, which may be uncertain itself, and the SD."""
    fn = site["fn"].base_dist if isinstance(site["fn"], dist.Independent) else site["fn"]
    if type(fn) is not dist.Normal or isinstance(fn.scale, LikeTensor):
        raise TypeError(f"the site {site['name']!r} is not a normal with a known SD")
    return Uncertain.of(fn.loc), fn.scale


def _kl(q: Any, p: Any) -> torch.Tensor:
    """E KL(N(m, s²) || N(mu, tau²)) = log(tau / s) + (s² + E (m - mu)²) / (2 tau²) - 1/2."""
    (m, s), (mu, tau) = _normal(q), _normal(p)
    if q["scale"] != p["scale"] or m.shape != mu.shape:
        raise TypeError(f"the site {p['name']!r} has another scale or shape in the guide")
    gap, ratio = m - mu, s / tau
    kl = ((gap.mean**2 + gap.var) / tau**2 + ratio**2 - 1) / 2 - ratio.log()
    return p["scale"] * kl.sum()


def _expected_log_prob(site: Any, thouless: bool) -> torch.Tensor:
    """E log p(value)."""
    fn, y = site["fn"], site["value"]
    if not any(isinstance(value, LikeTensor) for value in vars(fn).values()):
        return site["scale"] * fn.log_prob(y).sum()  # such as a factor: there is nothing to average
    if type(fn) is not dist.Bernoulli or not isinstance(z := vars(fn).get("logits"), Logits):
        raise TypeError(f"the site {site['name']!r} is not a Bernoulli with bilinear logits")
    return site["scale"] * ExpectedLogLikelihood.apply(*z.moments(thouless), y)


class ExpectedLogLikelihood(torch.autograd.Function):
    """The sum of E log sigmoid((2 y - 1) z), over normal logits z, by Gauss-Hermite quadrature:

    E f(z) = (f(m - r) + 4 f(m) + f(m + r)) / 6, with m = E z and r² = 3 Var z.

    The slope of log sigmoid is 1 - sigmoid, so the same three sigmoids give the gradient.
    """

    @staticmethod
    def forward(ctx: Any, mean: torch.Tensor, var: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        ctx.slopes = torch.empty_like(mean), torch.empty_like(var)
        total = mean.new_zeros(())
        for part in slices(0, len(y), CHUNK if y.is_cpu else len(y)):
            sign, reach = 2 * y[part] - 1, (3 * var[part] + 1e-12).sqrt_()
            z = (sign * mean[part]).clamp_(min=-40)  # so that no sigmoid underflows
            low, middle, high = (z - reach).sigmoid_(), z.sigmoid(), (z + reach).sigmoid_()
            total += ((low * high + 1e-37).log_().sum() + 4 * middle.log().sum()) / 6
            torch.mul(sign, 1 - (low + high).add_(middle, alpha=4) / 6, out=ctx.slopes[0][part])
            torch.div(low - high, 4 * reach, out=ctx.slopes[1][part])
        return total

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        by_mean, by_var = ctx.slopes
        return gradient * by_mean, gradient * by_var, None
