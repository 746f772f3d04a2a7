"""Simulated logs in which not every student met the same questions."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from irtlib import Responses


class Log(NamedTuple):
    responses: Responses
    theta: np.ndarray
    a: np.ndarray
    b: np.ndarray


def answer(rng, theta, a, b, questions):
    """Answers [student, position] to the questions [student, position]."""
    p = expit(a[questions] * (theta[:, None] - b[questions]))
    return rng.random(p.shape) < p


def as_log(rng, theta, a, b, questions, correct=None, group=None):
    """The answers in a random order, with the truth on the scale of the whole sample."""
    correct = answer(rng, theta, a, b, questions) if correct is None else correct
    order = rng.permutation(questions.size)
    students = pd.Index([f"s{i}" for i in range(len(theta))], name="student_id")
    responses = Responses(
        students,
        pd.Index([f"q{j}" for j in range(len(a))], name="question_id"),
        (order // questions.shape[1]).astype(np.int32),
        questions.ravel()[order].astype(np.int32),
        correct.ravel()[order].astype(np.int8),
        roster=None if group is None else pd.DataFrame({"group": group}, students),
    )
    mean, sd = theta.mean(), theta.std()
    return Log(responses, (theta - mean) / sd, a * sd, (b - mean) / sd)


def slopes(rng, n):
    return rng.lognormal(0.2, 0.25, n)


def grades(seed=0, n_grades=6, each=500, pool=20, shared=5, length=20, reach=1.3, sd=0.46):
    """Each grade answers `length` questions of its pool, which overlaps the next grade's."""
    rng = np.random.default_rng(seed)
    grade = np.repeat(np.arange(n_grades), each)
    theta = rng.normal(np.linspace(-reach, reach, n_grades)[grade], sd)
    n = (pool - shared) * n_grades + shared
    b = np.linspace(-reach, reach, n) * 1.1 + rng.normal(0, 0.5, n)
    picks = rng.random((len(theta), pool)).argsort(axis=1)[:, :length]
    return as_log(rng, theta, slopes(rng, n), b, picks + (pool - shared) * grade[:, None])


def staged(seed=0, n=3000, first=5, second=15, at_random=0.0, by_grade=False):
    """A common first block, then an easy or a hard one: by grade, or by the first block's score."""
    rng = np.random.default_rng(seed)
    older = np.arange(n) % 2 == 1
    theta = rng.normal(np.where(older, 0.7, -0.7), 0.7) if by_grade else rng.normal(size=n)
    a = slopes(rng, first + 2 * second)
    b = rng.normal(np.repeat([0, -0.8, 0.8], [first, second, second]), 0.5)
    opening = np.tile(np.arange(first), (n, 1))
    early = answer(rng, theta, a, b, opening)
    hard = older if by_grade else early.sum(axis=1) > first / 2
    hard = np.where(rng.random(n) < at_random, rng.random(n) < 0.5, hard)
    later = first + second * hard[:, None] + np.arange(second)
    correct = np.hstack([early, answer(rng, theta, a, b, later)])
    return as_log(rng, theta, a, b, np.hstack([opening, later]), correct)


def routed_grades(seed=0, n_grades=3, each=1000):
    """Each grade has ten routing questions, four shared with the next, and two second stages."""
    rng = np.random.default_rng(seed)
    grade, means = np.repeat(np.arange(n_grades), each), np.linspace(-1, 1, n_grades)
    theta, n_first = rng.normal(means[grade], 0.6), 6 * n_grades + 4
    stages = np.repeat(np.add.outer(means, [-0.5, 0.5]), 12)
    b = rng.normal(np.append(np.linspace(-1.3, 1.3, n_first), stages), 0.4)
    a = slopes(rng, len(b))
    opening = 6 * grade[:, None] + np.arange(10)
    early = answer(rng, theta, a, b, opening)
    later = n_first + 12 * (2 * grade + (early.sum(axis=1) > 5))[:, None] + np.arange(12)
    correct = np.hstack([early, answer(rng, theta, a, b, later)])
    return as_log(rng, theta, a, b, np.hstack([opening, later]), correct)


def adaptive(seed=0, n=2000, n_items=100, length=20, stratified=False):
    """Each next question is the most informative, or the nearest in a stratum of slopes."""
    rng = np.random.default_rng(seed)
    theta, a, b = rng.normal(size=n), slopes(rng, n_items), rng.normal(size=n_items)
    stratum = a.argsort().argsort() * 4 // n_items
    nodes = np.linspace(-4, 4, 41)
    curves = expit(a[:, None] * (nodes - b[:, None]))
    posterior, used = np.tile(np.exp(-(nodes**2) / 2), (n, 1)), np.zeros((n, n_items), bool)
    questions, correct = np.zeros((n, length), int), np.zeros((n, length), bool)
    for step in range(length):
        gap = (posterior @ nodes / posterior.sum(axis=1))[:, None] - b
        merit = a**2 * expit(a * gap) * expit(-a * gap)
        if stratified:
            merit = -np.abs(gap) - 100 * (stratum != step * 4 // length)
        chosen = np.where(used, -np.inf, merit).argmax(axis=1)
        right = answer(rng, theta, a, b, chosen[:, None])
        posterior *= np.where(right, curves[chosen], 1 - curves[chosen])
        used[np.arange(n), chosen], questions[:, step], correct[:, step] = True, chosen, right[:, 0]
    return as_log(rng, theta, a, b, questions, correct)
