"""From a command's flags and paths to the objects that the library takes."""

import zipfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

import irtlib
from irtlib.cli import say
from irtlib.cli.arguments import MODELS, READER_OPTIONS
from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading import read_pairs, read_responses, read_table
from irtlib.reading.cells import plain
from irtlib.reading.source import MissingColumn

MODEL_FILE = "model.irt"
DIAGNOSTIC = ("dina", "dino", "gdina")
PYRO = ("bayesian-2pl", "factorization", "hierarchical")
BY_EM = tuple(name for name in MODELS if name not in PYRO)
MODEL_FLAGS = {"q": DIAGNOSTIC, "features": ("hierarchical",), "dims": PYRO, "anchors": BY_EM}


def unfitted_model(arguments: Namespace) -> tuple[Any, dict[str, Any]]:
    """The unfitted model, and the options of its ``fit``."""
    name, inputs = arguments.model, []
    for flag, models in MODEL_FLAGS.items():
        given = getattr(arguments, flag)
        if given is not None and name not in models:
            raise DataError(f"--{flag} goes with --model {', '.join(models)}, not with {name}.")
        if flag in ("q", "features") and name in models:
            if given is None:
                raise DataError(f"--model {name} needs --{flag} FILE.")
            inputs.append(question_table(given, arguments))
    if arguments.prior == ("none" if name in PYRO else "fixed"):
        raise DataError(f"--prior {arguments.prior} does not go with --model {name}.")
    if name in PYRO:
        settings = {"dims": arguments.dims, "max_steps": arguments.max_iterations}
        options = {"device": arguments.device}
    else:
        settings = {"max_iterations": arguments.max_iterations}
        anchors = arguments.anchors
        if anchors is not None and is_model(anchors):
            anchors = saved_fit(anchors).bank
            if isinstance(anchors, irtlib.DiagnosticBank) != (name in DIAGNOSTIC):
                raise DataError(f"{arguments.anchors} is not a model of the same kind as {name}.")
        elif anchors is not None:
            anchors = question_table(anchors, arguments)
        options = {"anchors": anchors}
    settings = {setting: value for setting, value in settings.items() if value is not None}
    prior = None if arguments.prior == "none" else arguments.prior
    return getattr(irtlib, MODELS[name])(*inputs, prior=prior, **settings), options


def pairs(arguments: Namespace) -> pd.DataFrame:
    """Every row of a list of pairs, or else every answer in a file of responses."""
    options = _reader_options(arguments)
    if set(options) <= {"student", "question", "sheet", "encoding"}:  # none is about answers
        with suppress(MissingColumn):  # it may have a row for each student
            students, questions, student, question = read_pairs(arguments.file, **options)
            return pd.DataFrame(
                {"student_id": students[student], "question_id": questions[question]}
            )
    arguments.repeats = arguments.repeats or "all"
    return responses(arguments).to_frame()[["student_id", "question_id", "correct"]]


def _reader_options(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments)
    return {name: given[name] for name in READER_OPTIONS if given.get(name) is not None}


def responses(arguments: Namespace) -> Responses:
    """The file of responses. What was read is told, unless a warning has told it."""
    read = read_responses(arguments.file, **_reader_options(arguments))
    for note in read.notes:
        if not any(text.startswith(note) for text in arguments.warnings):
            say(note)
    return read


def is_model(path: Path) -> bool:
    if path.is_dir() or path.suffix == ".irt":
        return True
    try:
        with zipfile.ZipFile(path) as archive:  # a workbook is a zip too
            return "index.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def saved_fit(path: Path) -> Any:
    return irtlib.load(path / MODEL_FILE if path.is_dir() else path)


def question_table(path: Path, arguments: Namespace, **options: Any) -> pd.DataFrame:
    """A table about the questions, whose ids may be in the column that --question names."""
    return read_table(path, arguments.question or "question_id", **options)


def bank(path: Path, arguments: Namespace, **options: Any) -> Any:
    """The bank of a saved model, or either kind of bank in a table."""
    if is_model(path):
        return saved_fit(path).bank
    table = question_table(path, arguments, **options)
    names = set(map(plain, table.columns))
    if not {"slip", "guess"} <= names:
        return irtlib.ItemBank(table)
    if "flag" in names:
        raise DataError(f"{path} lacks the Q-matrix. Give the {MODEL_FILE} beside it instead.")
    return irtlib.DiagnosticBank(table)
