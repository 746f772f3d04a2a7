"""What the three Pyro models return."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.multidimensional import MultidimensionalBank
from irtlib.core.answers import positions
from irtlib.core.responses import Responses
from irtlib.populations.population import Population
from irtlib.populations.population_fit import PopulationFit
from irtlib.populations.scores import score_in
from irtlib.reading import read_responses
from irtlib.sparse.posterior import Normals, by_student, infer_abilities, predictive, with_prior
from irtlib.sparse.sequential import add_answers, follow_newcomers


@dataclass(eq=False, repr=False, kw_only=True)
class SparseFit(PopulationFit):
    r"""What the three Pyro models return. It is a :class:`~irtlib.Fit`.

    Attributes
    ----------
    items : DataFrame
        ``a`` and ``b`` on the general dimension, their errors, ``n`` and ``flag``; with
        several dimensions, also the columns of ``loadings``.
    students : DataFrame
        The general ability ``theta``, its ``se`` and ``n``; then ``theta_2``, ``se_2``, ...
    history : DataFrame
        By step: ``loss`` (the negative ELBO per answer), ``dims`` (dimensions in use) and, if
        there was a validation set, ``validation_loss`` (its log loss).
    scales : DataFrame
        The prior SD of ``beta`` and of each loading, for the free part and each feature block.
    theta : pair of arrays
        The guide's means and variances of each :math:`\boldsymbol\theta_i`. The last row is the
        prior, for unseen ids.
    item : pair of arrays
        Likewise, of each :math:`(\beta_j, \boldsymbol\delta_j)`.
    question_ids : Index
        The rows of ``item``: the questions of the log, then those known only by their features.

    Examples
    --------
    >>> import irtlib
    >>> log = irtlib.datasets.simulate_log(300, 60, 30).responses
    >>> fit = irtlib.BayesianTwoPL().fit(log)
    >>> fit.dims, fit.loadings.columns.tolist()
    (1, ['beta', 'delta_1'])

    Averaging over the posterior draws predictions towards one half:

    >>> print(fit.predict(log).std() < fit.predict(log, plug_in=True).std())
    True
    """

    kind: ClassVar[str] = "sparse"

    theta: Normals
    item: Normals
    question_ids: pd.Index
    scales: pd.DataFrame
    feature_weights: pd.DataFrame
    # For to_pyro: the features in CSR form, Var H, and Prior.shift. Format 1 saved none of them.
    features: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    weight_variances: np.ndarray = field(default_factory=lambda: np.zeros(0))
    shift: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.theta, self.item = Normals(*self.theta), Normals(*self.item)  # saved as lists
        if self.dims > 1:  # so that the table cannot be mistaken for a bank of one ability
            self.items = self.items.assign(**self.loadings[: len(self.items)])

    @property
    def dims(self) -> int:
        """The number of dimensions that training kept."""
        return self.theta.mean.shape[1]

    @property
    def loadings(self) -> pd.DataFrame:
        """Posterior means of ``beta``, ``delta_1``, ``delta_2``, ... for every known question."""
        return pd.DataFrame(self.item.mean[:-1], self.question_ids, self.scales.columns, float)

    @property
    def weights(self) -> pd.DataFrame:
        """The posterior mean of H, with a row for each block and feature."""
        return self.feature_weights.set_index(["block", "feature"])

    @property
    def bank(self) -> ItemBank | MultidimensionalBank:
        """The log's questions as an ``ItemBank``, or a ``MultidimensionalBank`` if ``dims`` > 1."""
        self._require_a_scale()
        return self.scoring_bank

    @property
    def scoring_bank(self) -> ItemBank | MultidimensionalBank:
        """The same, even where an adaptive test's log left the scale to the prior."""
        if self.dims > 1:
            return MultidimensionalBank(self.loadings[: len(self.items)])
        bank = ItemBank(self.items[["a", "b"]])
        bank.population = self.population
        return bank

    def predict(self, pairs: Any, plug_in: bool = False) -> np.ndarray:
        """P(correct), averaged over the posterior.

        An unseen student or question gets the prior's prediction, from the question's features if
        it has any, with a warning.

        Parameters
        ----------
        pairs : Responses, DataFrame or path
            Rows of student_id and question_id.
        plug_in : bool
            Use the posterior means instead of averaging. That makes predictions overconfident.

        Returns
        -------
        array
            One probability for each row, in the same order.
        """
        student, question = self._locate(pairs, self.question_ids)
        return self._predict(student, question, plug_in)

    def _predict(
        self, student: np.ndarray, question: np.ndarray, plug_in: bool = False
    ) -> np.ndarray:
        return predictive(self.theta, self.item, student, question, plug_in)

    def _follow(self, log: Responses) -> np.ndarray:
        return follow_newcomers(self, log)

    def _add(self, log: Responses) -> Self:
        table, theta = add_answers(self, log, general_curves(self.item, self.question_ids))
        return replace(self, students=table, theta=theta, posteriors=None)

    def score(self, responses: Any) -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.Fit.score`."""
        return score_students(responses, self.item, self.question_ids, self.population)[0]

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for other students. See :meth:`irtlib.Fit.with_students`."""
        table, theta = score_students(responses, self.item, self.question_ids, self.population)
        return replace(self, students=table, theta=with_prior(theta), posteriors=None)

    def to_pyro(self, responses: Any) -> tuple[Callable[[], Any], Callable[[], None]]:
        """The fitted model and its guide, for Pyro's own tools.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The answers to model. An unseen student or question starts at the prior.

        Returns
        -------
        model, guide : functions of no arguments
            The site ``"y"`` holds the answers in row order, and the model returns their logits.
            Students and questions come in order of first appearance in `responses`.
        """
        from irtlib.sparse.fitted_program import to_pyro  # torch takes seconds to import

        return to_pyro(self, read_responses(responses).right_or_wrong())


def general_curves(item: Normals, question_ids: pd.Index) -> pd.DataFrame:
    """Each question's a and b on the general dimension.

    Averaging over the other dimensions flattens a curve, by the probit approximation's factor.
    """
    mean, var = item.mean[: len(question_ids)].astype(float), item.var[: len(question_ids)]
    beta, slope = mean[:, 0], mean[:, 1]
    flatter = np.sqrt(1 + np.pi / 8 * (mean[:, 2:] ** 2 + var[:, 2:]).sum(axis=1))
    slope = np.where(np.abs(slope) < 1e-6, 1e-6, slope)  # keeps b finite
    return pd.DataFrame({"a": slope / flatter, "b": beta / slope}, question_ids)


def score_students(
    source: Any, item: Normals, question_ids: pd.Index, population: Population
) -> tuple[pd.DataFrame, Normals]:
    """The table of students, and their posterior over all dimensions.

    ``theta`` is the EAP under the general curves. The first coordinate of the joint posterior
    would be a paradoxical score: a right answer can lower it (Hooker et al., 2009).
    """
    responses = read_responses(source).right_or_wrong()
    table = score_in(population, ItemBank(general_curves(item, question_ids)), responses, "eap")
    general = table["theta"].to_numpy()
    if item.mean.shape[1] == 2:
        return table, Normals(general[:, None], table[["se"]].to_numpy() ** 2)
    asked = item.take(positions(responses, question_ids))
    theta = infer_abilities(by_student(responses), asked, general, *population.priors(responses))
    linking = population.link_variance(responses, general)
    table["se"] = np.sqrt(theta.var[:, 0] + (general - theta.mean[:, 0]) ** 2 + linking)
    further = {
        f"{name}_{d + 1}": values[:, d]
        for d in range(1, theta.mean.shape[1])
        for name, values in (("theta", theta.mean), ("se", np.sqrt(theta.var)))
    }
    return table.join(pd.DataFrame(further, table.index)), theta
