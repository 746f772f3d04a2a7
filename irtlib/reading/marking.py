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
    if distinct is None and (options.key is not None or options.missing or options.wrong):
        flat, distinct = pd.factorize(codes.ravel())
        codes = flat.reshape(codes.shape)
    if distinct is None:
        marks = _mark_numbers(codes, options)
    else:
        texts = [*map(_spell, distinct), "NA"]  # NaN has the code -1
        marks = _mark_texts(codes, texts, options, question, question_ids)
    if marks.choices:
        table.notes.append("The answers were scored by the key.")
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
    state = np.where(np.isnan(numbers), np.int8(NOT_PRESENTED), np.int8(UNKNOWN))
    return Marks(np.nan_to_num(values, copy=False), state * ~known)  # GIVEN is 0


def _mark_texts(
    codes: np.ndarray,
    texts: list[str],
    options: Options,
    question: np.ndarray,
    question_ids: pd.Index,
) -> Marks:
    """Mark each distinct text once. What the user declared wins over what a text spells."""
    accepted = [] if options.key is None else _accepted(options.key, question_ids)
    key_options = set().union(*accepted)
    absent = set(map(_spell, ABSENT)) - key_options
    declared = {_spell(text): NOT_PRESENTED for text in (*NOT_AVAILABLE, *absent, *options.missing)}
    declared |= {"": EMPTY} | {_spell(text): GIVEN for text in options.wrong}
    if accepted:
        values = _match_key(accepted, codes, texts, question)
        states = np.where(_are_options(texts, key_options), GIVEN, UNKNOWN)
    else:
        numbers = [0 if text in declared else as_number(text) for text in texts]
        spelled = np.array([np.inf if number is None else number for number in numbers], float)
        values, states, _ = _mark_numbers(spelled, options)
        values = values[codes]
    states = np.array(list(map(declared.get, texts, states)), np.int8)
    return Marks(values, states[codes], (codes, texts) if accepted else None)


def _accepted(key: Any, question_ids: pd.Index) -> list[set[str]]:
    """The right options of each question."""
    each = pd.Series(for_each(key, question_ids, "key"), question_ids, object)
    if len(lacking := question_ids[each.isna() | (each == "")]):
        raise DataError(
            f"The key lacks {some(lacking)}. If a column is not a question, name it in ignore=."
        )
    return [set(map(_spell, as_text(one).split("|"))) for one in each]


def _match_key(
    accepted: list[set[str]], codes: np.ndarray, texts: list[str], question: np.ndarray
) -> np.ndarray:
    """Whether each cell is right. A pair of a question and an option is coded as one number."""
    options = {one: code for code, one in enumerate(sorted(set().union(*accepted)), start=1)}
    width = np.int64(len(options) + 1)
    right_pairs = [j * width + options[one] for j, each in enumerate(accepted) for one in each]
    chosen = np.array([options.get(text, 0) for text in texts])[codes]
    right = np.isin(question * width + chosen, right_pairs)
    if not right.any() and right.size > 20:
        raise DataError(
            f"No answer matches the key. The key holds {some(options)}, "
            f"and the answers {some(dict.fromkeys(texts))}."
        )
    return right.view(np.int8)


def _are_options(texts: list[str], key_options: set[str]) -> list[bool]:
    """Among letters, "AC" is a double mark, but a 9, a * or a word is a code and no distractor."""
    if all(len(option) == 1 and option.isdigit() for option in key_options):
        return [not text[:3].isalpha() for text in texts]
    if all(len(option) == 1 and option.isalpha() for option in key_options):
        letters = key_options | set("ABCDE") | {text for text in texts if len(text) == 1}
        chosen = [set(filter(str.isalpha, text)) for text in texts]
        return [bool(one) and one <= letters for one in chosen]
    return [True] * len(texts)


def find_answers(
    table: Source, options: Options, marks: Marks, student: np.ndarray
) -> slice | np.ndarray:
    """The cells that count as answers, row after row."""
    if np.count_nonzero(marks.state):
        _settle_empty_cells(table, options, marks, np.broadcast_to(student, marks.state.shape))
        return np.flatnonzero(marks.state.ravel() == GIVEN)
    return slice(None)


def _settle_empty_cells(table: Source, options: Options, marks: Marks, student: np.ndarray) -> None:
    """Make each EMPTY cell wrong or not presented, or ask which is meant."""
    given, empty = marks.state == GIVEN, marks.state == EMPTY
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
    columns = {name: cells.array[given] for name, cells in columns.items()}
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
