"""``irtlib fit``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import irtlib
from irtlib.cli import messages
from irtlib.cli.flags import AS_USUAL, Count, Device, Reading, Seed, one_of
from irtlib.core.errors import DataError, some

ABILITY = {"rasch": "Rasch", "2pl": "TwoPL", "3pl": "ThreePL", "graded": "Graded"}
DIAGNOSTIC = {"dina": "DINA", "dino": "DINO", "gdina": "GDINA"}
STATIC = {
    "bayesian-2pl": "BayesianTwoPL",
    "factorization": "Factorization",
    "hierarchical": "Hierarchical",
}
PYRO = STATIC | {"dynamic": "Dynamic"}
MODELS = ABILITY | DIAGNOSTIC | PYRO
GOES_WITH = {
    "q": [*DIAGNOSTIC],
    "features": ["hierarchical", "dynamic"],
    "join": ["hierarchical"],
    "dims": [*PYRO],
    "population": [*ABILITY, *STATIC],
    "anchors": [*ABILITY, *DIAGNOSTIC],
    "no-free-drifted": [*ABILITY],
    "prior none": [*ABILITY, *DIAGNOSTIC],
    "prior fixed": [*STATIC],
}
NEEDS = {**dict.fromkeys(DIAGNOSTIC, "q"), "hierarchical": "features"}


def fit(
    file: Path,
    /,
    *,
    model: Annotated[str, one_of("What to fit", *MODELS)] = "2pl",
    out: Path = Path("irtlib_fit"),
    q: Path | None = None,
    features: Path | None = None,
    anchors: Path | None = None,
    free_drifted: Annotated[bool, Parameter(negative="--no-free-drifted")] = True,
    population: Literal["auto", "normal", "assigned", "single"] | None = None,
    prior: Literal["learned", "none", "fixed"] = "learned",
    max_iterations: Count | None = None,
    dims: Count | None = None,
    join: Literal["add", "concatenate"] | None = None,
    device: Device = "cpu",
    seed: Seed = 0,
    reading: Reading = AS_USUAL,
) -> None:
    """Estimate the questions and the students, and write a report.

    For example:
      irtlib fit responses.csv --model 2pl --out results
      irtlib fit exam.xlsx --model rasch --key BADCAB --blank wrong
      irtlib fit midterm.xlsx --points --group section
      irtlib fit log.csv.gz --student user --question problem --correct outcome
      irtlib fit this_year.csv --anchors last_year/items.csv
      irtlib fit responses.csv --model dina --q q_matrix.csv
      irtlib fit log.csv --model hierarchical --features questions.csv

    Parameters
    ----------
    file
        The responses, with a row for each answer or for each student.
    out
        The folder for items.csv, students.csv, model.irt and report.html.
    q
        The Q-matrix, for dina, dino and gdina.
    features
        Item features, for the hierarchical and dynamic models.
    anchors
        Items to hold fixed: a bank or a saved model.
    free_drifted
        Whether anchors that disagree with the others are fitted anew.
    population
        Overrules what the fit finds about the students: single is one normal distribution.
    prior
        On the items: none is plain maximum likelihood by EM, and fixed is N(0, 1) in Pyro.
    max_iterations
        The most rounds of EM, or steps of a Pyro model.
    dims
        The most dimensions of a Pyro model.
    join
        How the hierarchical model joins a question's own loadings with those of its features.
    """
    from irtlib.cli import inputs, outputs, results
    from irtlib.report.page import Report

    settings: dict[str, Any] = {"dims": dims, "join": join, "population": population}
    given = {"q": q, "features": features, "anchors": anchors, f"prior {prior}": True}
    _check_flags(model, settings | given | {"no-free-drifted": not free_drifted})
    destination = outputs.Destination(out, inputs=[file, q, features, anchors])
    destination.check("items.csv", "students.csv", inputs.MODEL_FILE, "report.html")

    tables = [inputs.question_table(path, reading) for path in (q, features) if path]
    cap = "steps" if model == "dynamic" else "max_steps" if model in PYRO else "max_iterations"
    settings = {name: value for name, value in (settings | {cap: max_iterations}).items() if value}
    if prior != "learned":
        settings["prior"] = None if prior == "none" else prior
    unfitted = getattr(irtlib, MODELS[model])(*tables, **settings)
    options: dict[str, Any] = {"device": device} if model in PYRO else {}
    if anchors:
        options["anchors"] = inputs.anchors(anchors, model in DIAGNOSTIC, reading)
    if not free_drifted:
        options["free_drifted"] = False
    responses = inputs.responses(
        file, inputs.every_attempt(reading) if model == "dynamic" else reading
    )
    fitted = unfitted.fit(responses, seed=seed, **options)

    print(str(fitted).strip("<>") + ".")
    for finding in getattr(fitted, "findings", []):
        if not any(text.startswith(finding) for text in messages.warned):
            print(messages.with_flags(finding))
    report = Report(fitted, responses)
    for concern, questions in report.by_concern().items():
        print(f"{concern}: {some(questions)}.")
    cautions = [text for text in messages.warned if not text.startswith(responses.notes)]
    with destination.files() as folder:
        outputs.write_csv(results.items(fitted, report.questions), folder / "items.csv")
        outputs.write_csv(results.students(fitted.students, responses), folder / "students.csv")
        if model == "dynamic" and features:
            outputs.write_csv(fitted.mastery(), folder / "mastery.csv")
        fitted.save(folder / inputs.MODEL_FILE)
        page = report.render(file.name, cautions, spell=messages.with_flags)
        (folder / "report.html").write_text(page, encoding="utf-8")


def _check_flags(model: str, flags: dict[str, Any]) -> None:
    given = {flag for flag, value in flags.items() if value}
    for flag, models in GOES_WITH.items():
        if flag in given and model not in models:
            raise DataError(
                f"--{flag} goes with --model {', '.join(models)}. It does not go with {model}."
            )
    if model in NEEDS and NEEDS[model] not in given:
        raise DataError(f"--model {model} needs --{NEEDS[model]} FILE.")
