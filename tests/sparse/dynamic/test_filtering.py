"""The compiled filter and the counts of practice, against plain statements of the same things."""

import numpy as np
import pandas as pd
import pytest
import torch

from irtlib.banks.belief import Belief
from irtlib.sparse.dynamic.filtering import Steps
from irtlib.sparse.dynamic.practice import LIFETIMES, Traces, count_practice
from irtlib.sparse.dynamic.pyro_model import Filter
from irtlib.sparse.dynamic.training import _cuts

SHARED, TOPICS, N = 3, 4, 40


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    student, topic = np.arange(N) // 25, rng.integers(-1, TOPICS, N).repeat(2)[:N]
    local = np.where(topic < 0, -1, TOPICS * student + topic)[:, None]
    stays = (local == np.roll(local, 1)) & (local >= 0)
    steps = Steps(student, rng.integers(2, size=N).astype("f"), local, stays)
    shape = N, SHARED + 1
    inputs = rng.normal(size=shape), rng.normal(size=N), -rng.exponential(0.1, shape)
    return steps, topic, [values.astype("f") for values in inputs]


def plain_filter(steps, topic, delta, beta, log_keep):
    """One belief over all parts. The last part stands for a topic that is new every time."""
    size, moments = SHARED + TOPICS + 1, []
    for t in range(N):
        if t == 0 or steps.student[t] != steps.student[t - 1]:
            belief = Belief.prior(1, np.eye(size))
        (mean,), (cov,) = belief
        if not steps.stays[t, 0]:
            kept = np.eye(size)
            kept[:SHARED, :SHARED] = 1
            cov = cov * kept
            mean[-1], cov[-1, -1] = 0, 1
        used = [*range(SHARED), SHARED + topic[t] if topic[t] >= 0 else -1]
        keep, loading = np.ones(size), np.zeros((1, size))
        keep[used], loading[0, used] = np.exp(log_keep[t]), delta[t]
        belief = Belief(
            (keep * mean)[None], (np.outer(keep, keep) * cov + np.diag(1 - keep**2))[None]
        )
        moments.append(np.ravel(belief.logit(loading, beta[t])))
        belief = belief.update(loading, beta[t], steps.y[t])
    return np.transpose(moments)


def test_the_filter_is_the_gaussian_belief(case):
    steps, topic, inputs = case
    found = Filter.apply(*map(torch.tensor, inputs), steps)
    np.testing.assert_allclose(torch.stack(found), plain_filter(steps, topic, *inputs), atol=1e-5)


@pytest.mark.parametrize("which", [0, 1, 2])
def test_its_gradients_match_finite_differences(case, which):
    steps, topic, inputs = case
    rng = np.random.default_rng(1)
    weights, tensors = (
        rng.normal(size=(2, N)),
        [torch.tensor(x, requires_grad=True) for x in inputs],
    )
    (torch.stack(Filter.apply(*tensors, steps)) * torch.tensor(weights)).sum().backward()
    for direction in rng.normal(size=(3, *inputs[which].shape)):

        def loss(step, direction=direction):
            moved = [
                x.astype(float) + (k == which and step * direction) for k, x in enumerate(inputs)
            ]
            return np.sum(weights * plain_filter(steps, topic, *moved))

        slope = np.sum(tensors[which].grad.numpy() * direction)
        assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-4)


def test_traces_are_sums_over_past_attempts():
    rng = np.random.default_rng(2)
    row, y, clock = rng.integers(3, size=N), rng.integers(2, size=N), rng.exponential(9, N).cumsum()
    now, share = np.column_stack([np.arange(N), clock]), np.ones((N, 1), "f")
    arguments = row[:, None].copy(), share, np.array([0]), now, y.astype("f"), Traces.empty(3)
    practice, gaps = count_practice(*arguments)
    past = np.flatnonzero(row[:-1] == row[-1])
    fading = np.exp(-(clock[-1] - clock[past, None]) / np.array(LIFETIMES))
    expected = [*np.log1p(fading.sum(axis=0)), *np.log1p(y[past] @ fading), 1]
    np.testing.assert_allclose(practice[-1, 0], expected, atol=1e-5)
    np.testing.assert_allclose(gaps[:, -1, 0], np.log1p(now[-1] - now[past[-1]]), atol=1e-5)
    assert not practice[~pd.Index(row).duplicated()].any()


def test_batches_keep_short_records_whole_and_cut_long_ones():
    student = np.repeat(np.arange(31), [*[7] * 30, 500])
    edges = [cut.stop for cut in _cuts(student, 50)]
    assert all(edge % 7 == 0 for edge in edges if edge <= 210)
    assert np.diff([0, *edges]).max() <= 75 and edges[-1] == len(student)
