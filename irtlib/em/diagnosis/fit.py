"""What the diagnostic models return."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.profiles import look_alikes, varying
from irtlib.banks.scoring import normalize
from irtlib.core.answers import Answers, Block, positions
from irtlib.core.parallel import slices
from irtlib.core.responses import Responses
from irtlib.em.model import EMFit
from irtlib.em.sequential import add_to_profiles, follow_profile


@dataclass(eq=False, repr=False, kw_only=True)
class DiagnosticFit(EMFit):
    """A fitted DINA, DINO or G-DINA model. It is a :class:`~irtlib.Fit`.

    Attributes
    ----------
    items : DataFrame
        guess and slip (success with none, and failure with all, of the item's attributes),
        their errors guess_se and slip_se, n and flag.
    students : DataFrame
        The most probable profile, the probability of mastering each attribute, n and flag.
    log_likelihood : float
        As for :class:`LogisticFit`, and so is ``n_parameters``.
    q : DataFrame
        The Q-matrix.
    table : array [item, profile]
        The success probabilities.
    profile_probabilities : Series
        The fitted distribution of profiles.
    undetermined : list of str
        The attributes that, for some profiles, no question can determine.

    Examples
    --------
    >>> import irtlib
    >>> q = irtlib.datasets.load("ecpe_q")
    >>> fit = irtlib.DINA(q).fit(irtlib.datasets.load("ecpe"))
    >>> fit.profile_probabilities.nlargest(2).round(2).to_dict()
    {'111': 0.45, '000': 0.32}
    >>> fit.students.drop(columns="flag").head(1).round(2)  # doctest: +NORMALIZE_WHITESPACE
               profile  morphosyntactic  cohesive  lexical   n
    student_id
    1              111              1.0      0.95      1.0  28
    """

    kind: ClassVar[str] = "diagnostic"

    q: pd.DataFrame
    table: np.ndarray
    profile_probabilities: pd.Series
    undetermined: list[str]
    answered: np.ndarray  # [student, question, correct] x answers: smaller than the posteriors

    @cached_property
    def bank(self) -> DiagnosticBank:
        """The items, with the fitted distribution of profiles as the prior."""
        return DiagnosticBank(self.q, table=self.table, prior=self.profile_probabilities.to_numpy())

    @cached_property
    def mastered(self) -> pd.DataFrame:
        """Each student's most probable profile, as True or False by attribute.

        An attribute is missing where the answers cannot tell: the student's flag calls it
        undetermined, or they answered no question that needs it.
        """
        profiles, member = self.bank.profiles, look_alikes(self.table)[1]
        state = pd.Index(self.bank.labels).get_indexer(self.students["profile"])
        student, question, _ = self.answered
        asked = [np.bincount(student, needs[question], len(state)) for needs in self.q.to_numpy().T]
        unknown = varying(profiles, member)[member[state]] | (np.transpose(asked) == 0)
        table = pd.DataFrame(profiles[state] == 1, self.students.index, self.q.columns)
        return table.astype("boolean").mask(unknown)

    def score(self, responses: Any) -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.DiagnosticBank.score`."""
        return self.bank.score(responses)

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for these students, scored with the items held fixed."""
        new = self.bank.read(responses)
        question = positions(new, self.items.index)[new.question]
        answered = np.array([new.student, question, new.correct])
        return replace(self, students=self.score(new), answered=answered)

    def _follow(self, log: Responses) -> np.ndarray:
        return follow_profile(self, log)

    def _add(self, log: Responses) -> Self:
        students, answered = add_to_profiles(self, log)
        return replace(self, students=students, answered=answered)

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        bank, n_students = self.bank, len(self.students) + 1  # the last has no answers
        seen = Responses(pd.RangeIndex(n_students), self.items.index, *self.answered)
        answers = Answers(seen, states=len(bank.prior))
        table = np.vstack([bank.table, bank.table.mean(axis=0)])
        student = student % n_students  # -1 becomes that last student
        predictions = np.empty(len(student))

        def predict(block: Block, log_joint: np.ndarray) -> None:
            posterior, _ = normalize(log_joint + np.log(bank.prior + 1e-300))
            place = np.full(n_students, -1, np.int32)  # each student's row in this block
            place[block.students] = np.arange(len(posterior))
            rows = np.flatnonzero(place[student] >= 0)
            for part in slices(0, len(rows), 2**18 // len(bank.prior)):
                i, j = place[student[rows[part]]], question[rows[part]]
                predictions[rows[part]] = np.vecdot(posterior[i], table[j])

        list(answers.map(predict, np.log([1 - bank.table, bank.table])))
        return predictions
