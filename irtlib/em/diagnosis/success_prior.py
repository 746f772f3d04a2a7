"""The learned prior on the success probabilities of a diagnostic model's groups."""

import numpy as np

# With none, half and all of what an item needs: the success probability that is assumed before
# any question is seen, and its SD. Twice this SD lets a small class overfit its guesses and slips.
USUAL_SUCCESS = np.array([0.2, 0.5, 0.8])
USUAL_SPREAD = np.array([0.1, 0.2, 0.1])
# How many questions each assumption is worth. Whether part of what an item needs helps at all
# differs most from test to test.
WORTH = np.array([1.0, 0.2, 1.0])


class SuccessPrior:
    """A beta prior for each group, which acts as `strength` made-up answers at the rate `centre`.

    `progress` is the share of the item's needs that each group meets. Groups that meet none, some
    and all are three kinds, each with its own mean and strength.
    """

    def __init__(self, progress: np.ndarray) -> None:
        self.progress = progress
        self.kind = (progress > 0).astype(int) + (progress == 1)
        self.mean, self.variance = USUAL_SUCCESS, USUAL_SPREAD**2
        self.first_strength = self.strength

    @property
    def centre(self) -> np.ndarray:
        return np.interp(self.progress, [0, 0.5, 1], self.mean)

    @property
    def strength(self) -> np.ndarray:
        """A beta distribution of mean m and strength n has the variance m (1 - m) / (n + 1)."""
        return np.maximum(self.mean * (1 - self.mean) / self.variance - 1, 2)[self.kind]

    def made_up_answers(self) -> np.ndarray:
        """[wrong or right, group]."""
        return self.strength * [1 - self.centre, self.centre]

    def learn(self, counts: np.ndarray) -> float:
        """Update the prior from expected answers [wrong or right, group]; say how far it moved.

        A group counts as a question to the extent that the data, and not the prior, fix it.
        """
        answers = counts.sum(axis=0)
        from_data = answers / (answers + self.strength)
        gaps = (counts[1] - answers * self.centre) / (answers + self.strength)
        questions = np.bincount(self.kind, from_data, 3) + WORTH
        shift = (np.bincount(self.kind, gaps, 3) + WORTH * (USUAL_SUCCESS - self.mean)) / questions
        variance = (np.bincount(self.kind, gaps**2, 3) + WORTH * USUAL_SPREAD**2) / questions
        change = np.abs([shift / np.sqrt(variance), np.log(variance / self.variance)]).max()
        self.mean, self.variance = np.clip(self.mean + shift, 0.02, 0.98), variance
        return change
