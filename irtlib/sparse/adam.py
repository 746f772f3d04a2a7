"""Adam (Kingma and Ba, 2015) for Pyro's SVI, with a step size for each parameter."""

from collections.abc import Callable, Iterable
from typing import Any

import pyro
import torch
from pyro.optim import PyroOptim
from torch.optim.adam import adam


class Adam(PyroOptim):
    """Asks `step_size` for each parameter's, by name, at every step.

    It calls torch's function and not its class, whose first use takes a second to import a
    compiler. A parameter that a step does not use stays where it is.
    """

    def __init__(self, step_size: Callable[[str], float], betas: tuple[float, float]) -> None:
        self.step_size = step_size
        self.options: dict[str, Any] = {"beta1": betas[0], "beta2": betas[1], "eps": 1e-8}
        self.options |= {"fused": True, "amsgrad": False, "maximize": False, "weight_decay": 0}
        # For each parameter: running means of its gradient and of the square, and a count of steps.
        self.state: dict[str, tuple[torch.Tensor, ...]] = {}

    @torch.no_grad()
    def __call__(self, params: Iterable[Any], *_: Any, **__: Any) -> None:
        for value in params:
            if value.grad is None:
                continue
            name = str(pyro.get_param_store().param_name(value))
            if name not in self.state:
                self.state[name] = *map(torch.zeros_like, [value, value]), value.new_zeros(())
            mean, square, count = self.state[name]
            size = self.step_size(name)
            adam([value], [value.grad], [mean], [square], [], [count], lr=size, **self.options)
