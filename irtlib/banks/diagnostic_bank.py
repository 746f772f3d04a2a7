"""A bank of items that test a few attributes, each mastered or not. See "Cognitive diagnosis"."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank, Grid, as_numbers
from irtlib.banks.profiles import (
    all_profiles,
    look_alikes,
    profile_numbers,
    read_q_matrix,
    varying,
)
from irtlib.banks.scoring import normalize
from irtlib.core.answers import Answers, Block
from irtlib.core.errors import DataError, some
from irtlib.reading import read_table
from irtlib.reading.item_table import content_areas, heading, numbers, refuse

NEVER_CERTAIN = 1e-12  # keeps the logarithm of a slip or guess of 0 finite


class DiagnosticBank(Bank):
    """Items whose chance of success depends on a profile of mastered attributes.

    Profiles are in the order of binary numbers: 000, 001, 010 and so on.

    Parameters
    ----------
    q : DataFrame or path
        The Q-matrix: question_id, and a 0/1 column for each attribute. Columns named slip,
        guess and content are taken as such.
    slip, guess : number, array in the order of `q`, or Series by question_id
        The chance that a master of the item fails, and that anyone else succeeds.
    prior : array or Series by profile ("010"), optional
        The probability of each profile; uniform by default.
    rule : "dina" or "dino"
        Whether an item needs all of its attributes, or any one.
    table : array [item, profile], optional
        Any success probabilities, in place of `slip` and `guess`.

    Attributes
    ----------
    attributes : list of str
        The names of the Q-matrix's columns.
    profiles : array [profile, attribute]
        Every profile, as 0s and 1s.
    table : array [item, profile]
        The success probabilities.

    Examples
    --------
    >>> import pandas as pd
    >>> import irtlib
    >>> q = pd.DataFrame({"question_id": ["q1", "q2"], "add": [1, 1], "carry": [0, 1]})
    >>> bank = irtlib.DiagnosticBank(q, slip=0.1, guess=0.2)
    >>> pd.DataFrame(bank.table, ["q1", "q2"], bank.labels)
         00   01   10   11
    q1  0.2  0.2  0.9  0.9
    q2  0.2  0.2  0.2  0.9
    """

    measures = "profile"

    def __init__(
        self,
        q: Any,
        slip: Any = None,
        guess: Any = None,
        prior: Any = None,
        rule: str = "dina",
        table: Any = None,
    ) -> None:
        given = read_table(q)
        self.q = read_q_matrix(given)
        self.question_ids: pd.Index = self.q.index
        self.attributes: list[str] = list(self.q.columns)
        self.profiles = all_profiles(len(self.attributes))
        given = given.rename(columns=heading)
        self.content = content_areas(given)
        self.columns = given.drop(
            columns=[*map(heading, self.attributes), "slip", "guess"], errors="ignore"
        )
        self.points = np.array([[0.0], [1.0]]).repeat(len(self.q), axis=1)
        if table is None:
            if rule not in ("dina", "dino"):
                raise DataError(f"rule must be 'dina' or 'dino', not {rule!r}.")
            slip = self._per_item("slip", given.get("slip") if slip is None else slip)
            guess = self._per_item("guess", given.get("guess") if guess is None else guess)
            needs = self.q.to_numpy(float)
            enough = needs.sum(axis=1, keepdims=True) if rule == "dina" else 1
            table = np.where(needs @ self.profiles.T >= enough, 1 - slip, guess)
        table = np.asarray(table, dtype=float)
        if table.shape != (shape := (len(self.q), len(self.profiles))):
            raise DataError(f"The table must have the shape {shape}, not {table.shape}.")
        valid = ((table >= 0) & (table <= 1)).all(axis=1)
        refuse(self.question_ids, ~valid, "Slip, guess and probabilities must lie in [0, 1]")
        self.table = np.clip(table, NEVER_CERTAIN, 1 - NEVER_CERTAIN)
        self.prior = self.profile_prior(prior)

    def __repr__(self) -> str:
        return f"<DiagnosticBank: {len(self):,} items, {len(self.attributes)} attributes>"

    @cached_property
    def labels(self) -> np.ndarray:
        """Each profile as text, such as "010110"."""
        width = len(self.attributes)
        return np.array([f"{state:0{width}b}" for state in range(2**width)], dtype=object)

    def score(self, responses: Any) -> pd.DataFrame:
        """Classify each student.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            Answers to questions of the bank.

        Returns
        -------
        DataFrame
            By student: the most probable ``profile``, the probability of mastering each
            attribute, ``n`` and ``flag``. The flag names the attributes of that profile that no
            item of the bank could determine.

        Examples
        --------
        >>> import pandas as pd
        >>> import irtlib
        >>> q = pd.DataFrame({"question_id": ["q1", "q2"], "add": [1, 0], "carry": [0, 1]})
        >>> bank = irtlib.DiagnosticBank(q, slip=0.1, guess=0.2)
        >>> answers = pd.DataFrame({"student_id": ["Ana"], "q1": [1], "q2": [0]})
        >>> scores = bank.score(answers)
        >>> scores[["profile", "add", "carry"]].round(2)  # doctest: +NORMALIZE_WHITESPACE
                   profile   add  carry
        student_id
        Ana             10  0.82   0.11
        """
        responses = self.read(responses)
        answers = Answers(responses, self.question_ids, len(self.profiles))
        return self.classify(answers, responses.student_ids)[0]

    def log_p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        p = self.table[items, states]
        return np.log([1 - p, p])

    def grid(self, length: int, prior: Any = None) -> Grid:
        weights = self.prior if prior is None else self.profile_prior(prior)
        return Grid(np.arange(len(weights)), np.log(np.maximum(weights, 1e-300)))

    def read_truth(self, truth: Any) -> np.ndarray:
        if isinstance(truth, pd.DataFrame) and set(self.attributes) <= set(truth.columns):
            truth = truth[self.attributes]
        profiles = as_numbers(truth)
        if profiles.shape[1:] != (len(self.attributes),) or not np.isin(profiles, (0, 1)).all():
            raise DataError(f"truth must be 0/1 profiles [students, {len(self.attributes)}].")
        return profile_numbers(profiles)

    def classify(self, answers: Answers, student_ids: pd.Index) -> tuple[pd.DataFrame, list[str]]:
        """The table of :meth:`score`, and the attributes that are undetermined for some profile."""
        # Profiles that answer alike form a class, and the answers can only choose among classes.
        first, member = look_alikes(self.table)
        varies = varying(self.profiles, member)
        prior = np.maximum(self.prior, 1e-300)
        weight = np.bincount(member, prior)
        mastery = np.column_stack(
            [np.bincount(member, prior * k) / weight for k in self.profiles.T]
        )
        # A slight tilt lets a tie go to the first profile on every processor.
        tilted = prior * (1 - 1e-11 * np.arange(len(prior)))
        likeliest = pd.Series(tilted).groupby(member).idxmax().to_numpy()
        log_weight, its_share = np.log(weight), tilted[likeliest] / weight

        def summarize(_: Block, log_joint: np.ndarray) -> np.ndarray:
            log_joint += log_weight
            posterior = normalize(log_joint)[0]
            chances = posterior @ mastery
            posterior *= its_share
            return np.column_stack([posterior.argmax(1), chances])

        p = self.table[:, first]
        summary = answers.gather(answers.map(summarize, np.log([1 - p, p])))
        best, names = summary[:, 0].astype(int), np.array(self.attributes)
        flags = np.full(len(varies), "", object)
        for k in np.flatnonzero(varies.any(axis=1)):
            flags[k] = f"undetermined: {', '.join(names[varies[k]])}"
        columns = {
            "profile": pd.array(self.labels[likeliest], "str").take(best),
            **dict(zip(self.attributes, np.minimum(summary[:, 1:].T, 1), strict=True)),
            "n": answers.per_student,
            "flag": pd.array(flags, "str").take(best),
        }
        return pd.DataFrame(columns, index=student_ids), names[varies.any(axis=0)].tolist()

    def _per_item(self, name: str, values: Any) -> np.ndarray:
        if values is None:
            raise DataError(f"A diagnostic bank needs {name}, as an argument or a column.")
        if isinstance(values, pd.Series):
            by_id = values.set_axis(values.index.astype("str"))
            refuse(by_id.index, by_id.index.duplicated(), f"{name} is given twice")
            values = by_id.reindex(self.question_ids)
        elif np.shape(values) not in ((), (len(self),)):
            raise DataError(f"{name} has {np.size(values)} values for {len(self)} questions.")
        return numbers(pd.DataFrame({name: values}, index=self.question_ids), name)[:, None]

    def profile_prior(self, prior: Any) -> np.ndarray:
        """A user's weights for the profiles, checked and scaled to add up to 1."""
        if isinstance(prior, pd.Series | dict):
            prior = pd.Series(prior)
            if len(unknown := prior.index.difference(self.labels)):
                raise DataError(f"The prior names {some(unknown)}, which are not profiles.")
            prior = prior.reindex(self.labels, fill_value=0)
        weights = np.ones(len(self.profiles)) if prior is None else np.asarray(prior, dtype=float)
        if weights.shape != (len(self.profiles),) or not ((weights >= 0).all() and weights.any()):
            raise DataError(f"The prior needs {len(self.profiles)} probabilities, one a profile.")
        return weights / weights.sum()
