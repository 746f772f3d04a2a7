"""Which columns of a wide table are questions, and which one names the student.

A column is a question if the user names it, if it is one of a series such as q1, q2, ..., or if
nothing says otherwise. So a question with a stray 9 is an error, and never silently left out.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_number
from irtlib.reading.headings import ANONYMOUS, NUMBERED, role
from irtlib.reading.options import Options
from irtlib.reading.source import Source

IF_LONG = "If each row is one answer, name its columns with student=, question= and correct=."
IDENTITY = ("id", "account", "name", "first name", "last name", "counter")


class Columns(NamedTuple):
    """What the user and the headings say of each column."""

    roles: list[str]  # one of headings.ROLES, "question", "ignored", "words" or "other"
    student: list[int]  # the ids, if they are named
    listed: list[int]  # the questions, if the user or an export lists them
    series: dict[int, str]  # the numbered columns, and their stems

    def of(self, *roles: str) -> list[int]:
        return [at for at, one in enumerate(self.roles) if one in roles]


def classify(table: Source, options: Options, exported: range) -> Columns:
    student = [table.require(name) for name in options.student]
    if not student and (usual := table.find("student_id")) is not None:
        student = [usual]
    if not student and table.index_columns == 1:
        student = [0]
    named = [table.require(name) for name in (options.group, options.time) if name]
    ignored = {*student, *named, *map(table.find, options.ignore)}
    listed = [table.require(name) for name in options.answer_columns] or list(exported)
    series = {} if listed else _series(table.names, ignored)
    kept = {*listed, *series, *map(table.find, options.keep)}
    keyed = {name for given in options.per_question if isinstance(given, dict) for name in given}
    roles = []
    for at, name in enumerate(table.names):
        if at in ignored:
            roles.append("ignored")
        elif at in kept or (name in keyed and role(name) not in IDENTITY and not listed):
            roles.append("question")
        else:
            roles.append(role(name) or _role_by_cells(table, options, at))
    return Columns(roles, student, listed, series)


def find_student(table: Source, options: Options, columns: Columns, may_repeat: bool) -> list[int]:
    """A column of distinct ids. Failing that, the likeliest, whose faults will be told."""
    accounts = columns.of("account")
    accounts = [at for at in accounts if ANONYMOUS.isdisjoint(map(str.lower, table.sample(at)))]
    # Saving a table again puts a new counter before the old one, so the last is the likeliest.
    counters = [at for place, at in enumerate(columns.of("counter")) if at == place][::-1]
    likely = columns.of("id") + sorted(accounts + columns.of("name"))
    likely += [at for at in counters if _holds_words(table.sample(at))]
    for at in likely:
        if _distinct_share(table, at) == 1:
            return [at]
    for at in columns.of("id") + accounts:
        if may_repeat and (table.column(at).astype("str").fillna("") != "").all():
            return [at]
    if name := columns.of("first name")[:1] + columns.of("last name")[:1]:
        return name
    for at in columns.of("question", "other", "words")[:1]:
        if columns.roles[at] != "question" and _holds_ids(table, options, at):
            likely.append(at)
    likely += [at for at in columns.of("words") if _distinct_share(table, at) == 1]
    return [at for at in likely + counters if table.sample(at)][:1]


def find_questions(table: Source, options: Options, columns: Columns) -> list[int]:
    """The questions. A column that may or may not be one is asked about, unless a key tells."""
    if columns.listed:
        return [at for at in dict.fromkeys(columns.listed) if columns.roles[at] == "question"]
    unlike = _unlike_the_series(table, columns) or _totals(table, options, columns)
    questions = sorted(set(columns.of("question", "other")) - set(unlike))
    _check_is_wide(table, columns, len(questions) + len(columns.of("topic")))
    doubtful = unlike + _hold_answers(table, options, columns, questions)
    counts = {len(given) for given in options.per_question if isinstance(given, list)}
    for more in ([], doubtful, unlike, unlike + columns.of("topic")):
        if len(questions) + len(more) in counts:
            return sorted(questions + more)
    if doubtful and not isinstance(options.key, dict):
        raise DataError(
            f"The columns {some((table.names[at] for at in doubtful), 20)} of {table.label} "
            "hold what could be answers, but are not named like the questions. Leave them out "
            f"with ignore=, or count them as questions with keep=. {IF_LONG} {table.listing()}"
        )
    marked = [at for at in columns.of("class", "detail") if _values(table, at) == {0, 1}]
    if odd := sorted(columns.of("words") + marked + doubtful):
        names = some(table.names[at] for at in odd)
        warn(f"Left out, as unlike questions: {names}. To choose, give ignore= or keep=.")
    return questions


def _series(names: list[str], ignored: set) -> dict[int, str]:
    """The numbered columns that share their stem with another, and that stem."""
    matches = {at: NUMBERED.match(name) for at, name in enumerate(names) if at not in ignored}
    stems = {at: match[1].strip("_").lower() for at, match in matches.items() if match}
    counts = Counter(stems.values())
    return {at: stem for at, stem in stems.items() if counts[stem] > 1 and stem != "total"}


def _role_by_cells(table: Source, options: Options, position: int) -> str:
    if not table.holds_text(position):
        return "other"
    cells = table.sample(position)
    if table.is_text and not cells and (table.column(position) == "").all():
        return "detail"
    return "words" if options.key is None and _holds_words(cells) else "other"


def _unlike_the_series(table: Source, columns: Columns) -> list[int]:
    """Beside q1, q2, ..., a word is odd, and so is a column numbered in another way."""
    stems, others = set(columns.series.values()), columns.of("other")
    if len(columns.series) < len(others) and not stems & {"q", "item", "question"}:
        return []
    return [at for at in others if len(stems) == 1 or not NUMBERED.match(table.names[at])]


def _totals(table: Source, options: Options, columns: Columns) -> list[int]:
    """Among points, the sum of the other columns would pass for a question."""
    scores = columns.of("question", "other")
    is_small = min(len(scores), len(table.rows)) < 3
    if is_small or not options.has_points or "other" not in columns.roles:
        return []
    points = np.nan_to_num(table.numbers(scores))
    is_sum = np.isclose(2 * points, points.sum(1, keepdims=True)).all(0) & (points > 1).any(0)
    return [at for at in np.compress(is_sum, scores).tolist() if columns.roles[at] == "other"]


def _hold_answers(
    table: Source, options: Options, columns: Columns, questions: list[int]
) -> list[int]:
    """Columns such as "Time" that hold only what the questions hold, or lower points."""
    positions = [at for at in columns.of("topic", "name", "counter") if at or table.names[at]]
    if not positions:
        return []
    seen = {0, 1}.union(*(_values(table, at) for at in questions[:50]))
    top = max(one for one in seen if not isinstance(one, str)) if options.has_points else 0

    def is_answer(value: float | str) -> bool:
        return value in seen or (not isinstance(value, str) and value < top)

    values = {at: _values(table, at) for at in positions}
    return [at for at in positions if values[at] and all(map(is_answer, values[at]))]


def _check_is_wide(table: Source, columns: Columns, answers: int) -> None:
    """Refuse what may be a log under other names: few answers, and labels that repeat."""
    labels = [] if columns.series else columns.of("id", "account", "name", "words")
    repeating = sum(_distinct_share(table, at) < 1 for at in labels)
    too_few = answers < (2 if len(table.names) > 2 else 1)
    if "item" in columns.roles or too_few or repeating > (1 if answers >= 5 else 0):
        raise DataError(
            "Expected the columns student_id, question_id and correct, or one column for each "
            f"question. {table.listing()} {IF_LONG} If each row is one student, name the "
            "questions in answer_columns=, or the others in ignore=; chosen options need key=."
        )


def _holds_ids(table: Source, options: Options, position: int) -> bool:
    """Whether the cells are distinct, and too varied to be marks, points or options."""
    cells = table.sample(position)
    if table.holds_text(position) and _holds_words(cells):
        return _distinct_share(table, position) > 0.5
    if len(set(cells)) < len(cells) or _distinct_share(table, position) < 1:
        return False
    numbers = np.array([as_number(cell) for cell in cells], float)
    if np.isnan(numbers).any():
        return len(cells) > 5
    if options.has_points and numbers.min() <= 100 and (np.diff(numbers) < 0).any():
        return False
    return not (numbers % 1).any() and (len(cells) > 5 or numbers.min() > 9)


def _holds_words(cells: list[str]) -> bool:
    """Whether most cells are text that is neither a mark nor the letter of an option."""
    words = {text for text in set(cells) if as_number(text) is None and len(text) > 1}
    return 2 * sum(cell in words for cell in cells) > len(cells)


def _distinct_share(table: Source, position: int) -> float:
    """The distinct filled cells, as a share of the rows."""
    return np.count_nonzero(table.coded(position)[1] != "") / len(table.rows)


def _values(table: Source, position: int) -> set:
    """The numbers and words near the top of a column, but for NA."""
    numbers = {text: as_number(text) for text in set(table.sample(position))}
    words = {text.upper() for text, number in numbers.items() if number is None}
    return words | {x for x in numbers.values() if x is not None and not np.isnan(x)}
