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
# Torch's threads spin while they wait for one another. On fewer answers than this they gain under
# a tenth, and beside another busy program they make a fit many times slower.
WORTH_THREADS = 300_000


class Workspace:
    """One fit's device and parameters. Make every tensor and take every step inside `open`."""

    def __init__(self, n_answers: int, device: str = "cpu") -> None:
        kind, _, number = str(device).partition(":")
        if kind not in ("cpu", "cuda") or (number and not number.isdigit()):
            raise DataError(f"device must be 'cpu' or 'cuda', not {device!r}.")
        if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
            raise DataError(
                f"device={device!r} needs a GPU and a CUDA build of torch. Use device='cpu'."
            )
        # A bare "cuda" means each thread's own current GPU, so settle now which one it is.
        self.device = torch.empty(0, device=device).device
        self._small = n_answers < WORTH_THREADS
        self._parameters: StateDict | None = None

    @contextmanager
    def open(self) -> Iterator[None]:
        """Put this fit's parameters in Pyro's store, and restore the caller's state afterwards."""
        with (
            _PYRO,
            _one_thread() if self._small else nullcontext(),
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


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
