"""The Pyro model and its loss, against dense algebra and against Pyro's own estimator."""

import numpy as np
import pyro
import pytest
import torch
from pyro import poutine
from pyro.infer import TraceMeanField_ELBO

from irtlib.sparse.batches import InnerProducts, MatrixProduct, make_batches
from irtlib.sparse.features import encode
from irtlib.sparse.loss import negative_elbo
from irtlib.sparse.posterior import count_answers
from irtlib.sparse.program import Program
from irtlib.sparse.start import starting_point

CPU = torch.device("cpu")


@pytest.fixture
def make_program(log):
    def make(dims, learn_prior, batch_size=10**6):
        rng, counts = np.random.default_rng(0), count_answers(log.responses)
        features = encode(log.item_features.set_index("question_id"), log.responses.question_ids)
        start = starting_point(*counts, features.x, dims, rng)
        batches = make_batches(*counts, batch_size, rng, CPU)
        return Program(batches, features, start, learn_prior, CPU)

    with pyro.get_param_store().scope(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield make


def test_sparse_products_and_their_gradients_equal_dense_ones(make_program, log):
    tries = make_program(1, True).batches[0].tries
    matrix = torch.tensor(count_answers(log.responses)[0].toarray())
    left, right = (torch.randn(n, 3, requires_grad=True) for n in matrix.shape)
    for ours, dense, inputs in [
        (InnerProducts.apply(left, right, tries), (left @ right.T)[matrix > 0], (left, right)),
        (MatrixProduct.apply(tries, right), matrix @ right, (right,)),
    ]:
        torch.testing.assert_close(ours, dense, atol=1e-4, rtol=1e-4)
        weights = torch.randn_like(dense)
        gradients = (torch.autograd.grad(result, inputs, weights) for result in (ours, dense))
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_likelihood_is_the_formula_of_the_book(make_program, log):
    program = make_program(3, False)
    trace = poutine.trace(program.model).get_trace(program.batches[0])
    theta, u, w = (trace.nodes[name]["value"] for name in ("theta", "u", "w"))
    item = u + torch.tensor(program.features.x.toarray()) @ w
    logits = (theta @ item[:, 1:].T - item[:, 0])[log.responses.student, log.responses.question]
    y = torch.tensor(log.responses.correct, dtype=torch.float32)
    expected = torch.distributions.Bernoulli(logits=logits).log_prob(y).sum().item()
    answers = trace.nodes["y"]
    assert answers["fn"].log_prob(answers["value"]).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("dims", "learn_prior"), [(1, True), (3, False)])
def test_the_loss_is_what_pyro_estimates_by_sampling(make_program, dims, learn_prior):
    program = make_program(dims, learn_prior, batch_size=4000)
    arguments = program.model, program.guide, program.batches[0]
    assert len(program.batches) > 1
    draws = [TraceMeanField_ELBO().loss(*arguments) for _ in range(150)]
    error = np.std(draws) / np.sqrt(len(draws))
    assert negative_elbo(*arguments).item() == pytest.approx(np.mean(draws), abs=4 * error)
    assert error < 0.003 * np.mean(draws)
