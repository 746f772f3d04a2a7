"""Which columns of a wide table name the student, and which are questions.

A column is a question unless its name or its words say otherwise. So a question with a stray 9 in
it is an error, and never a column silently left out.
"""

import re
from collections import Counter, defaultdict

import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_number, plain
from irtlib.reading.source import Source

PERSON = "(student|user|person|pupil|learner|examinee|candidate|participant|respondent|subject)"
ROLES = {  # patterns for whole column names, as `plain` spells them
    "long": "(question|item|problem|exercise|task|content)(id|no|number|name|code)?|qid|iscorrect",
    "id": f"(sis|anon)?({PERSON}|login|roll)(id|no|number|code)|[spu]?id(number)?",
    "account": f"({PERSON}|your)?email(address)?|login|username|sisid",
    "name": f"{PERSON}|({PERSON}|your)?(full)?name",
    "first name": "(first|given|fore)name",
    "last name": "(last|family|sur)name",
    "counter": "unnamed|index|row|no|nr",
    "detail": (
        "section|class|group|cohort|school|institution|department|teacher|form|booklet|version"
        "|gender|sex|female|male|age|year|date|time(stamp|taken)?|duration|startedon|completed"
        "|attempt(no|number)?|submitted|state|status|comments?|notes?|rank|pass|passed|result|percent(age)?|pct"
        "|average|mean|total((out)?of)?\\d*"
        "|(total|raw|sum|final|overall|test|exam|number|num|n)?(score|sum|points|marks?|grade|correct)"
        "|.*(current|final)(score|points|grade)"
    ),
}
SYMBOLS = {"": "unnamed", "#": "no", "%": "percent"}
DIGITS = re.compile(r"\d+")
UNITS = re.compile(r"\s*[(\[/].*")  # as in "Score (%)" and "Grade/10.00"
IF_LONG = "If each row is one answer, name its columns with student=, question= and correct=."


def find_columns(
    table: Source,
    student: str | None,
    chosen: list[int],
    ignored: set[int],
    keyed: bool,
) -> tuple[list[int], list[int]]:
    """The positions of the columns that make up the student's id, and of the questions."""
    named = table.find("student_id") if student is None else table.require(student)
    if named is None and table.index_columns == 1:
        named = 0
    roles = _roles(table, {named, *ignored, *chosen}, named is None, keyed)
    id_columns = _id_columns(table, roles) if named is None else [named]
    if chosen:
        return id_columns, chosen
    _check_is_wide(table, roles, id_columns)
    return id_columns, sorted(roles["series"] + roles["answers"])


def _roles(table: Source, taken: set, needs_id: bool, keyed: bool) -> dict[str, list[int]]:
    stems = [DIGITS.sub("#", name) for name in table.plain_names]
    series = {stem for stem, count in Counter(stems).items() if count > 1 and "#" in stem}
    roles: dict[str, list[int]] = defaultdict(list)
    for at, heading in enumerate(table.names):
        if at in taken:
            continue
        role: str | None = "series"  # such as q1, q2, ...
        if stems[at] not in series:
            name = SYMBOLS.get(heading) or plain(UNITS.sub("", heading) or heading)
            role = next((role for role, names in ROLES.items() if re.fullmatch(names, name)), None)
        if role is None:
            is_first = needs_id and not roles.keys() - {"counter", "detail"}
            numeric = not table.is_text and table.column(at).dtype.kind in "biuf"
            cells = [] if numeric else table.sample(at)  # numbers hold no words
            if table.is_text and not cells and (table.column(at) == "").all():
                role = "detail"
            elif (not keyed and _holds_words(cells)) or (is_first and _holds_ids(table, at)):
                role = "unknown"
        roles[role or "answers"].append(at)
    return roles


def _id_columns(table: Source, roles: dict[str, list[int]]) -> list[int]:
    """The likeliest column of distinct ids. Failing that, the likeliest, whose faults are told."""
    accounts = roles["id"] + roles["account"]
    named = roles["id"] + sorted(roles["account"] + roles["name"])
    # Saving a table again puts a new counter before the old one, so the last is the likeliest.
    counter = [at for place, at in enumerate(roles["counter"]) if at == place][::-1]
    named += [at for at in counter if _holds_words(table.sample(at))]
    if complete := [at for at in named if _identifies(table.column(at))]:
        return complete[:1]
    timed = table.find("attempt", "timestamp", "started_on") is not None
    if timed and (filled := [at for at in accounts if _is_filled(table.column(at))]):
        return filled[:1]  # an account that took the test again
    if roles["first name"] or roles["last name"]:
        return roles["first name"][:1] + roles["last name"][:1]
    complete = [at for at in roles["unknown"] if _identifies(table.column(at))]
    leading = [at for at in roles["unknown"] if at == 0 and _mostly_distinct(table.column(at))]
    return (named + leading + complete + counter)[:1]


def _check_is_wide(table: Source, roles: dict[str, list[int]], id_columns: list[int]) -> None:
    """Refuse what may be a log under other column names, and own up to doubtful columns."""
    answers = len(roles["series"] + roles["answers"])
    labels = [
        at
        for at in roles["id"] + roles["account"] + roles["name"] + roles["unknown"]
        if at not in id_columns
    ]
    repeating = [at for at in labels if not _identifies(table.column(at))]
    marked = [at for at in labels + roles["detail"] + roles["counter"] if _holds_marks(table, at)]
    marked = [at for at in marked if not table.plain_names[at].startswith("attempt")]
    few = answers < 5
    if (
        roles["long"]
        or answers < min(2, max(1, len(table.names) - 1))
        or (few and repeating and (roles["answers"] or marked))
        or (len(repeating) > 1 and roles["answers"] and set(repeating) & set(roles["unknown"]))
        or any(table.plain_names[at] == "correct" for at in marked if few or repeating)
    ):
        raise DataError(
            "Expected the columns student_id, question_id and correct, or one column for each "
            f"question. {table.listing()} {IF_LONG} If each row is one student, name the questions "
            "in answer_columns=, or the other columns in ignore=; chosen options need key=."
        )
    if doubtful := sorted(
        {*roles["unknown"], *marked} - {*id_columns, *(at for at in roles["counter"] if at == 0)}
    ):
        warn(
            "Left out, as they do not look like questions: "
            f"{some(table.names[at] for at in doubtful)}. To choose, name the questions in "
            "answer_columns=, or the other columns in ignore=."
        )


def names_an_account(table: Source, position: int) -> bool:
    """Whether a column's heading promises an id or an address, which two people never share."""
    return bool(re.fullmatch(f"{ROLES['id']}|{ROLES['account']}", table.plain_names[position]))


def _holds_words(cells: list[object]) -> bool:
    """Whether most cells are text that is neither a mark nor the letter of an option."""
    counts = Counter(map(str, cells))
    words = sum(n for text, n in counts.items() if as_number(text) is None and len(text) > 1)
    return 2 * words > len(cells)


def _holds_marks(table: Source, position: int) -> bool:
    numbers = {as_number(cell) for cell in table.sample(position)}
    return bool(numbers) and numbers <= {0, 1}


def _holds_ids(table: Source, position: int) -> bool:
    """Whether the cells are distinct, and too varied to be marks, points or options."""
    if not _identifies(table.column(position)):
        return False
    cells = table.sample(position)
    numbers = [number for cell in cells if (number := as_number(cell)) is not None]
    if len(numbers) < len(cells):
        return len(cells) > 5 or _holds_words(cells)
    return all(map(float.is_integer, numbers)) and (len(cells) > 5 or min(numbers) > 9)


def _identifies(column: pd.Series) -> bool:
    return column.is_unique and _is_filled(column)


def _is_filled(column: pd.Series) -> bool:
    return not column.hasnans and not column.isin([""]).any()


def _mostly_distinct(column: pd.Series) -> bool:
    return 2 * column.nunique() > len(column)
