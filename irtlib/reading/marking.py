"""From what a cell holds to right, wrong or not presented."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.core.responses import Responses
from irtlib.reading.cells import NOT_AVAILABLE, NUMBER, TEXT, as_number, as_text
from irtlib.reading.source import Source

WRONG, RIGHT, NOT_PRESENTED, EMPTY, UNKNOWN = 0, 1, -1, -2, -3
# By the share of cells that are filled, an empty one may be a skip, or is surely by design.
NEARLY_FULL, SPARSE = 0.6, 0.4
BLANK_CHOICES = ("wrong", "not_presented")


@dataclass
class Marking:
    """The options of :func:`irtlib.read_responses` that say what a value means."""

    key: Any
    pass_mark: Any
    missing: Any
    wrong: Any
    blank: str | None
    points: Any = None

    def __post_init__(self) -> None:
        if self.blank not in (None, *BLANK_CHOICES):
            raise DataError(f"blank= must be one of {some(BLANK_CHOICES)}, not {self.blank!r}.")
        if self.key is not None and self.pass_mark is not None:
            raise DataError("Give key= for chosen options or pass_mark= for points, not both.")

    def mark(
        self, table: Source, values: Any, question: np.ndarray, question_ids: pd.Index
    ) -> tuple[np.ndarray, Any]:
        """A mark for each of `values` (a column, or a 2-D array), and the options chosen.

        `question` holds each value's position in `question_ids`, and broadcasts against `values`.
        """
        declared = _spellings(self.missing, NOT_PRESENTED) | _spellings(self.wrong, WRONG)
        numeric = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
        choice = None
        if numeric and self.key is None and not declared:
            marks = self._mark_numbers(np.asarray(values), question, question_ids)
        else:
            codes, spellings = _distinct(values)
            if self.key is not None:
                marks = self._mark_choices(codes, spellings, question, question_ids)
                choice = pd.array(spellings, TEXT).take(codes.ravel())
            else:
                read = map(as_number, spellings)
                numbers = np.array([np.inf if number is None else number for number in read])
                if self.pass_mark is None and self.points is None:
                    marks = self._mark_numbers(numbers, question, question_ids)[codes]
                else:
                    marks = self._mark_numbers(numbers[codes], question, question_ids)
            declared = {"": EMPTY} | _spellings(NOT_AVAILABLE, NOT_PRESENTED) | declared
            fixed = np.array([declared.get(text, UNKNOWN) for text in spellings], np.int8)[codes]
            marks = np.where(fixed == UNKNOWN, marks, fixed)
        if marks.min(initial=0) == UNKNOWN:
            raise _unknown_values(table, values, marks, question, question_ids)
        if self.key is not None:
            table.notes.append("The answers were scored by the key.")
        if self.pass_mark is not None:
            table.notes.append("An answer counts as right if it reaches the pass mark.")
        return marks, choice

    def _mark_numbers(
        self, numbers: np.ndarray, question: np.ndarray, question_ids: pd.Index
    ) -> np.ndarray:
        if self.pass_mark is None and self.points is not None:
            known = (numbers >= 0) & (numbers < np.inf)
            known &= ~(numbers > self._maxima(question_ids)[question])
            return np.where(known, numbers, np.where(np.isnan(numbers), -1.0, UNKNOWN))
        if self.pass_mark is None:
            right = numbers == 1
            known = right | (numbers == 0)
        else:
            right = numbers >= self._pass_marks(question_ids)[question]
            known = np.isfinite(numbers)
        marks = right.view(np.int8)
        if not known.all():
            marks = marks + ~known * np.int8(UNKNOWN)
            marks += np.isnan(numbers) * np.int8(NOT_PRESENTED - UNKNOWN)
        return marks

    def _maxima(self, question_ids: pd.Index) -> np.ndarray:
        given = np.nan if self.points is True else self.points
        if np.isscalar(given) and (number := as_number(given)) is not None:
            return np.full(len(question_ids), number)
        return np.array([*map(as_number, _per_question(given, question_ids, "points"))], float)

    def state_points(self, read: Responses) -> Responses:
        """The responses with each question's maximum, or its pass mark."""
        if self.pass_mark is not None:
            return replace(read, pass_mark=self._pass_marks(read.question_ids))
        if self.points is None or self.key is not None:
            return read
        highest = np.zeros(len(read.question_ids))
        np.maximum.at(highest, read.question, read.correct)
        out_of = np.fmax(self._maxima(read.question_ids), highest)
        read = replace(read, out_of=np.where(out_of > 0, out_of, 1))
        plain = out_of.max() <= 1 and np.isin(read.correct, (0, 1)).all()
        return read.right_or_wrong() if plain else read

    def _pass_marks(self, question_ids: pd.Index) -> np.ndarray:
        given = self.pass_mark
        if np.isscalar(given) and as_number(given) is not None:
            given = [given] * len(question_ids)
        marks = np.array([*map(as_number, _per_question(given, question_ids, "pass_mark"))], float)
        if not np.isfinite(marks).all():
            raise DataError(f"No pass mark for {some(question_ids[~np.isfinite(marks)])}.")
        return marks

    def _mark_choices(
        self, codes: np.ndarray, spellings: list[str], question: np.ndarray, question_ids: pd.Index
    ) -> np.ndarray:
        key = _per_question(self.key, question_ids, "key")
        accepted = [[_spell(option) for option in as_text(one).split("|")] for one in key]
        position = {spelling: code for code, spelling in enumerate(spellings)}
        right_pairs = [
            j * len(spellings) + position[option]
            for j, options in enumerate(accepted)
            for option in options
            if option in position
        ]
        right = np.isin(question.astype(np.int64) * len(spellings) + codes, right_pairs)
        if not right.any() and right.size > 20:
            raise DataError(
                f"No answer matches the key. The key holds {some(dict.fromkeys(key))}, "
                f"and the answers {some(spellings)}."
            )
        marks = right.view(np.int8)
        if all(len(option) == 1 and option.isalpha() for one in accepted for option in one):
            # Among letters, a 9 or a * is a code and not a distractor.
            marks[np.array([not any(map(str.isalpha, text)) for text in spellings])[codes]] = (
                UNKNOWN
            )
        return marks

    def settle_empty_cells(self, table: Source, marks: np.ndarray, student: np.ndarray) -> None:
        """Turn each EMPTY in `marks` into WRONG or NOT_PRESENTED, or ask which is meant."""
        if marks.min(initial=0) != EMPTY:
            return
        student = np.broadcast_to(student, marks.shape)
        answers = np.bincount(student[marks >= 0], minlength=student.max() + 1)
        empty = marks == EMPTY
        marks[empty] = NOT_PRESENTED
        empty &= (answers > 0)[student]  # a student who left everything empty was absent
        if absent := np.count_nonzero(answers == 0):
            table.notes.append(f"Students with no answers are kept, as absent: {absent:,}.")
        if not (count := np.count_nonzero(empty)):
            return
        full = answers.sum() / (answers.sum() + count)
        if self.blank is None and full > NEARLY_FULL:
            first = table.frame.index[np.argwhere(empty)[0, 0]]
            raise DataError(
                f"{count:,} {'cell is' if count == 1 else 'cells are'} empty in {table.label}, "
                f"which is otherwise nearly full; the first is in row {first}. Were those "
                "questions skipped, or not presented? It changes the scores, so say which: "
                'blank="wrong" or blank="not_presented".'
            )
        if self.blank == "wrong":
            marks[empty] = WRONG
        meaning = "wrong" if self.blank == "wrong" else "not presented"
        table.notes.append(f"Empty cells count as {meaning}: {count:,} of them.")
        if self.blank is None and full > SPARSE:
            warn(f'{table.notes[-1]} If those questions were skipped, give blank="wrong".')


def _spell(value: object) -> str:
    """One spelling for values that are the same answer: b and B, or 2 and 2.0."""
    text = as_text(value).strip()
    return as_text(as_number(text)) if NUMBER.fullmatch(text) else text.upper()


def _spellings(values: Any, mark: int) -> dict[str, int]:
    listed = [] if values is None else [values] if np.isscalar(values) else values
    return {_spell(value): mark for value in listed}


def _distinct(values: Any) -> tuple[np.ndarray, list[str]]:
    """Each value's position in a list of distinct spellings."""
    codes, distinct = pd.factorize(values.ravel() if isinstance(values, np.ndarray) else values)
    spelled = np.array([*map(_spell, distinct), "NA"], object)  # NaN has the code -1
    merged, spellings = pd.factorize(spelled)
    return merged.astype(np.int32)[codes].reshape(values.shape), spellings.tolist()


def _per_question(given: Any, question_ids: pd.Index, option: str) -> list[Any]:
    """One value for each question, from a file, a table, a mapping or a list in order."""
    if isinstance(given, str) and not re.search(r"\.[A-Za-z]+$", given):
        given = given.split(",") if "," in given else list(given.replace(" ", ""))
    elif np.isscalar(given) and not isinstance(given, str):
        given = [given] * len(question_ids)
    if isinstance(given, list | tuple | np.ndarray):
        if len(given) != len(question_ids):
            raise DataError(
                f"The {option} has {len(given)} entries for {len(question_ids)} questions: "
                f"{some(question_ids, 30)}."
            )
        values = pd.Series(list(given), question_ids, object)
    else:
        values = _by_question(given, option).reindex(question_ids)
    if (absent := values.isna() | values.isin([""])).any():
        raise DataError(
            f"The {option} lacks {some(question_ids[absent])}. If a column is not a question, "
            "name it in ignore=."
        )
    return values.tolist()


def _by_question(given: Any, option: str) -> pd.Series:
    """The values of a mapping, of a column beside the ids, or of one row beneath them."""
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["question_id", option], dtype=object)
    table = Source(given, ["question_id"])
    ids, values = table.find("question_id"), table.find(option)
    if ids is None and len(table.frame) == 1:
        ids, values = 0, 1
        row = {"question_id": table.names, option: table.frame.iloc[0].tolist()}
        table = Source(pd.DataFrame(row), [])
    elif len(table.names) == 2:
        ids = ids or 0
        values = 1 - ids
    if ids is None or values is None:
        raise DataError(f"Expected the columns question_id and {option}. {table.listing()}")
    return table.column(values).set_axis(table.distinct_ids(table.column(ids), "question_id"))


def _unknown_values(
    table: Source, values: Any, marks: np.ndarray, question: np.ndarray, question_ids: pd.Index
) -> DataError:
    unknown = marks == UNKNOWN
    counts = pd.Series(np.asarray(values)[unknown]).value_counts()
    listed = [f"{as_text(value)[:30]!r} (count {n:,})" for value, n in counts.head(8).items()]
    more = f" and {len(counts) - 8:,} more" if len(counts) > 8 else ""
    where = question_ids[pd.unique(np.broadcast_to(question, marks.shape)[unknown])]
    message = (
        f"Answers must be right (1) or wrong (0). Of the cells of {table.label}, "
        f"{np.sum(marks == RIGHT):,} are right and {np.sum(marks == WRONG):,} wrong, but it also "
        f"holds {', '.join(listed)}{more}. The first is in row "
        f"{table.frame.index[np.argwhere(unknown)[0, 0]]}; the questions are {some(where)}. "
        "Declare a code for a missing answer with missing=, or for a wrong one with wrong=; score "
        "chosen options by an answer key with key=; read points with points=; cut points, or "
        "labels 1 and 2, with pass_mark=."
    )
    if marks.ndim == 2:
        message += (
            " Leave out a column that is not a question with ignore=. If each row is one answer, "
            f"name its columns with student=, question= and correct=. {table.listing()}"
        )
    return DataError(message)
