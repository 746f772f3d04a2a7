"""The kinds of value that flags take, and the flags that several commands share."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from cyclopts import Parameter, Token, validators

STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def _split_at_commas(_: type, tokens: Sequence[Token]) -> list[str]:
    return [part.strip() for token in tokens for part in token.value.split(",")]


def one_of(purpose: str, *choices: str) -> Parameter:
    """A choice that may be typed in any case, and with hyphens or underscores."""
    spellings = {choice.replace("_", "-"): choice for choice in choices}

    def choose(_: type, tokens: Sequence[Token]) -> str:
        typed = tokens[-1].value.lower().replace("_", "-")
        if typed not in spellings:
            raise ValueError(f"Choose from {', '.join(spellings)}.")
        return spellings[typed]

    return Parameter(converter=choose, metavar="CHOICE", help=f"{purpose}: {', '.join(spellings)}.")


Count = Annotated[int, Parameter(validator=validators.Number(gte=1), metavar="N")]
Seed = Annotated[
    int,
    Parameter(validator=validators.Number(gte=0, lt=2**32), help="One seed gives one result."),
]
Names = Annotated[list[str], Parameter(converter=_split_at_commas, metavar="A,B,...")]
Column = Annotated[str, Parameter(metavar="COLUMN")]
Estimator = Literal["eap", "map", "ml", "wle"]
Device = Annotated[Literal["cpu", "cuda"], Parameter(help="Where the Pyro models are trained.")]


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of ``read_responses``.

    Parameters
    ----------
    student
        The column of students, if it is not student_id.
    question
        The column of questions, if it is not question_id.
    correct
        The column of answers, if it is not correct.
    time
        The column that orders the answers.
    time_format
        How dates are written, such as %d/%m/%Y.
    assignment
        The column of assignments, if it is not assignment_id.
    repeats
        Which attempts at a question count. By default the first does.
    answer_columns
        The questions, in a file with a row for each student.
    ignore
        Columns or labelled rows to leave out.
    keep
        Columns that are questions, and rows that are students, despite their names.
    transpose
        The students are the columns.
    missing
        Codes for "not presented", such as 9 or --missing=-1,9.
    wrong
        Other codes for a wrong answer.
    key
        The right options: a file of question_id and key, or BADC in column order.
    key_sheet
        The sheet that holds the key, in the key's workbook or else in the answers'.
    points
        The answers are points. A question is out of the highest score seen.
    out_of
        Each question's maximum: one number, or a file of question_id and points.
    pass_mark
        The fewest points that count as right, or a file of question_id and pass_mark.
    group
        The column that puts students in groups, such as a class or a sitting.
    sheet
        The sheet of a workbook. By default it is the largest.
    encoding
        The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """

    student: Column | None = None
    question: Column | None = None
    correct: Column | None = None
    time: Column | None = None
    time_format: str | None = None
    assignment: Column | None = None
    repeats: Literal["first", "last", "all"] | None = None
    answer_columns: Names | None = None
    ignore: Names | None = None
    keep: Names | None = None
    transpose: bool | None = None
    blank: Annotated[str, one_of("What an empty cell means", "wrong", "not_presented")] | None = (
        None
    )
    missing: Names | None = None
    wrong: Names | None = None
    key: str | None = None
    key_sheet: str | None = None
    points: bool | None = None
    out_of: str | None = None
    pass_mark: str | None = None
    group: Column | None = None
    sheet: str | None = None
    encoding: str | None = None

    def options(self) -> dict[str, Any]:
        """Those that were given, as keywords."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given["points"] = given.pop("out_of") or self.points
        return {name: value for name, value in given.items() if value is not None}


AS_USUAL = Reading()
