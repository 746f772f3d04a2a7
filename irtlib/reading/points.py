"""Points: what each question is out of, and cutting them to right or wrong at a pass mark."""

from dataclasses import replace
from typing import Any

import numpy as np

from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.reading.cells import as_number
from irtlib.reading.options import Options, for_each

MISSING_CODES = (9, 77, 88, 98, 99, 999, 9999)  # what surveys write for no answer


def apply_points(read: Responses, options: Options) -> Responses:
    """Give responses their maxima. On entry, ``out_of`` is None or NaN where nothing states one."""
    if options.points is None and options.pass_mark is None:
        return read
    stated = _numbers(options.points, read, "points")
    if len(worthless := read.question_ids[stated <= 0]):
        raise DataError(f"points= must be above 0, but is not for {some(worthless)}.")
    if read.out_of is not None:
        stated = np.where(np.isnan(stated) & (read.out_of > 0), read.out_of, stated)
    if options.key is not None:  # a right answer earns the maximum
        read = replace(read, correct=read.correct * np.nan_to_num(stated, nan=1)[read.question])
    highest = _highest(read, read.correct)
    _check_within_maxima(read, stated[read.question])
    if options.points is not None:
        _check_no_codes(read, np.isnan(stated) & np.isin(highest, MISSING_CODES), highest)
    out_of = np.where(np.isnan(stated), np.where(highest > 0, highest, 1), stated)
    if options.pass_mark is not None:
        return _cut(read, options, stated, out_of)
    if (out_of == 1).all() and ((read.correct == 0) | (read.correct == 1)).all():
        return replace(read, correct=read.correct.astype(np.int8), out_of=None)
    return replace(read, correct=read.correct.astype(float, copy=False), out_of=out_of)


def _cut(read: Responses, options: Options, stated: np.ndarray, out_of: np.ndarray) -> Responses:
    pass_mark = _numbers(options.pass_mark, read, "pass_mark")
    full = out_of if options.points is not None else np.nan_to_num(stated, nan=1)
    partial = _highest(read, (read.correct != 0) & (read.correct != full[read.question])) > 0
    if (lacking := np.isnan(pass_mark) & partial).any():
        raise DataError(f"pass_mark= lacks {some(read.question_ids[lacking])}, which need one.")
    pass_mark = np.where(np.isnan(pass_mark), full, pass_mark)
    unreached = pass_mark > stated
    # One mark for all may not suit every question. One student, or labels 1 and 2, cannot show it.
    is_labels = np.isin(read.correct, (1, 2)).all()
    if np.isscalar(options.pass_mark) and len(read.student_ids) > 1 and not is_labels:
        unreached |= (pass_mark > out_of) & np.isnan(stated)
    if unreached.any():
        raise DataError(
            f"Nobody reaches the pass mark on {some(read.question_ids[unreached])}, which may be "
            "out of less. Give pass_mark= by question, for those that need one, or state the "
            "maxima with points=."
        )
    right = (read.correct >= pass_mark[read.question]).view(np.int8)
    uncut = replace(read, correct=read.correct.astype(float, copy=False), out_of=out_of)
    notes = (*read.notes, "An answer counts as right if it reaches the pass mark.")
    return replace(read, correct=right, notes=notes, out_of=None, pass_mark=pass_mark, uncut=uncut)


def _check_within_maxima(read: Responses, maxima: np.ndarray) -> None:
    too_high = np.flatnonzero(read.correct > maxima)
    if len(too_high):
        first = too_high[0]
        raise DataError(
            f"The student {read.student_ids[read.student[first]]!r} has {read.correct[first]:g} "
            f"points on {read.question_ids[read.question[first]]!r}, which is out of "
            f"{maxima[first]:g} (such answers: {len(too_high):,}). Declare a code for no answer "
            "with missing=, or give the true maximum with points=."
        )


def _check_no_codes(read: Responses, suspect: np.ndarray, highest: np.ndarray) -> None:
    """Ask about a highest score such as 9 that is over twice any other on its question."""
    if not suspect.any():
        return
    second = _highest(read, np.where(np.isin(read.correct, MISSING_CODES), 0, read.correct))
    is_scale = (highest > 9) & (second > 20)  # of a question out of 100
    if (suspect := suspect & (highest > 2 * second) & ~is_scale).any():
        raise DataError(
            f"The score {highest[suspect][0]:g} is far above the others on "
            f"{some(read.question_ids[suspect])}. If it is a code for no answer, declare it with "
            "missing=. If it is points, state the maximum with points=."
        )


def _highest(read: Responses, values: np.ndarray) -> np.ndarray:
    highest = np.zeros(len(read.question_ids))
    np.maximum.at(highest, read.question, values.astype(float, copy=False))
    return highest


def _numbers(given: Any, read: Responses, option: str) -> np.ndarray:
    values = for_each(given, read.question_ids, option)
    numbers = [as_number(str(value).strip() or "NA") for value in values]
    if None in numbers or np.isinf(np.array(numbers, float)).any():
        raise DataError(f"{option}= must hold numbers, not {some(dict.fromkeys(values))}.")
    return np.array(numbers, float)
