"""Where one sample of students would put each question, by one Newton step from a bank.

The parameters are a question's slope and intercepts, on the scale where the bank's students are
standardized. A floor for guessing stays as it is.
"""

from dataclasses import replace

import numpy as np

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.items import step_sizes
from irtlib.banks.scoring import Normal, ability_grid
from irtlib.core.answers import Answers, Block
from irtlib.core.responses import Responses
from irtlib.em.ability.newton import log_p_gradient
from irtlib.em.loop import e_step
from irtlib.populations.agreement import Estimates
from irtlib.populations.design import only
from irtlib.populations.priors import Priors

LEAST_ANSWERS = 10
STEADYING = 0.5  # information added, or one unlikely answer would give a huge chi-square


class Samples:
    """Responses matched to a bank, to be taken a group of students at a time."""

    def __init__(self, bank: ItemBank, responses: Responses, priors: Priors, slopes: bool) -> None:
        self.scored, used = bank.match(responses)
        (mean, sd), items = bank.prior, bank.curves.take(used)
        intercepts = items.intercepts + items.slopes * mean
        self.items = items._replace(slopes=items.slopes * sd, intercepts=intercepts)
        self.priors = priors.on_scale(Normal(-mean / sd, 1 / sd))
        self.sizes = step_sizes(bank.points[:, used], items.family)
        self.sizes /= self.sizes.max(axis=0)
        self.tested = np.column_stack([np.full(len(used), slopes), *(self.sizes > 0)])
        self.moves = np.zeros((*self.tested.shape, 2))
        self.moves[:, 1:, 0] = self.items.slopes.T
        self.moves[:, 0, 1] = slopes * self.items.slopes.sum(axis=0) / self.sizes.sum(axis=0)

    def estimates(self, group: np.ndarray) -> Estimates:
        """For the students of each group, which are numbered from 0."""
        order = np.argsort(group[self.scored.student].astype(np.int16), kind="stable")
        ends = np.bincount(group[self.scored.student], minlength=group.max() + 1).cumsum()
        each = [self._one_sample(rows) for rows in np.split(order, ends[:-1])]
        offsets, information = map(np.array, zip(*each, strict=True))
        return Estimates(offsets, information, self.moves)

    def _one_sample(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = self.tested.shape[1]
        if not len(rows):
            return np.zeros(self.tested.shape), np.zeros((*self.tested.shape, width))
        sample = only(self.scored, rows)
        members = np.bincount(sample.student, minlength=len(sample.student_ids)) > 0
        student = (members.cumsum(dtype=np.int32) - 1)[sample.student]
        sample = replace(sample, student=student, student_ids=sample.student_ids[members])
        answers = Answers(sample, n_scores=len(self.sizes) + 1)
        priors = self.priors._replace(cell=self.priors.cell[members])
        nodes, counts, blurred, twice_blurred = self._expected_counts(answers, priors)

        curve = self.items.take(np.c_[: answers.n_items]).at(nodes)
        u = log_p_gradient(curve, self.sizes, nodes)[:width] * self.tested.T[:, None, :, None]
        slopes = np.gradient(u, nodes[1] - nodes[0], axis=-1)

        def outer(gradient: np.ndarray, seen: np.ndarray) -> np.ndarray:
            # These weights bring a chi-square on rare scores close to the likelihood ratio.
            weights = (2 * seen.sum(axis=0) * curve.p + seen) / 3
            return np.einsum("psjk,qsjk->jpq", gradient * weights, gradient)

        # Louis's identity. Where theta has the variance v, Var f is about v f'^2 - v^2 f''^2 / 2.
        bends = np.gradient(slopes, nodes[1] - nodes[0], axis=-1)
        information = outer(u, counts) - outer(slopes, blurred) + outer(bends, twice_blurred) / 2
        values, axes = np.linalg.eigh(information)
        information = axes * (np.maximum(values, 0) + STEADYING)[:, None] @ axes.mT
        offsets = np.linalg.solve(information, np.einsum("psjk,sjk->jp", u, counts)[..., None])
        tested = self.tested & (answers.n >= LEAST_ANSWERS)[:, None]
        return offsets[..., 0] * tested, information * tested[:, :, None] * tested[:, None, :]

    def _expected_counts(self, answers: Answers, priors: Priors) -> tuple[np.ndarray, ...]:
        """The nodes, the expected counts, and those weighted by v and v^2 (posterior variances).

        First the students' priors are shifted and stretched to suit them. Whatever is left of
        that move after a few steps, the test fits as well.
        """
        information = answers.longest(self.items.peak_information()) + priors.sds.min() ** -2
        nodes, strides = ability_grid(Normal(), information, 1.5, finest=0.05)
        table, moments = self.items.log_table(nodes), np.empty((answers.n_students, 2))

        def log_prior(block: Block) -> np.ndarray:
            return priors.log_weights(nodes[:: block.stride], block.students)

        def note(block: Block, posterior: np.ndarray) -> None:
            moments[block.students] = posterior @ nodes[:: block.stride, None] ** [1, 2]

        for steps_left in reversed(range(6)):
            counts = e_step(answers, table, log_prior, strides, note=note).counts
            mean, sd = priors.by_student()
            z = (moments[:, 0] - mean) / sd
            known = np.clip(1 - (moments[:, 1] - moments[:, 0] ** 2) / sd**2, 0, 1)
            shift = np.sum(z / sd) / (np.sum(known / sd**2) + 1)
            stretch = np.clip(np.sum(z**2 - known) / (2 * known @ known + 4), -0.5, 0.5)
            if max(abs(shift), abs(stretch)) < 0.02 or not steps_left:
                break
            # While the mean is far off, the spread about it says little.
            sds = priors.sds * np.exp(stretch * (abs(shift) < 0.3))
            priors = priors._replace(means=priors.means + shift, sds=sds)
        variance = moments[:, 1] - moments[:, 0] ** 2

        def blurred(power: int) -> np.ndarray:
            def weigh(block: Block, posterior: np.ndarray) -> None:
                posterior *= variance[block.students, None] ** power

            return e_step(answers, table, log_prior, strides, note=weigh).counts

        return nodes, counts, blurred(1), blurred(2)
