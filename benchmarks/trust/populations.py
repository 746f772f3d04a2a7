"""Groups, anchors and forms: what a fit says about who its students are."""

from collections.abc import Iterator

import numpy as np

import irtlib
from benchmarks.trust.claims import FALSE_ALARMS, RIGHT, UNBIASED, Measure, covers, study
from benchmarks.trust.fits import of_items
from benchmarks.trust.truth import adaptive_log, answer, draw_bank, stacked
from irtlib import ItemBank, checks

GAP = 0.8  # between the means of two groups, in SDs of the whole population


def two_groups(rng: np.random.Generator, each: int) -> np.ndarray:
    """Abilities [group, student], from a population of mean 0 and SD 1."""
    return rng.normal([[-GAP / 2], [GAP / 2]], np.sqrt(1 - GAP**2 / 4), (2, each))


def groups(rng: np.random.Generator, each: int) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, 15), two_groups(rng, each)
    log = stacked({"low": answer(rng, bank, theta[0]), "up": answer(rng, bank, theta[1])})
    fit = irtlib.TwoPL().fit(log)
    mean, se = fit.groups.loc[["low", "up"], ["mean", "mean_se"]].to_numpy().T
    yield covers("`mean_se`, for the gap", mean[1] - mean[0], np.hypot(*se), GAP)
    draws = fit.plausible_values(10).to_numpy().reshape(2, each, -1)
    true_gap = np.diff(theta.mean(axis=1)) / theta.std()
    yield Measure("Plausible values' gap", UNBIASED, np.diff(draws.mean(axis=(1, 2))), true_gap)
    true_sd = theta.std(axis=1) / theta.std()
    yield Measure("Plausible values' SDs", UNBIASED, draws.std(axis=1).mean(axis=1), true_sd)
    dif = checks.dif(fit, log)
    yield Measure("`dif`, p < 0.05", FALSE_ALARMS, dif["p_value"] < 0.05, dif["p_value"].notna())
    yield Measure("`dif`, any question flagged", FALSE_ALARMS, dif["flagged"].any())


def linked(
    rng: np.random.Generator, students: int, anchors: int, earlier: int
) -> Iterator[Measure]:
    """The anchors are exact, or come from a fit of `earlier` students."""
    bank, theta = draw_bank(rng, 30), rng.normal(0.5, 1.1, students)
    known = bank.items
    if earlier:
        before = rng.normal(size=earlier)
        known = irtlib.TwoPL().fit(answer(rng, bank, (before - before.mean()) / before.std())).items
    fit = irtlib.TwoPL().fit(answer(rng, bank, theta), anchors=known[:anchors])
    yield covers("`se`", fit.students["theta"], fit.students["se"], theta)
    yield Measure("Any anchor called drifted", FALSE_ALARMS, bool(fit.drifted))
    fit.items = fit.items[anchors:]
    yield from of_items(fit, bank.items, "a b")


def assigned(rng: np.random.Generator) -> Iterator[Measure]:
    """The weaker group gets the easier form."""
    items, theta = draw_bank(rng, 35).items.sort_values("b"), two_groups(rng, 400)
    forms = {"low": ItemBank(items[:20]), "up": ItemBank(items[15:])}
    parts = {name: answer(rng, form, theta[k]) for k, (name, form) in enumerate(forms.items())}
    fit = irtlib.TwoPL().fit(stacked(parts, grouped=False))
    yield Measure('`design` is "assigned"', RIGHT, fit.population.design == "assigned")
    yield covers("`se`", fit.students["theta"], fit.students["se"], theta.ravel())
    yield from of_items(fit, items, "a b")


def booklets(rng: np.random.Generator) -> Iterator[Measure]:
    items = draw_bank(rng, 30).items
    forms = {"x": ItemBank(items[:20]), "y": ItemBank(items[10:])}
    parts = {name: answer(rng, form, rng.normal(size=200)) for name, form in forms.items()}
    fit = irtlib.TwoPL().fit(stacked(parts, grouped=False))
    yield Measure("Any of `findings`", FALSE_ALARMS, bool(fit.findings))


def chosen(rng: np.random.Generator, students: int) -> Iterator[Measure]:
    log = adaptive_log(rng, draw_bank(rng, 60), rng.normal(size=students), max_items=12)
    yield Measure("`population.adaptive`", RIGHT, irtlib.TwoPL().fit(log).population.adaptive)


STUDIES = [
    study("Two groups of 30", 600, groups, each=30),
    study("Two groups of 500", 160, groups, each=500),
    study("30 students, 5 exact anchors", 40, linked, students=30, anchors=5, earlier=0),
    study("1,000 students, 4 exact anchors", 20, linked, students=1000, anchors=4, earlier=0),
    study("1,000 students, 8 anchors from 200", 25, linked, students=1000, anchors=8, earlier=200),
    study("Two forms assigned by ability", 20, assigned),
    study("Two forms dealt at random", 40, booklets),
    study("An adaptive test of 40 students", 100, chosen, students=40),
    study("An adaptive test of 400 students", 10, chosen, students=400),
]
