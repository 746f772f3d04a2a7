"""A live test: the loop with one examinee."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.cat.design import Design
from irtlib.cat.loop import NO_ITEM, REASONS, Loop, find_items
from irtlib.cat.result import Columns, joined, labelled
from irtlib.cat.state import State
from irtlib.core.errors import DataError
from irtlib.core.storage import refuse_newer

FORMAT_VERSION = 1


class Session:
    """One person's adaptive test, an item at a time. See "From a log to a live test".

    Parameters
    ----------
    bank, design
        As for :func:`simulate`.
    seed : int, optional
        People who share a seed share their random draws, which defeats exposure control. So by
        default a design that picks items by chance takes a fresh seed, and any other takes 0.
    prior : optional
        In place of the bank's: (mean, sd) of ability, or a probability for each profile.
    exclude : iterable of question ids
        Never asked, such as those that a returning student has seen.
    examinee : int
        Take the random draws of this examinee (from 0) of a simulation with the same seed.

    Attributes
    ----------
    reason : str or None
        Why the test stopped, once it has.

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(200)
    >>> session = irtlib.cat.Session(bank, irtlib.cat.Design(max_items=2))
    >>> for correct in True, False:
    ...     question_id = session.next_item()
    ...     session.answer(correct)
    ...     print(question_id, f"{session.estimate['theta']:.2f}")
    q49 0.48
    q90 0.12
    >>> session.done, session.reason
    (True, 'max_items')
    """

    def __init__(
        self,
        bank: Bank,
        design: Design,
        seed: int | None = None,
        *,
        prior: Any = None,
        exclude: Iterable[str] | None = None,
        examinee: int = 0,
    ) -> None:
        self.bank, self.design = bank, design
        self._loop: Loop = Loop(bank, design, prior)
        if seed is None:
            by_chance = design.select == "random" or design.randomesque > 1 or design.acceptance
            seed = secrets.randbits(53) if by_chance else 0
        if not isinstance(examinee, Integral) or not 0 <= examinee < 2**63:
            raise DataError(f"examinee must be a whole number, 0 or more, not {examinee!r}.")
        if isinstance(exclude, str):
            exclude = [exclude]
        excluded = find_items(bank, [] if exclude is None else exclude, "exclude")
        offered = np.ones((1, self._loop.n_items), bool)
        offered[0, excluded] = False
        if self._loop.content:
            self._loop.content.check(offered[0])
        self._state: State = self._loop.start(seed, np.array([examinee]), offered)
        self._setup: dict[str, Any] = {
            "seed": int(seed),
            "examinee": int(examinee),
            "prior": None if prior is None else np.asarray(self._loop.model.prior).tolist(),
            "exclude": bank.question_ids[excluded].tolist(),
        }
        self._history: list[Columns] = [self._loop.model.interim(self._state)]
        self._shown: bool = False  # whether next_item has given out the pending item
        self.reason: str | None = None
        self._pending: int = NO_ITEM
        self._plan()

    @property
    def done(self) -> bool:
        """Whether the test has stopped."""
        return self.reason is not None

    @property
    def estimate(self) -> pd.Series:
        """The current ``theta`` and ``se`` (or ``profile``), and the ``length`` so far."""
        model = self._loop.model
        columns = labelled(self.bank, (model.final if self.done else model.interim)(self._state))
        return pd.Series({k: v[0] for k, v in columns.items()} | {"length": self._state.step})

    @property
    def posterior(self) -> pd.Series:
        """The posterior, by ability on the grid or by profile."""
        states = self._state.states if isinstance(self.bank, ItemBank) else self.bank.labels
        return pd.Series(self._state.posterior[0], index=states, name="posterior")

    @property
    def steps(self) -> pd.DataFrame:
        """Each answer so far, with its step, question_id and correct, and the estimate after it."""
        state = self._state
        estimates = {name: values[1:] for name, values in joined(self._history).items()}
        first = {
            "step": np.arange(1, state.step + 1),
            "question_id": self.bank.question_ids.take(state.items[0]),
            "correct": state.correct[0].astype(np.int64),
        }
        return pd.DataFrame(first | labelled(self.bank, estimates))

    def next_item(self) -> str | None:
        """The id of the question to ask, the same until it is answered; None once done."""
        if self.done:
            return None
        self._shown = True
        return self.bank.question_ids[self._pending]

    def answer(self, correct: bool | int) -> None:
        """Record the answer to the question that :meth:`next_item` gave.

        Parameters
        ----------
        correct : bool or int
            True or 1 for right, False or 0 for wrong.
        """
        if self.done:
            raise DataError(f"The test is over ({self.reason}), so it takes no more answers.")
        if not self._shown:
            raise DataError("No question is waiting for an answer: call next_item() first.")
        self._record(self._pending, correct)
        self._shown = False
        self._plan()

    def to_json(self) -> str:
        """The session as text, to be resumed by :meth:`from_json`. It holds no item parameters."""
        state, ids = self._state, self.bank.question_ids
        settings = self.design.settings()
        content = {
            "irtlib_session": FORMAT_VERSION,
            "bank": _fingerprint(self.bank),
            "design": {k: None if callable(v) else v for k, v in settings.items()},
            **self._setup,
            "question_ids": ids[state.items[0]].tolist(),
            "correct": state.correct[0].tolist(),
            "pending": None if self.done else ids[self._pending],
            "shown": self._shown,
            "reason": self.reason,
        }
        return json.dumps(content, default=dict)

    @classmethod
    def from_json(
        cls, text: str, bank: Bank, *, select: Callable | None = None, stop: Callable | None = None
    ) -> Session:
        """Resume a session.

        Parameters
        ----------
        text : str
            From :meth:`to_json`.
        bank : ItemBank or DiagnosticBank
            The bank that the session began with.
        select, stop : function, optional
            Code is never saved: if the design had a function of your own, pass it again.

        Returns
        -------
        Session

        Examples
        --------
        >>> import irtlib
        >>> bank = irtlib.datasets.simulate_bank(200)
        >>> session = irtlib.cat.Session(bank, irtlib.cat.Design("random"))
        >>> resumed = irtlib.cat.Session.from_json(session.to_json(), bank)
        >>> resumed.next_item() == session.next_item()
        True
        """
        try:
            saved = json.loads(text)
            refuse_newer("The session", saved["irtlib_session"], FORMAT_VERSION)
            if saved["bank"] != _fingerprint(bank):
                raise DataError("The session began on another bank: its items or prior differ.")
            for name, function in {"select": select, "stop": stop}.items():
                if (saved["design"].get(name, "") is None) != (function is not None):
                    had = "no" if function else "its own"
                    raise DataError(f"The session had {had} {name} function: set {name}= to match.")
                if function:
                    saved["design"][name] = function
            setup = {name: saved[name] for name in ("seed", "examinee", "prior", "exclude")}
            session = cls(bank, Design(**saved["design"]), **setup)
            items = find_items(bank, saved["question_ids"], "the session")
            for item, correct in zip(items, saved["correct"], strict=True):
                session._record(item, correct)
            if saved["reason"] not in (None, *REASONS[1:]):
                raise ValueError(saved["reason"])
            session.reason, session._shown = saved["reason"], bool(saved["shown"])
            if not session.done:
                session._pending = find_items(bank, [saved["pending"]], "the session")[0]
                session._check_open(session._pending)
        except DataError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise DataError("The text is not a saved irtlib session, or is truncated.") from error
        return session

    def __repr__(self) -> str:
        return f"<Session: {self._state.step} answered, {self.reason or 'in progress'}>"

    def _record(self, item: int, correct: Any) -> None:
        if not isinstance(correct, Real | np.bool_) or correct not in (0, 1):
            raise DataError(f"An answer must be True or False, 1 or 0, not {correct!r}.")
        self._check_open(item)
        self._loop.update(self._state, np.array([item]), np.array([bool(correct)]))
        self._history.append(self._loop.model.interim(self._state))

    def _check_open(self, item: int) -> None:
        if self._state.step == self._loop.model.length or self._state.unasked[0, item] < 0:
            raise DataError(f"Question {self.bank.question_ids[item]!r} can no longer be asked.")

    def _plan(self) -> None:
        """Stop, or choose the next item."""
        self.reason = REASONS[self._loop.stop(self._state)[0]] or None
        if not self.done:
            self._pending = self._loop.select(self._state)[0]
            self.reason = "bank_empty" if self._pending == NO_ITEM else None


def _fingerprint(bank: Any) -> str:
    """A digest of the ids and numbers. Rounding lets a bank through a CSV file and back."""
    ability = isinstance(bank, ItemBank)
    text = [bank.question_ids.tolist()]
    if bank.content is not None:
        text.append([str(area) for area in bank.content])
    digest = hashlib.sha256(json.dumps(text).encode())
    for numbers in (bank.a, bank.b, bank.c, bank.prior) if ability else (bank.table, bank.prior):
        digest.update((np.asarray(numbers, "<f4") + np.float32(0)).tobytes())  # -0 becomes 0
    return digest.hexdigest()
