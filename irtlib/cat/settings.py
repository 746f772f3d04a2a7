"""Check each setting of a design on its own, and put it into a plain type that cannot change."""

import math
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from irtlib.banks.item_bank import ESTIMATORS
from irtlib.cat.ability_rules import ABILITY_RULES
from irtlib.cat.diagnosis_rules import DIAGNOSIS_RULES
from irtlib.core.errors import DataError

CHOICES: dict[str, Collection[str]] = {
    "select": ChainMap[str, Any](DIAGNOSIS_RULES, ABILITY_RULES),
    "estimate": ESTIMATORS,
    "final_estimate": ESTIMATORS,
    "blocking": ("b", "content"),
}
RANGES = {  # the ends are left out
    "stop_se": (0, math.inf),
    "cut_score": (-math.inf, math.inf),
    "confidence": (0.5, 1),
    "stop_posterior": (0, 1),
    "kl_width": (0, math.inf),
}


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


def checked(name: str, value: Any) -> Any:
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
    require(isinstance(value, Integral) and int(value) >= 1, "a whole number, 1 or more")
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
