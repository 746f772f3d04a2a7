"""From a command's paths to the objects that the library takes."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import irtlib
from irtlib.banks.lookup import bank_of
from irtlib.cli import messages
from irtlib.cli.flags import Reading
from irtlib.core import storage
from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading import read_pairs, read_responses, read_table
from irtlib.reading.cells import plain
from irtlib.reading.source import MissingColumn
from irtlib.reading.tables import read_cells

MODEL_FILE = "model.irt"


def responses(file: Path, reading: Reading) -> Responses:
    """The file of responses. What was read is told, unless a warning has told it."""
    read = read_responses(file, **reading.options())
    for note in read.notes:
        if not any(text.startswith(note) for text in messages.warned):
            messages.say(note)
    return read


def every_attempt(reading: Reading) -> Reading:
    return replace(reading, repeats=reading.repeats or "all")


def responses_to(model: Any, file: Path, reading: Reading) -> Responses:
    """Responses to the questions of a fit or a bank: as points out of its maxima, if it has any."""
    if getattr(model, "kind", "") == "dynamic":
        return responses(file, every_attempt(reading))
    bank = bank_of(model)
    if bank is None or not bank.has_points or reading.pass_mark:
        return responses(file, reading)
    read = responses(file, replace(reading, points=True))
    out_of = bank.out_of[bank.question_ids.get_indexer(read.question_ids)]
    return replace(read, correct=read.correct.astype(float), out_of=out_of)


def pairs(model: Any, file: Path, reading: Reading) -> pd.DataFrame:
    """Every row of a list of pairs, or else every answer in a file of responses."""
    options = reading.options()
    if set(options) <= {"student", "question", "sheet", "encoding"}:  # none is about answers
        with suppress(MissingColumn):  # it may have a row for each student
            students, questions, student, question = read_pairs(file, **options)
            return pd.DataFrame(
                {"student_id": students[student], "question_id": questions[question]}
            )
    answers = responses_to(model, file, every_attempt(reading))
    return answers.to_frame()[["student_id", "question_id", "correct"]]


def is_model(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".irt" or storage.is_saved(path)


def model_file(path: Path) -> Path:
    """A folder stands for the model in it."""
    return path / MODEL_FILE if path.is_dir() else path


def saved_fit(path: Path) -> Any:
    return irtlib.load(model_file(path))


def _saved_bank(path: Path) -> Any:
    fit = saved_fit(path)
    if not hasattr(type(fit), "bank"):
        raise DataError(f"{path} holds a {fit.model} fit, which has no bank of items.")
    return fit.bank


def question_table(path: Path, reading: Reading) -> pd.DataFrame:
    """A table about the questions, whose ids may be in the column that --question names."""
    return read_table(path, reading.question or "question_id")


def anchors(path: Path, diagnostic: bool, reading: Reading) -> Any:
    if not is_model(path):
        return question_table(path, reading)
    fixed = _saved_bank(path)
    if isinstance(fixed, irtlib.DiagnosticBank) != diagnostic:
        raise DataError(f"{path} is not a model of the same kind as the one to be fitted.")
    return fixed


def bank(path: Path, reading: Reading, **options: Any) -> Any:
    """The bank of a saved model, or any kind of bank in a table."""
    if is_model(path):
        return _saved_bank(path)
    id_column = reading.question or "question_id"
    table = read_cells(path, id_column, **options)
    names = set(map(plain, table.columns))
    if {"beta", "delta1"} <= names and ("delta2" in names or "a" not in names):
        return irtlib.MultidimensionalBank(table)
    if not {"slip", "guess"} <= names:
        return irtlib.ItemBank(table)
    if "flag" in names:
        raise DataError(f"{path} lacks the Q-matrix. Give the {MODEL_FILE} beside it instead.")
    return irtlib.DiagnosticBank(read_table(path, id_column, **options))
