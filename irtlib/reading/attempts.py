"""Which of a student's attempts counts. If the possible orders keep different answers, we ask."""

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.reading import roster
from irtlib.reading.clocks import read_orders
from irtlib.reading.ids import Layout
from irtlib.reading.marking import GIVEN, REPEATED, Marks
from irtlib.reading.options import Options
from irtlib.reading.source import Source


def drop_repeats(table: Source, options: Options, layout: Layout, marks: Marks) -> None:
    """Where rows are by one student, and to one question if long, mark all but one as repeated."""
    if len(layout.student_ids) == len(layout.student):
        return
    if layout.is_long and (options.repeats == "all" or not _has_repeats(_pairs(layout))):
        return
    tried = _pairs(layout) if layout.is_long else layout.student
    rows = np.flatnonzero((marks.state == GIVEN).any(1))  # a row with no answer is no attempt
    if layout.is_long and not _has_repeats(tried[rows]):
        return
    roster.check_same_student(table, tried)
    kept = rows if options.repeats == "all" else _choose(table, options, rows, tried, marks.values)
    marks.state[np.delete(np.arange(len(tried)), kept)] = REPEATED


def _pairs(layout: Layout) -> np.ndarray:
    """A number for each pair of a student and a question."""
    width = len(layout.question_ids)
    kind = np.int32 if len(layout.student_ids) * width < 2**31 else np.int64
    return np.multiply(layout.student, width, dtype=kind) + layout.question[:, 0]


def _has_repeats(codes: np.ndarray) -> bool:
    codes.sort()  # far quicker and smaller than a hash table
    return bool((codes[1:] == codes[:-1]).any())


def _choose(
    table: Source, options: Options, rows: np.ndarray, tried: np.ndarray, marks: np.ndarray
) -> np.ndarray:
    """Of `rows`, the first (or last) attempt among those with the same value of `tried`."""
    which = options.repeats or "first"
    orders, basis = read_orders(table, options)
    ranks = [times.rank(na_option="bottom").to_numpy()[rows] for times, _ in orders]

    def counted(keys: list[np.ndarray]) -> np.ndarray:
        """The first key decides, then the second, and at last the row."""
        ordered = rows[np.lexsort(keys[::-1])] if keys else rows
        kept = ordered[~pd.Index(tried[ordered]).duplicated(which)]
        return kept[np.argsort(tried[kept])]

    kept = counted(ranks)
    for (times, doubt), rank in zip(orders, ranks, strict=True):
        has_time = times.notna().to_numpy()[kept]  # the other rows are no evidence
        if doubt and (marks[counted([rank, *ranks])] != marks[kept])[has_time].any():
            raise DataError(doubt)
    if dropped := len(rows) - len(kept):
        table.notes.append(
            f"Repeated answers were dropped: {dropped:,} of {len(rows):,} rows. A student's "
            f"{which} attempt at a question counts, {basis}."
        )
        warn(f"{table.notes[-1]} Choose another, or all of them, with repeats=.")
    return kept
