"""What each command does: read, call the library, write."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

import irtlib
from irtlib.cli import inputs, say
from irtlib.cli.inputs import MODEL_FILE
from irtlib.cli.outputs import check_writable, staged, write_or_print
from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.reading import write_table


def fit(arguments: Namespace) -> None:
    check_writable(arguments.out)
    model, options = inputs.unfitted_model(arguments)
    responses = inputs.responses(arguments)
    fitted = model.fit(responses, seed=arguments.seed, **options)
    items = fitted.items
    if "b" in items and getattr(fitted, "dims", 1) == 1:  # so that items.csv is a whole bank
        items = items.assign(prior_mean=fitted.bank.prior.mean, prior_sd=fitted.bank.prior.sd)
    print(str(fitted).strip("<>") + ".")
    for flag, questions in items[items["flag"] != ""].groupby("flag").groups.items():
        print(f"Flagged as {flag}: {some(questions)}.")
    with staged(arguments.out, arguments) as folder:
        write_table(items, folder / "items.csv")
        write_table(fitted.students, folder / "students.csv")
        fitted.save(folder / MODEL_FILE)
        notes = [text for text in arguments.warnings if not text.startswith(responses.notes)]
        irtlib.report.write_report(
            fitted, responses, folder / "report.html", title=arguments.file.name, notes=notes
        )


def predict(arguments: Namespace) -> None:
    if arguments.model.is_file() and not inputs.is_model(arguments.model):
        raise DataError(
            f"{arguments.model} is not a saved irtlib model. A prediction needs the students as "
            f"well as the questions: give the {MODEL_FILE} that fit wrote, or its folder."
        )
    fitted, pairs = inputs.saved_fit(arguments.model), inputs.pairs(arguments)
    write_or_print(pairs.assign(probability=fitted.predict(pairs)), "predictions.csv", arguments)


def score(arguments: Namespace) -> None:
    path = arguments.model
    scorer = inputs.saved_fit(path) if inputs.is_model(path) else inputs.bank(path, arguments)
    options = {}
    if arguments.method != "eap":
        scorer, options = getattr(scorer, "bank", scorer), {"method": arguments.method}
        if not isinstance(scorer, irtlib.ItemBank):
            raise DataError(f"--method {arguments.method} estimates an ability, not a profile.")
    write_or_print(scorer.score(inputs.responses(arguments), **options), "scores.csv", arguments)


def experiment(arguments: Namespace) -> None:
    check_writable(arguments.out)
    features = arguments.features and inputs.question_table(arguments.features, arguments)
    if arguments.file is None:
        say("No file was given, so the data is TIMSS 2011 mathematics (Austria, grade 4).")
        responses: Any = irtlib.datasets.load("timss11")
        features = irtlib.datasets.load("timss11_items") if features is None else features
    else:
        responses = inputs.responses(arguments)
    result = irtlib.experiment.run_experiment(
        responses,
        features,
        by=arguments.split,
        seed=arguments.seed,
        practice_by=arguments.practice_by,
        device=arguments.device,
    )
    print(result)
    with staged(arguments.out, arguments) as folder:
        for name, table in result.tables().items():
            write_table(table, folder / f"{name}.csv")
        for name, curve in result.curves.items():
            irtlib.plot.learning_curve(curve).savefig(folder / f"curve_{name}.png")
        predicted = result.predictions[list(result.table.index)]
        figure = irtlib.plot.calibration(result.predictions["correct"], predicted)
        figure.savefig(folder / "calibration.png")


def cat(arguments: Namespace) -> None:
    check_writable(arguments.out)
    bank = inputs.bank(
        arguments.bank, arguments, sheet=arguments.sheet, encoding=arguments.encoding
    )
    n, seed, jobs = arguments.examinees, arguments.seed, arguments.jobs
    length = arguments.max_items or min(20, max(1, len(bank) // 2))
    limits.check("examinees x items", n * min(length, len(bank)), limits.TABLE_CELLS)
    rng = np.random.default_rng(seed)
    if isinstance(bank, irtlib.ItemBank):
        rules = ["random", "fisher", "kl", "entropy"]
        truth = rng.normal(*bank.prior, n)
    else:
        rules = ["random", "kl", "pwkl", "entropy"]
        truth = rng.choice(bank.profiles, n, p=bank.prior)
    shared = irtlib.cat.Design(
        estimate=arguments.estimate,
        max_items=length,
        stop_se=arguments.stop_se,
        stop_posterior=arguments.stop_posterior,
        randomesque=arguments.randomesque,
        content_bounds=dict(arguments.content_bounds or []) or None,
    )
    designs = {rule: shared.replace(select=rule) for rule in arguments.select or rules}
    if (ceiling := arguments.max_exposure) is not None:
        for rule, design in designs.items():
            designs[rule] = irtlib.cat.sympson_hetter(bank, design, truth, ceiling, seed + 1)
    study = irtlib.cat.compare(bank, designs, truth, seed, n_jobs=jobs)
    exposure = {
        rule: irtlib.cat.simulate(bank, design, truth, seed, n_jobs=jobs).exposure
        for rule, design in designs.items()
    }
    summary = irtlib.cat.overview(study)
    print(f"{n:,} simulated examinees each took up to {length} of the {len(bank):,} items.")
    print(summary.round(3).to_string())
    with staged(arguments.out, arguments) as folder:
        write_table(summary, folder / "summary.csv")
        write_table(study, folder / "study.csv")
        write_table(pd.DataFrame(exposure), folder / "exposure.csv")
        irtlib.plot.adaptive_study(study).savefig(folder / "study.png")
        irtlib.plot.exposure(exposure).savefig(folder / "exposure.png")
