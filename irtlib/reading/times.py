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

GIVE_FORMAT = 'Give the format, such as time_format="%d/%m/%Y %H:%M", or another column with time='
LONGEST_DURATION = 1e6  # 17 minutes in milliseconds, whereas a clock in seconds passes it in days
STOPWATCH = re.compile(r"0?[0-2]:\d\d(:\d\d)?([.,]\d+)?|0 days .*")
THOUSANDS = "0|[1-9][0-9]{0,2}([,.' \xa0\u202f][0-9]{3})*"
ZONE = r" ([A-Z]{2,4}T|UTC|GMT[+-][\d:]+)$"
# Hours east of UTC, for the zones that change with the season. Others are the same in every row.
OFFSETS = dict(EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7, UTC=0, GMT=0, BST=1)
OFFSETS |= dict(WET=0, WEST=1, CET=1, CEST=2, EET=2, EEST=3, AEST=10, AEDT=11, NZST=12, NZDT=13)
Order = tuple[pd.Series, str]  # times, and what to ask if they and the likeliest order disagree


def orders_in(column: pd.Series, time_format: str | None) -> list[Order]:
    """Numbers, or dates in UTC. There is a second order if the day and the month could swap."""
    if column.dtype.kind in "iufMm" and time_format is None:
        return [(column, "")]
    text = column.astype("str")
    text = text.mask(text.isin(["", "NA", "-"]))
    found = _readings(text) if time_format is None else [_parse(text, time_format)]
    times, *others = [one for one in found if one.count() == text.count()] or found
    if (unread := times.isna() & text.notna()).any():
        raise DataError(
            f"Cannot read the time {_first(text, unread)}. {GIVE_FORMAT}, or ignore= this one."
        )
    doubt = "may have the day or the month first, and the order of the answers depends on it"
    return [(times, "")] + [
        (other, f"The date {_first(text, text.notna() & (times != other))} {doubt}. {GIVE_FORMAT}.")
        for other in others
    ]


def may_be_durations(column: pd.Series) -> bool:
    """Whether most cells could be the time that one answer took, such as 41 or 0:41."""
    cells = [str(cell) for cell in column.iloc[:: 1 + len(column) // 200].dropna() if cell != ""]
    numbers = np.array([as_number(cell) for cell in cells], float)
    short = np.sum(numbers < LONGEST_DURATION) + sum(map(bool, map(STOPWATCH.fullmatch, cells)))
    return bool(2 * short > len(cells))


def look_like_durations(times: pd.Series, student: np.ndarray) -> bool:
    """Whether small times go up and down, and are like a stopwatch's or have a long upper tail.

    Most answers are quick and a few slow, whereas a clock's readings are spread out evenly.
    """
    if times.dtype.kind in "iuf" and not (times.count() >= 10 and times.skew() > 0.75):
        return False
    steps = times.rank().groupby(student).diff()
    return bool((steps > 0).any() and (steps < 0).any())


def _readings(text: pd.Series) -> list[pd.Series]:
    if _has_thousands(text):
        text = text.str.replace(r"\D", "", regex=True)
    for kind in (pa.int64(), pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            pa.array(text[:20]).cast(kind)  # a cast that fails is slow, so try a few rows first
            return [pd.Series(pa.array(text).cast(kind).to_numpy(False), text.index)]
    if (numbers := as_numbers(text.fillna(""))).dtype.kind != "O":
        return [numbers]
    text = _without_zone_names(text)
    return [_dates(text, dayfirst) for dayfirst in _day_first(text)]


def _dates(text: pd.Series, dayfirst: bool) -> pd.Series:
    """Parsing by a format is far quicker, but pandas finds none for some times, such as 1 PM."""
    samples = text.dropna().iloc[:: max(text.count() // 50, 1)]
    with warnings.catch_warnings(action="ignore"):  # that 13/01 cannot be month first
        formats = filter(None, (guess_datetime_format(one, dayfirst) for one in samples))
        times = _parse(text, next(formats, "mixed"), dayfirst)
    return times if times.count() == text.count() else _parse(text, "mixed", dayfirst)


def _parse(text: pd.Series, spelling: str, dayfirst: bool = False) -> pd.Series:
    try:
        times = pd.to_datetime(text, format=spelling, dayfirst=dayfirst, utc=True, errors="coerce")
    except ValueError as error:
        raise DataError(f"Cannot read the times as {spelling!r}: {error}.") from error
    return times.dt.tz_localize(None)


def _has_thousands(text: pd.Series) -> bool:
    """Whether the cells count like 999 and 1,000. With a dot, 1.125 may be a fraction."""
    if not all(part.dropna().str.fullmatch(THOUSANDS).all() for part in (text[:20], text)):
        return False
    return text.str.len().eq(3).any() or not text.str.contains(".", regex=False).any()


def _without_zone_names(text: pd.Series) -> pd.Series:
    """One zone for all rows changes no order. Several become their offsets."""
    bare = text.str.replace(ZONE, "", regex=True)
    if bare.equals(text) or (zones := text.str.extract(ZONE)[0]).nunique() == 1:
        return bare
    offsets = zones.map({name: f" {hours:+03}00" for name, hours in OFFSETS.items()})
    return (bare + offsets.astype("str")).fillna(text)


def _day_first(text: pd.Series) -> list[bool]:
    """Whether the day may come before the month, after it, or either: 13 is no month."""
    above_12 = r"(1[3-9]|[23]\d)[/.-]"
    if text.str.match(rf"{above_12}\d\d?[/.-]|\d\d?\.\d\d?\.\d").any():
        return [True]
    if text.str.match(rf"\d\d?[/-]{above_12}").any() or not text.str.match(r"\d\d?[/-]\d").any():
        return [False]
    return [True, False]


def _first(text: pd.Series, where: pd.Series) -> str:
    return f"{text.iloc[where.argmax()]!r} in row {text.index[where.argmax()]}"
