"""When each row was answered, and which of a student's attempts counts.

Every column that may say when gives an order. If the orders keep different answers, we ask.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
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


class Order(NamedTuple):
    times: pd.Series
    doubt: str  # what to ask if it keeps other answers than the first order, or "" to break ties


def is_timed(table: Source, options: Options, free: list[int]) -> bool:
    return bool(_clocks(table, options, free) or _counters(table, free))


def read_times(
    table: Source, options: Options, free: list[int], student: np.ndarray
) -> pd.Series | None:
    """Each row's time from the likeliest column, and under its name, unless that is in doubt."""
    if not (clocks := _clocks(table, options, free)):
        return None
    name = table.names[clocks[0]]
    try:
        (times, _), *others = _read(table, options, clocks[0])
        if others and not times.rank().equals(others[0].times.rank()):
            raise DataError(others[0].doubt)
    except DataError as error:
        if options.time or options.time_format:
            raise
        table.notes.append(f"The column {name!r} was not used. {error}")
        return None
    if _may_be_duration(table, options, clocks[0]) and look_like_durations(times, student):
        table.notes.append(
            f"The column {name!r} may be the time taken, so it orders nothing and is kept as "
            f'original_time. If it says when, give time="{name}".'
        )
        return None
    if options.time is None and table.plain_names[clocks[0]] not in TIME_NAMES:
        table.notes.append(f"The times were taken from the column {name!r}.")
    return times.rename(name)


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
    orders, basis = _orders(table, options, free)
    ranks = [order.times.rank(na_option="bottom").to_numpy()[rows] for order in orders]

    def counted(keys: list[np.ndarray]) -> np.ndarray:
        """The first key decides, then the second, and at last the row."""
        ordered = rows[np.lexsort(keys[::-1])] if keys else rows
        kept = ordered[~pd.Index(tried[ordered]).duplicated(which)]
        return kept[np.argsort(tried[kept])]

    kept = counted(ranks)
    for order, rank in zip(orders[1:], ranks[1:], strict=True):
        differs = marks[counted([rank, *ranks])] != marks[kept]
        has_time = order.times.notna().to_numpy()[kept]  # the other rows are no evidence
        if order.doubt and differs[has_time].any():
            raise DataError(order.doubt)
    if dropped := len(rows) - len(kept):
        table.notes.append(
            f"Repeated answers were dropped: {dropped:,} of {len(rows):,} rows. A student's "
            f"{which} attempt at a question counts, {basis}."
        )
        warn(f"{table.notes[-1]} Choose another, or all of them, with repeats=.")
    return np.sort(kept)


def _orders(table: Source, options: Options, free: list[int]) -> tuple[list[Order], str]:
    """Every order that the rows may have, likeliest first, and the words for that one."""
    clocks, counters = _clocks(table, options, free), _counters(table, free)
    sure = [at for at in clocks if not _may_be_duration(table, options, at)]
    if not clocks and not counters:
        return [], "in row order"
    first, *others = sure + counters or clocks
    name = table.names[first]
    orders = _read(table, options, first)
    if not sure and not counters:
        doubt = (
            f"The column {name!r} may say when each answer was given, or how long it took, and "
            "which of a student's repeated answers counts depends on it. If it says when, give "
            f'time="{name}". If it says how long, give ignore="{name}".'
        )
        return [orders[0], Order(pd.Series(range(len(table.rows))), doubt)], "in row order"
    for at in others:
        doubt = (
            f"The columns {name!r} and {table.names[at]!r} put a student's attempts in different "
            "orders, and the scores depend on it. Name the right one with time=."
        )
        with suppress(DataError):  # only the likeliest must be legible
            for times, _ in _read(table, options, at):
                orders.append(Order(times, "" if options.time else doubt))
    return orders, f"by time (the column {name!r})" if sure else "by attempt"


def _clocks(table: Source, options: Options, free: list[int]) -> list[int]:
    """The columns that may say when, likeliest first: by their names, then by holding dates."""
    if options.time is not None:
        return [table.require(options.time)]
    names = table.plain_names
    named = [at for name in TIME_NAMES for at in free if names[at] == name]
    others = [at for at in free if at not in named and not OTHER_DATES.search(names[at])]
    clocks = named + [at for at in others[:100] if _holds_dates(table.sample(at))]
    if any(_is_time_of_day(table, at) for at in clocks):
        return [at for at in clocks if names[at] != "date"]
    return sorted(clocks, key=lambda at: _may_be_duration(table, options, at))


def _counters(table: Source, free: list[int]) -> list[int]:
    return [at for at in free if ATTEMPT.fullmatch(table.plain_names[at])]


def _holds_dates(cells: list[str]) -> bool:
    texts = [text for text in cells if text not in ("-", "NA")]
    return bool(texts) and all(map(DATE.match, texts))


def _may_be_duration(table: Source, options: Options, position: int) -> bool:
    """Whether a column that is only called "time" could as well be the time taken."""
    if options.time or options.time_format or table.plain_names[position] != "time":
        return False
    return not _is_time_of_day(table, position) and may_be_durations(table.column(position))


def _is_time_of_day(table: Source, position: int) -> bool:
    """Whether a column holds the clock times that go with a column of dates."""
    if table.plain_names[position] != "time" or "date" not in table.plain_names:
        return False
    return any(re.match(r"\d\d?:\d\d", cell) for cell in table.sample(position))


def _read(table: Source, options: Options, position: int) -> list[Order]:
    """A column's order, and a second one if its days and months could be swapped."""
    column = table.column(position)
    if _is_time_of_day(table, position):
        dates = table.column(table.require("date")).astype("str")
        column = (dates + " " + column.astype("str")).str.strip()
    is_counter = ATTEMPT.fullmatch(table.plain_names[position])
    times, *others = readings(column, None if is_counter else options.time_format)
    if not others:
        return [Order(times, "")]
    row = ((times != others[0]) & times.notna()).argmax()
    doubt = (
        f"The date {column.iloc[row]!r} in row {table.rows[row]} may have the day or the month "
        "first, and the order of the answers depends on it. Give the format, such as "
        'time_format="%d/%m/%Y %H:%M", or another column with time=.'
    )
    return [Order(times, ""), Order(others[0], doubt)]
