"""Content balancing: which areas may supply the next item (Exposure and content)."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.cat.design import Design
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some


class Content:
    """A design's content shares or bounds, laid over the areas of a bank."""

    def __init__(self, bank: Any, design: Design) -> None:
        if bank.content is None:
            raise DataError("Content balancing needs a bank with a `content` column.")
        self.area, names = pd.factorize(bank.content, use_na_sentinel=False)
        self.names = [str(name) for name in names]
        shares, bounds = design.content_shares or {}, design.content_bounds or {}
        if unknown := [name for name in (*shares, *bounds) if name not in self.names]:
            raise DataError(f"The bank has no content {some(unknown)}; it has {some(names, 20)}.")
        self.length = min(design.max_items, len(self.area))
        limits = [bounds.get(name, (0, self.length)) for name in self.names]
        self.fewest, self.most = np.array(limits).T
        self.shares = None
        if shares:
            self.shares = np.array([shares.get(name, 0) for name in self.names])
            self.shares /= self.shares.sum()
            self.most = np.where(self.shares > 0, self.length, 0)

    def count(self, rows: np.ndarray, items: np.ndarray, n_rows: int) -> np.ndarray:
        """The number of items of each area, [row, area], from (row, item) pairs."""
        n_areas = len(self.names)
        cells = rows.astype(np.int64) * n_areas + self.area[items]
        return np.bincount(cells, minlength=n_rows * n_areas).reshape(n_rows, n_areas)

    def check(self, offered: np.ndarray) -> None:
        """Refuse the design unless the items on offer can meet it."""
        supply = np.bincount(self.area[offered], minlength=len(self.names))
        length = min(self.length, supply.sum())
        needs = self.fewest if self.shares is None else whole_items(self.shares, length)
        for name, need, has in zip(self.names, needs, supply, strict=True):
            if need > has:
                raise DataError(
                    f"Content {name!r} needs {need} items, and only {has} are on offer."
                )
        if needs.sum() > length:
            raise DataError(f"The content bounds need {needs.sum()} items; the test has {length}.")
        if (room := np.minimum(self.most, supply).sum()) < length:
            raise DataError(f"The content limits allow {room} items; the test has {length}.")

    def open_areas(self, state: State) -> np.ndarray:
        """Whether each area may supply the next item, [examinee, area]."""
        # Worked out as [area, examinee], where a sum or a maximum over areas is far quicker.
        given = state.given.T.copy()
        has_room = (state.left.T.copy() > 0) & (given < self.most[:, None])
        if self.shares is None:
            # Two phases (Cheng, Chang and Yi, 2007): meet every lower bound, then fill up.
            short = has_room & (given < self.fewest[:, None])
            return np.where(short.any(axis=0), short, has_room).T
        # The area furthest behind its share (Kingsbury and Zara, 1989).
        given[~has_room] = self.length  # so that it is owed nothing
        allowed = has_room & self._cannot_wait(self.shares, given, state.step)
        behind = np.where(allowed, self.shares[:, None] * (state.step + 1) - given, -np.inf)
        return (allowed & (behind >= behind.max(axis=0) - 1e-9)).T

    def _cannot_wait(self, shares: np.ndarray, given: np.ndarray, step: int) -> np.ndarray:
        """The areas that the next item must come from, lest one fall a whole item behind.

        Several areas can fall due at once. So look ahead for a length by which as many items
        are owed as there are steps to go: until then, none can be spared for another area. With
        this, every count is its share rounded up or down (Balinski and Young, 1979).
        """
        # Within 1 / share steps, every item that was asked early has fallen due.
        horizon = min(self.length - step, int(1 / shares[shares > 0].min()) + 1)
        ahead = np.arange(1, horizon + 1)
        due = whole_items(shares, step + ahead[:, None])  # [steps ahead, area]
        at_worst = np.maximum(due - given.min(axis=1), 0).sum(axis=1)
        allowed = np.ones(given.shape, bool)
        for n in ahead[at_worst >= ahead]:
            owed = np.maximum(due[n - 1, :, None] - given, 0)
            allowed &= (owed > 0) | (owed.sum(axis=0) < n)
        return allowed

    def violated(self, given: np.ndarray) -> np.ndarray:
        """Whether each test breaks a bound, or is more than one item off a share."""
        if self.shares is None:
            return ((given < self.fewest) | (given > self.most)).any(axis=1)
        target = self.shares * given.sum(axis=1, keepdims=True)
        return (np.abs(given - target) > 1 + 1e-9).any(axis=1)


def whole_items(shares: np.ndarray, length: Any) -> np.ndarray:
    """Each area's share of a test of this length, rounded down."""
    return (shares * length + 1e-9).astype(int)
