"""The dynamic model, as users call it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError, warn
from irtlib.core.linkage import warn_if_unlinked
from irtlib.core.sequence import read_attempts
from irtlib.metrics import log_loss
from irtlib.reading import read_table

if TYPE_CHECKING:
    from irtlib.sparse.dynamic.fit import DynamicFit

CHECKPOINTS = {first * 10**power for first in (1, 2, 5) for power in range(9)}


class Dynamic:
    r"""Abilities that move, with practice and forgetting. See "Ability that changes".

    The chance of a right answer at step :math:`t` is :math:`\sigma(\langle \boldsymbol\theta_t,
    \boldsymbol\delta_j \rangle + g_t - \beta_j)`. The state :math:`\boldsymbol\theta_t` holds a
    general ability, further abilities that topics share, a slow and a fast form, and a part for
    each topic and each question. Every part drifts at its own rate. The gain :math:`g_t` grows
    with practice and fades with time. All the constants are learned from the log.

    Parameters
    ----------
    item_features : DataFrame or path, optional
        As :class:`Hierarchical` takes them. Columns of categories or tags also name the topics.
    dims : int
        How many abilities the questions share, the general one included.
    steps : int, optional
        Of training. By default 500, or 300 for a log of up to 8,000 answers. A log of several
        million answers takes more.

    Examples
    --------
    >>> import irtlib
    >>> app = irtlib.datasets.simulate_log(200, 60, 30, n_topics=3, learning=0.5)
    >>> train, valid, test = irtlib.split(app.responses, "new_students")
    >>> fit = irtlib.Dynamic(app.item_features, steps=200).fit(train)
    >>> print(irtlib.evaluate(fit, test, sequential=True)["auc"] > 0.7)
    True
    """

    def __init__(
        self, item_features: Any = None, dims: int = 8, *, steps: int | None = None
    ) -> None:
        limits.check_counts(dims=dims, steps=1 if steps is None else steps)
        limits.check("dimensions", dims, limits.MOVING_DIMENSIONS)
        self.dims, self.steps = int(dims), None if steps is None else int(steps)
        self.item_features = None if item_features is None else read_table(item_features)
        if self.item_features is not None:
            limits.check("cells of item features", self.item_features.size, limits.TABLE_CELLS)

    def fit(
        self,
        responses: Any,
        seed: int = 0,
        validation: Any = None,
        device: str = "cpu",
        progress: bool | None = None,
        checkpoint: "Callable[[int, DynamicFit], object] | None" = None,
    ) -> "DynamicFit":
        """Fit the model by stochastic variational inference.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The log. Every attempt counts, in order of ``time`` or else of rows. If you read the
            log yourself, pass ``repeats="all"``.
        seed : int
            One seed gives one result.
        validation : Responses, DataFrame or path, optional
            Other answers, whose sequential log loss is added to ``history`` at each checkpoint.
            They do not stop the training.
        device : {"cpu"}
            The filter runs on the processor.
        progress : bool, optional
            Show a progress bar. By default, in a terminal or a notebook.
        checkpoint : function, optional
            Called as ``checkpoint(step, fit)`` at steps 1, 2, 5, 10, 20, 50, ... and the last.

        Returns
        -------
        :class:`~irtlib.sparse.dynamic.fit.DynamicFit`
        """
        if device != "cpu":
            raise DataError(f"Dynamic runs on device='cpu' only, not {device!r}.")
        log = read_attempts(responses)
        validation = None if validation is None else read_attempts(validation)
        if not len(log) or (validation is not None and not len(validation)):
            raise DataError("The responses, and any validation set, need at least one answer.")
        warn_if_unlinked(log)

        # Torch and Numba take seconds to import.
        from irtlib.sparse.dynamic.result import make_fit
        from irtlib.sparse.dynamic.task import set_task
        from irtlib.sparse.dynamic.training import train

        task = set_task(log, self.item_features, self.dims)
        history: list[dict[str, float]] = []
        watched = checkpoint is not None or validation is not None
        for loss, parameters, is_last in train(task, self.steps, seed, progress):
            history.append({"loss": loss})
            if not is_last and not (watched and len(history) in CHECKPOINTS):
                continue
            fit = make_fit(task, parameters, pd.DataFrame(history))
            if validation is not None:
                p = fit._follow(validation)
                history[-1]["validation_loss"] = log_loss(validation.correct, p)
            fit.history = pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="step"))
            if checkpoint:
                checkpoint(len(history), fit)
        if not fit.converged:
            warn(f"Dynamic did not converge in {len(history):,} steps. Raise steps=.")
        return fit
