"""``irtlib experiment`` and ``irtlib cat``: comparisons of models, and of adaptive tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token

import irtlib
from irtlib.cli import messages
from irtlib.cli.flags import (
    AS_USUAL,
    Column,
    Count,
    Device,
    Estimator,
    Names,
    Reading,
    Seed,
    one_of,
)
from irtlib.core import limits

SPLITS = ("within_question", "response", "assignment", "time", "new_students", "new_questions")


def experiment(
    file: Path | None = None,
    /,
    *,
    split: Annotated[str, one_of("Which answers are held out", *SPLITS)] = SPLITS[0],
    features: Path | None = None,
    practice_by: Column | None = None,
    out: Path = Path("irtlib_experiment"),
    device: Device = "cpu",
    seed: Seed = 0,
    reading: Reading = AS_USUAL,
) -> None:
    """Compare the Pyro models and a baseline on held-out answers.

    For example:
      irtlib experiment
      irtlib experiment log.csv --features questions.csv --out comparison
      irtlib experiment log.csv --split time --time answered_at

    Parameters
    ----------
    file
        The responses. By default they are the shipped TIMSS data.
    features
        Item features, for the hierarchical model.
    practice_by
        The item feature within which practice is counted.
    out
        The folder for the table, the predictions and the plots.
    """
    from irtlib.cli import inputs, outputs

    destination = outputs.Destination(out, inputs=[file, features])
    destination.check("metrics.csv", "predictions.csv", "calibration.png")
    table = None if features is None else inputs.question_table(features, reading)
    if file is None:
        messages.say("No file was given, so the data is TIMSS 2011 mathematics (Austria, grade 4).")
        responses: Any = irtlib.datasets.load("timss11")
        table = irtlib.datasets.load("timss11_items") if table is None else table
    else:
        responses = inputs.responses(file, reading)
    result = irtlib.experiment.run_experiment(
        responses, table, by=split, seed=seed, practice_by=practice_by, device=device
    )
    print(result)
    with destination.files() as folder:
        for name, written in result.tables().items():
            outputs.write_csv(written, folder / f"{name}.csv")
        for name, curve in result.curves.items():
            irtlib.plot.learning_curve(curve).savefig(folder / f"curve_{name}.png")
        predicted = result.predictions[list(result.table.index)]
        figure = irtlib.plot.calibration(result.predictions["correct"], predicted)
        figure.savefig(folder / "calibration.png")


def _bounds(_: type, tokens: Sequence[Token]) -> list[tuple[str, tuple[int, int]]]:
    bounds = []
    for token in tokens:
        area, _equals, counts = token.value.rpartition("=")
        fewest, _colon, most = counts.partition(":")
        if not (area and fewest.isdecimal() and most.isdecimal()):
            raise ValueError(f"{token.value!r} is not like algebra=3:6.")
        bounds.append((area, (int(fewest), int(most))))
    return bounds


Bounds = Annotated[
    list[Any], Parameter(converter=_bounds, consume_multiple=1, metavar="AREA=LOW:HIGH")
]


def cat(
    bank: Path,
    /,
    *,
    select: Names | None = None,
    examinees: Count = 1000,
    max_items: Count | None = None,
    estimate: Estimator = "eap",
    stop_se: float | None = None,
    stop_posterior: float | None = None,
    randomesque: Count = 1,
    max_exposure: float | None = None,
    content_bounds: Bounds | None = None,
    enemies: Column | None = None,
    aim: str | None = None,
    jobs: Count | None = None,
    out: Path = Path("irtlib_cat"),
    seed: Seed = 0,
    question: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> None:
    """Compare adaptive tests on a bank, with simulated examinees.

    For example:
      irtlib cat results/items.csv --max-items 10
      irtlib cat bank.csv --select fisher,kl --stop-se 0.3 --max-items 40
      irtlib cat bank.csv --max-exposure 0.25 --content-bounds algebra=5:10 graphs=5:10
      irtlib cat q_with_slip_and_guess.csv --select pwkl,entropy

    Parameters
    ----------
    bank
        A saved model, or a table of items.
    select
        The rules to compare.
        For ability: random, fisher, kl, posterior_kl, entropy, a_stratified.
        For diagnosis: random, kl, pwkl, hkl, mpwkl, gdi, entropy.
    examinees
        How many are drawn from the bank's prior.
    max_items
        The longest test. By default it is 20, or half of a small bank.
    estimate
        The estimate of ability.
    stop_se
        Stop at this standard error.
    stop_posterior
        Stop at a profile this probable.
    randomesque
        Ask one of this many best items.
    max_exposure
        A Sympson-Hetter ceiling on each item's share of examinees.
    content_bounds
        The fewest and the most items from areas of the bank's content column.
    enemies
        A column of the bank. A test has at most one item with each value.
    aim
        Of several abilities, the one to measure: theta, theta_2 and so on, or a content area.
    jobs
        How many processes to use. The result is the same.
    out
        The folder for the tables and the plots.
    question
        The bank's column of ids, if it is not question_id.
    sheet
        The bank's sheet in a workbook.
    encoding
        The bank's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    import pandas as pd

    from irtlib.cli import inputs, outputs

    destination = outputs.Destination(out, inputs=[bank])
    destination.check("summary.csv", "study.csv", "exposure.csv", "study.png", "exposure.png")
    items = inputs.bank(bank, Reading(question=question), sheet=sheet, encoding=encoding)
    length = max_items or min(20, max(1, len(items) // 2))
    limits.check("examinees x items", examinees * min(length, len(items)), limits.TABLE_CELLS)
    usual_rules, truth = _rules_and_examinees(items, examinees, seed)
    shared = irtlib.cat.Design(
        estimate=estimate,
        max_items=length,
        stop_se=stop_se,
        stop_posterior=stop_posterior,
        randomesque=randomesque,
        content_bounds=dict(content_bounds or []) or None,
        enemies=enemies and enemies.strip().lower(),
        aim=aim,
    )
    designs = {rule: shared.replace(select=rule) for rule in select or usual_rules}
    if max_exposure is not None:
        for rule, design in designs.items():
            designs[rule] = irtlib.cat.sympson_hetter(items, design, truth, max_exposure, seed + 1)
    study = irtlib.cat.compare(items, designs, truth, seed, n_jobs=jobs)
    exposure = {
        rule: irtlib.cat.simulate(items, design, truth, seed, n_jobs=jobs).exposure
        for rule, design in designs.items()
    }
    summary = irtlib.cat.overview(study)
    print(f"{examinees:,} simulated examinees each took up to {length} of {len(items):,} items.")
    print(summary.round(3).to_string())
    with destination.files() as folder:
        outputs.write_csv(summary, folder / "summary.csv")
        outputs.write_csv(study, folder / "study.csv")
        outputs.write_csv(pd.DataFrame(exposure), folder / "exposure.csv")
        irtlib.plot.adaptive_study(study).savefig(folder / "study.png")
        irtlib.plot.exposure(exposure).savefig(folder / "exposure.png")


def _rules_and_examinees(bank: Any, count: int, seed: int) -> tuple[list[str], Any]:
    """The rules that suit a bank, and true abilities or profiles drawn from its prior."""
    import numpy as np

    rng = np.random.default_rng(seed)
    if isinstance(bank, irtlib.DiagnosticBank):
        return ["random", "kl", "pwkl", "entropy"], rng.choice(bank.profiles, count, p=bank.prior)
    if isinstance(bank, irtlib.MultidimensionalBank):
        mean, covariance = bank.prior
        return ["random", "fisher", "entropy"], rng.multivariate_normal(mean, covariance, count)
    return ["random", "fisher", "kl", "entropy"], rng.normal(bank.prior.mean, bank.prior.sd, count)
