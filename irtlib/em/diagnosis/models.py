"""The DINA, DINO and G-DINA models. See "Cognitive diagnosis"."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.profiles import profile_numbers, read_q_matrix
from irtlib.core.answers import match_in_order
from irtlib.core.errors import DataError, some, warn
from irtlib.core.flags import diagnostic_flags
from irtlib.core.parallel import cores
from irtlib.em import loop
from irtlib.em.diagnosis.fit import DiagnosticFit
from irtlib.em.diagnosis.standard_errors import standard_errors
from irtlib.em.diagnosis.steps import DiagnosticProblem
from irtlib.em.model import EMModel, require_anchors
from irtlib.reading import read_table
from irtlib.reading.item_table import refuse


class DiagnosticModel(EMModel, ABC):
    """A diagnostic model is a rule by which each item sorts the profiles into groups."""

    rule: ClassVar[str | None] = None  # by which a DiagnosticBank reads guess and slip
    monotone: ClassVar[bool] = False  # whether a prior comes with that constraint

    def __init__(self, q: Any, **settings: Any) -> None:
        super().__init__(**settings)
        self.q = read_q_matrix(q)

    @staticmethod
    @abstractmethod
    def group(needs: np.ndarray, has: np.ndarray) -> np.ndarray:
        """The group of a profile for an item, with both sets of attributes as binary numbers."""

    @cores.borrowed()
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
        responses = self._read(responses).right_or_wrong()
        q = self._rows_for(responses.question_ids)
        needs = profile_numbers(q.to_numpy()).astype(np.int32)
        groups = self.group(needs[:, None], np.arange(2 ** q.shape[1], dtype=np.int32))
        has_prior = self.prior is not None
        problem = DiagnosticProblem(
            responses, groups.astype(np.int32), has_prior, monotone=has_prior and self.monotone
        )
        answers = problem.answers
        anchored = np.zeros(len(q), bool) if anchors is None else self._anchor(problem, q, anchors)
        self._check(responses, answers, anchored)
        x = problem.start() if self.prior is None else problem.warm_up(problem.start())
        run = self._run(problem, x, self.max_iterations)

        p, share_parameters = problem.unpack(run.last.x)
        shares = problem.shares.of_profiles(share_parameters)
        bank = DiagnosticBank(q, table=p[problem.groups][:, problem.member], prior=shares)
        students, undetermined = bank.classify(answers, responses.student_ids)
        if (classes := len(problem.first)) < len(shares):
            warn(
                f"The Q-matrix tells apart only {classes} of the {len(shares)} profiles, "
                f"so for some students {some(undetermined, 16)} are undetermined. See their flag."
            )
        return DiagnosticFit(
            items=_item_table(problem, run.last, q.index),
            students=students,
            log_likelihood=run.last.expected.log_likelihood,
            n_parameters=int((~problem.is_fixed).sum() + problem.shares.n_parameters),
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
            if self.rule is None:
                raise DataError("Guess and slip do not fix a G-DINA item. Pass anchors=fit.bank.")
            anchors = DiagnosticBank(
                q[anchored], given.get("slip"), given.get("guess"), rule=self.rule
            )
        if anchors.attributes != list(q.columns):
            raise DataError("The anchors and the Q-matrix must have the same attributes, in order.")
        table = anchors.table[anchors.question_ids.get_indexer(q.index[anchored])]
        groups = problem.groups[anchored][:, problem.member]
        problem.fixed[groups] = table
        refuse(
            q.index[anchored],
            ~np.isclose(problem.fixed[groups], table, rtol=0).all(axis=1),
            f"An anchor must follow the rule of {type(self).__name__} and its row of this "
            "Q-matrix. Fit the model that the anchors came from, or GDINA, or leave them out",
        )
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
    q03           0.44  0.27
    """

    rule = "dina"

    @staticmethod
    def group(needs: np.ndarray, has: np.ndarray) -> np.ndarray:
        """1 for a profile that has all that the item needs, and 0 for the rest."""
        return (needs & has) == needs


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

    @staticmethod
    def group(needs: np.ndarray, has: np.ndarray) -> np.ndarray:
        """1 for a profile that has any of what the item needs, and 0 for the rest."""
        return (needs & has) > 0


class GDINA(DiagnosticModel):
    """Each combination of an item's attributes has its own success rate (de la Torre, 2011).

    Gaining an attribute never lowers that rate, unless ``prior=None``.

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
    [0.69, 0.69, 0.8, 0.8, 0.69, 0.69, 0.93, 0.93]
    """

    monotone = True

    def __init__(self, q: Any, tolerance: float = 1e-6, **settings: Any) -> None:
        # A rare combination leaves a ridge so flat that a looser tolerance stops part way along.
        super().__init__(q, tolerance=tolerance, **settings)

    @staticmethod
    def group(needs: np.ndarray, has: np.ndarray) -> np.ndarray:
        """One group for each part of the item's needs that a profile can have."""
        return np.array([np.unique(row, return_inverse=True)[1] for row in needs & has])


def _item_table(problem: DiagnosticProblem, last: loop.Step, ids: pd.Index) -> pd.DataFrame:
    guess, mastered = problem.unpack(last.x)[0][problem.ends]
    guess_se, slip_se = standard_errors(problem, last.x)
    # Flags go by the answers, with just one made up for a group that has none: the prior and the
    # monotone constraint would both hide a miskeyed question.
    wrong, right = last.expected.counts[:, problem.ends]
    low, high = (right + np.array([guess, mastered])) / (wrong + right + 1)
    n = problem.answers.n
    flag = diagnostic_flags(high - low, n, problem.answers.per_item[1])
    columns = {"guess": guess, "slip": 1 - mastered, "guess_se": guess_se, "slip_se": slip_se}
    return pd.DataFrame(columns | {"n": n, "flag": flag}, ids)
