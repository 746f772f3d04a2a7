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
import torch.nn.functional as F
from pyro import poutine
from pyro.poutine.util import prune_subsample_sites, site_is_subsample

from irtlib.sparse.uncertain import LikeTensor, Logits, Source, Uncertain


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
    """E log p(value). A logit is taken as normal, and averaged by Gauss-Hermite quadrature:

    E f(z) = (f(m - r) + 4 f(m) + f(m + r)) / 6, with m = E z and r² = 3 Var z.
    """
    fn, y = site["fn"], site["value"]
    if not any(isinstance(value, LikeTensor) for value in vars(fn).values()):
        return site["scale"] * fn.log_prob(y).sum()  # such as a factor: there is nothing to average
    if type(fn) is not dist.Bernoulli or not isinstance(z := vars(fn).get("logits"), Logits):
        raise TypeError(f"the site {site['name']!r} is not a Bernoulli with bilinear logits")
    mean, var = z.moments(thouless)
    reach = (3 * var + 1e-12).sqrt()
    signed = (2 * y - 1) * mean  # the Bernoulli's log p(y | z) is log sigmoid((2 y - 1) z)
    low, middle, high = (F.logsigmoid(z).sum() for z in (signed - reach, signed, signed + reach))
    return site["scale"] * (low + 4 * middle + high) / 6
