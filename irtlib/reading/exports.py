"""Quiz results from course platforms and scanners, whose headings label each question's points."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.errors import warn
from irtlib.reading import rows
from irtlib.reading.cells import as_codes, as_number
from irtlib.reading.source import Source

N = r"\d+(?:[.,]\d+)?"
ANY = r".*\n"
RENAMED = re.compile(r"(^\d+\.\d+|\[Score\])\.\d+$")  # pandas reads a second "1.0" as "1.0.1"


class Export(NamedTuple):
    """A layout. `points` matches the heading before a column of points, a newline, and its own.

    The other fields are filled in from that match. Those that are headings name another column.
    """

    points: str
    question: str = "{question}"  # or "" if each row is one answer
    title: str = ""  # the heading of each row's question, if students get them in any order
    out_of: str = ""  # the heading of the maximum, if the match has no out_of
    override: str = ""  # the heading of points that replace these
    version: str = ""  # the heading of each student's version of the test
    counter: str = ""  # the heading of a column that only numbers the rows, and is no id


EXPORTS = {
    "Moodle": Export(rf"{ANY}(?P<question>\w+(\. ?| (?=\d+ /\d+[.,]))\d+) ?/ ?(?P<out_of>{N})"),
    "Canvas": Export(rf"(?P<question>\d+: .*)\n(?P<out_of>{N})"),
    "Google Forms": Export(rf"{ANY}(?P<question>.+) \[Score\]"),
    "Microsoft Forms": Export(r"(?P<question>.+)\n\w+ [-–] (?P=question)", counter="id"),
    "Gradescope": Export(rf"{ANY}(?P<question>.+) \((?P<out_of>\d+\.\d+) pts?\)"),
    "Blackboard": Export(
        rf"{ANY}Auto Score (?P<n>\d+)",
        question="Question {n}",
        title="Question {n}",
        out_of="Possible Points {n}",
        override="Manual Score {n}",
    ),
    "Blackboard, by answer": Export(
        r"Possible Points\nAuto Score", "", "Question", "Possible Points", "Manual Score"
    ),
    "ZipGrade": Export(r"PriKey(?P<n>\d+)\nPoints(?P=n)", "Q{n}", version="Key Version"),
}


def unpack_export(table: Source) -> dict[str, float]:
    """Rewrite an export so that its last columns are its questions, and give their maxima.

    A maximum that it does not state is NaN. An export with a row for each answer becomes a long
    table, and any other table is left as it is.
    """
    names = [name.replace("\n", " ") for name in table.names]
    if not table.is_text:
        if " " not in "".join(names):  # every export has such headings
            return {}
        names = [RENAMED.sub(r"\1", name) for name in names]
    pairs = [f"{before}\n{name}" for before, name in zip(["", *names], names, strict=False)]
    for export in EXPORTS.values():
        heading = re.compile(export.points, re.IGNORECASE)
        if any(map(heading.fullmatch, pairs[:200])):
            break
    else:
        return {}
    matches = {at: match for at, pair in enumerate(pairs) if (match := heading.fullmatch(pair))}
    details = [at for at in range(len(names)) if at not in matches]
    _drop_averages(table, details)
    answers = pd.concat(_answers(table, export, at, match) for at, match in matches.items())
    scores, out_of = _by_question(answers) if export.question else (answers, {})

    frame = pd.DataFrame({at: as_codes(table.column(at)).array for at in details})
    frame.columns = ["No" if names[at].lower() == export.counter else names[at] for at in details]
    frame = frame.loc[:, ~frame.columns.isin([*scores, "Question ID"])]  # a position, not an id
    table.hold(pd.concat([frame, scores], axis=1).set_axis(table.rows), is_text=True)
    return out_of


def _answers(table: Source, export: Export, position: int, match: re.Match) -> pd.DataFrame:
    """One column of points, with each row's question and maximum."""

    def beside(heading: str) -> pd.Series:
        at = table.find(heading.format(**match.groupdict())) if heading else None
        return pd.Series("", table.rows) if at is None else as_codes(table.column(at))

    override = beside(export.override)
    cells = override.where(override != "", as_codes(table.column(position)))
    parts = cells.mask(cells.isin(["N/A", "#N/A"]), "NA").str.partition("/")  # as in "1 / 2"
    points = parts[0].str.strip().replace(["-", "--"], "")
    out_of = parts[2] + beside(export.out_of) + match.groupdict().get("out_of", "")
    question = beside(export.title).replace("", export.question.format(**match.groupdict()))
    if (versions := beside(export.version)).nunique() > 1:
        question = question + " (version " + versions + ")"
        warn("The key versions may order the questions differently, so each has its own questions.")
    answers = pd.DataFrame({"question_id": question, "correct": points, "out_of": out_of})
    return answers.reset_index(drop=True)


def _by_question(answers: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, float]]:
    """The points [row, question] of the questions that are scored, and their maxima."""
    answers = answers.reset_index(names="row")
    repeat = answers.groupby(["row", "question_id"]).cumcount() + 1  # two may share a title
    answers["question_id"] += (" (" + repeat.astype("str") + ")").where(repeat > 1, "")
    answers["out_of"] = answers["out_of"].map(as_number).astype(float)
    highest = answers.groupby("question_id", sort=False).max()
    is_scored = np.where(highest["out_of"].isna(), highest["correct"] != "", highest["out_of"] > 0)
    out_of = highest["out_of"][is_scored]
    points = answers.pivot(index="row", columns="question_id", values="correct")
    return points[out_of.index].fillna("NA"), out_of.to_dict()


def _drop_averages(table: Source, details: list[int]) -> None:
    """In any language, a last row of averages has a label, but none of a student's details."""

    def words(row: int) -> list[int]:
        cells = table.row(row)
        return [at for at in details if rows.LETTER.search(cells[at]) and cells[at] != "NA"]

    while len(words(0)) > 1 and words(-1) == [0] and table.row(-1)[1] in ("", "NA"):
        rows.drop(table, {-1: table.row(-1)[0]})
