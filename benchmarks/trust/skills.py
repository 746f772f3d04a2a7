"""Diagnostic fits: mastery probabilities, and the errors of guesses and slips."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import irtlib
from benchmarks.trust.claims import Claim, Measure, calibrated, covers, study
from benchmarks.trust.truth import answer

SURE_CALLS = Claim("wrong", 0, 0.04)


def draw_skills_bank(
    rng: np.random.Generator, skills: int, questions: int, noise: tuple[float, float]
) -> tuple[irtlib.DiagnosticBank, np.ndarray]:
    """Each skill alone, then one to three at random. Also gives the true [guess or slip, item]."""
    q = np.eye(questions, skills, dtype=int)
    for row in q[skills:]:
        row[rng.choice(skills, rng.integers(1, 4), replace=False)] = 1
    table = pd.DataFrame(q).add_prefix("skill").add_prefix("q", axis=0).rename_axis("question_id")
    guess, slip = truth = rng.uniform(*noise, (2, questions))
    return irtlib.DiagnosticBank(table, slip=slip, guess=guess), truth


def diagnosed(
    rng: np.random.Generator,
    size: tuple[int, int, int],
    model: str = "DINA",
    noise: tuple[float, float] = (0.05, 0.3),
) -> Iterator[Measure]:
    students, skills, questions = size
    bank, truth = draw_skills_bank(rng, skills, questions, noise)
    profiles = rng.normal(0, 0.7, (students, 1)) > rng.normal(size=(students, skills))
    fit = getattr(irtlib, model)(bank.q).fit(answer(rng, bank, 1 * profiles))
    p = fit.students[bank.attributes].to_numpy()
    yield calibrated("Mastery probabilities", p, profiles)
    sure = np.abs(p - 0.5) > 0.45
    yield Measure("Calls over 95% sure", SURE_CALLS, sure & ((p > 0.5) != profiles), sure)
    errors = fit.items[["guess_se", "slip_se"]]
    yield covers("`guess_se`, `slip_se`", fit.items[["guess", "slip"]], errors, truth.T)


NOISY = (0.25, 0.4)
STUDIES = [
    study("`DINA`, 30 students, 8 skills", 60, diagnosed, size=(30, 8, 32)),
    study("`DINA`, 30 students, noisy questions", 200, diagnosed, size=(30, 4, 20), noise=NOISY),
    study("`DINA`, 500 students, noisy questions", 30, diagnosed, size=(500, 4, 20), noise=NOISY),
    study("`DINA`, 200 students, 10 skills", 15, diagnosed, size=(200, 10, 30)),
    study("`DINA`, 2,000 students, 4 skills", 8, diagnosed, size=(2000, 4, 20)),
    study("`GDINA`, 30 students, 4 skills", 30, diagnosed, size=(30, 4, 20), model="GDINA"),
    study("`GDINA`, 1,000 students, 4 skills", 6, diagnosed, size=(1000, 4, 20), model="GDINA"),
]
