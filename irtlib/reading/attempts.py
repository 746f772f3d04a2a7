"""When each row was answered, and which of a student's attempts counts."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import plain
from irtlib.reading.source import Source
from irtlib.reading.times import as_times, look_like_durations, may_be_durations, runs_like_a_clock

TIME_NAMES = (
    *("timestamp", "datetime", "answered_at", "submitted_at", "created_at", "start_time"),
    *("event_time", "ts", "time", "date", "order", "order_id"),
)
ATTEMPT_NAMES = ("attempt", "attempt_number", "attempt_no")
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|\d\d? \w+ \d{4}|\w+ \d\d?,? \d{4}")
OTHER_DATES = re.compile("birth|born|dob|due|deadline|enrol|regist|signup|export|version|id$")
REPEAT_CHOICES = ("first", "last", "all")


@dataclass
class Attempts:
    """The options of :func:`irtlib.read_responses` that order the rows and choose among them."""

    time: str | None
    time_format: str | None
    repeats: str

    def __post_init__(self) -> None:
        if self.repeats not in REPEAT_CHOICES:
            raise DataError(
                f"repeats= must be one of {some(REPEAT_CHOICES)}, not {self.repeats!r}."
            )

    def find_time(self, table: Source, used: set[int]) -> int | None:
        """The column that was named, or has a usual name, or else is the first to hold dates."""
        if self.time is not None:
            return table.require(self.time)
        free = [at for at in range(len(table.names)) if at not in used]
        last_resort = None
        for name in TIME_NAMES if free else ():
            if (at := table.find(name)) is not None and at in free:
                is_number = name == "time" and ":" not in "".join(map(str, table.sample(at)))
                if not (is_number and may_be_durations(table.column(at))):
                    return at
                last_resort = at  # any other clock is likelier than small numbers
        for at in free:
            cells = table.sample(at)
            holds_dates = cells and all(DATE.match(str(cell)) for cell in cells)
            if holds_dates and not OTHER_DATES.search(table.plain_names[at]):
                return at
        return last_resort

    def times(self, table: Source, used: set[int], needed: bool) -> pd.Series | None:
        """Each row's time, if a column that is not `used` gives it."""
        at = self.find_time(table, used)
        if at is None:
            return None
        try:
            times = as_times(self._with_date(table, at), self.time_format)
        except DataError as error:
            if needed or self.time or self.time_format:
                raise
            table.notes.append(f"The column {table.names[at]!r} was not used. {error}")
            return None
        if self.time is None and table.plain_names[at] not in map(plain, TIME_NAMES):
            table.notes.append(f"The times were taken from the column {table.names[at]!r}.")
        return times.rename(table.names[at])

    def _with_date(self, table: Source, time: int) -> pd.Series:
        """The time column, joined to a date column if there is one."""
        column, date = table.column(time), table.find("date")
        if date is None or table.plain_names[time] != "time" or column.dtype.kind == "M":
            return column
        text = column.astype("str")
        if text.str.match(r"\d\d?:\d\d").any():
            return (table.column(date).astype("str") + " " + text).str.strip()
        return column if self.time else table.column(date)  # beside a date, "time" is a duration

    def in_doubt(self, table: Source, times: pd.Series | None, student: np.ndarray) -> bool:
        """Whether a column that is only called "time" could as well be the time taken."""
        if times is None or self.time or self.time_format or plain(times.name) != "time":
            return False
        if table.find(*ATTEMPT_NAMES) is None and not look_like_durations(times):
            return False
        column = table.column(table.require(str(times.name)))
        return may_be_durations(column) and not runs_like_a_clock(times, student)

    def choose(
        self,
        table: Source,
        rows: np.ndarray,
        tried: np.ndarray,
        times: pd.Series | None,
        in_doubt: bool,
    ) -> np.ndarray:
        """Of `rows`, the first (or last) attempt among those with the same value of `tried`."""
        attempt = table.find(*ATTEMPT_NAMES)
        clocks = [] if attempt is None else [table.typed_column(attempt)]
        basis = "by attempt number" if clocks else "in row order"
        if times is None:
            kept = self._counted(rows, tried, clocks)
        elif not in_doubt:
            kept = self._counted(rows, tried, [*clocks, times])
            basis = f"by time (the column {times.name!r})"
        else:
            kept = self._counted(rows, tried, clocks)
            if not clocks and not np.array_equal(kept, self._counted(rows, tried, [times])):
                raise DataError(
                    f"The column {times.name!r} may say when each answer was given, or how long "
                    "it took, and which of a student's repeated answers counts depends on it. If "
                    f'it says when, give time="{times.name}". If it says how long, give '
                    f'ignore="{times.name}".'
                )
        note = (
            f"Repeated answers were dropped: {len(rows) - len(kept):,} of {len(rows):,} rows. A "
            f"student's {self.repeats} attempt at a question counts, {basis}."
        )
        table.notes.append(note)
        warn(f"{note} Choose another, or all of them, with repeats=.")
        return kept

    def _counted(self, rows: np.ndarray, tried: np.ndarray, clocks: list[pd.Series]) -> np.ndarray:
        # The last clock decides, then the one before, then the row. Rows without a time go last.
        ranks = [clock.rank(na_option="bottom").to_numpy()[rows] for clock in clocks]
        ordered = rows[np.lexsort(ranks)] if ranks else rows
        return np.sort(ordered[~pd.Index(tried[ordered]).duplicated(self.repeats)])
