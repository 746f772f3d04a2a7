"""When each row was answered, and which of a student's attempts counts.

Every column that may say when gives an order. If the orders keep different answers, we ask.
"""

import re
from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.reading.cells import plain
from irtlib.reading.options import Options
from irtlib.reading.source import Source
from irtlib.reading.times import look_like_durations, may_be_durations, readings

TIME_NAMES = (
    *("timestamp", "datetime", "answeredat", "submittedat", "createdat", "starttime"),
    *("eventtime", "ts", "time", "date", "order", "orderid"),
)
ATTEMPT = re.compile("attempt(no|number)?")
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|(\w+, )?(\d\d?\.? \w+\.?|\w+ \d\d?,?) \d{4}")
OTHER_DATES = re.compile("birth|born|dob|due|deadline|enrol|regist|signup|export|version|id$")


def is_timed(table: Source, options: Options, free: list[int]) -> bool:
    return bool(_clocks(table, options, free) or _counters(table, free))


def time_column(
    table: Source, options: Options, free: list[int], student: np.ndarray
) -> tuple[int, pd.Series | None]:
    """The likeliest column of times and each row's time, or None if there is no sure one."""
    if not (clocks := _clocks(table, options, free)):
        return -1, None
    at, name = clocks[0], table.names[clocks[0]]
    try:
        times, *others = _readings(table, options, at)
        if others and not times.rank().equals(others[0].rank()):
            raise _day_or_month(table, at, times, others[0])
    except DataError as error:
        if options.time or options.time_format:
            raise
        table.notes.append(f"The column {name!r} was not used. {error}")
        return at, None
    if _is_doubtful(table, options, at) and look_like_durations(times, student):
        table.notes.append(
            f"The column {name!r} may be the time taken, so it orders nothing and is kept as "
            f'original_time. If it says when, give time="{name}".'
        )
        return at, None
    if options.time is None and plain(name) not in TIME_NAMES:
        table.notes.append(f"The times were taken from the column {name!r}.")
    return at, times


def choose(
    table: Source,
    options: Options,
    free: list[int],
    rows: np.ndarray,
    tried: np.ndarray,
    marks: np.ndarray,
) -> np.ndarray:
    """Of `rows`, the first (or last) attempt among those with the same value of `tried`."""
    if options.repeats == "all":
        return rows
    which = options.repeats or "first"
    clocks, counters = _clocks(table, options, free), _counters(table, free)
    is_doubtful = bool(clocks) and _is_doubtful(table, options, clocks[0])
    if is_doubtful and counters:
        clocks, is_doubtful = [], False
    orders: list[tuple[int, pd.Series]] = []
    for at in clocks + counters:
        with suppress(DataError) if orders else nullcontext():  # only the likeliest must be legible
            orders += [(at, times) for times in _readings(table, options, at)]
    ranks = [times.rank(na_option="bottom").to_numpy()[rows] for _, times in orders]

    def counted(keys: list[np.ndarray]) -> np.ndarray:
        """The last key decides, then the one before, then the row."""
        ordered = rows[np.lexsort(keys)] if keys else rows
        kept = ordered[~pd.Index(tried[ordered]).duplicated(which)]
        return kept[np.argsort(tried[kept])]

    kept = counted(ranks[::-1])
    for (at, times), rank in zip(orders[1:], ranks[1:], strict=True):
        if at == orders[0][0] or options.time is None:
            # Rows that this order does not time are no evidence against the first.
            other = counted([*ranks[::-1], rank])
            if (marks[other] != marks[kept])[times.notna().to_numpy()[kept]].any():
                raise _two_orders(table, orders[0], (at, times))
    if is_doubtful and not np.array_equal(marks[counted([])], marks[kept]):
        name = table.names[clocks[0]]
        raise DataError(
            f"The column {name!r} may say when each answer was given, or how long it took, and "
            "which of a student's repeated answers counts depends on it. If it says when, give "
            f'time="{name}". If it says how long, give ignore="{name}".'
        )
    basis = "in row order" if is_doubtful or not orders else f"by {'time' if clocks else 'attempt'}"
    if basis == "by time":
        basis += f" (the column {table.names[clocks[0]]!r})"
    if dropped := len(rows) - len(kept):
        table.notes.append(
            f"Repeated answers were dropped: {dropped:,} of {len(rows):,} rows. A student's "
            f"{which} attempt at a question counts, {basis}."
        )
        warn(f"{table.notes[-1]} Choose another, or all of them, with repeats=.")
    return np.sort(kept)


def _clocks(table: Source, options: Options, free: list[int]) -> list[int]:
    """The columns that may say when, likeliest first: by their names, then by holding dates."""
    if options.time is not None:
        return [table.require(options.time)]
    named = [at for name in TIME_NAMES for at in free if table.plain_names[at] == name]
    others = [
        at for at in free if at not in named and not OTHER_DATES.search(table.plain_names[at])
    ]
    clocks = named + [at for at in others[:100] if _holds_dates(table.sample(at))]
    if any(_date_for(table, at) for at in clocks):
        return [at for at in clocks if table.plain_names[at] != "date"]
    return [at for at in clocks if not _is_doubtful(table, options, at)] or clocks


def _counters(table: Source, free: list[int]) -> list[int]:
    return [at for at in free if ATTEMPT.fullmatch(table.plain_names[at])]


def _holds_dates(cells: list) -> bool:
    texts = [text for text in map(str, cells) if text not in ("-", "NA")]
    return bool(texts) and all(map(DATE.match, texts))


def _is_doubtful(table: Source, options: Options, position: int) -> bool:
    """Whether a column that is only called "time" could as well be the time taken."""
    if options.time or options.time_format or table.plain_names[position] != "time":
        return False
    return not _date_for(table, position) and may_be_durations(table.column(position))


def _date_for(table: Source, position: int) -> list[pd.Series]:
    """The column of dates, if this one holds the times of day that go with them."""
    if table.plain_names[position] != "time" or (date := table.find("date")) is None:
        return []
    is_clock = any(re.match(r"\d\d?:\d\d", str(cell)) for cell in table.sample(position))
    return [table.column(date).astype("str")] if is_clock else []


def _readings(table: Source, options: Options, position: int) -> list[pd.Series]:
    column = table.column(position)
    for date in _date_for(table, position):
        column = (date + " " + column.astype("str")).str.strip()
    is_counter = ATTEMPT.fullmatch(table.plain_names[position])
    return readings(column, None if is_counter else options.time_format)


def _two_orders(
    table: Source, first: tuple[int, pd.Series], second: tuple[int, pd.Series]
) -> DataError:
    if first[0] == second[0]:
        return _day_or_month(table, first[0], first[1], second[1])
    return DataError(
        f"The columns {table.names[first[0]]!r} and {table.names[second[0]]!r} put a student's "
        "attempts in different orders, and the scores depend on it. Name the right one with time=."
    )


def _day_or_month(table: Source, position: int, one: pd.Series, other: pd.Series) -> DataError:
    row = ((one != other) & one.notna()).argmax()
    return DataError(
        f"The date {table.row(row)[position]!r} in row {table.rows[row]} may have the day or the "
        "month first, and the order of the answers depends on it. Give the format, such as "
        'time_format="%d/%m/%Y %H:%M", or another column with time=.'
    )
