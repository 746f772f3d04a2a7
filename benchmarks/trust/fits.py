"""Fits of students and questions together, and what they predict."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import irtlib
from benchmarks.trust.claims import Measure, calibrated, covers, study
from benchmarks.trust.truth import adaptive_log, answer, draw_bank, seed
from irtlib.datasets import simulate_log
from irtlib.metrics import clustered_se

LEARNING = 0.4


def of_items(fit: Any, truth: Any, names: str) -> Iterator[Measure]:
    for name in names.split():
        items = fit.items
        yield covers(f"`{name}_se`", items[name], items[f"{name}_se"], truth[name][items.index])


def of_students(fit: Any, theta: np.ndarray) -> Iterator[Measure]:
    """A fit's own students define its scale: they have mean 0 and, but for Rasch, SD 1."""
    estimate, se = fit.students["theta"], fit.students["se"]
    on_scale = (theta - theta.mean()) / (1 if fit.model == "Rasch" else theta.std())
    yield covers("`se`", estimate, se, on_scale)
    if fit.students["n"].mean() > len(theta):  # the scale's own error then outweighs a student's
        yield covers("`se`, if read on the population's scale", estimate, se, theta)
    if hasattr(fit, "population_se"):
        yield covers("`population_se`", estimate, fit.population_se, theta)


def of_predictions(p: np.ndarray, correct: np.ndarray, name: str = "predict") -> Iterator[Measure]:
    yield calibrated(f"`{name}`", p, correct)
    yield calibrated(f"`{name}`, over 90% sure", p, correct, 0.9)


def fitted(
    rng: np.random.Generator,
    model: str,
    size: tuple[int, int],
    kind: str = "2PL",
    each: int | None = None,
    names: str = "a b",
) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, size[1], kind), rng.normal(size=size[0])
    fit = getattr(irtlib, model)().fit(answer(rng, bank, theta, each))
    yield from of_students(fit, theta)
    yield from of_items(fit, bank.items, names)
    if not bank.has_points:
        again = answer(rng, bank, theta, min(size[1], 20))
        yield from of_predictions(fit.predict(again), again.correct)


def unusual_slopes(rng: np.random.Generator, spread: float, each: int) -> Iterator[Measure]:
    items = draw_bank(rng, 200).items.assign(a=rng.lognormal(0, spread, 200))
    log = answer(rng, irtlib.ItemBank(items), rng.normal(size=20_000 // each), each)
    yield from of_items(irtlib.BayesianTwoPL().fit(log), items, "a")


def from_adaptive_test(rng: np.random.Generator, select: str) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, 100), rng.normal(size=1000)
    fit = irtlib.TwoPL().fit(adaptive_log(rng, bank, theta, select=select))
    yield from of_students(fit, theta)
    yield from of_items(fit, bank.items, "a b")


def several_skills(rng: np.random.Generator) -> Iterator[Measure]:
    app = simulate_log(1000, 150, 60, n_skills=3, seed=seed(rng))
    train, _, test = irtlib.split(app.responses, "response", seed=seed(rng))
    fit = irtlib.Hierarchical(app.item_features, dims=6).fit(train)
    yield from of_predictions(fit.predict(test), test.correct)


def learners(rng: np.random.Generator) -> Iterator[Measure]:
    app = simulate_log(1000, 120, 60, n_skills=2, n_topics=4, learning=LEARNING, seed=seed(rng))
    log = app.responses
    train, test = log.take(log.student % 2 == 0), log.take(log.student % 2 == 1)
    fit = irtlib.Dynamic(app.item_features, dims=4, steps=300).fit(train)
    table = fit.mastery(test).reset_index()
    skill = app.items["skill"].groupby(app.item_features["topic"].to_numpy()).first()
    start = app.students.loc[table["student_id"]].to_numpy()[table.index, skill[table["topic"]] - 1]
    now = start + LEARNING * np.log1p(table["n"])
    yield covers("`se` of `mastery`", table["theta"], table["se"], now)
    long = table.query("n > 15")
    yield covers("The same, after over 15 answers", long["theta"], long["se"], now[long.index])
    yield from of_predictions(fit.predict_next(test), test.correct, "predict_next")


def not_learning(rng: np.random.Generator) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, 100), rng.normal(size=500)
    log = answer(rng, bank, theta, 30).to_frame().sample(frac=1, random_state=rng)
    fit = irtlib.Dynamic(steps=200).fit(log)
    fit.students = fit.students.sort_index(key=lambda ids: ids.str[1:].astype(int))
    yield from of_students(fit, theta)
    yield from of_items(fit, bank.items, "a b")


def clustered_mean(rng: np.random.Generator, students: int) -> Iterator[Measure]:
    student = np.arange(students).repeat(1 + rng.lognormal(2, 1, students).astype(int))
    values = rng.normal(size=students)[student] + 2 * rng.normal(size=len(student))
    yield covers("`clustered_se`", values.mean(), clustered_se(values, student), 0)


def em(model: str, students: int, questions: int, repeats: int, **settings: Any) -> Any:
    setting = f"`{model}`, {students:,} students, {questions:,} questions"
    if each := settings.get("each"):
        setting += f", {each} each"
    if "b1" in settings.get("names", ""):
        setting += " worth 2 points"
    return study(setting, repeats, fitted, model=model, size=(students, questions), **settings)


STUDIES = [
    em("Rasch", 25, 15, 60, kind="Rasch", names="b"),
    em("TwoPL", 25, 15, 60),
    em("TwoPL", 30, 100, 30),
    em("TwoPL", 2000, 5, 30),
    em("TwoPL", 1000, 30, 10),
    em("TwoPL", 200, 1000, 24),
    em("TwoPL", 2000, 2000, 3, each=20),
    em("ThreePL", 100, 30, 80, kind="3PL", names="a b c"),
    em("ThreePL", 100, 100, 25, kind="3PL", names="a b c"),
    em("ThreePL", 3000, 30, 20, kind="3PL", names="a b c"),
    em("TwoPL", 30, 10, 150, kind="partial_credit", names="a b1"),
    em("Graded", 1000, 10, 15, kind="graded", names="a b1"),
    study("`TwoPL`, log of a `fisher` test", 4, from_adaptive_test, select="fisher"),
    study("`TwoPL`, log of an `a_stratified` test", 12, from_adaptive_test, select="a_stratified"),
    em("BayesianTwoPL", 30, 20, 8),
    em("BayesianTwoPL", 2000, 100, 8, each=5),
    em("BayesianTwoPL", 1000, 300, 2, each=40),
    *(
        study(
            f"`BayesianTwoPL`, {each} answers each, SD of log slopes {spread}",
            8,
            unusual_slopes,
            spread=spread,
            each=each,
        )
        for each in (5, 20)
        for spread in (0.15, 0.5)
    ),
    study("`Hierarchical`, 1,000 students, 3 skills", 6, several_skills),
    study("`Dynamic`, 500 students who learn", 4, learners),
    study("`Dynamic`, 500 students who do not", 3, not_learning),
    study("A mean over 30 students with uneven records", 1000, clustered_mean, students=30),
    study("A mean over 300 students with uneven records", 1000, clustered_mean, students=300),
]
