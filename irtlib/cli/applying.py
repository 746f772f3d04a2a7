"""``irtlib predict`` and ``irtlib score``: a saved model, applied to another file."""

import inspect
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import irtlib
from irtlib.cli.flags import AS_USUAL, Estimator, Reading
from irtlib.core.errors import DataError

Table = Annotated[
    Path | None, Parameter(help="A CSV file, or a folder for it. By default the table is printed.")
]


def predict(model: Path, file: Path, /, *, out: Table = None, reading: Reading = AS_USUAL) -> None:
    """Give the probability of a right answer for pairs of student and question.

    For example:
      irtlib predict results/model.irt pairs.csv --out predictions.csv
      irtlib predict results log.csv --student user --question problem

    Parameters
    ----------
    model
        A saved model, or the folder that fit wrote.
    file
        A table with student_id and question_id.
    """
    from irtlib.cli import inputs, outputs

    if model.is_file() and not inputs.is_model(model):
        raise DataError(
            f"{model} is not a saved irtlib model. A prediction needs the students as well as the "
            f"questions: give the {inputs.MODEL_FILE} that fit wrote, or its folder."
        )
    write = outputs.table_writer(out, "predictions.csv", inputs=[model, file])
    fitted = inputs.saved_fit(model)
    pairs = inputs.pairs(fitted, file, reading)
    write(pairs.assign(probability=fitted.predict(pairs)))


def score(
    model: Path,
    file: Path,
    /,
    *,
    method: Estimator = "eap",
    out: Table = None,
    reading: Reading = AS_USUAL,
) -> None:
    """Score new responses, with the questions held fixed.

    For example:
      irtlib score results/model.irt resit.csv --out scores.csv
      irtlib score bank.csv exam.xlsx --method wle --blank wrong

    Parameters
    ----------
    model
        A saved model, the folder that fit wrote, or a bank.
    file
        The responses, with a row for each answer or for each student.
    method
        The estimate of ability.
    """
    from irtlib.banks.lookup import bank_of
    from irtlib.cli import inputs, outputs, results

    write = outputs.table_writer(out, "scores.csv", inputs=[model, file])
    scorer = inputs.saved_fit(model) if inputs.is_model(model) else inputs.bank(model, reading)
    options = {}
    if method != "eap":
        bank, options = bank_of(scorer), {"method": method}
        if not isinstance(bank, irtlib.ItemBank):
            raise DataError(f"--method {method} needs a model of one ability that does not change.")
        if "method" not in inspect.signature(scorer.score).parameters:
            scorer = bank
    responses = inputs.responses_to(scorer, file, reading)
    write(results.students(scorer.score(responses, **options), responses))
