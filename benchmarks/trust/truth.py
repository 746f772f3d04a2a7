"""Simulated banks, and the answers that students of known ability give to them."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib import ItemBank, Responses, cat, read_responses
from irtlib.datasets import simulate_bank, simulate_responses


def seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def draw_bank(rng: np.random.Generator, questions: int, kind: str = "2PL") -> ItemBank:
    """`kind` is Rasch, 2PL, 3PL or, for questions worth two points, partial_credit or graded."""
    items = simulate_bank(questions, guessing=kind == "3PL", seed=seed(rng)).items
    if kind == "Rasch":
        items["a"] = 1.0
    if kind in ("partial_credit", "graded"):
        b, gap = items.pop("b"), rng.uniform(0.3, 0.9, questions)
        items = items.assign(b1=b - gap, b2=b + gap, family=kind)
    return ItemBank(items)


def answer(rng: np.random.Generator, bank: Any, truth: Any, each: int | None = None) -> Responses:
    return simulate_responses(bank, truth, seed=seed(rng), answers_per_student=each)


def adaptive_log(rng: np.random.Generator, bank: Any, truth: Any, **design: Any) -> Responses:
    steps = cat.simulate(bank, cat.Design(**design), truth, seed=seed(rng), n_jobs=1).steps
    return read_responses(steps[["student_id", "question_id", "correct"]])


def stacked(parts: dict[str, Responses], grouped: bool = True) -> Responses:
    """Several sets of students in one log, each as a group."""
    frames = [
        part.to_frame().assign(student_id=lambda f, n=name: n + f["student_id"].astype(str), g=name)
        for name, part in parts.items()
    ]
    log = pd.concat(frames)
    return read_responses(log, group="g") if grouped else read_responses(log.drop(columns="g"))
