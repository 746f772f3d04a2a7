"""The progress bar of a long fit."""

import os
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

PATIENCE = 2  # seconds: a quicker fit shows nothing, unless it was asked to
Step = TypeVar("Step")


def progress_bar(steps: Iterable[Step], name: str, show: bool | None = None) -> Iterable[Step]:
    """Count `steps` on the screen. By default only in a terminal or a notebook, outside tests."""
    if show is None and (os.getenv("IRTLIB_PROGRESS") == "0" or os.getenv("PYTEST_CURRENT_TEST")):
        show = False
    return tqdm(
        steps,
        name,
        leave=False,
        delay=0 if show else PATIENCE,
        disable=None if show is None else not show,
    )
