"""The Pyro models and their loss, against dense algebra and against Pyro's own estimator."""

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro import poutine
from pyro.infer import Trace_ELBO, TraceMeanField_ELBO

import irtlib
from irtlib.populations.population import Population
from irtlib.sparse import bilinear
from irtlib.sparse.features import encode
from irtlib.sparse.kernels import InnerProducts, MatrixProduct, SparseMatrix
from irtlib.sparse.loss import ExpectedLogLikelihood, WithoutDraws, negative_elbo
from irtlib.sparse.posterior import by_student
from irtlib.sparse.training import set_up

CPU = torch.device("cpu")
NAMES = ["two_pl", "factorization", "hierarchical", "concatenated"]


@pytest.fixture
def program(log):
    """Makes (model, guide, batch, prior), with the guide moved away from its start."""

    def make(name, **options):
        table = log.item_features.set_index("question_id")
        join = "concatenate" if name == "concatenated" else "add"
        model = irtlib.Hierarchical(table, 1 if name == "two_pl" else 4, join=join, **options)
        features = encode(table if name in NAMES[2:] else table[[]], log.responses.question_ids)
        batches, prior, guide = set_up(
            model, log.responses, features, Population(), np.random.default_rng(0), CPU
        )
        assert bilinear.choose(prior).__name__ == name
        parts = getattr(bilinear, name), getattr(guide, name), batches[0], prior
        parts[1](*parts[2:])
        for value in pyro.get_param_store().values():
            value.data += 0.2 * torch.randn_like(value)
        return parts

    with pyro.get_param_store().scope(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield make


def test_sparse_products_and_their_gradients_equal_dense_ones(log):
    y = by_student(log.responses)
    at, matrix = SparseMatrix(y, CPU), torch.tensor(y.toarray()).float()
    left, right = (torch.randn(n, 3, requires_grad=True) for n in matrix.shape)
    pairs = y.tocoo().coords
    for ours, dense, inputs in [
        (InnerProducts.apply(left, right, at), (left @ right.T)[pairs], (left, right)),
        (MatrixProduct.apply(at, at.values, right), matrix @ right, (right,)),
        (at @ right, matrix @ right, (right,)),
    ]:
        torch.testing.assert_close(ours, dense, atol=1e-4, rtol=1e-4)
        weights = torch.randn_like(dense)
        gradients = (torch.autograd.grad(result, inputs, weights) for result in (ours, dense))
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_the_loss_and_its_gradient_are_what_pyro_estimates_by_sampling(program, name):
    model, guide, *arguments = program(name, batch_size=4000)
    assert arguments[0].weight > 1
    # Where the guide's sites depend on each other, the mean-field estimator does not apply.
    draws = [Trace_ELBO(500, 1, vectorize_particles=True) for _ in range(8)]
    draws = torch.stack([elbo.differentiable_loss(model, guide, *arguments) for elbo in draws])
    ours = negative_elbo(model, guide, *arguments)
    error = draws.std().item() / np.sqrt(len(draws))
    assert ours.item() == pytest.approx(draws.mean().item(), abs=4 * error)
    assert error < 0.001 * ours.item()
    parameters = [value.unconstrained() for value in pyro.get_param_store().values()]
    gradients = (torch.autograd.grad(loss, parameters) for loss in (ours, draws.mean()))
    for exact, sampled in zip(*gradients, strict=True):
        assert (exact - sampled).norm() < 0.1 * exact.norm()


def test_it_also_equals_the_mean_field_estimator(program):
    parts = program("hierarchical", prior="fixed")
    sampled = TraceMeanField_ELBO(400, 1, vectorize_particles=True).loss(*parts)
    assert negative_elbo(*parts).item() == pytest.approx(sampled, rel=0.01)


def test_the_thouless_term_is_the_product_of_the_further_variances(program):
    model, guide, log, prior = program("factorization", prior="fixed")
    seen = []

    def recording(*arguments):
        seen.append(model(*arguments))

    assert negative_elbo(recording, guide, log, prior, thouless=True) < negative_elbo(
        model, guide, log, prior
    )
    z, i, j = seen[0], log.answers.rows, log.answers.columns
    omitted = z.moments(thouless=False)[1] - z.moments(thouless=True)[1]
    torch.testing.assert_close(omitted, (z.theta.var[i] * z.delta.var[j])[:, 1:].sum(dim=1))


def test_fit_trains_the_function_as_written(answers, monkeypatch):
    plain, original = irtlib.BayesianTwoPL().fit(answers), bilinear.answer

    def penalized(log, delta, beta):
        pyro.factor("penalty", torch.tensor(-1e6))
        return original(log, delta, beta)

    monkeypatch.setattr(bilinear, "answer", penalized)
    extra = irtlib.BayesianTwoPL().fit(answers).history["loss"] - plain.history["loss"]
    assert extra[1] == pytest.approx(1e6 / len(answers), rel=1e-4)


def masked(log, delta, beta):
    with poutine.mask(mask=False):
        bilinear.answer(log, delta, beta)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (lambda *_: pyro.sample("c", dist.Beta(2.0, 8.0)), "'c' is not a normal"),
        (lambda *_: pyro.sample("extra", dist.Normal(0.0, 1.0)), "'extra' is not in both"),
        (lambda _, __, beta: pyro.sample("b", dist.Normal(beta, 1), obs=0), "'b' is not a Bern"),
        (lambda _, __, beta: pyro.factor("f", -torch.square(beta)), "square"),
        (lambda log, delta, beta: bilinear.answer(log, delta, beta * beta), "two unknowns"),
        (lambda log, delta, _: bilinear.answer(log, delta, delta[..., 0]), "in two ways"),
        (lambda log, d, beta: bilinear.answer(log, d + beta[..., None], 0), "several columns"),
        (masked, "is masked"),
    ],
)
def test_the_loss_refuses_what_it_cannot_average(program, ending, message):
    model, guide, log, prior = program("factorization")

    def changed(log, prior):
        with poutine.block(hide=["y", "answers"]):
            z = model(log, prior)
        with poutine.block(hide=["theta", "students"]), WithoutDraws():
            ending(log, z.delta, z.beta)

    with pytest.raises(NotImplementedError, match=message):
        negative_elbo(changed, guide, log, prior)


def test_a_concatenation_gives_each_dimension_to_one_part(log):
    features = log.item_features.set_index("question_id")[["topic"]]
    fit = irtlib.Hierarchical(features, dims=2, join="concatenate").fit(log.responses)
    assert (fit.scales > 0).to_numpy().tolist() == [[True, True, False], [False, False, True]]
    by_topic = fit.loadings["delta_2"].groupby(features["topic"])
    assert by_topic.std().max() < 1e-6 < 0.2 < by_topic.mean().std()
    with pytest.raises(irtlib.DataError, match="dims=3 or more"):
        irtlib.Hierarchical(log.item_features, dims=2, join="concatenate").fit(log.responses)
    with pytest.raises(irtlib.DataError, match="'add' or 'concatenate'"):
        irtlib.Hierarchical(features, join="stack")


def test_batches_grow_with_the_bank(program, log):
    batch = program("two_pl", batch_size=1)[2]
    assert batch.weight == np.ceil(len(log.responses) / (6 * len(log.responses.question_ids)))


def test_the_quadrature_and_its_gradient_are_those_of_the_formula(monkeypatch):
    monkeypatch.setattr("irtlib.sparse.loss.CHUNK", 4)
    mean = torch.linspace(-12, 12, 10, dtype=torch.float64, requires_grad=True)
    var = torch.linspace(4, 0.01, 10, dtype=torch.float64, requires_grad=True)
    y = (torch.arange(10) % 3 == 0).double()
    logits = mean + torch.tensor([[-1], [0], [1]]) * (3 * var).sqrt()
    formula = dist.Bernoulli(logits=logits).log_prob(y).sum(1) @ y.new_tensor([1, 4, 1]) / 6
    ours = ExpectedLogLikelihood.apply(mean, var, y)
    torch.testing.assert_close(ours, formula)
    torch.testing.assert_close(*(torch.autograd.grad(-2 * x, [mean, var]) for x in (ours, formula)))
