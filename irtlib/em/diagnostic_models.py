"""The DINA, DINO and G-DINA models. See "Cognitive diagnosis"."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.profiles import read_q_matrix
from irtlib.core.answers import Answers, match_in_order
from irtlib.core.errors import DataError, some, warn
from irtlib.core.flags import diagnostic_flags
from irtlib.em.diagnostic import DiagnosticProblem
from irtlib.em.diagnostic_fit import DiagnosticFit
from irtlib.em.model import EMModel, require_anchors
from irtlib.reading import read_table


class DiagnosticModel(EMModel):
    rule: ClassVar[str]

    def __init__(self, q: Any, **settings: Any) -> None:
        super().__init__(**settings)
        self.q = read_q_matrix(q)

    def fit(self, responses: Any, seed: int = 0, anchors: Any = None) -> DiagnosticFit:
        """Estimate the items and the distribution of profiles, and then classify each student.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The answers. Every question needs a row in the Q-matrix.
        seed : int
            Not used: EM draws no random numbers.
        anchors : DiagnosticBank, DataFrame or path, optional
            Items to hold fixed. A table has question_id, guess and slip; G-DINA needs a bank.

        Returns
        -------
        :class:`~irtlib.em.DiagnosticFit`
        """
        responses = self._read(responses)
        q = self._rows_for(responses.question_ids)
        problem = DiagnosticProblem(responses, q.to_numpy(), self.rule, self.prior is not None)
        answers = problem.answers
        anchored = np.zeros(len(q), bool) if anchors is None else self._anchor(problem, q, anchors)
        self._check(responses, answers, anchored)
        x = problem.start() if self.prior is None else problem.warm_up(problem.start())
        run = self._run(problem, x, self.max_iterations)

        p, weights = problem.unpack(run.last.x)
        shares = (weights / np.bincount(problem.member))[problem.member]
        bank = DiagnosticBank(q, table=p[problem.groups][:, problem.member], prior=shares)
        students, undetermined = bank.classify(answers, responses.student_ids)
        if len(weights) < len(shares):
            warn(
                f"The Q-matrix tells apart only {len(weights)} of the {len(shares)} profiles, so "
                f"for some students {some(undetermined, 16)} are undetermined. See their flag."
            )
        free_groups = np.isnan(problem.fixed).sum()
        return DiagnosticFit(
            items=_item_table(bank, answers),
            students=students,
            log_likelihood=run.last.expected.log_likelihood,
            n_parameters=int(free_groups + len(weights) - 1),
            q=q,
            table=bank.table,
            profile_probabilities=pd.Series(shares, pd.Index(bank.labels, name="profile")),
            undetermined=undetermined,
            answered=np.array([responses.student, responses.question, responses.correct]),
            **self._outcome(run),
        )

    def _rows_for(self, question_ids: pd.Index) -> pd.DataFrame:
        if len(missing := question_ids[~question_ids.isin(self.q.index)]):
            if missing.isin(self.q.columns).any():
                raise DataError("The Q-matrix is transposed: it needs a row for each question.")
            if match_in_order(question_ids, self.q.index):
                return self.q.set_axis(question_ids)
            raise DataError(f"The Q-matrix has no row for the questions {some(missing)}.")
        return self.q.reindex(question_ids)

    def _anchor(self, problem: DiagnosticProblem, q: pd.DataFrame, anchors: Any) -> np.ndarray:
        """Fix the anchors' probabilities in `problem`, and say which items they are."""
        given = anchors.q if isinstance(anchors, DiagnosticBank) else read_table(anchors)
        anchored = q.index.isin(given.index)
        require_anchors(problem.answers, anchored)
        if not isinstance(anchors, DiagnosticBank):
            if self.rule == "gdina":
                raise DataError("Guess and slip do not fix a G-DINA item. Pass anchors=fit.bank.")
            anchors = DiagnosticBank(
                q[anchored], given.get("slip"), given.get("guess"), rule=self.rule
            )
        if anchors.attributes != list(q.columns):
            raise DataError("The anchors and the Q-matrix must have the same attributes, in order.")
        table = anchors.table[anchors.question_ids.get_indexer(q.index[anchored])]
        problem.fixed[problem.groups[anchored]] = table[:, problem.first]
        return anchored


class DINA(DiagnosticModel):
    r"""Success needs all of an item's attributes, or a guess (Junker and Sijtsma, 2001).

    :math:`P_j(\boldsymbol\alpha)` is :math:`1 - s_j` if the profile :math:`\boldsymbol\alpha` has
    every attribute in :math:`\mathbf q_j`, and :math:`g_j` if not.

    Parameters
    ----------
    q : DataFrame or path
        The Q-matrix: question_id, and a 0/1 column for each attribute.
    **settings
        See :class:`~irtlib.em.model.EMModel`.

    Examples
    --------
    >>> import irtlib
    >>> q = irtlib.datasets.load("ecpe_q")
    >>> fit = irtlib.DINA(q).fit(irtlib.datasets.load("ecpe"))
    >>> fit.items[["guess", "slip"]].head(3).round(2)  # doctest: +NORMALIZE_WHITESPACE
                 guess  slip
    question_id
    q01           0.70  0.08
    q02           0.73  0.10
    q03           0.44  0.26
    """

    rule = "dina"


class DINO(DiagnosticModel):
    """Like :class:`DINA`, but any one of the attributes is enough (Templin and Henson, 2006).

    Parameters
    ----------
    q, **settings
        As for :class:`DINA`.

    Examples
    --------
    On this test of English grammar, needing every attribute fits better than needing any:

    >>> import irtlib
    >>> q, ecpe = irtlib.datasets.load("ecpe_q"), irtlib.datasets.load("ecpe")
    >>> irtlib.DINA(q).fit(ecpe).bic < irtlib.DINO(q).fit(ecpe).bic
    True
    """

    rule = "dino"


class GDINA(DiagnosticModel):
    """Each combination of an item's attributes has its own success rate (de la Torre, 2011).

    Parameters
    ----------
    q, **settings
        As for :class:`DINA`.
    tolerance : float
        As for :class:`~irtlib.em.model.EMModel`, but tighter by default.

    Examples
    --------
    The first question needs the first two attributes. By profile, from 000 to 111:

    >>> import irtlib
    >>> q = irtlib.datasets.load("ecpe_q")
    >>> fit = irtlib.GDINA(q).fit(irtlib.datasets.load("ecpe"))
    >>> fit.table[0].round(2).tolist()
    [0.69, 0.69, 0.8, 0.8, 0.68, 0.68, 0.93, 0.93]
    """

    rule = "gdina"

    def __init__(self, q: Any, tolerance: float = 1e-6, **settings: Any) -> None:
        # A rare combination leaves a ridge so flat that a looser tolerance stops part way along.
        super().__init__(q, tolerance=tolerance, **settings)


def _item_table(bank: DiagnosticBank, answers: Answers) -> pd.DataFrame:
    guess, slip = bank.table[:, 0], 1 - bank.table[:, -1]
    n = answers.n
    flag = diagnostic_flags(1 - slip - guess, n, answers.per_item[1])
    return pd.DataFrame({"guess": guess, "slip": slip, "n": n, "flag": flag}, bank.question_ids)
