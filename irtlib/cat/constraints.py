"""What a test must ask and may not ask: content, enemies and pilot questions.

See "Exposure and content" and "From a log to a live test".
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.banks.bank import Bank
from irtlib.cat import draws
from irtlib.cat.design import Design
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some
from irtlib.reading.cells import as_codes
from irtlib.reading.item_table import heading

NO_ITEM = -1


class Content:
    """A design's content shares or bounds, laid over the areas of a bank."""

    def __init__(self, bank: Bank, design: Design) -> None:
        if bank.content is None:
            raise DataError("Content balancing needs a bank with a `content` column.")
        self.area, names = pd.factorize(bank.content, use_na_sentinel=False)
        self.names = [str(name) for name in names]
        shares, bounds = design.content_shares or {}, design.content_bounds or {}
        self.unknown = [name for name in (*shares, *bounds) if name not in self.names]
        self.length = min(design.max_items, len(self.area))
        limits = [bounds.get(name, (0, len(bank))) for name in self.names]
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

    def check_names(self) -> None:
        if self.unknown:
            has = some(self.names, 20)
            raise DataError(f"The bank has no content {some(self.unknown)}; it has {has}.")

    def check(self, offered: np.ndarray, group: np.ndarray) -> None:
        """Refuse the design unless the items on offer can meet it, with one from each `group`."""
        self.check_names()
        n_areas = len(self.names)
        apart = pd.unique((group * n_areas + self.area)[offered])
        supply = np.bincount(apart % n_areas, minlength=n_areas)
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


class Enemies:
    """Groups of items of which a test may have only one, such as the parts of one problem."""

    def __init__(self, bank: Bank, column: str) -> None:
        columns = {heading(name): values for name, values in bank.columns.items()}
        if bank.content is not None:
            columns["content"] = bank.content
        if heading(column) not in columns:
            raise DataError(
                f"enemies names the column {column!r}, which the bank does not have. "
                f"Beside its parameters it has {some(columns, 20) or 'no column'}."
            )
        values = as_codes(pd.Series(columns[heading(column)])).str.strip()
        shared, names = pd.factorize(values.replace("", None))
        items = np.arange(len(bank))
        self.group = np.where(shared < 0, len(names) + items, shared)  # a blank stands alone
        self.members = sparse.csr_array((np.ones(len(bank), bool), (self.group, items)))

    def of(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a position in `items` and a member of that item's group, itself included."""
        return self.members[self.group[items]].nonzero()


def plan_pilot(
    design: Design, length: int, seed: int, examinees: np.ndarray, offered: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each examinee's pilot questions, and the number of scored items that come before each.

    The questions are positions in ``design.pilot``, or NO_ITEM where too few are `offered`
    [examinee, question]. With P questions, each run of P examinees shuffles them once and deals
    them round like cards, so that all are asked equally often.
    """
    n_pilot, count = offered.shape[1], 1 if design.pilot_count is None else design.pilot_count
    run, seat = np.divmod(examinees, n_pilot)
    runs, run = np.unique(run, return_inverse=True)
    decks = draws.shuffled(draws.examinee_keys(seed, runs), draws.Purpose.PILOT, n_pilot)
    deck = decks[run[:, None], (count * seat[:, None] + np.arange(n_pilot)) % n_pilot]
    deck[~np.take_along_axis(offered, deck, axis=1)] = NO_ITEM
    first_offered = np.argsort(deck == NO_ITEM, axis=1, kind="stable")[:, :count]
    keys = draws.examinee_keys(seed, examinees)
    positions = np.sort(draws.shuffled(keys, draws.Purpose.PLACE, length + count)[:, :count])
    return np.take_along_axis(deck, first_offered, axis=1), positions - np.arange(count)
