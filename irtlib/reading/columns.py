"""Which columns of a wide table are questions, and which one names the student.

A column is a question if the user names it, if it is one of a series such as q1, q2, ..., or if
nothing says otherwise. So a question with a stray 9 is an error, and never silently left out.
"""

from collections import Counter
from itertools import compress

import numpy as np

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_codes, as_number
from irtlib.reading.headings import ANONYMOUS, stem
from irtlib.reading.options import Options
from irtlib.reading.source import Source

IF_LONG = "If each row is one answer, name its columns with student=, question= and correct=."
IDENTITY = ("student", "id", "account", "name", "first_name", "last_name", "counter")


def classify(table: Source, options: Options) -> None:
    """Give each sure question that role, and tell the "words" from the "other" columns."""
    table.assign("ignored", [table.require(options.time)] if options.time else [])
    if not options.student:
        usual = table.find("student_id")
        table.assign("student", [0 if usual is None and table.has_index else usual])
    free = table.free()
    named = {*map(table.require, options.answer_columns), *map(table.find, options.keep)}
    if not options.answer_columns:
        stems = {at: stem(table.names[at]) for at in free}
        series = {one for one, n in Counter(stems.values()).items() if n > 1} - {None, "total"}
        keyed = {name for one in options.per_question if isinstance(one, dict) for name in one}
        named |= {at for at in free if stems[at] in series}
        named |= {at for at in free if table.names[at] in keyed and table.roles[at] not in IDENTITY}
    table.assign("question", named.intersection(free))
    for at in filter(table.holds_text, table.having("other")):
        cells = table.sample(at)
        if table.is_text and not cells and (table.column(at) == "").all():
            table.roles[at] = "detail"
        elif options.key is None and _are_words(cells):
            table.roles[at] = "words"


def find_student(table: Source, options: Options, may_repeat: bool) -> list[int]:
    """A column of distinct ids. Failing that, the likeliest, whose faults will be told."""
    if "student" in table.roles or not table.free():
        return table.having("student")
    accounts = table.having("account")
    accounts = [at for at in accounts if ANONYMOUS.isdisjoint(map(str.lower, table.sample(at)))]
    # Saving a table again puts a new counter before the old one, so the last is the likeliest.
    counters = [at for place, at in enumerate(table.having("counter")) if at == place][::-1]
    likely = table.having("id") + sorted(accounts + table.having("name"))
    likely += [at for at in counters if _are_words(table.sample(at))]
    found = [at for at in likely if _distinct_share(table, at) == 1]
    if may_repeat and not found:
        found = [at for at in table.having("id") + accounts if all(as_codes(table.column(at)))]
    if found:
        return found[:1]
    if name := table.having("first_name")[:1] + table.having("last_name")[:1]:
        return name
    first = table.having("question", "other", "words")[:1]
    likely += [at for at in first if table.roles[at] != "question" and _are_ids(table, options, at)]
    likely += [at for at in table.having("words") if _distinct_share(table, at) == 1]
    return [at for at in likely + counters if table.sample(at)][:1]


def find_questions(table: Source, options: Options) -> list[int]:
    """The questions. A column that may or may not be one is asked about, unless a key tells."""
    if options.answer_columns:
        listed = dict.fromkeys(map(table.require, options.answer_columns))
        return [at for at in listed if table.roles[at] == "question"]
    if not table.free():
        return table.having("question")
    unlike = _unlike_the_series(table) or _totals(table, options)
    questions = sorted(set(table.having("question", "other")) - set(unlike))
    _check_is_wide(table, len(questions) + len(table.having("topic")))
    doubtful = unlike + _hold_answers(table, options, questions)
    counts = {len(given) for given in options.per_question if isinstance(given, list)}
    for more in ([], doubtful, unlike, unlike + table.having("topic")):
        if len(questions) + len(more) in counts:
            return sorted(questions + more)
    if doubtful and not isinstance(options.key, dict):
        raise DataError(
            f"The columns {some((table.names[at] for at in doubtful), 20)} of {table.label} "
            "hold what could be answers, but are not named like the questions. Leave them out "
            f"with ignore=, or count them as questions with keep=. {IF_LONG} {table.listing()}"
        )
    marked = [at for at in table.having("class", "detail") if _values(table, at) == {0, 1}]
    if odd := sorted(table.having("words") + marked + doubtful):
        names = some(table.names[at] for at in odd)
        warn(f"Left out, as unlike questions: {names}. To choose, give ignore= or keep=.")
    return questions


def _unlike_the_series(table: Source) -> list[int]:
    """Beside q1, q2, ..., a word is odd, and so is a column numbered in another way."""
    if not (others := table.having("other")):
        return []
    stems = Counter(stem(table.names[at]) for at in table.having("question"))
    del stems[None]
    if stems.total() < len(others) and stems.keys().isdisjoint(["q", "item", "question"]):
        return []
    return [at for at in others if len(stems) == 1 or stem(table.names[at]) is None]


def _totals(table: Source, options: Options) -> list[int]:
    """Among points, the sum of the other columns would pass for a question."""
    scores = table.having("question", "other")
    if min(len(scores), len(table.rows)) < 3 or not (options.has_points and "other" in table.roles):
        return []
    points = np.nan_to_num(table.numbers(scores))
    is_sum = np.isclose(2 * points, points.sum(1, keepdims=True)).all(0) & (points > 1).any(0)
    return [at for at in compress(scores, is_sum) if table.roles[at] == "other"]


def _hold_answers(table: Source, options: Options, questions: list[int]) -> list[int]:
    """Columns such as "Time" that hold only what the questions hold, or lower points."""
    suspects = [at for at in table.having("topic", "name", "counter") if at or table.names[at]]
    seen = {0, 1}.union(*(_values(table, at) for at in questions[:50] if suspects))
    top = max(one for one in seen if not isinstance(one, str)) if options.has_points else 0

    def are_answers(values: set) -> bool:
        return bool(values) and all(not isinstance(x, str) and x < top for x in values - seen)

    return [at for at in suspects if are_answers(_values(table, at))]


def _check_is_wide(table: Source, answers: int) -> None:
    """Refuse what may be a log under other names: few answers, and labels that repeat."""
    labels = [] if "question" in table.roles else table.having("id", "account", "name", "words")
    repeating = sum(_distinct_share(table, at) < 1 for at in labels)
    too_few = answers < (2 if len(table.names) > 2 else 1)
    if "item" in table.roles or too_few or repeating > (1 if answers >= 5 else 0):
        raise DataError(
            "Expected the columns student_id, question_id and correct, or one column for each "
            f"question. {table.listing()} {IF_LONG} If each row is one student, name the "
            "questions in answer_columns=, or the others in ignore=; chosen options need key=."
        )


def _are_ids(table: Source, options: Options, position: int) -> bool:
    """Whether the cells are distinct, and too varied to be marks, points or options."""
    cells, share = table.sample(position), _distinct_share(table, position)
    if _are_words(cells):
        return share > 0.5
    numbers = np.array([as_number(cell) for cell in cells], float)
    is_points = options.has_points and (numbers <= 100).any() and (np.diff(numbers) < 0).any()
    if share < 1 or is_points or (numbers % 1 > 0).any():
        return False
    return len(cells) > 5 or numbers.min() > 9


def _are_words(cells: list[str]) -> bool:
    """Whether most cells are text that is neither a mark nor the letter of an option."""
    words = {text for text in set(cells) if as_number(text) is None and len(text) > 1}
    return 2 * sum(cell in words for cell in cells) > len(cells)


def _distinct_share(table: Source, position: int) -> float:
    """The distinct filled cells, as a share of the rows."""
    return np.count_nonzero(table.coded([position])[1] != "") / len(table.rows)


def _values(table: Source, position: int) -> set:
    """The numbers and words near the top of a column, but for NA."""
    numbers = {text: as_number(text) for text in set(table.sample(position))}
    return {text.upper() if x is None else x for text, x in numbers.items() if x is not np.nan}
