"""What the dynamic model returns."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.core.errors import DataError, some
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.core.sequence import with_newcomers
from irtlib.sparse.dynamic.layout import Layout
from irtlib.sparse.dynamic.mastery import Mastery
from irtlib.sparse.dynamic.memory import Memory
from irtlib.sparse.dynamic.tracker import Record, Tracker, as_record
from irtlib.sparse.posterior import Normals

PATH_POINTS = 200  # more would not show in a figure


@dataclass(eq=False, repr=False, kw_only=True)
class DynamicFit(Fit):
    """What :class:`~irtlib.Dynamic` returns. It is a :class:`~irtlib.Fit`.

    It knows each student as of their last answer, and ``predict`` says what would happen if a
    question came next.

    Attributes
    ----------
    items : DataFrame
        ``a`` and ``b`` before any practice, their errors, ``n`` and ``flag``.
    students : DataFrame
        Current ability ``theta`` over all the questions, its ``se``, and ``n``.
    history : DataFrame
        By step: ``loss``, the negative ELBO per answer, as estimated from that step's batch.
    learning : Series
        The learning rates: the gain in ability per unit of log(1 + earlier attempts), for attempts
        at anything, at each kind of topic, and at the very question.
    time_unit : float
        The median time between a student's answers, or NaN if the log had no times.

    Examples
    --------
    >>> import irtlib
    >>> app = irtlib.datasets.simulate_log(200, 60, 30, n_topics=3, learning=0.5)
    >>> fit = irtlib.Dynamic(app.item_features, steps=200).fit(app.responses)
    >>> fit.learning.index.tolist()
    ['(all)', 'topic', 'tags', '(question)']
    >>> fit.mastery().columns.tolist()
    ['theta', 'se', 'n']
    """

    kind: ClassVar[str] = "dynamic"

    learning: pd.Series
    time_unit: float
    question_ids: pd.Index  # the questions of the log, then those known only by their features
    topics: pd.DataFrame  # a row for each column of features, topic in it, and question in that
    layout: Layout
    item: Normals
    w: np.ndarray
    parameters: dict[str, np.ndarray]  # as Pyro trained them
    features: list[np.ndarray]  # x as its data, indices and row starts; then each column's block
    memory: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        self.layout, self.item = Layout(*self.layout), Normals(*self.item)  # saved as lists

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self.layout, self.item, self.w, np.exp(self.parameters["log_rate"]))

    @property
    def parts(self) -> pd.DataFrame:
        """For each part of a student's state, its ``size`` in logits and its rates of change.

        A part is multiplied by ``(1 + answers) ** -answer_rate * (1 + time) ** -time_rate`` between
        one use and the next, with time in units of ``time_unit``.
        """
        share = self.layout.share[:-1, self.layout.slot_of_part]
        delta = self.item.mean[:-1, -self.layout.parts :] * share
        answer_rate, time_rate = self._tracker.rate
        size = np.sqrt(np.mean(delta**2, axis=0))
        columns = {"size": size, "answer_rate": answer_rate, "time_rate": time_rate}
        return pd.DataFrame(columns, pd.Index(self.layout.part_names, name="part"), dtype=float)

    def predict(self, pairs: Any) -> np.ndarray:
        """P(correct) if each question came next. See :meth:`irtlib.Fit.predict`."""
        return self._predict(*self._locate(pairs, self.question_ids))

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        return self._tracker.forecast(Memory(**self.memory), student, question)

    def _follow(self, log: Responses, hidden: np.ndarray | None = None) -> np.ndarray:
        """Rows that are `hidden` are predicted, but tell nothing about the later ones."""
        record, rows = self._record(log)
        if hidden is not None:
            record = record._replace(y=np.where(hidden[rows], np.nan, record.y))
        p = np.empty(len(log))
        p[rows], _ = self._tracker.follow(Memory.nobody(self.layout), len(log.student_ids), record)
        return p

    def score(self, responses: Any) -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.Fit.score`."""
        return self.with_students(responses).students

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for other students. See :meth:`irtlib.Fit.with_students`."""
        nobody = replace(self, students=self.students[:0], memory=vars(Memory.nobody(self.layout)))
        return nobody.with_answers(responses)

    def _add(self, log: Responses) -> Self:
        record, _ = self._record(log)
        ids, place = with_newcomers(self.students.index, log)
        record = record._replace(student=place[record.student])
        _, memory = self._tracker.follow(Memory(**self.memory), len(ids), record)
        everything = sparse.csr_array(np.ones((1, len(self.question_ids))))
        changed = np.sort(place)
        overall = Mastery(self._tracker, everything).of(memory.only(self.layout, changed))
        students = self.students.reindex(index=ids, columns=["theta", "se"])
        students.iloc[changed] = np.hstack([overall["theta"], overall["se"]])
        students["n"] = memory.now[:, 0].astype(int)
        return replace(self, students=students, memory=vars(memory))

    def mastery(self, responses: Any = None, by: str | None = None) -> pd.DataFrame:
        """Each student's ability in each topic, as of their last answer.

        Parameters
        ----------
        responses : Responses, DataFrame or path, optional
            The students' whole logs. By default, the fit's own students are described.
        by : str, optional
            The column of item features that holds the topics, or ``"question_id"``. By default
            ``"topic"``, or else the first column of categories or tags. If there is none, all the
            questions make one topic, ``"(all)"``.

        Returns
        -------
        DataFrame
            By student_id and topic: ``theta``, its ``se``, and the number of answers ``n``. New
            students are N(0, 1) in every topic, and practice can carry them higher.
        """
        fit = self if responses is None else self.with_students(responses)
        names, members = self._members(by)
        columns = Mastery(self._tracker, members).of(Memory(**fit.memory))
        index = pd.MultiIndex.from_product([fit.students.index, names])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    def path(self, responses: Any, student_id: Any, by: str | None = None) -> pd.DataFrame:
        """One student's mastery as it changed. :func:`irtlib.plot.student_path` draws it.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            A log that holds the student's answers.
        student_id : str
        by : str, optional
            As in :meth:`mastery`.

        Returns
        -------
        DataFrame
            Like :meth:`mastery`, by the number of ``answers`` so far and by topic. A long record
            is described at 200 evenly spaced points.
        """
        log = self._read_log(responses)
        if str(student_id) not in log.student_ids:
            raise DataError(f"No student {student_id!r} is among {some(log.student_ids)}.")
        record, _ = self._record(log.take(log.student == log.student_ids.get_loc(str(student_id))))
        names, members = self._members(by)
        mastery, memory, points = Mastery(self._tracker, members), Memory.nobody(self.layout), {}
        ends = np.unique(np.linspace(0, len(record.y), PATH_POINTS).astype(int))
        for start, end in zip([0, *ends], ends, strict=False):
            _, memory = self._tracker.follow(memory, 1, record.take(slice(start, end)))
            points[end] = pd.DataFrame({k: v[0] for k, v in mastery.of(memory).items()}, names)
        return pd.concat(points, names=["answers"])

    def to_pyro(self, responses: Any) -> tuple[Callable[[], Any], Callable[[], None]]:
        """The fitted model and its guide, for Pyro's own tools.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The answers to model.

        Returns
        -------
        model, guide : functions of no arguments
            The site ``"y"`` holds the answers in row order, and the model returns their logits.
            Each is conditional on the student's earlier answers as they were observed.
        """
        from irtlib.sparse.dynamic.pyro_model import make_program, make_stretches  # imports torch

        record, rows = self._record(self._read_log(responses))
        (log,) = make_stretches(self.layout, record, [slice(None)])
        log = log._replace(order=np.argsort(rows))
        *entries, block = self.features
        x = sparse.csr_array(tuple(entries), (len(self.item.mean), len(block)))
        # Pyro's store is global, so each guide needs names of its own.
        program = make_program(x, block, self.parameters, f"irtlib_{uuid.uuid4().hex[:8]}.")
        return lambda: program.model(log), lambda: program.guide(log)

    def _record(self, log: Responses) -> tuple[Record, np.ndarray]:
        return as_record(log, self.question_ids, self.time_unit)

    def _members(self, by: str | None) -> tuple[pd.Index, sparse.csr_array]:
        """The topics' names, and which questions belong to each."""
        columns = [*self.topics["column"].unique(), "(all)", "question_id"]
        by = by or ("topic" if "topic" in columns else columns[0])
        if by not in columns:
            raise DataError(f"by= must be one of {some(columns, len(columns))}, not {by!r}.")
        question = np.arange(len(self.question_ids))
        if by in ("(all)", "question_id"):
            labels = self.question_ids if by == "question_id" else pd.Index([by] * len(question))
        else:
            rows = self.topics[self.topics["column"] == by]
            labels, question = pd.Index(rows["topic"]), rows["question"].to_numpy()
        topic, names = labels.factorize()
        shape = len(names), len(self.question_ids)
        members = sparse.csr_array((np.ones(len(topic)), (topic, question)), shape)
        return names.rename("topic"), members
