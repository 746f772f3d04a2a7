"""Train the dynamic model by SVI, on a few students at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from pyro.infer import SVI, TraceMeanField_ELBO
from scipy.special import logit

from irtlib.core.progress import progress_bar
from irtlib.sparse.adam import Adam
from irtlib.sparse.dynamic.layout import FORMS, Layout
from irtlib.sparse.dynamic.practice import MEASURES
from irtlib.sparse.dynamic.pyro_model import make_program, make_stretches
from irtlib.sparse.dynamic.task import Task
from irtlib.sparse.dynamic.terms import PATTERNS, Item
from irtlib.sparse.workspace import Workspace

# Adam moves every number by about its step size, so those that act on all answers need small ones.
STEP_SIZES = {"mu": 0.015, "q_w": 0.06, "log_tau": 0.03, "log_tau_w": 0.06, "log_rate": 0.06}
QUESTION_STEP_SIZE = 0.09
STEPS, ONE_BATCH_STEPS = 500, 300  # a small log has less to learn, and no noise between batches
BATCH, PASSES = 8000, 12  # a batch has at least so many answers, and each is used so many times
LARGEST_BATCH = 50_000  # bounds the filter's tape. A larger log takes more steps instead.


def train(
    task: Task, steps: int | None, seed: int, progress: bool | None
) -> Iterator[tuple[float, dict[str, np.ndarray], bool]]:
    """After each step, yield the negative ELBO per answer, the parameters, and whether to stop."""
    layout, record, x, block = task.layout, task.record, task.x, task.block
    n = len(record.y)
    rng, workspace = np.random.default_rng(seed), Workspace(n)
    steps = steps or (STEPS if n > BATCH else ONE_BATCH_STEPS)
    size = max(BATCH, PASSES * n // steps)
    steps = max(steps, steps * size // LARGEST_BATCH)
    shuffled = np.argsort(rng.permutation(record.student.max() + 1)[record.student], stable=True)
    record = record.take(shuffled)
    with workspace.open():
        batches = make_stretches(layout, record, _cuts(record.student, min(size, LARGEST_BATCH)))
        program = make_program(x, block, starting_values(layout, block, record.y.mean(), rng))

    def step_size(name: str) -> float:
        slowing = min(1, 2 * (1 - step / steps))  # in the second half, let the noise die down
        return STEP_SIZES.get(name, QUESTION_STEP_SIZE) * slowing

    svi = SVI(program.model, program.guide, Adam(step_size, (0.9, 0.99)), TraceMeanField_ELBO())
    turns = np.concatenate([rng.permutation(len(batches)) for _ in range(0, steps, len(batches))])
    for step in progress_bar(range(steps), "Dynamic", progress):
        with workspace.open(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            loss = svi.step(batches[turns[step]])
            values = {name: program.param(name).detach().numpy() for name in program.start}
        if is_last := step == steps - 1:
            batches.clear()  # the caller needs the memory to make the fit
        yield loss / n, values, is_last


def _cuts(student: np.ndarray, size: int) -> list[slice]:
    """Slices of about `size` answers, which end between students unless a record is too long."""
    even = np.linspace(0, len(student), -(-len(student) // size) + 1).astype(int)
    starts = np.r_[np.flatnonzero(np.diff(student, prepend=-1)), len(student)]
    earlier = starts[starts.searchsorted(even, "right") - 1]
    edges = np.where(even - earlier < even[1] / 2, earlier, even)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def starting_values(
    layout: Layout, block: np.ndarray, success: float, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """A rough guess at each parameter. It also settles which part plays which role."""
    further, local = layout.shared - FORMS - 1, layout.parts - layout.shared
    roles = [1, further, 1, 1, local]  # general ability, further ones, the two forms, local parts
    delta = np.repeat([0.8, 0, 0.3, 0.3, 0.4], roles)
    tau_delta = np.repeat([0.2, 0.25, 0.1, 0.1, 0.15], roles)
    rate = np.repeat([0.001, 0.003, 0.02, 0.3, 0.05], roles)
    mu = np.r_[-logit(np.clip(success, 0.02, 0.98)), 0, np.zeros(PATTERNS), delta]
    tau = np.r_[1, 0.3, np.ones(PATTERNS), tau_delta]
    sources = 1 + block.max()  # a question's free part, and each block of features

    def guide(rows: int, spread: Any) -> np.ndarray:
        mean = rng.normal(size=(rows, len(spread))) * spread
        return np.stack([mean, np.full_like(mean, -1)])

    # Further abilities and patterns are all alike, and need noise to tell them apart.
    spread = np.zeros((1, len(mu)))
    Item.of(spread).u[:] = Item.of(spread).delta[:, 1 : 1 + further] = 0.3
    values = {
        "mu": mu,
        "log_tau": np.log(np.tile(tau / np.sqrt(sources), (sources, 1))),
        "log_tau_w": np.log(np.tile([0.45, *[0.15] * PATTERNS], (len(layout.levels), 1))),
        "log_rate": np.log([rate, rate / 8]),
        "q_H": guide(len(block), spread[0]),
        "q_w": guide(len(layout.levels) * MEASURES, np.r_[0, np.ones(PATTERNS)]),
    }
    values["q_w"][1] = -3
    return {name: value.astype(np.float32) for name, value in values.items()}
