"""The columns that may say when a row was answered, and the orders that they give."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.reading.cells import plain
from irtlib.reading.headings import ATTEMPT_NAMES, OTHER_DATES, TIME_NAMES
from irtlib.reading.options import Options
from irtlib.reading.source import Source
from irtlib.reading.times import Order, look_like_durations, may_be_durations, orders_in

DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|(\w+, )?(\d\d?\.? \w+\.?|\w+ \d\d?,?) \d{4}")


def find_clocks(table: Source, options: Options, among: list[int]) -> list[pd.Series]:
    """Likeliest first: those named like times, dates, attempt numbers, and possible durations."""
    names = table.plain_names
    if options.time is None:
        found = [at for name in TIME_NAMES for at in among if names[at] == name]
        others = [at for at in among if at not in found and not OTHER_DATES.search(names[at])]
        found += [at for at in others[:100] if _are_dates(table.sample(at))]
    else:
        found = [table.require(options.time)]
    found += [at for at in among if names[at] in ATTEMPT_NAMES]
    clocks = [_with_its_date(table, at) for at in found]
    return sorted(clocks, key=lambda clock: _may_be_duration(clock, options))


def read_times(table: Source, options: Options, student: np.ndarray) -> pd.Series | None:
    """Each row's time from the likeliest column, and under its name, unless that is in doubt."""
    clocks = find_clocks(table, options, table.free())
    clock = next((one for one in clocks if options.time or not _counts_attempts(one)), None)
    if clock is None:
        return None
    try:
        (times, _), *others = orders_in(clock, options.time_format)
        if others and not times.rank().equals(others[0][0].rank()):
            raise DataError(others[0][1])
    except DataError as error:
        if options.time or options.time_format:
            raise
        table.notes.append(f"The column {clock.name!r} was not used. {error}")
        return None
    if _may_be_duration(clock, options) and look_like_durations(times, student):
        table.notes.append(
            f"The column {clock.name!r} may be the time taken, so it orders nothing and is kept as "
            f'original_time. If it says when, give time="{clock.name}".'
        )
        return None
    if options.time is None and plain(clock.name) not in TIME_NAMES:
        table.notes.append(f"The times were taken from the column {clock.name!r}.")
    return times.rename(clock.name)


def read_orders(table: Source, options: Options) -> tuple[list[Order], str]:
    """Every order that the rows may have, likeliest first, and the words for that one."""
    if not (clocks := find_clocks(table, options, table.free())):
        return [], "in row order"
    first, *others = clocks
    orders = orders_in(first, None if _counts_attempts(first) else options.time_format)
    if _may_be_duration(first, options):
        doubt = (
            f"The column {first.name!r} may say when each answer was given, or how long it took, "
            "and which of a student's repeated answers counts depends on it. If it says when, give "
            f'time="{first.name}". If it says how long, give ignore="{first.name}".'
        )
        return [*orders, (pd.Series(range(len(first))), doubt)], "in row order"
    for other in (one for one in others if not _may_be_duration(one, options)):
        doubt = (
            f"The columns {first.name!r} and {other.name!r} put a student's attempts in different "
            "orders, and the scores depend on it. Name the right one with time=."
        )
        with suppress(DataError):  # only the likeliest must be legible
            found = orders_in(other, None if _counts_attempts(other) else options.time_format)
            orders += [(times, "" if options.time else doubt) for times, _ in found]
    basis = "by attempt" if _counts_attempts(first) else f"by time (the column {first.name!r})"
    return orders, basis


def _with_its_date(table: Source, position: int) -> pd.Series:
    """A column, or both if it is one of a "date" and a "time" of day."""
    names, column = table.plain_names, table.column(position)
    heeded = {names[at] for at in (position, *table.free())}
    if names[position] not in ("date", "time") or not {"date", "time"} <= heeded:
        return column
    date, time = (table.column(names.index(name)).astype("str") for name in ("date", "time"))
    is_clock = time[:200].str.match(r"\d\d?:\d\d").any()
    return (date + " " + time).str.strip().rename(column.name) if is_clock else column


def _are_dates(cells: list[str]) -> bool:
    texts = set(cells) - {"-", "NA"}
    return bool(texts) and all(map(DATE.match, texts))


def _counts_attempts(column: pd.Series) -> bool:
    return plain(column.name) in ATTEMPT_NAMES


def _may_be_duration(column: pd.Series, options: Options) -> bool:
    """Whether a column that is only called "time" could as well be the time taken."""
    is_bare = plain(column.name) == "time" and not (options.time or options.time_format)
    return is_bare and may_be_durations(column)
