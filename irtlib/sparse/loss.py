"""The negative ELBO, without sampling. See "From EM to variational inference"."""

from collections.abc import Callable
from typing import Any

import torch
from pyro import poutine
from torch.distributions import kl_divergence

from irtlib.sparse.batches import Batch


class AtTheMean(poutine.messenger.Messenger):
    """An effect handler that gives each sample site its mean instead of a draw."""

    def _pyro_sample(self, msg: Any) -> None:
        if msg["value"] is None and not poutine.util.site_is_subsample(msg):
            msg["value"] = msg["fn"].mean


def negative_elbo(model: Callable, guide: Callable, batch: Batch) -> torch.Tensor:
    """Pyro's TraceMeanField_ELBO, with the likelihood term integrated instead of sampled.

    The gradient then has no Monte Carlo noise, and a few dozen steps are often enough.
    """
    with AtTheMean():
        guide_trace: Any = poutine.trace(guide).get_trace(batch)
    model_trace: Any = poutine.trace(poutine.replay(model, trace=guide_trace)).get_trace(batch)
    y = model_trace.nodes["y"]
    likelihood = y["fn"]
    q = {name: guide_trace.nodes[name]["fn"] for name in likelihood.latent}
    moments = {name: (fn.mean, fn.variance) for name, fn in q.items()}
    item, cost = likelihood.program.item_moments(moments)
    elbo = y["scale"] * likelihood.expected_log_prob(y["value"], moments["theta"], item) - cost
    for name, site in model_trace.nodes.items():
        if name in q:
            elbo = elbo - site["scale"] * kl_divergence(q[name], site["fn"]).sum()
        elif name == "scale_prior":
            elbo = elbo + site["fn"].log_prob(site["value"])
    return -elbo
