"""From what a cell holds to right or wrong, to points, or to no answer."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import ABSENT, NOT_AVAILABLE, NUMBER, TEXT, as_number, as_text
from irtlib.reading.options import Options, for_each
from irtlib.reading.source import Coded, Source

GIVEN, NOT_PRESENTED, EMPTY, UNKNOWN = 0, 1, 2, 3
# By the share of cells that are filled, an empty one may be a skip, or is surely by design.
NEARLY_FULL, SPARSE = 0.6, 0.4
NO_COLUMNS = pd.DataFrame()


class Marks(NamedTuple):
    """For each cell: 1 or 0, or its points; its state; and with a key, the option chosen."""

    values: np.ndarray
    state: np.ndarray
    choices: Coded | None = None

    def take(self, rows: np.ndarray) -> "Marks":
        choices = self.choices and (self.choices[0][rows], self.choices[1])
        return Marks(self.values[rows], self.state[rows], choices)


def mark(
    table: Source, options: Options, cells: Coded, question: np.ndarray, question_ids: pd.Index
) -> Marks:
    """Mark the cells. `question` holds positions in `question_ids`, and broadcasts against them."""
    codes, distinct = cells
    if distinct is None and options.key is None and not (options.missing or options.wrong):
        marks = _mark_numbers(codes, options)
    else:
        if distinct is None:
            flat, distinct = pd.factorize(codes.ravel())
            codes = flat.reshape(codes.shape)
        texts = [*map(_spell, distinct), "NA"]  # NaN has the code -1
        declared = dict.fromkeys(
            map(_spell, [*NOT_AVAILABLE, *ABSENT, *options.missing]), NOT_PRESENTED
        )
        declared |= {"": EMPTY} | dict.fromkeys(map(_spell, options.wrong), GIVEN)
        if options.key is None:
            numbers = [0 if text in declared else as_number(text) for text in texts]
            values, state, _ = _mark_numbers(
                np.array([np.inf if x is None else x for x in numbers], float), options
            )
            values = values[codes]
        else:
            values, state = _mark_choices(
                options.key, codes, texts, question, question_ids, declared
            )
            table.notes.append("The answers were scored by the key.")
        state = np.array([*map(declared.get, texts, state)], np.int8)[codes]
        marks = Marks(values, state, None if options.key is None else (codes, texts))
    if marks.state.max(initial=0) == UNKNOWN:
        shown = codes if distinct is None else np.append(np.asarray(distinct, object), "NA")[codes]
        raise _unknown_values(table, options, shown, marks, question, question_ids)
    return marks


def _mark_numbers(numbers: np.ndarray, options: Options) -> Marks:
    if options.has_points:
        values, known = numbers.astype(float), np.isfinite(numbers)
        if options.pass_mark is None:
            known &= numbers >= 0
    else:
        values = (numbers == 1).view(np.int8)
        known = values.view(bool) | (numbers == 0)
    if known.all():
        return Marks(values, np.zeros(numbers.shape, np.int8))
    state = ~known * np.int8(UNKNOWN) - np.isnan(numbers) * np.int8(UNKNOWN - NOT_PRESENTED)
    return Marks(np.nan_to_num(values, copy=False), state)


def _mark_choices(
    key: Any,
    codes: np.ndarray,
    texts: list[str],
    question: np.ndarray,
    question_ids: pd.Index,
    declared: dict,
) -> tuple[np.ndarray, Any]:
    """Whether each cell is right, and the state of each text."""
    key = for_each(key, question_ids, "key")
    if lacking := [
        name for name, one in zip(question_ids, key, strict=True) if pd.isna(one) or one == ""
    ]:
        raise DataError(
            f"The key lacks {some(lacking)}. If a column is not a question, name it in ignore=."
        )
    accepted = [{*map(_spell, as_text(one).split("|"))} for one in key]
    merged, spellings = pd.factorize(np.array(texts, object))
    position = {spelling: code for code, spelling in enumerate(spellings)}
    right_pairs = [
        j * len(texts) + position[one]
        for j, some_of in enumerate(accepted)
        for one in some_of
        if one in position
    ]
    right = np.isin(question.astype(np.int64) * len(texts) + merged[codes], right_pairs)
    if not right.any() and right.size > 20:
        raise DataError(
            f"No answer matches the key. The key holds {some(dict.fromkeys(key))}, "
            f"and the answers {some(spellings)}."
        )
    options = set().union(*accepted)
    for word in options & {*map(_spell, ABSENT)}:
        del declared[word]
    if all(len(option) == 1 and option.isdigit() for option in options):
        return right.view(np.int8), [UNKNOWN if text[:3].isalpha() else GIVEN for text in texts]
    if not all(len(option) == 1 and option.isalpha() for option in options):
        return right.view(np.int8), [GIVEN] * len(texts)
    # Among letters, "AC" is a double mark, but a 9, a * or a word is a code and not a distractor.
    letters = options | {*"ABCDE"} | {text for text in texts if len(text) == 1}
    chosen = [{*filter(str.isalpha, text)} for text in texts]
    return right.view(np.int8), [GIVEN if one and one <= letters else UNKNOWN for one in chosen]


def settle_empty_cells(table: Source, options: Options, marks: Marks, student: np.ndarray) -> None:
    """Make each EMPTY cell wrong or not presented, or ask which is meant."""
    if not np.count_nonzero(marks.state):
        return
    student, given, empty = (
        np.broadcast_to(student, marks.state.shape),
        marks.state == GIVEN,
        marks.state == EMPTY,
    )
    # Where only right answers were ticked, nothing tells an empty row from one that is all wrong.
    only_ticks = options.key is None and given.any() and bool((marks.values == given).all())
    if only_ticks and not table.is_text and given.ndim == 2 and len(given) >= 5:
        empty = ~given  # pandas has read the empty cells as NaN
    if not empty.any():
        return
    marks.state[empty] = NOT_PRESENTED
    answers = np.bincount(student[given], minlength=student.max() + 1)
    if (absent := np.count_nonzero(answers == 0)) and not only_ticks:
        empty &= (answers > 0)[student]
        table.notes.append(f"Students with no answers are kept, as absent: {absent:,}.")
    if not (count := np.count_nonzero(empty)):
        return
    full = answers.sum() / (answers.sum() + count)
    if options.blank is None and (full > NEARLY_FULL or only_ticks):
        raise DataError(
            f"{count:,} {'cell is' if count == 1 else 'cells are'} empty in {table.label}, which "
            f"{'holds no wrong answer' if only_ticks else 'is otherwise nearly full'}; the first "
            f"is in row {table.rows[np.argwhere(empty)[0, 0]]}. Do they count as wrong, or were "
            "those questions not presented? It changes the scores, so say which: "
            'blank="wrong" or blank="not_presented".'
        )
    if options.blank == "wrong":
        marks.state[empty] = GIVEN
    meaning = "wrong" if options.blank == "wrong" else "not presented"
    table.notes.append(f"Empty cells count as {meaning}: {count:,} of them.")
    if options.blank is None and full > SPARSE:
        warn(f'{table.notes[-1]} If those questions were skipped, give blank="wrong".')
    if options.blank == "wrong" and only_ticks and absent:
        warn(f"Empty rows count as all wrong: {absent:,} of them. Write NA for an absent student.")


def other_columns(columns: dict[str, Any], marks: Marks, given: Any) -> pd.DataFrame:
    """The ``extra`` of a Responses. Most have none, and copying no columns beats building them."""
    if marks.choices:
        codes, texts = marks.choices
        columns["choice"] = pd.array(texts, TEXT).take(codes.ravel()[given])
    return pd.DataFrame(columns) if columns else NO_COLUMNS.copy(deep=False)


def _spell(value: object) -> str:
    """One spelling for values that are the same answer: b and B, or 2 and 2.0."""
    text = as_text(value).strip()
    return as_text(as_number(text)) if NUMBER.fullmatch(text) else text.upper()


def _unknown_values(
    table: Source,
    options: Options,
    cells: np.ndarray,
    marks: Marks,
    question: np.ndarray,
    question_ids: pd.Index,
) -> DataError:
    unknown = marks.state == UNKNOWN
    counts = pd.Series(cells[unknown]).value_counts()
    listed = [f"{as_text(value)[:30]!r} (count {n:,})" for value, n in counts.head(8).items()]
    more = f" and {len(counts) - 8:,} more" if len(counts) > 8 else ""
    where = question_ids[pd.unique(np.broadcast_to(question, unknown.shape)[unknown])]
    expected = "points, from 0 up" if options.has_points else "right (1) or wrong (0)"
    message = (
        f"Answers must be {expected if options.key is None else 'options like those of the key'}, "
        f"but {table.label} holds {', '.join(listed)}{more}. The first is in row "
        f"{table.rows[np.argwhere(unknown)[0, 0]]}; the questions are {some(where)}. Declare a "
        "code for a missing answer with missing=, or for a wrong one with wrong=; score chosen "
        "options with key=; read points with points=True; cut points, or labels 1 and 2, "
        "with pass_mark=."
    )
    if unknown.ndim == 2:
        message += (
            " Leave out a column or a row that holds no answers with ignore=. If each row is one "
            f"answer, name its columns with student=, question= and correct=. {table.listing()}"
        )
    return DataError(message)
