"""From what a cell holds to right or wrong, to points, or to no answer."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import ABSENT, NOT_AVAILABLE, NUMBER, TEXT, as_number, as_text
from irtlib.reading.columns import IF_LONG
from irtlib.reading.ids import Layout
from irtlib.reading.options import Options, for_each
from irtlib.reading.source import Source

GIVEN, NOT_PRESENTED, EMPTY, REPEATED, UNKNOWN = range(5)
# By the share of cells that are filled, an empty one may be a skip, or is surely by design.
NEARLY_FULL, SPARSE = 0.6, 0.4


class Marks(NamedTuple):
    """For each cell: 1 or 0, or its points; its state; and with a key, the option chosen."""

    values: np.ndarray
    state: np.ndarray
    choices: Any = None  # row after row


def mark(table: Source, options: Options, layout: Layout) -> Marks:
    is_plain = options.key is None and not options.missing and not options.wrong
    codes, distinct = table.block(layout.columns, keep_numbers=is_plain)
    if distinct is None:
        marks = _mark_numbers(codes, options)
    else:
        marks = _mark_texts(codes, [*map(_spell, distinct), "NA"], options, layout)  # NaN is -1
    if options.key is not None:
        table.notes.append("The answers were scored by the key.")
    if np.count_nonzero(marks.state) and marks.state.max() == UNKNOWN:
        cells = codes if distinct is None else np.asarray(distinct, object)[codes]
        raise _unknown_values(table, options, layout, cells, marks.state == UNKNOWN)
    return marks


def _mark_numbers(numbers: np.ndarray, options: Options) -> Marks:
    if options.has_points:
        values = np.nan_to_num(numbers.astype(float), copy=False)
        unknown = ~np.isfinite(numbers) | ((numbers < 0) & (options.pass_mark is None))
    else:
        values, unknown = (numbers == 1).view(np.int8), numbers != 0
        unknown ^= values.view(bool)
    state = unknown.view(np.int8)  # GIVEN is 0
    if np.count_nonzero(state):
        state *= np.where(np.isnan(numbers), np.int8(NOT_PRESENTED), np.int8(UNKNOWN))
    return Marks(values, state)


def _mark_texts(codes: np.ndarray, texts: list[str], options: Options, layout: Layout) -> Marks:
    """Mark each distinct text once. What the user declared wins over what a text spells."""
    key = [] if options.key is None else _right_options(options.key, layout.question_ids)
    absent = set(map(_spell, ABSENT)).difference(*key)
    declared = {_spell(text): NOT_PRESENTED for text in (*NOT_AVAILABLE, *absent, *options.missing)}
    declared |= {"": EMPTY} | {_spell(text): GIVEN for text in options.wrong}
    if key:
        values = _match_key(key, codes, texts, layout.question)
        states = np.where(_are_options(texts, set().union(*key)), GIVEN, UNKNOWN)
    else:
        numbers = [0 if text in declared else as_number(text) for text in texts]
        spelled = np.array([np.inf if number is None else number for number in numbers], float)
        values, states, _ = _mark_numbers(spelled, options)
        values = values[codes]
    states = np.array(list(map(declared.get, texts, states)), np.int8)
    return Marks(values, states[codes], pd.array(texts, TEXT).take(codes.ravel()) if key else None)


def _right_options(key: Any, question_ids: pd.Index) -> list[set[str]]:
    each = pd.Series(for_each(key, question_ids, "key"), question_ids, object)
    if len(lacking := question_ids[each.isna() | (each == "")]):
        raise DataError(
            f"The key lacks {some(lacking)}. If a column is not a question, name it in ignore=."
        )
    return [set(map(_spell, as_text(one).split("|"))) for one in each]


def _match_key(key: list[set], codes: np.ndarray, texts: list, question: np.ndarray) -> np.ndarray:
    """Whether each cell is right. A pair of a question and an option is coded as one number."""
    options = {one: code for code, one in enumerate(sorted(set().union(*key)), start=1)}
    width = np.int64(len(options) + 1)
    right_pairs = [j * width + options[one] for j, each in enumerate(key) for one in each]
    chosen = np.array([options.get(text, 0) for text in texts])[codes]
    right = np.isin(question * width + chosen, right_pairs)
    if not right.any() and right.size > 20:
        held = f"The key holds {some(options)}, and the answers {some(dict.fromkeys(texts))}."
        raise DataError(f"No answer matches the key. {held}")
    return right.view(np.int8)


def _are_options(texts: list[str], key_options: set[str]) -> list[bool]:
    """Among letters, "AC" is a double mark, but a 9, a * or a word is a code and no distractor."""
    if all(len(option) == 1 and option.isdigit() for option in key_options):
        return [not text[:3].isalpha() for text in texts]
    if all(len(option) == 1 and option.isalpha() for option in key_options):
        letters = key_options | set("ABCDE") | {text for text in texts if len(text) == 1}
        return [set() < set(filter(str.isalpha, text)) <= letters for text in texts]
    return [True] * len(texts)


def settle_empty_cells(table: Source, options: Options, layout: Layout, marks: Marks) -> None:
    """Make EMPTY cells GIVEN if they count as wrong. Those of an absent student never do."""
    if not np.count_nonzero(marks.state):
        return
    given, empty = marks.state == GIVEN, marks.state == EMPTY
    # Where only right answers were ticked, nothing tells an empty row from one that is all wrong.
    only_ticks = options.key is None and given.any() and not (given & (marks.values != 1)).any()
    if only_ticks and not table.is_text and not layout.is_long and len(given) >= 5:
        empty |= marks.state == NOT_PRESENTED  # pandas has read the empty cells as NaN
    if not empty.any():
        return
    is_present = np.bincount(layout.student, given.any(1)) > 0
    if (absent := np.count_nonzero(~is_present)) and not only_ticks:
        empty &= is_present[layout.student, None]
        table.notes.append(f"Students with no answers are kept, as absent: {absent:,}.")
    if empty.any() and _are_wrong(table, options, given, empty, only_ticks):
        marks.state[empty] = GIVEN
        if absent and only_ticks:
            count = f"{absent:,} of them"
            warn(f"Empty rows count as all wrong: {count}. Write NA for an absent student.")


def _are_wrong(table: Source, options: Options, given: Any, empty: Any, only_ticks: bool) -> bool:
    """Whether empty cells count as wrong. Ask, unless they are so many as to be by design."""
    count = np.count_nonzero(empty)
    full = 1 - count / (np.count_nonzero(given) + count)
    if options.blank is None and (full > NEARLY_FULL or only_ticks):
        raise DataError(
            f"{count:,} {'cell is' if count == 1 else 'cells are'} empty in {table.label}, which "
            f"{'holds no wrong answer' if only_ticks else 'is otherwise nearly full'}; the first "
            f"is in row {table.rows[empty.any(1).argmax()]}. Do they count as wrong, or were "
            "those questions not presented? It changes the scores, so say which: "
            'blank="wrong" or blank="not_presented".'
        )
    meaning = "wrong" if options.blank == "wrong" else "not presented"
    table.notes.append(f"Empty cells count as {meaning}: {count:,} of them.")
    if options.blank is None and full > SPARSE:
        warn(f'{table.notes[-1]} If those questions were skipped, give blank="wrong".')
    return options.blank == "wrong"


def _spell(value: object) -> str:
    """One spelling for values that are the same answer: b and B, or 2 and 2.0."""
    text = as_text(value).strip()
    return as_text(as_number(text)) if NUMBER.fullmatch(text) else text.upper()


def _unknown_values(
    table: Source, options: Options, layout: Layout, cells: np.ndarray, unknown: np.ndarray
) -> DataError:
    counts = pd.Series(cells[unknown]).value_counts()
    listed = [f"{as_text(value)[:30]!r} (count {n:,})" for value, n in counts.head(8).items()]
    more = f" and {len(counts) - 8:,} more" if len(counts) > 8 else ""
    where = layout.question_ids[pd.unique(np.broadcast_to(layout.question, unknown.shape)[unknown])]
    expected = "points, from 0 up" if options.has_points else "right (1) or wrong (0)"
    if_wide = f" Leave out a column or a row that holds no answers with ignore=. {IF_LONG} "
    return DataError(
        f"Answers must be {expected if options.key is None else 'options like those of the key'}, "
        f"but {table.label} holds {', '.join(listed)}{more}. The first is in row "
        f"{table.rows[unknown.any(1).argmax()]}; the questions are {some(where)}. Declare a "
        "code for a missing answer with missing=, or for a wrong one with wrong=; score chosen "
        "options with key=; read points with points=True; cut points, or labels 1 and 2, "
        f"with pass_mark=.{'' if layout.is_long else if_wide + table.listing()}"
    )
