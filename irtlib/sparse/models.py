"""The settings and ``fit`` of the three models. Their Pyro functions are in bilinear.py."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.core.linkage import warn_if_unlinked
from irtlib.em.ability.calibration import POPULATIONS
from irtlib.reading import read_responses, read_table
from irtlib.sparse.features import encode
from irtlib.sparse.fit import SparseFit


class Factorization:
    r"""Several abilities for each student. See the chapter "Factorization".

    The chance of a right answer is
    :math:`\sigma(\langle \boldsymbol\theta_i, \boldsymbol\delta_j \rangle - \beta_j)`.
    The first dimension is general ability: its loadings share a positive mean. The loadings of
    the others have mean zero and a learned scale, which shrinks away those that are not needed.

    Parameters
    ----------
    dims : int
        The most dimensions to use, the general one included.
    prior : {"learned", "fixed"}
        Learn the means and scales of the item priors, or keep every prior at N(0, 1).
    population : {"auto", "assigned", "single"}
        By default the prior of general ability follows who was given which questions, where the
        answers clearly show that it should. "assigned" needs no evidence; "single" never does it.
    max_steps : int
        The most passes over the log. Training normally stops by itself well before.
    batch_size : int
        Answers per minibatch, roughly, and at least six for each question. A smaller log is one
        batch.

    Examples
    --------
    Offered four dimensions for a simulated log of two skills, it keeps two:

    >>> import irtlib
    >>> log = irtlib.datasets.simulate_log(600, 60, 60, n_skills=2)
    >>> irtlib.Factorization(dims=4).fit(log.responses).dims
    2
    """

    item_features: pd.DataFrame | None = None
    join = "add"

    def __init__(
        self,
        dims: int = 16,
        *,
        prior: str = "learned",
        population: str = "auto",
        max_steps: int = 1000,
        batch_size: int = 300_000,
    ) -> None:
        limits.check_counts(dims=dims, max_steps=max_steps, batch_size=batch_size)
        limits.check("dimensions", dims, limits.DIMENSIONS)
        if prior not in ("learned", "fixed"):
            raise DataError(f"prior must be 'learned' or 'fixed', not {prior!r}.")
        if population not in POPULATIONS:
            raise DataError(f"population must be one of {some(POPULATIONS)}, not {population!r}.")
        self.population = population
        self.dims, self.prior, self.max_steps, self.batch_size = dims, prior, max_steps, batch_size

    def fit(
        self,
        responses: Any,
        seed: int = 0,
        validation: Any = None,
        device: str = "cpu",
        progress: bool | None = None,
        checkpoint: Callable[[int, SparseFit], object] | None = None,
    ) -> SparseFit:
        """Fit the model by stochastic variational inference.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The log.
        seed : int
            One seed gives one result.
        validation : Responses, DataFrame or path, optional
            Held-out answers. Training stops when their log loss stops falling, and keeps the
            best state. Without them it stops when the ELBO is flat.
        device : {"cpu", "cuda"}
            Where torch works.
        progress : bool, optional
            Show a progress bar. By default, in a terminal or a notebook, but not under pytest
            or when the environment has ``IRTLIB_PROGRESS=0``.
        checkpoint : function, optional
            Called as ``checkpoint(step, fit)`` with the fit so far, at steps 1, 2 and 5 and
            every tenth step.

        Returns
        -------
        :class:`~irtlib.sparse.SparseFit`
        """
        responses = read_responses(responses).right_or_wrong()
        validation = None if validation is None else read_responses(validation).right_or_wrong()
        if not len(responses) or (validation is not None and not len(validation)):
            raise DataError("The responses, and any validation set, need at least one answer.")
        table = self.item_features
        if table is None:
            table = pd.DataFrame(index=responses.question_ids)
        features = encode(table, responses.question_ids)
        cells = (len(responses.student_ids) + sum(features.x.shape)) * self.dims
        limits.check("abilities and loadings", cells, limits.TABLE_CELLS)
        warn_if_unlinked(responses)

        from irtlib.sparse.training import train  # torch takes seconds to import

        return train(
            self,
            responses,
            features,
            seed=seed,
            validation=validation,
            device=device,
            progress=progress,
            checkpoint=checkpoint,
        )


class BayesianTwoPL(Factorization):
    r"""The two-parameter model, :math:`\sigma(a_j(\theta_i - b_j))`, by variational inference.

    This is :class:`Factorization` in one dimension, with the loading :math:`a_j` and the intercept
    :math:`\beta_j = a_j b_j`. See "The two-parameter model on a sparse log".

    Parameters
    ----------
    dims : int
        Always 1.
    **options
        ``prior``, ``population``, ``max_steps`` and ``batch_size``, as for :class:`Factorization`.

    Examples
    --------
    Its abilities agree with those from EM:

    >>> import irtlib
    >>> log = irtlib.datasets.simulate_log(300, 60, 30).responses
    >>> by_svi, by_em = irtlib.BayesianTwoPL().fit(log), irtlib.TwoPL().fit(log)
    >>> print(by_svi.students["theta"].corr(by_em.students["theta"]) > 0.99)
    True
    """

    def __init__(self, dims: int = 1, **options: Any) -> None:
        if dims != 1:
            raise DataError(f"BayesianTwoPL has one dimension. For {dims!r}, use Factorization.")
        super().__init__(dims, **options)


class Hierarchical(Factorization):
    r""":class:`Factorization`, with questions built partly from their features.

    :math:`(\beta_j, \boldsymbol\delta_j)` is a free vector plus :math:`\mathbf H \mathbf x_j` for
    each block of features. Each part has its own learned scale in each dimension, so a dimension
    can belong to one block alone, to the free vector alone, or to several. A question that nobody
    has answered is predicted from its features. See "Item features and new questions".

    Parameters
    ----------
    item_features : DataFrame or path
        ``question_id`` and the features. Each text column is a block of categories or of
        ``;``-separated tags; the numeric columns together are one more block.
    dims : int
        The most dimensions to use.
    join : {"add", "concatenate"}
        ``"concatenate"`` is the arrangement of Shi: the dimensions are dealt evenly to the free
        vector and the blocks, each belongs to one of them, and the intercept ignores the features.
    **options
        ``prior``, ``population``, ``max_steps`` and ``batch_size``, as for :class:`Factorization`.

    Examples
    --------
    >>> import irtlib
    >>> log = irtlib.datasets.simulate_log(300, 60, 30)
    >>> fit = irtlib.Hierarchical(log.item_features, dims=1).fit(log.responses)
    >>> fit.scales.index.tolist()
    ['(free)', 'topic', 'tags']
    """

    def __init__(
        self, item_features: Any, dims: int = 32, *, join: str = "add", **options: Any
    ) -> None:
        super().__init__(dims, **options)
        if join not in ("add", "concatenate"):
            raise DataError(f"join must be 'add' or 'concatenate', not {join!r}.")
        self.join = join
        table = self.item_features = read_table(item_features)
        if table.empty:
            raise DataError("The item features need question_id and at least one other column.")
        limits.check("cells of item features", table.size, limits.TABLE_CELLS)
