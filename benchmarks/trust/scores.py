"""Students scored by questions whose parameters are known."""

from collections.abc import Iterator

import numpy as np

from benchmarks.trust.claims import Measure, covers, study
from benchmarks.trust.truth import answer, draw_bank


def scored(rng: np.random.Generator, questions: int, kind: str, students: int) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, questions, kind), rng.normal(size=students)
    responses = answer(rng, bank, theta)
    for method in ("eap", "map", "ml", "wle"):
        table = bank.score(responses, method)
        yield covers(f"`se` of {method.upper()}", table["theta"], table["se"], theta)


STUDIES = [
    study("5 questions, 2PL", 20, scored, questions=5, kind="2PL", students=500),
    study("20 questions, 3PL", 10, scored, questions=20, kind="3PL", students=500),
    study("10 questions, graded", 10, scored, questions=10, kind="graded", students=500),
    study("2,000 questions, 2PL", 1, scored, questions=2000, kind="2PL", students=500),
]
