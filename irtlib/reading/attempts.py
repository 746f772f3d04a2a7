"""When each row was answered, and which of a student's attempts counts.

Every column that may say when gives an order. If the orders keep different answers, we ask.
"""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.reading import roster
from irtlib.reading.cells import plain
from irtlib.reading.ids import Layout
from irtlib.reading.marking import EMPTY, GIVEN, REPEATED, Marks
from irtlib.reading.options import Options
from irtlib.reading.source import Source
from irtlib.reading.times import look_like_durations, may_be_durations, readings

TIME_NAMES = (
    *("timestamp", "datetime", "answeredat", "submittedat", "createdat", "starttime"),
    *("eventtime", "ts", "time", "date", "order", "orderid"),
)
ATTEMPT_NAMES = ("attempt", "attemptno", "attemptnumber")
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|(\w+, )?(\d\d?\.? \w+\.?|\w+ \d\d?,?) \d{4}")
OTHER_DATES = re.compile("birth|born|dob|due|deadline|enrol|regist|signup|export|version|id$")
Order = tuple[pd.Series, str]  # times, and what to ask if they and the likeliest order disagree


def is_timed(table: Source, options: Options) -> bool:
    """Whether any column could tell retakes apart, even one that the user leaves out."""
    among = table.free() + table.having("ignored")
    return bool(_clocks(table, options, among) or _counters(table, among))


def read_times(table: Source, options: Options, student: np.ndarray) -> pd.Series | None:
    """Each row's time from the likeliest column, and under its name, unless that is in doubt."""
    if not (clocks := _clocks(table, options, table.free())):
        return None
    name = clocks[0].name
    try:
        (times, _), *others = _orders_in(clocks[0], options.time_format)
        if others and not times.rank().equals(others[0][0].rank()):
            raise DataError(others[0][1])
    except DataError as error:
        if options.time or options.time_format:
            raise
        table.notes.append(f"The column {name!r} was not used. {error}")
        return None
    if _may_be_duration(clocks[0], options) and look_like_durations(times, student):
        table.notes.append(
            f"The column {name!r} may be the time taken, so it orders nothing and is kept as "
            f'original_time. If it says when, give time="{name}".'
        )
        return None
    if options.time is None and plain(name) not in TIME_NAMES:
        table.notes.append(f"The times were taken from the column {name!r}.")
    return times.rename(name)


def drop_repeats(table: Source, options: Options, layout: Layout, marks: Marks) -> None:
    """Where rows are by one student, and to one question if long, mark all but one as repeated."""
    if len(layout.student_ids) == len(layout.student):
        return
    tried = layout.student
    begun = (marks.state == GIVEN).any(1)  # a row with no answer is no attempt
    if layout.is_long:
        tried = _pairs(layout)
        begun |= (marks.state[:, 0] == EMPTY) & (options.blank == "wrong")
        if options.repeats == "all" or not _has_repeats(tried[begun]):
            return
    roster.check_same_student(table, tried)
    rows = np.flatnonzero(begun)
    kept = rows if options.repeats == "all" else _choose(table, options, rows, tried, marks.values)
    lost = begun if layout.is_long else np.ones_like(begun)
    lost[kept] = False
    marks.state[lost] = REPEATED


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
    orders, basis = _orders(table, options)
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


def _orders(table: Source, options: Options) -> tuple[list[Order], str]:
    """Every order that the rows may have, likeliest first, and the words for that one."""
    clocks, counters = _clocks(table, options, table.free()), _counters(table, table.free())
    if not clocks and not counters:
        return [], "in row order"
    sure = [clock for clock in clocks if not _may_be_duration(clock, options)]
    first, *others = sure + counters or clocks
    orders = _orders_in(first, options.time_format)
    if not sure and not counters:
        doubt = (
            f"The column {first.name!r} may say when each answer was given, or how long it took, "
            "and which of a student's repeated answers counts depends on it. If it says when, give "
            f'time="{first.name}". If it says how long, give ignore="{first.name}".'
        )
        return [orders[0], (pd.Series(range(len(first))), doubt)], "in row order"
    for other in others:
        doubt = (
            f"The columns {first.name!r} and {other.name!r} put a student's attempts in different "
            "orders, and the scores depend on it. Name the right one with time=."
        )
        with suppress(DataError):  # only the likeliest must be legible
            for times, _ in _orders_in(other, options.time_format):
                orders.append((times, "" if options.time else doubt))
    return orders, f"by time (the column {first.name!r})" if sure else "by attempt"


def _orders_in(column: pd.Series, time_format: str | None) -> list[Order]:
    """A column's order, and a second one if its days and months could be swapped."""
    times, *others = readings(column, None if plain(column.name) in ATTEMPT_NAMES else time_format)
    if not others:
        return [(times, "")]
    row = ((times != others[0]) & times.notna()).argmax()
    doubt = (
        f"The date {column.iloc[row]!r} in row {column.index[row]} may have the day or the month "
        "first, and the order of the answers depends on it. Give the format, such as "
        'time_format="%d/%m/%Y %H:%M", or another column with time=.'
    )
    return [(times, ""), (others[0], doubt)]


def _clocks(table: Source, options: Options, among: list[int]) -> list[pd.Series]:
    """The columns that may say when, likeliest first: by their names, then by holding dates."""
    names = table.plain_names
    found = [at for name in TIME_NAMES for at in among if names[at] == name]
    others = [at for at in among if at not in found and not OTHER_DATES.search(names[at])]
    found += [at for at in others[:100] if _are_dates(table.sample(at))]
    if options.time is not None:
        found = [table.require(options.time)]
    clocks = [_with_its_date(table, at) for at in found]
    return sorted(clocks, key=lambda clock: _may_be_duration(clock, options))


def _with_its_date(table: Source, position: int) -> pd.Series:
    """A column, or both if it is one of a "date" and a "time" of day."""
    names, column = table.plain_names, table.column(position)
    if names[position] not in ("date", "time") or not {"date", "time"} <= set(names):
        return column
    date, time = (table.column(names.index(name)).astype("str") for name in ("date", "time"))
    is_clock = time[:200].str.match(r"\d\d?:\d\d").any()
    return (date + " " + time).str.strip().rename(column.name) if is_clock else column


def _counters(table: Source, among: list[int]) -> list[pd.Series]:
    return [table.column(at) for at in among if table.plain_names[at] in ATTEMPT_NAMES]


def _are_dates(cells: list[str]) -> bool:
    texts = set(cells) - {"-", "NA"}
    return bool(texts) and all(map(DATE.match, texts))


def _may_be_duration(column: pd.Series, options: Options) -> bool:
    """Whether a column that is only called "time" could as well be the time taken."""
    is_bare = plain(column.name) == "time" and not (options.time or options.time_format)
    return is_bare and may_be_durations(column)
