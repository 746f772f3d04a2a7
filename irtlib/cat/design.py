"""How an adaptive test selects, estimates and stops."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from irtlib.cat.settings import checked
from irtlib.core.errors import DataError


@dataclass(frozen=True, repr=False)
class Design:
    """The rules of an adaptive test. A design cannot be changed; :meth:`replace` makes another.

    Parameters
    ----------
    select : str or function
        A name in ``ABILITY_RULES`` or ``DIAGNOSIS_RULES``, or a function from the bank and the
        :class:`State` to scores [examinee, item]. The highest score is asked; ``-inf`` never is.
    estimate : {"eap", "map", "ml", "wle"}
        The ability estimate after each answer. While ML is infinite, selection uses the EAP.
    max_items, min_items : int
        The longest test, and the length before which no other rule may stop it.
    final_estimate : str, optional
        The estimate reported at the end, if it is not `estimate`.
    stop_se : float, optional
        Stop once the standard error is at most this.
    cut_score, confidence : float, optional
        Stop once ability is above or below `cut_score` with this one-sided confidence.
    stop_posterior : float, optional
        Stop once the best profile has at least this posterior probability.
    stop : function, optional
        From the bank and the :class:`State` to True for each examinee who should stop.
    randomesque : int
        Ask one of this many best items, at random (Kingsbury and Zara, 1989).
    acceptance : mapping, optional
        By question id, the chance that the item is asked when it is selected (1 if not listed).
        :func:`sympson_hetter` finds these.
    content_shares : mapping, optional
        By content area, its target share of the test, which is met to within one item at every
        length. Areas not listed are not asked.
    content_bounds : mapping, optional
        By content area, the (fewest, most) items. Areas not listed are free.
    strata : int
        For ``a_stratified``: the number of strata.
    blocking : {"b", "content"}, optional
        For ``a_stratified``: what the strata are balanced on.
    kl_width : float
        For ``kl`` on ability: the n-th item is chosen over ``theta ± kl_width / sqrt(n)``.

    Examples
    --------
    >>> import irtlib
    >>> design = irtlib.cat.Design("kl", max_items=40, stop_se=0.3)
    >>> design.replace(randomesque=5)
    Design(select='kl', max_items=40, stop_se=0.3, randomesque=5)
    """

    select: str | Callable[..., np.ndarray] = "fisher"
    estimate: str = "eap"
    max_items: int = 20
    _: KW_ONLY
    final_estimate: str | None = None
    min_items: int = 1
    stop_se: float | None = None
    cut_score: float | None = None
    confidence: float = 0.95
    stop_posterior: float | None = None
    stop: Callable[..., np.ndarray] | None = None
    randomesque: int = 1
    acceptance: Mapping[str, float] | None = None
    content_shares: Mapping[str, float] | None = None
    content_bounds: Mapping[str, tuple[int, int]] | None = None
    strata: int = 4
    blocking: str | None = None
    kl_width: float = 3.0

    def __post_init__(self) -> None:
        for name, value in self.settings().items():
            object.__setattr__(self, name, checked(name, value))
        if self.min_items > self.max_items:
            raise DataError(f"min_items ({self.min_items}) is above max_items ({self.max_items}).")
        if self.content_shares and self.content_bounds:
            raise DataError("Give content_shares or content_bounds, not both.")
        if self.content_shares and abs((total := sum(self.content_shares.values())) - 1) > 0.02:
            raise DataError(f"content_shares must add up to 1, not {total:g}.")
        if self.blocking and self.select != "a_stratified":
            raise DataError("blocking shapes the strata, so it needs select='a_stratified'.")

    def replace(self, **changes: Any) -> Design:
        """A design like this one, with some settings changed.

        Parameters
        ----------
        **changes
            New values, by the name of the setting.

        Returns
        -------
        Design
        """
        return dataclasses.replace(self, **changes)

    def settings(self) -> dict[str, Any]:
        """Every setting, by name, but for the optional ones that are not in use."""
        return {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if getattr(self, field.name) is not None or field.default is not None
        }

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(value, '__name__', None) or repr(value)}"
            for name, value in self.settings().items()
            if value != getattr(Design, name)
        ]
        return f"Design({', '.join(changed)})"
