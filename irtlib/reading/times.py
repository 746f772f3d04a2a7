"""A column of times, in any usual spelling, as values that sort."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from irtlib.core.errors import DataError
from irtlib.reading.cells import as_number, as_numbers

LONGEST_DURATION = 1e6  # 17 minutes in milliseconds, whereas a clock in seconds passes it in days
STOPWATCH = re.compile(r"0?[0-2]:\d\d(:\d\d)?([.,]\d+)?|0 days .*")


def as_times(column: pd.Series, time_format: str | None) -> pd.Series:
    """Numbers as they are, and dates as datetimes; those with an offset are moved to UTC."""
    if column.dtype.kind in "iufMm" and time_format is None:
        return column
    text = column.astype("str").fillna("")
    if time_format is None and (numbers := as_numbers(text)).dtype.kind != "O":
        return numbers
    if (absent := text.isin(["", "NA"])).any():
        text = text.mask(absent)
    if time_format is not None:
        return _only_reading(text, [_parse(text, time_format)])
    for iso_8601 in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            return pd.Series(pa.array(text).cast(iso_8601).to_numpy(False), text.index)
    samples = text.dropna().iloc[:: max(text.count() // 50, 1)]
    orders = _day_first(text)
    with warnings.catch_warnings(action="ignore"):  # that 13/01 cannot be month first
        formats = {_guess_format(samples, dayfirst) for dayfirst in orders}
    readings = [_parse(text, one) for one in sorted(filter(None, formats))]
    if not any(reading.count() == text.count() for reading in readings):
        readings = [_parse(text, "mixed", dayfirst) for dayfirst in orders]
    return _only_reading(text, readings)


def may_be_durations(column: pd.Series) -> bool:
    """Whether most cells could be the time that one answer took, such as 41 or 0:41."""
    cells = [str(cell) for cell in column.iloc[:: 1 + len(column) // 200].dropna() if cell != ""]
    numbers = np.array([as_number(cell) for cell in cells], float)
    short = np.sum(numbers < LONGEST_DURATION) + sum(map(bool, map(STOPWATCH.fullmatch, cells)))
    return bool(2 * short > len(cells))


def look_like_durations(times: pd.Series) -> bool:
    """Whether small times are written as on a stopwatch, or are numbers with a long upper tail.

    Most answers are quick and a few slow, whereas a clock's readings are spread out evenly.
    """
    return times.dtype.kind not in "iuf" or bool(times.count() >= 10 and times.skew() > 0.75)


def runs_like_a_clock(times: pd.Series, student: np.ndarray) -> bool:
    """Whether each student's times only rise or only fall, or count their answers 1, 2, 3, ..."""
    steps = times.rank().groupby(student).diff()
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if min(rises, falls) == 0 and max(rises, falls) >= 10:  # too many to be chance
        return True
    if times.dtype.kind not in "iuf":
        return False
    counts = np.isin(np.diff(np.unique(times), prepend=0), (0, 1)).all()
    return bool(counts and not pd.MultiIndex.from_arrays([student, times]).has_duplicates)


def _guess_format(samples: pd.Series, dayfirst: bool) -> str | None:
    """Parsing by a format is far quicker, but pandas finds none for some times, such as 1 PM."""
    return next(filter(None, (guess_datetime_format(one, dayfirst) for one in samples)), None)


def _day_first(text: pd.Series) -> list[bool]:
    """Whether the day may come before the month, after it, or either: 13 is no month."""
    above_12 = r"(1[3-9]|[23]\d)[/.-]"
    if text.str.match(rf"{above_12}\d\d?[/.-]|\d\d?\.\d\d?\.\d").any():
        return [True]
    if text.str.match(rf"\d\d?[/-]{above_12}").any() or not text.str.match(r"\d\d?[/-]\d").any():
        return [False]
    return [False, True]


def _parse(text: pd.Series, time_format: str, dayfirst: bool = False) -> pd.Series:
    try:
        times = pd.to_datetime(
            text, format=time_format, dayfirst=dayfirst, utc=True, errors="coerce"
        )
    except ValueError as error:
        raise DataError(f"Cannot read the times as {time_format!r}: {error}.") from error
    return times.dt.tz_localize(None)


def _only_reading(text: pd.Series, readings: list[pd.Series]) -> pd.Series:
    """The reading that fits every cell. Two that put the rows in different orders are an error."""
    advice = 'Give the format, such as time_format="%d/%m/%Y %H:%M", or another column with time=.'
    complete = [reading for reading in readings if reading.count() == text.count()]
    if not complete:
        row = (max(readings, key=pd.Series.count).isna() & text.notna()).argmax()
        raise DataError(
            f"Cannot read the time {text.iloc[row]!r} in row {text.index[row]}. {advice}"
        )
    if len(complete) > 1 and not complete[0].rank().equals(complete[1].rank()):
        row = ((complete[0] != complete[1]) & text.notna()).argmax()
        raise DataError(
            f"The date {text.iloc[row]!r} in row {text.index[row]} may have the day or the month "
            f"first, and the order of the answers depends on it. {advice}"
        )
    return complete[0]
