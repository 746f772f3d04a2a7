"""Run SVI until it stops helping, and turn the guide into a fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from pyro.infer import SVI

from irtlib.core.errors import DataError, warn
from irtlib.core.parallel import cores, map_parts
from irtlib.core.progress import progress_bar
from irtlib.core.responses import Responses
from irtlib.em.ability.loose_scale import DIFFICULTY_SD
from irtlib.em.ability.review import survey
from irtlib.metrics import log_loss
from irtlib.populations.population import Population
from irtlib.sparse import bilinear
from irtlib.sparse.adam import Adam
from irtlib.sparse.batches import Batch
from irtlib.sparse.features import Features
from irtlib.sparse.fit import SparseFit
from irtlib.sparse.guide import Guide
from irtlib.sparse.kernels import SparseMatrix
from irtlib.sparse.loss import negative_elbo
from irtlib.sparse.models import Factorization
from irtlib.sparse.posterior import Normals, by_student, predictive
from irtlib.sparse.prior import Prior
from irtlib.sparse.result import assemble, make_fit
from irtlib.sparse.start import starting_point
from irtlib.sparse.workspace import Workspace

FADED = 0.02  # a dimension is dropped once the answers explain less than this share of its variance
STEP_SIZE, DECAY = 0.2, 0.985  # without the decay, Adam circles the optimum for ever
BETAS = 0.7, 0.95  # a gradient without sampling noise needs little averaging
# The decay under minibatch noise. A slower one takes more steps, and a faster one stops short.
SEARCHING, FEW_BATCHES, MANY_BATCHES = 0.96, 0.93, 0.88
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
    name, learned = type(model).__name__, model.prior == "learned"
    rng, workspace = np.random.default_rng(seed), Workspace(len(responses), device)
    # With prior="fixed" every prior is N(0, 1), unless the user says otherwise.
    setting = model.population if learned or model.population == "assigned" else "single"
    students = survey(responses, setting)
    population = students["population"]
    with workspace.open():
        batches, prior, guide = set_up(
            model, responses, features, population, rng, workspace.device
        )
    history: list[dict[str, float]] = []
    optimizer = Adam(lambda name: _step_size(name, len(history), len(batches), model.dims), BETAS)
    function = bilinear.choose(prior)
    loss_function = partial(negative_elbo, thouless=learned)
    svi = SVI(function, getattr(guide, function.__name__), optimizer, loss_function)
    per_question = np.bincount(responses.question, minlength=len(responses.question_ids))

    def posterior() -> dict[str, Normals]:
        with workspace.open():
            return assemble(guide.posterior(batches, prior), features, per_question, learned)

    finish = partial(make_fit, name, responses, features, students)
    held_out_loss, stop_on_it = None, False
    if validation is not None:
        held_out_loss, stop_on_it = _held_out_loss(validation, responses, features)
    weakest = [1.0]  # by step, the share of its variance that the weakest dimension explains
    best, best_loss, best_step = None, np.inf, 0
    for step in progress_bar(range(1, model.max_steps + 1), name, progress):
        with workspace.open():
            loss = np.mean([svi.step(batches[k], prior) for k in rng.permutation(len(batches))])
            if learned:
                prior.keep_questions_apart(DIFFICULTY_SD if population.loose_scale else 0)
                if step >= WINDOW:
                    weakest.append(_drop_faded_dimensions(batches, prior, guide))
        history.append({"loss": loss / len(responses), "dims": len(prior.live) - 1})
        converged = _settled(history[-WINDOW:], weakest[-WINDOW:])
        if held_out_loss:
            latest = posterior()
            history[-1]["validation_loss"] = latest_loss = held_out_loss(latest)
            if stop_on_it and latest_loss < best_loss:
                best, best_loss, best_step = latest, latest_loss, step
            converged |= stop_on_it and step - best_step >= PATIENCE
        if checkpoint and (step in (1, 2, 5) or step % 10 == 0):
            checkpoint(step, finish(posterior(), history, converged))
        if converged:
            break
    else:
        warn(f"{name} did not converge in {model.max_steps:,} steps. Raise max_steps=.")
    best = best or posterior()
    batches.clear()  # the tables need the memory
    return finish(best, history, converged)


@cores.borrowed()
def set_up(
    model: Factorization,
    responses: Responses,
    features: Features,
    population: Population,
    rng: np.random.Generator,
    device: torch.device,
) -> tuple[list[Batch], Prior, Guide]:
    """Deal the students at random into batches, and start the prior and the guide."""
    y, learned = by_student(responses), model.prior == "learned"
    # Every batch updates all questions, so in a large bank small ones would make time quadratic.
    size = max(model.batch_size, 6 * y.shape[1])
    count = min(-(-y.nnz // size), y.shape[0])
    shuffled = rng.spawn(1)[0].permutation(y.shape[0])
    groups = [np.sort(rows) for rows in np.array_split(shuffled, count)]
    answers = list(map_parts(y.__getitem__, groups))
    x, part = features.x[: y.shape[1]], 1 + pd.factorize(features.names["block"])[0]
    del y
    general = np.array(population.priors(responses))
    reaches = _reaches(1 + part.max(initial=0), model.dims, model.join)
    start = starting_point(
        answers, general[0, np.concatenate(groups)], x, part, reaches, learned, rng
    )
    prior = Prior(
        start.tau, x, part, start.shift, has_means=learned, learn_scales=learned, device=device
    )
    # Made by the pool's threads, the batches leave their memory where the tables can use it again.
    matrices = map_parts(partial(SparseMatrix, device=device), answers)
    batches = [
        Batch(rows, matrix, prior.tensor(general[:, rows]), number, weight=count)
        for number, (rows, matrix) in enumerate(zip(groups, matrices, strict=True))
    ]
    return batches, prior, Guide(start.guide)


def _reaches(parts: int, dims: int, join: str) -> np.ndarray:
    """Whether each part, the free one first, adds to the intercept and to each loading."""
    if join == "add":
        return np.ones((parts, 1 + dims), bool)
    if dims < parts:
        raise DataError(
            f'join="concatenate" needs a dimension for the free vector and for each of the '
            f"{parts - 1} blocks of features. Pass dims={parts} or more."
        )
    return np.arange(parts)[:, None] == [0, *np.arange(dims) * parts // dims]


@torch.no_grad()
def _drop_faded_dimensions(batches: list[Batch], prior: Prior, guide: Guide) -> float:
    """Drop dimensions whose posterior is back at the prior; give the weakest one's strength."""
    if len(prior.live) == 2:
        return 1.0
    answers = torch.cat([batch.answers.row_starts.diff() for batch in batches]).float()
    theta = torch.cat([guide.theta(batch, prior)[0] for batch in batches])
    explained = (answers @ theta[:, 1:] ** 2 / answers.sum()).cpu().numpy()
    prior.live = prior.live[np.r_[True, True, explained > FADED]]
    return float(explained.min())


def _settled(history: list[dict[str, float]], weakest: list[float]) -> bool:
    """Whether the loss was flat over the last WINDOW steps, and no dimension was fading."""
    flat = len(history) == WINDOW and np.ptp([row["loss"] for row in history]) < FLAT
    fading = weakest[-1] < 0.9 * weakest[0]  # a dying dimension hardly moves the loss
    return bool(flat and not fading)


def _step_size(name: str, passes: int, n_batches: int, dims: int) -> float:
    """A parameter's step size after some passes. It decays so that the parameter settles."""
    if n_batches == 1 or name.startswith("q_theta"):
        return STEP_SIZE * DECAY**passes
    # Each batch moves this parameter, by its own share of the answers. With one dimension there
    # is little to search for, and more batches find it sooner.
    decay = SEARCHING if dims > 1 else FEW_BATCHES if n_batches < 10 else MANY_BATCHES
    return STEP_SIZE / n_batches**0.5 * decay**passes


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
