"""Keep one fit apart from the global state of Pyro and torch, and from fits in other threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import pyro
import torch
from pyro import poutine
from pyro.params.param_store import StateDict

from irtlib.core.errors import DataError

# Pyro has one parameter store and one stack of handlers for all threads, so fits take turns.
_PYRO = threading.RLock()


class Workspace:
    """One fit's device and parameters. Make every tensor and take every step inside `open`."""

    def __init__(self, device: str = "cpu") -> None:
        kind, _, number = str(device).partition(":")
        if kind not in ("cpu", "cuda") or (number and not number.isdigit()):
            raise DataError(f"device must be 'cpu' or 'cuda', not {device!r}.")
        if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
            raise DataError(
                f"device={device!r} needs a GPU and a CUDA build of torch. Use device='cpu'."
            )
        self.device = torch.device(device)
        self._parameters: StateDict | None = None

    @contextmanager
    def open(self) -> Iterator[None]:
        """Put this fit's parameters in Pyro's store, and restore the caller's state afterwards."""
        with (
            _PYRO,
            pyro.get_param_store().scope(self._parameters) as self._parameters,
            poutine.block(),  # the caller's handlers must not see our sites
            pyro.validation_enabled(False),  # the input has been checked once already
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast(self.device.type, enabled=False),
            # Overriding the default device slows every operation, so do it only if they differ.
            nullcontext() if torch.get_default_device() == self.device else self.device,
        ):
            yield
