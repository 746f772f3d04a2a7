"""The one loop: select, answer, update, stop, for a block of examinees in lock step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irtlib.banks.bank import Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.cat import draws
from irtlib.cat.ability import AbilityModel
from irtlib.cat.content import Content
from irtlib.cat.design import Design
from irtlib.cat.diagnosis import DiagnosisModel
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some

REASONS = ("", "pass", "fail", "se", "posterior", "custom", "max_items", "bank_empty")
NO_ITEM = -1


class Loop:
    """A design, checked against a bank and ready to run on it."""

    def __init__(self, bank: Bank, design: Design, prior: Any = None) -> None:
        if not isinstance(design, Design):
            raise DataError(f"Expected a cat.Design, not a {type(design).__name__}.")
        if not isinstance(bank, Bank):
            raise DataError(f"Expected a bank, such as fit.bank, not a {type(bank).__name__}.")
        self.bank, self.design, self.n_items = bank, design, len(bank)
        kind: Any = AbilityModel if isinstance(bank, ItemBank) else DiagnosisModel
        self.model = kind(bank, design, prior)
        if not callable(design.select) and design.select not in kind.rules:
            raise DataError(
                f"select={design.select!r} does not apply to this kind of bank "
                f"({type(bank).__name__}): ability is a continuous scale, and profiles are "
                f"discrete, with no slope between them. Its rules are {', '.join(kind.rules)}."
            )
        self.rule = design.select if callable(design.select) else kind.rules[design.select]
        self.score_type = np.float64 if callable(design.select) else self.model.score_type
        self.content: Content | None = None
        self.min_items = design.min_items
        if design.content_shares or design.content_bounds:
            self.content = Content(bank, design)
            self.content.check(np.arange(self.n_items))
            self.min_items = max(self.min_items, self.content.fewest.sum())
        self.acceptance: Any = None
        if design.acceptance:
            self.acceptance = np.ones(self.n_items, np.float32)
            listed = find_items(bank, list(design.acceptance), "acceptance")
            self.acceptance[listed] = list(design.acceptance.values())

    def start(self, seed: int, examinees: np.ndarray, offered: np.ndarray | None = None) -> State:
        """The state before any item. `offered` [examinee, item] limits what may be asked."""
        n, model = len(examinees), self.model
        state = State(
            model,
            examinees,
            keys=draws.examinee_keys(seed, examinees),
            log_posterior=np.tile(model.log_prior, (n, 1)),
            asked=np.empty((n, model.length), np.int32),
            answers=np.empty((n, model.length), np.int8),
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
        model.estimate(state)
        return state

    def select(self, state: State) -> np.ndarray:
        """The next item for each examinee, or NO_ITEM. Equal scores go by order in the bank."""
        scores = self._call("select", self.rule, state, (len(state), self.n_items))
        scores = np.minimum(scores, state.unasked, dtype=self.score_type)
        if self.content:
            open_areas = _cap(self.content.open_areas(state))
            np.minimum(scores, open_areas.take(self.content.area, axis=1), out=scores)
        if state.accepted is None:
            return self._one_of_the_best(scores, state.keys, state.step)
        items = self._one_of_the_best(np.minimum(scores, state.accepted), state.keys, state.step)
        if (stuck := items == NO_ITEM).any():
            # Length and content come before exposure: take back the item that lost most narrowly.
            keys = state.keys[stuck]
            nearness = self.acceptance / (self._lots(keys) + 1e-9)
            nearness[scores[stuck] == -np.inf] = -np.inf
            items[stuck] = self._one_of_the_best(nearness, keys, state.step)
        return items

    def update(self, state: State, items: np.ndarray, correct: np.ndarray) -> None:
        """Take in one answer from each examinee."""
        rows = np.arange(len(state))
        state.asked[:, state.step], state.answers[:, state.step] = items, correct
        state.unasked[rows, items] = -np.inf
        if self.content:
            state.given[rows, self.content.area[items]] += 1
            state.left[rows, self.content.area[items]] -= 1
        state.step += 1
        state.log_posterior += self.model.log_likelihood[2 * items + correct]
        self.model.estimate(state)

    def stop(self, state: State) -> np.ndarray:
        """Why each examinee stops now, as a position in REASONS: 0 to go on."""
        met = {}
        if state.step >= self.min_items:
            met = self.model.stopping(state)
            if self.design.stop:
                met["custom"] = self._call("stop", self.design.stop, state, (len(state),)) != 0
        if state.step == self.model.length:
            met["max_items" if state.step == self.design.max_items else "bank_empty"] = slice(None)
        reasons = np.zeros(len(state), np.int8)
        for reason, who in reversed(met.items()):  # the first rule that is met gives the reason
            reasons[who] = REASONS.index(reason)
        return reasons

    def _lots(self, keys: np.ndarray) -> np.ndarray:
        """Each examinee's ticket in each item's Sympson-Hetter lottery."""
        return draws.uniform_by_item(keys, draws.Purpose.ACCEPTANCE, 0, self.n_items)

    def _one_of_the_best(self, scores: np.ndarray, keys: np.ndarray, step: int) -> np.ndarray:
        """The best item, or with randomesque one of the best few. Spoils `scores`."""
        rows, best = np.arange(len(scores)), []
        for _ in range(min(self.design.randomesque, self.n_items)):
            items = scores.argmax(axis=1)
            top = scores[rows, items]
            if np.isnan(top).any():
                raise DataError("The select function gave a score of NaN.")
            best.append(np.where(top > -np.inf, items, NO_ITEM))
            scores[rows, items] = -np.inf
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


def find_items(bank: Bank, question_ids: Any, source: str, target: str = "the bank") -> np.ndarray:
    """Where each question that `source` names is in the bank."""
    ids = np.array([str(name) for name in question_ids], dtype=object)
    found = bank.question_ids.get_indexer(ids)
    if (found < 0).any():
        raise DataError(f"Questions in {source} that are not in {target}: {some(ids[found < 0])}.")
    return found


def _cap(allowed: np.ndarray) -> np.ndarray:
    """+inf where allowed and -inf elsewhere, several times quicker than np.where gives it."""
    return (allowed - np.float32(0.5)) * np.float32(np.inf)
