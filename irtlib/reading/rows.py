"""Rows at the top or the foot that are not data: a key, the maxima, a summary or a note.

The label decides, unless it could also be a name. Then the cells must agree with it.
"""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.reading.cells import as_codes, as_number, plain
from irtlib.reading.columns import IDENTITY
from irtlib.reading.headings import ALSO_NAMES, row_kind
from irtlib.reading.options import Options
from irtlib.reading.source import Source

LETTER = re.compile(r"[^\W\d]")


def drop_summaries(table: Source, agrees: Callable[[int], bool]) -> None:
    """Drop any rows of a sheet that start with a label such as "Total", if their cells agree."""
    edge = _edge(table, 8) if table.is_text else []
    labels = {row: next(filter(None, table.row(row)), "") for row in edge}
    drop(table, {row: label for row, label in labels.items() if row_kind(label) and agrees(row)})


def drop(table: Source, labels: dict[int, str]) -> None:
    for row, label in labels.items():
        table.notes.append(f"Row {table.rows[row]}, {label!r}, is a summary or a note: left out.")
    if labels:
        table.keep_rows(np.delete(np.arange(len(table.rows)), list(labels)))
        if not len(table.rows):
            raise DataError(f"There are no answers in {table.label}.")


def is_sum_or_mean(row: np.ndarray, others: np.ndarray) -> bool:
    """Whether a row is the sum or the mean of the others, to the decimals that it shows."""
    filled = ~np.isnan(row) & ~np.isnan(others).all(0)
    row, others = row[filled], others[:, filled]
    decimals = next((n for n in range(1, 6) if np.allclose(row, row.round(n))), 6)
    summaries = np.nansum(others, 0), np.nanmean(others, 0)
    return filled.any() and any(np.allclose(row, s, atol=0.51 / 10**decimals) for s in summaries)


def keep_students(table: Source, options: Options) -> dict[str | None, list[str]]:
    """Drop a wide table's other rows, and return the cells of one of each kind."""
    labels = _labels(table) if {*table.roles} != {"question"} else {}
    for name in options.ignore + options.keep:
        if plain(name) not in map(plain, labels.values()):
            table.require(name)
    ignored, kept = set(map(plain, options.ignore)), set(map(plain, options.keep))
    found = {row: text for row, text in labels.items() if row_kind(text) or plain(text) in ignored}
    if options.has_points and (last := len(table.rows) - 1) > 2 and last in labels:
        found[last] = labels[last]  # in any language, a total would pass for points

    for row, label in list(found.items()):
        word = plain(label)
        is_clear = word in ignored or (row_kind(label) and word not in ALSO_NAMES)
        if word in kept or not (is_clear or _agrees(table, options, row, found)):
            del found[row]
    cells = {row_kind(label): table.row(row) for row, label in found.items()}
    drop(table, found)
    return cells


def _edge(table: Source, reach: int) -> list[int]:
    everyone = range(len(table.rows))
    return sorted({*everyone[:reach], *everyone[-reach:]})


def _labels(table: Source) -> dict[int, str]:
    """The words that identify each row near the top or the foot: a name, or the first cells."""
    leading = [at for at, role in enumerate(table.roles[:2]) if role != "question"]
    edge = _edge(table, 200 if table.is_text else 8)
    labels: dict[int, list[str]] = {}
    for positions in (leading, table.having(*IDENTITY)):  # the later wins, where it is filled
        texts = [as_codes(table.column(at, edge)) for at in positions if table.holds_text(at)]
        rows = zip(edge, *map(pd.Series.tolist, texts), strict=True)
        labels |= {row: cells for row, *cells in rows if any(cells)}
    return {row: " ".join(filter(LETTER.search, labels[row])) for row in sorted(labels)}


def _agrees(table: Source, options: Options, row: int, suspects: dict[int, str]) -> bool:
    """Whether a row holds what a Key, a Max or a Sum would. If a student could too, ask."""
    if not (questions := table.having("question") or table.having("other")):
        return False
    label, cells, numbers = suspects[row], table.row(row), table.numbers(questions)
    kind, mine, others = row_kind(label), numbers[row], np.delete(numbers, list(suspects), axis=0)
    filled = mine[~np.isnan(mine)]
    is_marks = filled.size > 0 and set(filled) <= {0, 1}
    at_edge = {*range(row)} <= {*suspects} or {*range(row, len(numbers))} <= {*suspects}

    is_sure = False  # that no student could have these cells
    if kind == "key" and options.key is not None:
        key = options.key.values() if isinstance(options.key, dict) else np.ravel(options.key)
        agrees = sorted(map(plain, key)) == sorted(plain(cells[at]) for at in questions)
        is_sure = at_edge
    elif kind == "key" and not is_marks:
        agrees, is_sure = not (options.has_points and filled.size), at_edge
    elif not filled.size or any(as_number(cells[at]) for at in table.having("student", "id")):
        return False
    elif kind in ("key", "points"):
        agrees = at_edge and filled.min() > 0 and not (others > mine).any()
    elif kind == "summary":
        is_lowest = plain(label) == "min" and np.array_equal(mine, others.min(0, initial=np.inf))
        is_above_all = not is_marks and not (others >= mine).any()
        agrees, is_sure = is_lowest or is_above_all or is_sum_or_mean(mine, others), not is_marks
    else:
        agrees = is_sum_or_mean(mine, others) and not np.isin(filled, others).all()

    if agrees and not is_sure:
        raise DataError(
            f"Row {table.rows[row]} of {table.label}, {label!r}, may be a student or may describe "
            f'the questions. Give keep="{label}" if it is a student, or ignore="{label}" if not.'
        )
    if kind == "key" and is_marks and options.key is None:
        warn(
            f"Row {table.rows[row]} is named like a key, but the answers are already 0 or 1, so it "
            "is read as a student. If 0 and 1 are chosen options, give the right ones in key=."
        )
    return bool(agrees)
