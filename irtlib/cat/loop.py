"""The one loop: select, answer, update, stop, for a block of examinees in lock step."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat import draws
from irtlib.cat.constraints import NO_ITEM, Content, Enemies
from irtlib.cat.design import Design
from irtlib.cat.estimators import estimator_for
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some

REASONS = ("", "pass", "fail", "se", "posterior", "custom", "max_items", "bank_empty")


class Loop:
    """A design, laid over a bank and ready to run on it."""

    def __init__(self, bank: Bank, design: Design, prior: Any = None) -> None:
        if not isinstance(design, Design):
            raise DataError(f"Expected a cat.Design, not a {type(design).__name__}.")
        self.estimator = estimator_for(bank, design, prior)
        self.bank, self.design, self.n_items = bank, design, len(bank)
        self.length = self.estimator.length
        self.rule = (
            design.select if callable(design.select) else self.estimator.rules[design.select]
        )
        self.content = (
            Content(bank, design) if design.content_shares or design.content_bounds else None
        )
        self.min_items = max(design.min_items, self.content.fewest.sum() if self.content else 0)
        self.enemies = None if design.enemies is None else Enemies(bank, design.enemies)
        self.acceptance: Any = None
        if design.acceptance:
            self.acceptance = np.ones(self.n_items, np.float32)
            listed = find_items(bank.question_ids, design.acceptance, "acceptance")
            self.acceptance[listed] = list(design.acceptance.values())
        self.question_ids = bank.question_ids  # and after them, the pilot questions
        if design.pilot:
            self.question_ids = bank.question_ids.append(pd.Index(design.pilot, name="question_id"))
            if len(old := self.question_ids[self.question_ids.duplicated()]):
                raise DataError(f"pilot is for new questions, and the bank has {some(old)}.")
        self.has_points = bank.has_points

    def check(self, offered: np.ndarray | None = None) -> Self:
        """Refuse a design that the bank, or the items of it that are on offer, cannot meet."""
        if self.content:
            group = self.enemies.group if self.enemies else np.arange(self.n_items)
            self.content.check(np.arange(self.n_items) if offered is None else offered, group)
        return self

    def start(self, seed: int, examinees: np.ndarray, offered: np.ndarray | None = None) -> State:
        """The state before any item. `offered` [examinee, item] limits what may be asked."""
        n = len(examinees)
        state = State(
            self.estimator,
            examinees,
            keys=draws.examinee_keys(seed, examinees),
            asked=np.empty((n, self.length), np.int32),
            answers=np.empty((n, self.length), float if self.has_points else np.int8),
            unasked=np.full((n, self.n_items), np.inf, np.float32),
        )
        if offered is not None:
            state.unasked = _cap(offered)
        if self.acceptance is not None:
            # An item that loses the lottery is set aside for the whole test, so draw them all now.
            state.accepted = _cap(self._lots(state.keys) < self.acceptance)
        if self.content:
            if offered is None:
                state.left = np.tile(np.bincount(self.content.area), (n, 1))
            else:
                rows, items = np.nonzero(offered)
                state.left = self.content.count(rows, items, n)
            state.given = np.zeros_like(state.left)
        self.estimator.start(state)
        return state

    def select(self, state: State) -> np.ndarray:
        """The next item for each examinee, or NO_ITEM. Ties go by order in the bank."""
        if callable(self.design.select):  # the user's table is checked and copied
            index = self._call("select", self.rule, state, state.unasked.shape).astype(float, "C")
        else:
            index = self.rule(self.bank, state).astype(self.estimator.index_type, copy=False)
        np.minimum(index, state.unasked, out=index)
        if self.content:
            open_areas = _cap(self.content.open_areas(state))
            np.minimum(index, open_areas.take(self.content.area, axis=1), out=index)
        if state.accepted is None:
            return self._one_of_the_best(index, state.keys, state.step)
        items = self._one_of_the_best(np.minimum(index, state.accepted), state.keys, state.step)
        if (stuck := items == NO_ITEM).any():
            # Length and content come before exposure: take back the item that lost most narrowly.
            keys = state.keys[stuck]
            nearness = self.acceptance / (self._lots(keys) + 1e-9)
            nearness[index[stuck] == -np.inf] = -np.inf
            items[stuck] = self._one_of_the_best(nearness, keys, state.step)
        return items

    def update(self, state: State, items: np.ndarray, points: np.ndarray) -> None:
        """Take in one answer from each examinee: 1 or 0, or the points earned."""
        scores = self.bank.scores_of(items, points) if self.has_points else points.astype(int)
        state.asked[:, state.step], state.answers[:, state.step] = items, points
        state.step += 1
        rows, closed = np.arange(len(state)), items
        if self.content:
            state.given[rows, self.content.area[items]] += 1
        if self.enemies:
            rows, closed = self.enemies.of(items)
        if self.content:
            was_open = state.unasked[rows, closed] > 0
            state.left -= self.content.count(rows[was_open], closed[was_open], len(state))
        state.unasked[rows, closed] = -np.inf
        self.estimator.update(state, items, scores)

    def stop(self, state: State) -> np.ndarray:
        """Why each examinee stops now, as a position in REASONS: 0 to go on."""
        met: dict[str, Any] = {}
        if state.step >= self.min_items:
            met = self.estimator.stopping(state)
            if self.design.stop:
                met["custom"] = self._call("stop", self.design.stop, state, (len(state),)) != 0
        if state.step == self.length:
            met["max_items" if state.step == self.design.max_items else "bank_empty"] = slice(None)
        reasons = np.zeros(len(state), np.int8)
        for reason, who in reversed(met.items()):  # the first rule that is met gives the reason
            reasons[who] = REASONS.index(reason)
        return reasons

    def _lots(self, keys: np.ndarray) -> np.ndarray:
        """Each examinee's ticket in each item's Sympson-Hetter lottery."""
        return draws.uniform_by_item(keys, draws.Purpose.ACCEPTANCE, 0, self.n_items)

    def _one_of_the_best(self, index: np.ndarray, keys: np.ndarray, step: int) -> np.ndarray:
        """The best item, or with randomesque one of the best few. Spoils `index`."""
        rows, best = np.arange(len(index)), []
        for _ in range(min(self.design.randomesque, self.n_items)):
            items = index.argmax(axis=1)
            top = index[rows, items]
            if np.isnan(top).any():
                raise DataError("The select function gave a score of NaN.")
            best.append(np.where(top > -np.inf, items, NO_ITEM))
            index[rows, items] = -np.inf
        if len(best) == 1:
            return best[0]
        ranked = np.array(best)
        on_offer = (ranked != NO_ITEM).sum(axis=0)
        rank = draws.uniform(keys, draws.Purpose.RANDOMESQUE, step) * on_offer
        return ranked[rank.astype(int), rows]

    def _call(self, name: str, function: Callable, state: State, shape: tuple) -> np.ndarray:
        """Call a rule, which may be the user's, and check what it gives."""
        value = np.asarray(function(self.bank, state))
        if value.dtype.kind not in "biuf" or value.shape not in (shape, shape[1:], (1, *shape[1:])):
            raise DataError(
                f"The {name} function must give numbers of shape {shape}, "
                f"not {value.dtype} of shape {value.shape}."
            )
        return np.broadcast_to(value, shape)


def find_items(among: pd.Index, wanted: Any, source: str, target: str = "the bank") -> np.ndarray:
    """Where each question that `source` names is, among the ids of `target`."""
    ids = np.array([str(name) for name in wanted], dtype=object)
    found = among.get_indexer(ids)
    if (found < 0).any():
        raise DataError(f"Questions in {source} that are not in {target}: {some(ids[found < 0])}.")
    return found


def _cap(allowed: np.ndarray) -> np.ndarray:
    """+inf where allowed and -inf elsewhere, several times quicker than np.where gives it."""
    return (allowed - np.float32(0.5)) * np.float32(np.inf)
