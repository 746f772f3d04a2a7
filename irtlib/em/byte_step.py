"""A quicker E-step for a short test that many students took in full.

Eight right-or-wrong answers make one byte. Their probability in each state is worked out once for
each of the 256 bytes, and a student's likelihood is then the product of a few rows that are looked
up. That spares the shared E-step's exponentials, which are most of its cost.
"""

import numpy as np

from irtlib.core.answers import Answers
from irtlib.core.parallel import in_threads
from irtlib.em.loop import Expected

BITS = np.unpackbits(np.arange(16, dtype=np.uint8)[:, None], axis=1)[:, 4:] * 1.0  # [half, answer]


class ByteStep:
    """Called with a log table and a log prior, it gives what ``loop.e_step`` gives."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        rights = (block.matrix[:, -answers.n_items :] for block in answers.blocks)
        self.bytes = [np.packbits(right, axis=1).T.astype(np.intp, order="C") for right in rights]
        self.by_column = [np.ascontiguousarray(block.matrix.T) for block in answers.blocks]

    @staticmethod
    def suits(answers: Answers, states: int) -> bool:
        """Students must outnumber the bytes, and a longer test's likelihood could underflow."""
        small = answers.n_scores == 2 and answers.n_items <= 64 and states <= 1024
        return answers.complete and answers.n_students >= 2 * 256 and small

    def __call__(self, log_table: np.ndarray, log_prior: np.ndarray) -> Expected:
        states = len(log_prior)
        padding = np.zeros((2, -log_table.shape[1] % 8, states))
        wrong, right = np.concatenate([log_table, padding], axis=1).reshape(2, -1, 4, states)
        halves = np.exp((1 - BITS) @ wrong + BITS @ right)  # a byte is two halves of four answers
        halves[0] *= np.exp(log_prior)
        rows = (halves[::2, :, None] * halves[1::2, None]).reshape(-1, 256, states)

        def share_out(index: int) -> tuple[float, np.ndarray]:
            first, *others = self.bytes[index]
            joint = rows[0].take(first, axis=0)
            for table, byte in zip(rows[1:], others, strict=True):
                joint *= table.take(byte, axis=0)
            marginal = joint @ np.ones(states) + 1e-300
            matrix = self.by_column[index].astype(float)
            matrix *= 1 / marginal  # smaller than the joint, which this turns into the posterior
            return np.log(marginal).sum(), matrix @ joint

        log_likelihood, sums = 0.0, np.zeros(1)
        for log_marginal, answered in in_threads(share_out, range(len(self.bytes))):
            log_likelihood, sums = log_likelihood + float(log_marginal), sums + answered
        counts = self.answers.unfold(sums)
        return Expected(log_likelihood, counts, students=counts[:, 0].sum(axis=0))
