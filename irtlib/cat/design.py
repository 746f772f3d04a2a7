"""How an adaptive test selects, estimates and stops."""

from __future__ import annotations

import dataclasses
import math
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from irtlib.banks.item_bank import ESTIMATORS
from irtlib.cat.rules import ABILITY_RULES, DIAGNOSIS_RULES, MULTIDIMENSIONAL_RULES
from irtlib.core.errors import DataError

CHOICES: dict[str, Collection[str]] = {
    "select": ChainMap[str, Any](MULTIDIMENSIONAL_RULES, DIAGNOSIS_RULES, ABILITY_RULES),
    "estimate": ESTIMATORS,
    "final_estimate": ESTIMATORS,
    "blocking": ("b", "content"),
}
RANGES = {  # the ends are left out
    "stop_se": (0, math.inf),
    "cut_score": (-math.inf, math.inf),
    "confidence": (0.5, 1),
    "indifference": (0, math.inf),
    "stop_posterior": (0, 1),
    "kl_width": (0, math.inf),
}


@dataclass(frozen=True, repr=False)
class Design:
    """The rules of an adaptive test. A design cannot be changed; :meth:`replace` makes another.

    Parameters
    ----------
    select : str or function
        The name of a rule, or a function from the bank and the :class:`State` to scores
        [examinee, item]. The highest score is asked; ``-inf`` never is.
    estimate : {"eap", "map", "ml", "wle"}
        The ability estimate after each answer. While ML is infinite, selection uses the EAP.
    max_items, min_items : int
        The longest test, and the length before which no other rule may stop it.
    final_estimate : str, optional
        The estimate reported at the end, if it is not `estimate`.
    stop_se : float, optional
        Stop once the standard error is at most this. With several abilities it is the error of
        the `aim`, or else the largest.
    cut_score, confidence, indifference : float, optional
        Stop once a sequential likelihood-ratio test puts ability above or below `cut_score`.
        Anyone at least `indifference` from it is misplaced at most 1 - `confidence` of the time.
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
    enemies : str, optional
        A column of the bank. A test has at most one item of each value; blanks are free.
    pilot, pilot_count : list of question ids, and int, optional
        New questions that are not in the bank, and how many of them each examinee gets (1 by
        default), at random positions. They count towards neither `max_items` nor the estimate.
    aim : str or array, optional
        With several abilities, the one direction to measure: an ability ("theta", "theta_2",
        ...), a content area, or a weight for each ability.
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
    indifference: float = 0.5
    stop_posterior: float | None = None
    stop: Callable[..., np.ndarray] | None = None
    randomesque: int = 1
    acceptance: Mapping[str, float] | None = None
    content_shares: Mapping[str, float] | None = None
    content_bounds: Mapping[str, tuple[int, int]] | None = None
    enemies: str | None = None
    pilot: Sequence[str] | None = None
    pilot_count: int | None = None
    aim: str | Sequence[float] | None = None
    strata: int = 4
    blocking: str | None = None
    kl_width: float = 3.0

    def __post_init__(self) -> None:
        for name, value in self.settings().items():
            object.__setattr__(self, name, _checked(name, value))
        if self.min_items > self.max_items:
            raise DataError(f"min_items ({self.min_items}) is above max_items ({self.max_items}).")
        if self.content_shares and self.content_bounds:
            raise DataError("Give content_shares or content_bounds, not both.")
        if self.content_shares and abs((total := sum(self.content_shares.values())) - 1) > 0.02:
            raise DataError(f"content_shares must add up to 1, not {total:g}.")
        if (self.pilot_count or 0) > (on_offer := len(self.pilot or ())):
            raise DataError(f"pilot_count is {self.pilot_count}, but pilot has {on_offer} ids.")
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


class Frozen(Mapping):
    """A read-only dict that, unlike a mapping proxy, can be sent to a worker."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return repr(self._entries) if len(self) <= 10 else f"<{len(self):,} entries>"


def _checked(name: str, value: Any) -> Any:
    """A setting in plain Python types, or an error that says what it should have been."""

    def require(holds: Any, wanted: str) -> None:
        if not holds:
            raise DataError(f"{name} must be {wanted}, not {value!r}.")

    if name == "stop" or (name == "select" and callable(value)):
        require(callable(value), "a function of the bank and the state")
        return value
    if name in CHOICES:
        choices = CHOICES[name]
        require(isinstance(value, str) and value in choices, f"one of {', '.join(choices)}")
        return value
    if name in RANGES:
        low, high = RANGES[name]
        require(isinstance(value, Real) and low < float(value) < high, f"between {low} and {high}")
        return float(value)
    if name in ("acceptance", "content_shares", "content_bounds"):
        require(hasattr(value, "items") and len(value), "a dict with at least one entry")
        entry = _bounds if name == "content_bounds" else _share
        return Frozen({str(key): entry(f"{name}[{key!r}]", x) for key, x in value.items()})
    if name in ("enemies", "aim") and isinstance(value, str):
        return value
    require(name != "enemies", "the name of a column of the bank")
    if name == "aim":
        weights = tuple(value) if np.iterable(value) else ()
        finite = all(isinstance(x, Real) and math.isfinite(x) for x in weights)
        require(finite and any(weights), "an ability's name, a content area or a list of weights")
        return tuple(map(float, weights))
    if name == "pilot":
        ids = tuple(map(str, value)) if np.iterable(value) and not isinstance(value, str) else ()
        require(0 < len(ids) == len(set(ids)), "a list of different question ids")
        return ids
    least = 0 if name == "pilot_count" else 1
    require(isinstance(value, Integral) and int(value) >= least, f"a whole number, {least} or more")
    return int(value)


def _share(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise DataError(f"{name} must be from 0 to 1, not {value!r}.")
    return float(value)


def _bounds(name: str, value: Any) -> tuple[int, int]:
    match value.tolist() if isinstance(value, np.ndarray) else value:
        case [Integral() as low, Integral() as high] if 0 <= int(low) <= int(high):
            return int(low), int(high)
    raise DataError(f"{name} must be whole numbers (fewest, most), in that order, not {value!r}.")
