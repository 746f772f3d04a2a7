"""Run SVI until it stops helping, and turn the guide into a fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyro
import torch
from pyro.infer import SVI
from pyro.optim import PyroOptim

from irtlib.core.errors import warn
from irtlib.core.progress import progress_bar
from irtlib.core.responses import Responses
from irtlib.metrics import log_loss
from irtlib.sparse.batches import make_batches
from irtlib.sparse.features import Features
from irtlib.sparse.fit import SparseFit
from irtlib.sparse.loss import negative_elbo
from irtlib.sparse.models import Factorization
from irtlib.sparse.posterior import Normals, count_answers, predictive
from irtlib.sparse.program import Program
from irtlib.sparse.result import assemble, make_fit
from irtlib.sparse.start import starting_point
from irtlib.sparse.workspace import Workspace

STEP_SIZE, DECAY = 0.2, 0.985
WINDOW, FLAT = 10, 2e-5  # the ELBO is flat when WINDOW steps move it by less than FLAT per answer
PATIENCE = 30  # steps without a better validation loss


def train(
    model: Factorization,
    responses: Responses,
    features: Features,
    *,
    seed: int,
    validation: Responses | None,
    device: str,
    progress: bool | None,
    checkpoint: Callable[[int, SparseFit], object] | None,
) -> SparseFit:
    """Fit the model. A step is one pass over the log, with one update for each batch."""
    name, dims, learn_prior = type(model).__name__, model.dims, model.prior == "learned"
    rng = np.random.default_rng(seed)
    workspace = Workspace(device)
    tries, right = count_answers(responses)
    start = starting_point(tries, right, features.x[: tries.shape[1]], dims, rng)
    per_question = np.bincount(responses.question, minlength=tries.shape[1])
    with workspace.open():
        batches = make_batches(tries, right, model.batch_size, rng, workspace.device)
        program = Program(batches, features, start, learn_prior, workspace.device)
    del tries, right  # the batches hold them now
    optimizer = DecayingAdam(len(batches), dims)
    svi = SVI(program.model, program.guide, optimizer, negative_elbo)

    def posterior() -> dict[str, Normals]:
        with workspace.open():
            return assemble(program.posterior(), features, per_question, learn_prior)

    held_out_loss, stop_on_it = None, False
    if validation is not None:
        held_out_loss, stop_on_it = _held_out_loss(validation, responses, features)
    history: list[dict[str, float]] = []
    weakest = [1.0]  # by step, the share of its variance that the weakest dimension explains
    best, best_loss, best_step = None, np.inf, 0
    for step in progress_bar(range(1, model.max_steps + 1), name, progress):
        with workspace.open():
            loss = np.mean([svi.step(batches[k]) for k in rng.permutation(len(batches))])
            optimizer.decay()
            if learn_prior:
                program.keep_slopes_apart()
                if step >= WINDOW:
                    weakest.append(program.drop_faded_dimensions())
        history.append({"loss": loss / len(responses), "dims": len(program.live) - 1})
        converged = _settled(history[-WINDOW:], weakest[-WINDOW:])
        if held_out_loss:
            latest = posterior()
            history[-1]["validation_loss"] = latest_loss = held_out_loss(latest)
            if stop_on_it and latest_loss < best_loss:
                best, best_loss, best_step = latest, latest_loss, step
            converged |= stop_on_it and step - best_step >= PATIENCE
        if checkpoint and (step in (1, 2, 5) or step % 10 == 0):
            checkpoint(step, make_fit(name, responses, features, posterior(), history, converged))
        if converged:
            break
    else:
        warn(f"{name} did not converge in {model.max_steps:,} steps. Raise max_steps.")
    return make_fit(name, responses, features, best or posterior(), history, converged)


def _settled(history: list[dict[str, float]], weakest: list[float]) -> bool:
    """Whether the loss was flat over the last WINDOW steps, and no dimension was fading."""
    flat = len(history) == WINDOW and np.ptp([row["loss"] for row in history]) < FLAT
    fading = weakest[-1] < 0.9 * weakest[0]  # a dying dimension hardly moves the loss
    return bool(flat and not fading)


class DecayingAdam(PyroOptim):
    """One Adam for each parameter, with a step size that decays so that the parameter settles."""

    def __init__(self, n_batches: int, dims: int) -> None:
        self.n_batches = n_batches
        # Items are updated once per batch, with noise that has to die down. With one dimension
        # there is little to search for, and the more batches there are the sooner it is found.
        self.noisy_decay = 0.96 if dims > 1 else 0.93 if n_batches < 10 else 0.88
        super().__init__(torch.optim.Adam, self.options)

    def is_noisy(self, name: str) -> bool:
        return self.n_batches > 1 and not name.startswith("q_theta")

    def options(self, name: str) -> dict[str, Any]:
        size = STEP_SIZE * {"q_mean": 0.2, "scale": 0.5}.get(name, 1)  # these two move every item
        size /= self.n_batches**0.5 if self.is_noisy(name) else 1
        return {"lr": size, "betas": (0.8, 0.95), "fused": True}

    def decay(self) -> None:
        for parameter, adam in self.optim_objs.items():
            name = str(pyro.get_param_store().param_name(parameter))
            adam.param_groups[0]["lr"] *= self.noisy_decay if self.is_noisy(name) else DECAY


def _held_out_loss(
    validation: Responses, responses: Responses, features: Features
) -> tuple[Callable[[dict[str, Normals]], float], bool]:
    """The log loss of the validation set as a function of the posterior, and whether to stop on it.

    If every row has an unknown student or question, the loss hardly depends on what is being
    learned, and its lowest point can be an untrained state.
    """
    student = responses.student_ids.get_indexer(validation.student_ids)[validation.student]
    question = features.question_ids.get_indexer(validation.question_ids)[validation.question]

    def loss(q: dict[str, Normals]) -> float:
        return log_loss(validation.correct, predictive(q["theta"], q["item"], student, question))

    return loss, bool(((student >= 0) & (question >= 0)).any())
