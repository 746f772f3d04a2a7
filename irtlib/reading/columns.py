"""Which columns of a wide table are questions, and which one names the student.

A column is a question if the user names it, if it is one of a series such as q1, q2, ..., or if
nothing says otherwise. So a question with a stray 9 is an error, and never silently left out.
"""

from collections import Counter, defaultdict

import numpy as np

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_number
from irtlib.reading.headings import NUMBERED, role
from irtlib.reading.options import Options
from irtlib.reading.source import Source

IF_LONG = "If each row is one answer, name its columns with student=, question= and correct=."
IDENTITY = ("id", "account", "name", "first name", "last name", "counter")


class Columns(defaultdict):
    """Positions by role: those of `headings.ROLES`, "question", "ignored", "words" and "other"."""

    def __init__(self, table: Source, options: Options, exported: range) -> None:
        super().__init__(list)
        self.table, self.options = table, options
        self.student = [*map(table.require, options.student)]
        if not self.student and (usual := table.find("student_id")) is not None:
            self.student = [usual]
        if not self.student and table.index_columns == 1:
            self.student = [0]
        named = [table.require(name) for name in (options.group, options.time) if name]
        ignored = {*self.student, *named, *map(table.find, options.ignore)}
        listed = dict.fromkeys([*map(table.require, options.answer_columns)] or exported)
        self.is_settled = bool(listed)
        self.series = {} if listed else _series(table.names, ignored)
        kept = {*listed, *self.series, *map(table.find, options.keep)}
        by_id = [given for given in options.per_question if isinstance(given, dict) and not listed]
        for at in {**listed, **dict.fromkeys(range(len(table.names)))}:
            name = table.names[at]
            if at in ignored:
                self["ignored"].append(at)
            elif at in kept or (any(name in one for one in by_id) and role(name) not in IDENTITY):
                self["question"].append(at)
            else:
                self[role(name) or self._by_cells(at)].append(at)

    def of(self, *roles: str) -> list[int]:
        return sorted(at for one in roles for at in self[one])

    def find_student(self, may_repeat: bool) -> list[int]:
        """The columns that make up a student's id. With none, rows are known by number."""
        self.student = self.student or self._likeliest_ids(may_repeat)
        self["other"] = [at for at in self["other"] if at not in self.student]
        return self.student

    def find_questions(self) -> list[int]:
        """The questions. A column that may or may not be one is asked about, unless a key tells."""
        if self.is_settled:
            return self["question"]
        table, options = self.table, self.options
        unlike = self._unlike_the_series() or self._sum_of_the_others()
        questions = sorted({*self.of("question", "other")} - {*unlike})
        self._check_is_wide(len(questions) + len(self["topic"]))
        doubtful = unlike + self._hold_the_same(questions, self.of("topic", "name", "counter"))
        counts = {len(given) for given in options.per_question if isinstance(given, list)}
        for extra in ([], doubtful, unlike, unlike + self["topic"]):
            if len(questions) + len(extra) in counts:
                return sorted(questions + extra)
        if doubtful and not isinstance(options.key, dict):
            raise DataError(
                f"The columns {some((table.names[at] for at in doubtful), 20)} of {table.label} "
                "hold what could be answers, but are not named like the questions. Leave them out "
                f"with ignore=, or count them as questions with keep=. {IF_LONG} {table.listing()}"
            )
        marked = [at for at in self.of("class", "detail") if self._values(at) == {0, 1}]
        if odd := sorted({*self["words"], *marked, *doubtful} - {*self.student}):
            names = some(table.names[at] for at in odd)
            warn(f"Left out, as unlike questions: {names}. To choose, give ignore= or keep=.")
        return questions

    def _by_cells(self, position: int) -> str:
        if not self.table.holds_text(position):
            return "other"
        cells = self.table.sample(position)
        if self.table.is_text and not cells and (self.table.column(position) == "").all():
            return "detail"
        return "words" if self.options.key is None and _holds_words(cells) else "other"

    def _likeliest_ids(self, may_repeat: bool) -> list[int]:
        """A column of distinct ids. Failing that, the likeliest, whose faults will be told."""
        table = self.table
        accounts = [at for at in self["account"] if not _is_anonymous(table.sample(at))]
        # Saving a table again puts a new counter before the old one, so the last is the likeliest.
        counters = [at for place, at in enumerate(self["counter"]) if at == place][::-1]
        named = self["id"] + sorted(accounts + self["name"])
        named += [at for at in counters if _holds_words(table.sample(at))]
        for at in named:
            if self._distinct_share(at) == 1:
                return [at]
        for at in self["id"] + accounts if may_repeat else []:
            if (table.column(at).astype("str").fillna("") != "").all():
                return [at]
        if self["first name"] or self["last name"]:
            return self["first name"][:1] + self["last name"][:1]
        leading = {*self.of("question", "other", "words")[:1]} - {*self["question"][:1]}
        named += filter(self._holds_ids, leading)
        named += [at for at in self["words"] if self._distinct_share(at) == 1]
        return (named + counters)[:1]

    def _unlike_the_series(self) -> list[int]:
        """Beside q1, q2, ..., a word is odd, and so is a column numbered in another way."""
        stems, names = {*self.series.values()}, self.table.names
        if len(self.series) < len(self["other"]) and not stems & {"q", "item", "question"}:
            return []
        return [at for at in self["other"] if len(stems) == 1 or not NUMBERED.match(names[at])]

    def _sum_of_the_others(self) -> list[int]:
        """Among points, a total under any name would pass for a question."""
        columns = self.of("question", "other")
        if not (
            self.options.has_points
            and self["other"]
            and min(len(columns), len(self.table.rows)) > 2
        ):
            return []
        points = np.nan_to_num(self.table.numbers(columns))
        is_sum = np.isclose(2 * points, points.sum(1, keepdims=True)).all(0) & (points > 1).any(0)
        return [at for at in np.compress(is_sum, columns).tolist() if at in self["other"]]

    def _hold_the_same(self, questions: list[int], positions: list[int]) -> list[int]:
        """Those of `positions` that hold only what the questions hold, or lower points."""
        index = [] if self.table.names[0] else [0]
        if not (positions := [at for at in positions if at not in self.student + index]):
            return []
        seen = {0, 1}.union(*map(self._values, questions[:50]))
        top = max(one for one in seen if not isinstance(one, str)) * self.options.has_points
        unseen = {at: self._values(at) - seen for at in positions if self._values(at)}
        return [at for at in unseen if all(not isinstance(x, str) and x < top for x in unseen[at])]

    def _check_is_wide(self, answers: int) -> None:
        """Refuse what may be a log under other names: few answers, and labels that repeat."""
        labels = {*self.of("id", "account", "name", "words")} - {*self.student}
        repeating = [] if self.series else [at for at in labels if self._distinct_share(at) < 1]
        too_few = answers < min(2, max(1, len(self.table.names) - 1))
        if self["item"] or too_few or len(repeating) > (answers >= 5):
            raise DataError(
                "Expected the columns student_id, question_id and correct, or one column for each "
                f"question. {self.table.listing()} {IF_LONG} If each row is one student, name the "
                "questions in answer_columns=, or the others in ignore=; chosen options need key=."
            )

    def _holds_ids(self, position: int) -> bool:
        """Whether the cells are distinct, and too varied to be marks, points or options."""
        cells = self.table.sample(position)
        if self.table.holds_text(position) and _holds_words(cells):
            return self._distinct_share(position) > 0.5
        if len(set(cells)) < len(cells) or self._distinct_share(position) < 1:
            return False
        numbers = np.array([as_number(cell) for cell in cells], float)
        if np.isnan(numbers).any():
            return len(cells) > 5
        if self.options.has_points and numbers.min() <= 100 and (np.diff(numbers) < 0).any():
            return False
        return not (numbers % 1).any() and (len(cells) > 5 or numbers.min() > 9)

    def _distinct_share(self, position: int) -> float:
        """The distinct filled cells, as a share of the rows."""
        return np.count_nonzero(self.table.coded(position)[1] != "") / len(self.table.rows)

    def _values(self, position: int) -> set:
        """The numbers and words near the top of a column, but for NA."""
        numbers = {text: as_number(text) for text in {*map(str, self.table.sample(position))}}
        return {text.upper() if x is None else x for text, x in numbers.items() if x == x}


def _series(names: list[str], ignored: set) -> dict[int, str]:
    """The numbered columns that share their stem with another, and that stem."""
    matches = {at: NUMBERED.match(name) for at, name in enumerate(names) if at not in ignored}
    stems = {at: match[1].strip("_").lower() for at, match in matches.items() if match}
    counts = Counter(stems.values())
    return {at: stem for at, stem in stems.items() if counts[stem] > 1 and stem != "total"}


def _holds_words(cells: list) -> bool:
    """Whether most cells are text that is neither a mark nor the letter of an option."""
    counts = Counter(map(str, cells))
    words = sum(n for text, n in counts.items() if as_number(text) is None and len(text) > 1)
    return 2 * words > len(cells)


def _is_anonymous(cells: list) -> bool:
    return any(str(cell).lower() in ("anonymous", "anonym", "anonyme", "anónimo") for cell in cells)
