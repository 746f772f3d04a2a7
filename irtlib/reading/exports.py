"""Quiz results from course platforms and scanners, whose headings label each question's points."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from irtlib.core.errors import warn
from irtlib.reading.cells import as_number
from irtlib.reading.grid import Grid, encode
from irtlib.reading.source import Source

N = r"\d+(?:[.,]\d+)?"
ANY = r".*\n"


class Export(NamedTuple):
    """A layout. `points` matches the heading before a column of points, a newline, and its own.

    The other fields are filled in from that match. Those that are headings name another column.
    """

    points: str
    question: str = "{question}"
    title: str = ""  # the heading of each row's question, if students get them in any order
    out_of: str = ""  # the heading of the maximum, if the match has no out_of
    override: str = ""  # the heading of points that replace these
    version: str = ""  # the heading of each student's version of the test
    counter: str = ""  # the heading of a number for each submission, which is no student's id


EXPORTS = {
    "Moodle": Export(rf"{ANY}(?P<question>\w+(\. ?| (?=\d+ /\d+[.,]))\d+) ?/ ?(?P<out_of>{N})"),
    "Canvas": Export(rf"(?P<question>\d+: .*)\n(?P<out_of>{N})"),
    "Google Forms": Export(rf"{ANY}(?P<question>.+) \[Score\]"),
    "Microsoft Forms": Export(r"(?P<question>.+)\n\w+ [-–] (?P=question)", counter="ID"),
    "Gradescope": Export(rf"{ANY}(?P<question>.+) \((?P<out_of>\d+\.\d+) pts?\)"),
    "Blackboard": Export(
        rf"{ANY}Auto Score (?P<n>\d+)",
        question="Question {n}",
        title="Question {n}",
        out_of="Possible Points {n}",
        override="Manual Score {n}",
    ),
    "ZipGrade": Export(r"PriKey(?P<n>\d+)\nPoints(?P=n)", "Q{n}", version="Key Version"),
}


def unpack_export(table: Source) -> dict[str, float]:
    """Rewrite an export so that its last columns are its questions, and give their maxima.

    A maximum that it does not state is NaN. Any other table is left as it is.
    """
    names = [name.replace("\n", " ") for name in table.names]
    pairs = [f"{before}\n{name}" for before, name in zip(["", *names], names, strict=False)]
    for export in EXPORTS.values():
        if any(re.fullmatch(export.points, pair, re.I) for pair in pairs[:200]):
            break
    else:
        return {}
    matches = {
        at: match
        for at, pair in enumerate(pairs)
        if (match := re.fullmatch(export.points, pair, re.I))
    }
    _drop_averages(table, [at for at in range(len(names)) if at not in matches])
    cells = pd.concat(_answers(table, export, at, match) for at, match in matches.items())
    repeat = cells.groupby(["row", "question"]).cumcount() + 1  # two questions may share a title
    cells["question"] += (" (" + repeat.astype("str") + ")").where(repeat > 1, "")
    questions = cells.groupby("question", sort=False)
    out_of = questions["out_of"].max()
    out_of = out_of[
        (out_of > 0) | (out_of.isna() & (questions["points"].max() != ""))
    ]  # the scored
    points = cells.pivot(index="row", columns="question", values="points")[out_of.index].fillna(
        "NA"
    )

    others = [at for at, name in enumerate(names) if at not in matches and name not in out_of]
    frame = pd.concat([*map(table.column, others), points], axis=1)
    frame.columns = ["No" if names[at] == export.counter else names[at] for at in others] + [
        *out_of.index
    ]
    codes, texts = encode([(pa.array(frame.to_numpy().ravel("F"), pa.string()), len(frame))])
    table.hold(Grid(pd.DataFrame(codes, frame.index, frame.columns), texts))
    return out_of.to_dict()


def _answers(table: Source, export: Export, position: int, match: re.Match) -> pd.DataFrame:
    """One column of points, with each row's question and maximum."""

    def beside(template: str) -> pd.Series:
        at = table.find(template.format(**match.groupdict())) if template else None
        return pd.Series("", table.rows) if at is None else table.column(at)

    cells = beside(export.override).replace("", np.nan).fillna(table.column(position))
    points, _, out_of = (
        part.str.strip() for _, part in cells.str.partition("/").items()
    )  # "1 / 2"
    out_of = out_of + beside(export.out_of) + match.groupdict().get("out_of", "")
    question = beside(export.title).replace("", export.question.format(**match.groupdict()))
    if (versions := beside(export.version)).nunique() > 1:
        question = question + " (version " + versions + ")"
        warn("The key versions may order the questions differently, so each has its own questions.")
    answers = {
        "row": table.rows,
        "question": question,
        "points": points.mask(cells.isin(["N/A", "#N/A"]), "NA").replace(["-", "--"], ""),
        "out_of": out_of.map(as_number).astype(float),
    }
    return pd.DataFrame(answers).reset_index(drop=True).set_axis(table.rows.to_numpy())


def _drop_averages(table: Source, details: list[int]) -> None:
    """In any language, a last row of averages has a label, but none of a student's details."""

    def words(row: int) -> list[int]:
        cells = table.row(row)
        return [
            at
            for at in details
            if re.search(r"[^\W\d]", cells[at]) and as_number(cells[at]) is None
        ]

    while len(words(0)) > 1 and words(-1) == [0] and table.row(-1)[1] in ("", "NA"):
        table.drop_summary(table.rows[-1], 0)
