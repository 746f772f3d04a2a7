"""The dynamic model in Pyro. This is the function that ``fit`` trains.

The students' abilities are not sampled. The filter integrates them out, which leaves the
likelihood as a product of one-step predictions, P(y_1) P(y_2 | y_1) P(y_3 | y_1, y_2) ...
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from scipy import sparse

from irtlib.banks.belief import Belief
from irtlib.sparse.dynamic.filtering import Steps, blank_tape, filter_gradients, run_filter
from irtlib.sparse.dynamic.layout import Layout
from irtlib.sparse.dynamic.memory import Memory, keys_of
from irtlib.sparse.dynamic.practice import MEASURES
from irtlib.sparse.dynamic.terms import Context, Item, terms
from irtlib.sparse.dynamic.tracker import Record

# A part that never carries over from one answer to another is mere noise. It flattens every
# curve, and larger logits undo that exactly. A slight cost on noise keeps such a part small.
PENALTY = 0.001


class Stretch(NamedTuple):
    """Some students' answers, which stand for `weight` times as many."""

    steps: Steps
    context: Context
    weight: float = 1.0
    order: Any = slice(None)  # in which the site "y" holds them


@dataclass
class DynamicProgram:
    """The model and its guide, for the questions whose features are the rows of `x`.

    The first block of features has an indicator for each question, which gives it a free part.
    """

    x: torch.Tensor
    block: torch.Tensor  # [feature, block], 1 where a feature belongs to a block
    start: dict[str, np.ndarray]  # each parameter's first value
    prefix: str = ""

    def model(self, log: Stretch) -> torch.Tensor:
        """Returns the logit of each answer, given the student's earlier ones."""
        H = self.standard_normal("H", "features") * (self.block @ self.param("log_tau").exp())
        w = self.standard_normal("w", "measures") * self.tau_w()
        questions = self.param("mu") + self.x @ H

        question, *numbers = log.context
        context = Context(question, *(tensor.float() for tensor in numbers))
        item = Item.of(questions.index_select(0, question))
        delta, beta, log_keep = terms(item, context, w, self.param("log_rate").exp())
        z, v = Filter.apply(delta, beta, log_keep, log.steps)
        logits = (z / torch.sqrt(1 + torch.pi * v / 8))[log.order]
        carried_over = torch.exp(2 * log_keep) * (context.gaps[0] > 0)
        noise = (delta**2 * (1 - carried_over)).sum(1)
        y = torch.from_numpy(log.steps.y)[log.order]
        with poutine.scale(scale=log.weight), pyro.plate("answers", len(y)):
            pyro.sample("y", dist.Bernoulli(logits=logits), obs=y)
            pyro.factor("simplicity", -PENALTY * noise[log.order])
        return logits

    def guide(self, log: Stretch) -> None:
        for site, plate in {"H": "features", "w": "measures"}.items():
            mean, log_sd = self.param(f"q_{site}")
            with pyro.plate(plate, len(mean)):
                pyro.sample(site, dist.Normal(mean, log_sd.exp()).to_event(1))

    def standard_normal(self, site: str, plate: str) -> torch.Tensor:
        """An unknown in units of its prior SD, so that it follows a shrinking scale at once."""
        _, rows, columns = self.start[f"q_{site}"].shape
        with pyro.plate(plate, rows):
            return pyro.sample(site, dist.Normal(self.block.new_zeros(columns), 1.0).to_event(1))

    def tau_w(self) -> torch.Tensor:
        """Each level of practice has its own scale, which falls to zero if it teaches nothing."""
        return self.param("log_tau_w").exp().repeat_interleave(MEASURES, dim=0)

    def param(self, name: str) -> torch.Tensor:
        return pyro.param(self.prefix + name, lambda: torch.from_numpy(self.start[name].copy()))


class Filter(torch.autograd.Function):
    """The compiled filter as one step of torch: (delta, beta, log keep) to (z, v)."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> tuple[torch.Tensor, ...]:
        *tensors, steps = inputs
        delta, beta, log_keep = (tensor.contiguous().numpy() for tensor in tensors)
        (n, parts), keep = delta.shape, np.exp(log_keep)
        mean, cov = Belief.prior(steps.student[-1] + 1, np.eye(parts, dtype=delta.dtype))
        stored = np.tile(np.array([0, 1], delta.dtype), (steps.local.max() + 1, 1))
        beliefs, tape = Belief(mean.astype(delta.dtype), cov), blank_tape(n, parts)
        z, v = run_filter(steps, delta, beta, np.zeros_like(beta), keep, beliefs, stored, tape)
        ctx.saved = steps, delta, keep, tape, z, v
        return tuple(torch.from_numpy(values.astype(delta.dtype)) for values in (z, v))

    @staticmethod
    def backward(ctx: Any, *d_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        d_z, d_v = (tensor.contiguous().numpy() for tensor in d_outputs)
        return *map(torch.from_numpy, filter_gradients(*ctx.saved, d_z, d_v)), None


def make_program(
    x: sparse.csr_array,
    block: np.ndarray,
    start: dict[str, np.ndarray],
    prefix: str = "",
) -> DynamicProgram:
    entries = x.tocoo()
    places = torch.tensor(np.stack([entries.row, entries.col]))
    values = torch.tensor(entries.data)
    matrix = torch.sparse_coo_tensor(places, values, x.shape, check_invariants=False)
    one_hot = np.eye(len(start["log_tau"]), dtype=np.float32)[block]
    return DynamicProgram(matrix.coalesce(), torch.from_numpy(one_hot), start, prefix)


def make_stretches(layout: Layout, record: Record, cuts: list[slice]) -> list[Stretch]:
    """Cut a record up. Practice carries over a cut, but the belief starts again from the prior."""
    keys = keys_of(record.student, layout.subject[record.question])
    memory = Memory.nobody(layout).with_room(layout, record.student.max() + 1, keys)
    stretches = []
    for rows in cuts:
        (student, y, local, stays), context = memory.meet(layout, *record.take(rows))
        # Number students and parts from zero, so that a step costs no more than its stretch needs.
        local = np.where(local < 0, -1, np.unique(local, return_inverse=True)[1])
        steps = Steps(np.r_[0, np.cumsum(np.diff(student) != 0)], y, local, stays)
        context = context._replace(question=context.question % len(layout.subject))
        question, *numbers = map(torch.from_numpy, context)
        compact = Context(question, *(tensor.half() for tensor in numbers))  # three digits suffice
        stretches.append(Stretch(steps, compact, len(cuts)))
    return stretches
