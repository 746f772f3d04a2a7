"""A live test: the loop with one examinee."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank
from irtlib.cat.constraints import NO_ITEM, plan_pilot
from irtlib.cat.design import Design
from irtlib.cat.estimators import Columns, kind_of
from irtlib.cat.loop import REASONS, Loop, find_items
from irtlib.cat.result import joined, labelled
from irtlib.cat.state import State
from irtlib.core.errors import DataError, some
from irtlib.core.storage import refuse_newer

FORMAT_VERSION = 2
ANOTHER_BANK = "The session began on another bank: its items or prior differ."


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
        In place of the bank's: (mean, sd) of one ability, (mean, cov) of several, or a
        probability for each profile.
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

    bank: Bank
    design: Design
    _loop: Loop
    _shown: bool  # whether next_item has given out the pending item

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
        loop = Loop(bank, design, prior)
        if seed is None:
            chance = design.randomesque > 1 or design.acceptance or design.pilot
            seed = secrets.randbits(53) if chance or design.select == "random" else 0
        if isinstance(exclude, str):
            exclude = [exclude]
        self._begin(loop, seed, examinee, prior, [] if exclude is None else exclude)
        loop.check(self._state.available[0])
        self._plan()

    @property
    def done(self) -> bool:
        """Whether the test has stopped."""
        return self.reason is not None

    @property
    def estimate(self) -> pd.Series:
        """The current ``theta`` and ``se`` (or ``profile``), and the ``length`` so far."""
        estimator = self._loop.estimator
        columns = (estimator.final if self.done else estimator.interim)(self._state)
        values = {name: x[0] for name, x in labelled(estimator.labels, columns).items()}
        return pd.Series(values | {"length": self._state.step})

    @property
    def posterior(self) -> Any:
        """A Series by ability on the grid or by profile; with several abilities, (mean, cov)."""
        return self._loop.estimator.describe(self._state)

    @property
    def steps(self) -> pd.DataFrame:
        """Each answer so far, with its step, question_id and correct, and the estimate after it."""
        estimator, items = self._loop.estimator, np.array(self._items, int)
        estimates = {name: values[1:] for name, values in joined(self._history).items()}
        first = {
            "step": np.arange(1, len(items) + 1),
            "question_id": self._loop.question_ids.take(items),
            "correct": np.array(self._earned, float if self._loop.has_points else np.int64),
        }
        last = {"pilot": items >= len(self.bank)} if self.design.pilot else {}
        return pd.DataFrame(first | labelled(estimator.labels, estimates) | last)

    def next_item(self) -> str | None:
        """The id of the question to ask, the same until it is answered; None once done."""
        if self.done:
            return None
        self._shown = True
        return self._loop.question_ids[self._pending]

    def answer(self, correct: bool | float, question_id: str | None = None) -> None:
        """Record the answer to the question that :meth:`next_item` gave.

        Parameters
        ----------
        correct : bool or number
            True or 1 for right, False or 0 for wrong. On a bank with points, the points earned;
            True is full marks.
        question_id : str, optional
            The question that was answered. If it is not the one that is waiting, as when a
            request is stale or sent twice, the answer is refused.
        """
        if self.done:
            raise DataError(f"The test is over ({self.reason}), so it takes no more answers.")
        if question_id is None and not self._shown:
            raise DataError("No question is waiting for an answer: call next_item() first.")
        if question_id is not None and str(question_id) != self._loop.question_ids[self._pending]:
            answered = str(question_id) in self._loop.question_ids.take(self._items)
            cause = "was already answered" if answered else "is not the one that is waiting"
            raise DataError(f"Question {str(question_id)!r} {cause}.")
        self._record(self._pending, correct)
        self._shown = False
        self._plan()

    def to_json(self) -> str:
        """The session as text, to be resumed by :meth:`from_json`. It holds no item parameters."""
        ids, settings = self._loop.question_ids, self.design.settings()
        met = self._items if self.done else [*self._items, self._pending]
        content = {
            "irtlib_session": FORMAT_VERSION,
            "bank": _fingerprint(self.bank, [j for j in met if j < len(self.bank)]),
            "design": {k: None if callable(v) else v for k, v in settings.items()},
            **self._setup,
            "question_ids": ids.take(self._items).tolist(),
            "correct": self._earned,
            "pending": None if self.done else ids[self._pending],
            "shown": self._shown,
            "reason": self.reason,
        }
        return json.dumps(
            content, default=lambda x: x.tolist() if hasattr(x, "tolist") else dict(x)
        )

    @classmethod
    def from_json(
        cls, text: str, bank: Bank, *, select: Callable | None = None, stop: Callable | None = None
    ) -> Session:
        """Resume a session.

        Parameters
        ----------
        text : str
            From :meth:`to_json`.
        bank : ItemBank, MultidimensionalBank or DiagnosticBank
            The bank that the session began with. Questions may have been added since, and any
            that the session has not answered may have been retired.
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
        kind_of(bank)  # refuses what is no bank
        try:
            saved = json.loads(text)
            refuse_newer("The session", saved["irtlib_session"], FORMAT_VERSION)
            if saved["irtlib_session"] == 1:
                _upgrade_format_1(saved, bank)
            else:
                _check_bank(saved, bank)
            for name, function in {"select": select, "stop": stop}.items():
                if (saved["design"].get(name, "") is None) != (function is not None):
                    had = "no" if function else "its own"
                    raise DataError(f"The session had {had} {name} function: set {name}= to match.")
                if function:
                    saved["design"][name] = function
            session = cls.__new__(cls)
            session._resume(saved, bank)
        except DataError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise DataError("The text is not a saved irtlib session, or is truncated.") from error
        return session

    def __reduce__(self) -> tuple:
        """A session is pickled as its text, its bank and any functions of its design."""
        functions = {k: v for k, v in self.design.settings().items() if callable(v)}
        return partial(type(self).from_json, **functions), (self.to_json(), self.bank)

    def __repr__(self) -> str:
        return f"<Session: {len(self._items)} answered, {self.reason or 'in progress'}>"

    def _begin(self, loop: Loop, seed: int, examinee: int, prior: Any, exclude: Any) -> None:
        """Set up the test, before any question is chosen."""
        if not isinstance(examinee, Integral) or not 0 <= examinee < 2**63:
            raise DataError(f"examinee must be a whole number, 0 or more, not {examinee!r}.")
        self.bank, self.design, self._loop = loop.bank, loop.design, loop
        excluded = find_items(loop.question_ids, exclude, "exclude")
        offered = np.ones((1, len(loop.question_ids)), bool)
        offered[0, excluded] = False
        scored, pilot = np.split(offered, [loop.n_items], axis=1)
        self._state: State = loop.start(seed, np.array([examinee]), scored)
        self._pilot: dict[int, int] = {}  # those to come, and the scored items before each
        if pilot.size:
            (questions,), (after,) = plan_pilot(
                loop.design, loop.length, seed, self._state.examinee, pilot
            )
            asked = questions != NO_ITEM
            self._pilot = dict(zip(loop.n_items + questions[asked], after[asked], strict=True))
        self._setup: dict[str, Any] = {
            "seed": int(seed),
            "examinee": int(examinee),
            "prior": None if prior is None else loop.estimator.prior,
            "exclude": loop.question_ids[excluded].tolist(),
        }
        self._items: list[int] = []  # answered so far, pilot questions included
        self._earned: list[float] = []
        self._history: list[Columns] = [loop.estimator.interim(self._state)]
        self._shown = False
        self.reason: str | None = None
        self._pending: int = NO_ITEM

    def _resume(self, saved: dict[str, Any], bank: Bank) -> None:
        """Give the saved answers again. Whatever names a retired question is dropped."""
        settings = saved["design"]
        known = {
            *bank.question_ids.intersection([*settings.get("acceptance", ()), *saved["exclude"]])
        }
        acceptance = {k: x for k, x in settings.get("acceptance", {}).items() if k in known}
        design = Design(**settings | {"acceptance": acceptance or None})
        exclude = [
            name for name in saved["exclude"] if name in known or name in (design.pilot or ())
        ]
        loop = Loop(bank, design, saved["prior"])
        self._begin(loop, saved["seed"], saved["examinee"], saved["prior"], exclude)
        items = find_items(loop.question_ids, saved["question_ids"], "the session")
        for item, correct in zip(items, saved["correct"], strict=True):
            self._record(item, correct)
        if saved["reason"] not in (None, *REASONS[1:]):
            raise ValueError(saved["reason"])
        self.reason = saved["reason"]
        if not self.done and saved["pending"] in loop.question_ids:
            self._pending = find_items(loop.question_ids, [saved["pending"]], "the session")[0]
            self._shown = bool(saved["shown"])
            self._check_open(self._pending)
        elif not self.done:
            self._plan()

    def _record(self, item: int, correct: Any) -> None:
        self._check_open(item)
        points = self._read_answer(item, correct)
        if item < len(self.bank):
            self._loop.update(self._state, np.array([item]), np.array([points]))
        self._pilot.pop(item, None)
        self._items.append(item)
        self._earned.append(points)
        self._history.append(self._loop.estimator.interim(self._state))

    def _read_answer(self, item: int, correct: Any) -> float:
        """The points that an answer stands for."""
        is_number = isinstance(correct, Real | np.bool_)
        if not self._loop.has_points:
            if not is_number or correct not in (0, 1):
                raise DataError(f"An answer must be True or False, 1 or 0, not {correct!r}.")
            return int(correct)
        if not is_number or not 0 <= correct < np.inf:
            raise DataError(f"An answer must be the points earned, not {correct!r}.")
        if isinstance(correct, bool | np.bool_) and correct and item < len(self.bank):
            return float(self.bank.out_of[item])
        return float(correct)

    def _check_open(self, item: int) -> None:
        if item < len(self.bank):
            is_open = self._state.step < self._loop.length and self._state.unasked[0, item] > 0
        else:
            is_open = item not in self._items
        if not is_open:
            raise DataError(f"Question {self._loop.question_ids[item]!r} can no longer be asked.")

    def _plan(self) -> None:
        """Choose the next question, or stop. No test stops before its pilot questions are asked."""
        ending = REASONS[self._loop.stop(self._state)[0]]
        self._pending = NO_ITEM if ending else self._loop.select(self._state)[0]
        if self._pilot:
            question, after = next(iter(self._pilot.items()))
            if self._pending == NO_ITEM or after <= self._state.step:
                self._pending = question
        if self._pending == NO_ITEM:
            self.reason = ending or "bank_empty"


def _fingerprint(bank: Bank, items: Iterable[int]) -> dict[str, Any]:
    """Digests of the prior and of some items, which say nothing of the rest of the bank."""

    def digest(text: str, parts: Any) -> str:
        numbers = np.concatenate(parts, axis=None)
        return hashlib.sha256(text.encode() + _rounded(numbers[~np.isnan(numbers)])).hexdigest()[
            :16
        ]

    parameters, areas = kind_of(bank).parameters, bank.content
    questions = {
        bank.question_ids[j]: digest("" if areas is None else areas[j], parameters(bank, j))
        for j in items
    }
    return {"prior": digest(bank.measures, bank.prior), "questions": questions}


def _check_bank(saved: dict[str, Any], bank: Bank) -> None:
    """The prior and the questions met must be as they were. The pending one may be retired."""
    before = saved["bank"]["questions"]
    needed = [name for name in before if name != saved["pending"] or name in bank.question_ids]
    found = bank.question_ids.get_indexer(needed)
    now = _fingerprint(bank, found[found >= 0])
    if now["prior"] != saved["bank"]["prior"] or not now["questions"].items() <= before.items():
        raise DataError(ANOTHER_BANK)
    if retired := [name for name in needed if name not in now["questions"]]:
        raise DataError(f"This is another bank: the session answered {some(retired)}, now gone.")


def _upgrade_format_1(saved: dict[str, Any], bank: Any) -> None:
    """Check format 1's one digest of the whole bank, and respell its content areas.

    It read a column of codes as numbers where it could, and so knew the area "1" as "1.0".
    """
    names = {"ability": ("a", "b", "c", "prior"), "profile": ("table", "prior")}
    numbers = b"".join(_rounded(getattr(bank, name)) for name in names.get(bank.measures, ()))
    areas = pd.Series(bank.content, dtype=object)
    as_numbers = pd.to_numeric(areas, errors="coerce")
    as_floats = areas.where(as_numbers.isna(), as_numbers.astype(float).map(str))
    for spelling in areas, as_floats, as_floats.str.removesuffix(".0"):
        text = [bank.question_ids.tolist(), *([spelling.tolist()] if len(areas) else [])]
        if hashlib.sha256(json.dumps(text).encode() + numbers).hexdigest() == saved["bank"]:
            now = dict(zip(spelling, areas, strict=True))
            for name in {"content_shares", "content_bounds"} & set(saved["design"]):
                saved["design"][name] = {now[area]: x for area, x in saved["design"][name].items()}
            return
    raise DataError(ANOTHER_BANK)


def _rounded(numbers: Any) -> bytes:
    """In single precision, which lets a bank through a CSV file and back. -0 becomes 0."""
    return (np.asarray(numbers, "<f4") + np.float32(0)).tobytes()
