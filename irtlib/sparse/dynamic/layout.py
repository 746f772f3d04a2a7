"""Which parts of a student's state each question draws on.

A *subject* is something that can be practised: everything (subject 0), a topic, or one question.
Each question has a row of *slots* that name its subjects. Slot 0 is always subject 0, which
carries the shared parts of the state. Each later slot carries one local part.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.sparse.features import Features

FORMS = 2  # shared parts that pass, one slowly and one quickly
TOPIC_SLOTS = 6  # an answer costs the square of its parts, so further tags only shape the item


class Layout(NamedTuple):
    """The last row of `subject` and `share` is for a question that the fit has not seen."""

    subject: np.ndarray  # [question, slot], or -1 for none
    share: np.ndarray  # [question, slot]: 1, or 1 / sqrt(k) for each of k tags, or 0 if unused
    level: np.ndarray  # [slot]: its position in `levels`
    levels: list[str]  # "(all)", each column of topics or tags, and "(question)"
    shared: int  # how many parts every question uses: the lasting abilities, then the forms

    @property
    def slot_of_part(self) -> np.ndarray:
        return np.r_[np.zeros(self.shared, int), 1 : len(self.level)]

    @property
    def parts(self) -> int:
        return self.shared + len(self.level) - 1

    @property
    def part_names(self) -> list[str]:
        abilities = [f"ability_{d + 1}" for d in range(self.shared - FORMS)]
        return [*abilities, "slow form", "fast form", *(self.levels[at] for at in self.level[1:])]


def lay_out(features: Features, dims: int) -> Layout:
    """Give each column of categories or tags a slot, and then more for second and third tags."""
    n_questions, n_features = features.x.shape
    candidates = []
    for block, columns in features.names.groupby("block", sort=False).indices.items():
        x = features.x[:, columns].tocoo()
        if x.data.min() > 0:  # numeric features are centred, and are not topics
            place = pd.Series(x.row).groupby(x.row).cumcount().to_numpy()
            for k in range(min(place.max() + 1, TOPIC_SLOTS)):
                kth = place == k
                candidates.append((k, str(block), x.row[kth], columns[x.col[kth]], x.data[kth]))
    chosen = sorted(candidates, key=lambda slot: (slot[0], slot[1] != "topic"))[:TOPIC_SLOTS]

    subject = np.full((n_questions + 1, len(chosen) + 2), -1)
    share = np.zeros(subject.shape, np.float32)
    subject[:, 0], subject[:-1, -1] = 0, 1 + n_features + np.arange(n_questions)
    share[:, [0, -1]] = 1
    for slot, (_, _, questions, topics, weights) in enumerate(chosen, start=1):
        subject[questions, slot], share[questions, slot] = 1 + topics, weights
    level, levels = pd.Index(["(all)", *(slot[1] for slot in chosen), "(question)"]).factorize()
    return Layout(subject, share, level, levels.tolist(), dims + FORMS)
