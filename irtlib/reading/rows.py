"""Rows of a wide table that are no student: a key, each question's maximum, and summaries.

The label decides, unless it is also a person's name. Then the cells must agree with it.
"""

import re

import numpy as np

from irtlib.core.errors import DataError, warn
from irtlib.reading.cells import as_number, plain
from irtlib.reading.columns import IDENTITY, Columns
from irtlib.reading.headings import ALSO_NAMES, row_kind
from irtlib.reading.options import Options
from irtlib.reading.source import Source

LETTER = re.compile(r"[^\W\d]")
ROUNDING = 0.051  # of a mean that is shown to one decimal


def take_out_rows(table: Source, options: Options, columns: Columns) -> dict[str, list[str]]:
    """Drop such rows, and return the cells of one of each kind."""
    labels = _labels(table, columns)
    for name in options.ignore + options.keep:
        if plain(name) not in map(plain, labels.values()) and name not in table.names:
            table.require(name)
    ignored, kept = {*map(plain, options.ignore)}, {*map(plain, options.keep)}
    suspects = [row for row, label in labels.items() if row_kind(label) or plain(label) in ignored]
    last = len(table.rows) - 1
    if options.has_points and table.is_text and last > 2 and last not in suspects:
        suspects.append(last)  # in any language, a total would pass for points
    found, students = {}, np.ones(last + 1, bool)
    students[suspects] = False
    for row in suspects:
        label = labels.get(row, "")
        is_sure = plain(label) in ignored or (row_kind(label) and plain(label) not in ALSO_NAMES)
        if plain(label) in kept or not (is_sure or _fits(table, columns, row, label, students)):
            students[row] = True
        else:
            found[row_kind(label) or "summary"] = table.row(row)
            table.notes.append(f"Row {table.rows[row]}, {label!r}, is not a student.")
    if found:
        table.keep_rows(students)
    return found


def _labels(table: Source, columns: Columns) -> dict[int, str]:
    """The words that identify each row near the top or the foot: a name, or the first cells."""
    identity = sorted({*columns.student, *columns.of(*IDENTITY)})
    leading = [at for at in range(min(2, len(table.names))) if at not in columns["question"]]
    edge = table.edge(200 if table.is_text else 8)
    texts = {at: table.column(at, edge) for at in {*identity, *leading} if table.holds_text(at)}
    cells = {at: column.astype("str").fillna("").tolist() for at, column in texts.items()}
    labels = {}
    for place, row in enumerate(edge if cells else []):
        named, first = (
            [cells[at][place] for at in one if at in cells] for one in (identity, leading)
        )
        labels[row] = " ".join(filter(LETTER.search, named if any(named) else first))
    return labels


def _fits(table: Source, columns: Columns, row: int, label: str, students: np.ndarray) -> bool:
    """Whether a row holds what a Key, a Max or a Sum would. If a student could too, ask."""
    questions, key = columns.of("question") or columns.of("other"), columns.options.key
    cells, kind = table.row(row), row_kind(label)
    numbers = np.ma.masked_invalid(table.numbers(questions))
    mine, others = numbers[row], numbers[students]
    is_marks = mine.count() and np.isin(mine.compressed(), (0, 1)).all()
    at_edge = not students[:row].any() or not students[row + 1 :].any()
    has_id = any(as_number(cells[at]) for at in {*columns.student, *columns["id"]})
    fits: object
    if kind == "key" and key is not None:
        given = key.values() if isinstance(key, dict) else np.ravel(key)
        fits = sorted(map(plain, given)) == sorted(plain(cells[at]) for at in questions)
        is_sure = at_edge
    elif kind == "key" and not is_marks:
        fits, is_sure = not columns.options.has_points, at_edge
    elif has_id or not mine.count():
        return False
    elif kind in ("key", "points"):
        fits, is_sure = at_edge and mine.min() > 0 and (others <= mine).filled(True).all(), False
    else:
        ways = [others.sum(0), others.mean(0), *[others.min(0)] * bool(kind)]
        fits = any(np.ma.allclose(mine, way, atol=ROUNDING) for way in ways) and others.count()
        fits = fits or (kind and (mine > others.max(0).clip(1)).filled(True).mean() > 0.5)
        fits = fits and (kind or not np.isin(mine.compressed(), others.compressed()).all())
        is_sure = bool(kind) and not is_marks
    if fits and not is_sure:
        raise DataError(
            f"Row {table.rows[row]} of {table.label}, {label!r}, may be a student or may describe "
            f'the questions. Give keep="{label}" if it is a student, or ignore="{label}" if not.'
        )
    if kind == "key" and is_marks and key is None:
        warn(
            f"Row {table.rows[row]} is named like a key, but the answers are already 0 or 1, so it "
            "is read as a student. If 0 and 1 are chosen options, give the right ones in key=."
        )
    return bool(fits)
