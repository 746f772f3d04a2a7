"""Bock and Aitkin's (1981) E- and M-steps for the models of one ability."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irtlib.banks.bank import TABLE_BLOCK, tabulate
from irtlib.banks.scoring import Normal, ability_grid
from irtlib.core.answers import Answers, Block
from irtlib.core.parallel import map_parts, slices
from irtlib.core.progress import progress_bar
from irtlib.em import loop
from irtlib.em.ability.floor_bias import floor_shift
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.link import link_prior, link_step
from irtlib.em.ability.newton import Improved, newton_step
from irtlib.em.ability.parameters import Parameters
from irtlib.em.byte_step import ByteStep
from irtlib.populations.priors import Priors

# Single precision pays only on a large log, and a long record's log-likelihood needs more digits.
LARGE_LOG, LONG_RECORD = 200_000, 1000  # answers


@dataclass
class AbilityProblem:
    """Items, to be fitted to answers by students from N(0, 1). `parameters` lays out x."""

    answers: Answers
    parameters: Parameters
    prior: ItemPrior | None
    plain: bool  # exact M-steps and no rescaling, as in the textbook
    priors: Priors | None = None  # in place of N(0, 1), where the students are not one population
    rough: bool = False

    def e_step(
        self, x: np.ndarray, note: Callable | None = None, quick: bool = False
    ) -> loop.Expected:
        """A `quick` one takes half the time, but is too coarse to tell whether a step rose."""
        table, lengths = self.log_table(x), self.answers.per_student
        if quick and lengths.sum() >= LARGE_LOG and lengths.max() < LONG_RECORD:
            table = table.astype(np.float32)
        elif not (note or self.priors) and ByteStep.suits(self.answers, len(self.nodes)):
            return self._byte_step(table, Normal().log_weights(self.nodes))
        return loop.e_step(self.answers, table, self.log_weights, self.strides, note)

    @cached_property
    def _most_answers(self) -> int:
        return int(self.answers.n.max())

    @cached_property
    def _byte_step(self) -> ByteStep:
        return ByteStep(self.answers)

    def m_step(self, x: np.ndarray, expected: loop.Expected) -> np.ndarray:
        better, found = self.improve(x, expected)  # one Newton step gains nearly as much as many
        if not self.plain:
            return self.parameters.rescaled(better, *self._expansion(x, found.gradient))
        for _ in range(50):
            x, better = better, self.improve(better, expected)[0]
            if np.abs(better - x).max() < 1e-10:
                break
        return better

    def log_prior(self, x: np.ndarray) -> float:
        if self.prior is None:
            return 0.0
        rows, link = self.parameters.unpack(x)
        on_items = self.prior.log_density(rows, self.parameters.kind)[self.parameters.free].sum()
        return on_items + link_prior(link)[0] @ self.parameters.linked

    def log_weights(self, block: Block) -> np.ndarray:
        """The log prior of a block's students, on its nodes."""
        nodes = self.nodes[:: block.stride]
        if self.priors is None:
            return Normal().log_weights(nodes)
        return self.priors.log_weights(nodes, block.students)

    def log_evidence(self, x: np.ndarray, expected: loop.Expected) -> float:
        """log P(answers) with the items integrated out, by Laplace's method (MacKay, 1992).

        Each parameter pays the log of its posterior SD over its prior SD.
        """
        from_data = self.improve(x, expected)[1].from_data
        return expected.log_likelihood + self.log_prior(x) + np.log1p(-from_data).sum() / 2

    def log_table(self, x: np.ndarray) -> np.ndarray:
        rows = self.parameters.unpack(x)[0]
        shape = (self.answers.n_scores, len(rows), len(self.nodes))
        return tabulate(lambda j: self.parameters.curve(rows[j], self.nodes, j).log_p, shape)

    def lay_grid(self, x: np.ndarray) -> None:
        self.nodes, self.strides, self.resolved = self._grid(x)

    def outgrew_grid(self, x: np.ndarray) -> bool:
        return len(self._grid(x)[0]) > 1.2 * len(self.nodes)

    @contextmanager
    def roughly(self) -> Iterator[None]:
        """Within this, grids are coarse: for a trial that may be thrown away."""
        self.rough = True
        yield
        self.rough = False

    def item_blocks(self) -> list[slice]:
        """Runs of items whose derivatives fit in the processor's cache."""
        return slices(
            0, self.answers.n_items, TABLE_BLOCK // len(self.nodes) // self.answers.n_scores
        )

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """A few rounds that learn the prior and find out how fine the grid must be."""
        for _ in progress_bar(iter(range(40)), "Warming up"):
            self.lay_grid(x)
            expected = self.e_step(x, quick=True)
            better, found = self.improve(x, expected)
            shares = expected.students / expected.students.sum()
            mean, square = shares @ self.nodes, shares @ self.nodes**2
            better = self.parameters.rescaled(better, mean, np.sqrt(max(square - mean**2, 0.01)))
            change, x = self.learn(x, better, found, expected.counts), better
            if change < 0.02:
                break
        return x

    def learn(
        self, x: np.ndarray, better: np.ndarray, found: Improved, counts: np.ndarray
    ) -> float:
        """Learn the prior from a round's items, and say how far that round moved either."""
        change = np.sqrt(np.sum((better - x) ** 2) / (3 * self.answers.n_items)) / 2
        if (old := self.prior) is None:
            return change
        rows = self.parameters.unpack(better)[0]
        rows = rows + floor_shift(self.parameters, old, rows, counts, self.nodes)
        self.prior = self._better_prior(old, rows, found)
        return max(change, np.abs(np.subtract(self.prior, old) / old.spread).max())

    def _grid(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        """The nodes, each block's stride, and whether the nodes resolve every posterior."""
        items = self.parameters.items(self.parameters.unpack(x)[0])
        information = self.answers.longest(items.peak_information())
        # A coarse grid moves the items far less than the prior does, since its errors average
        # out over the students. Without a prior, aim at the exact maximum.
        width, reach = (1.3, 6.0) if self.prior is None else (1.9, 5.2)
        # Nor need abilities be placed more finely than so many students can place an item.
        finest = 0.05 if self.prior is None else min(max(1.5 / self._most_answers**0.5, 0.05), 0.2)
        if self.rough:
            reach, finest = 4.0, 0.3
        if self.priors is not None:
            information = information + max(self.priors.sds.min() ** -2 - 1, 0)
            reach = max(reach, (np.abs(self.priors.means) + 3.5 * self.priors.sds).max())
        nodes, strides = ability_grid(Normal(), information, width, (reach, reach), finest)
        return nodes, strides, finest**2 * (1 + information.max()) < width**2

    def improve(self, x: np.ndarray, expected: loop.Expected) -> tuple[np.ndarray, Improved]:
        """A Newton step for every item, and then one for the link."""
        parameters, nodes, counts = self.parameters, self.nodes, expected.counts
        rows, link = parameters.unpack(x)

        def step(j: slice) -> Improved:
            which = np.arange(j.start, j.stop)
            return newton_step(parameters, rows[j], counts[:, j], nodes, self.prior, which)

        found = Improved(*np.concatenate(list(map_parts(step, self.item_blocks())), axis=1))
        better = parameters.pack(found.rows, link)
        if parameters.linked.any():
            better = link_step(parameters, better, counts, nodes, self.prior is not None)
        return better, found

    def _expansion(self, x: np.ndarray, gradient: np.ndarray) -> tuple[float, float]:
        """The mean and SD that the students seem to have, where the model says 0 and 1.

        Fitting those two anyway, and moving them into the items, is parameter expansion (Liu,
        Rubin and Wu, 1998). It takes in one step what plain EM does most slowly. Here it is a
        Newton step along a shift and a stretch of the scale, about which n students hold the
        information n and 2n, so it vanishes at the objective's very maximum.
        """
        if not self.resolved:  # each student sits on one node, and the gradient says little
            return 0, 1
        pull, curvature = self.scale_pull(x, gradient)
        information = np.count_nonzero(self.answers.per_student) * np.array([1, 2]) + curvature
        shift, stretch = (pull / information).clip(-0.5, 0.5)
        return shift, 1 + stretch

    def scale_pull(self, x: np.ndarray, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The objective's gradient along a shift and a stretch, and the prior's curvature."""
        parameters = self.parameters
        rows, link = parameters.unpack(x)
        moves = parameters.scale_moves(rows).reshape(2, -1)
        pull = moves @ gradient.ravel()
        if self.prior is None:
            return pull, np.zeros(2)
        precision = self.prior.precision(rows, parameters.kind) * parameters.free
        curvature = moves**2 @ precision.ravel()
        if not parameters.linked.any():
            return pull, curvature
        _, link_gradient, link_precision = link_prior(link) * parameters.linked
        return pull + link[1] * link_gradient, curvature + link[1] ** 2 * link_precision

    def _better_prior(self, prior: ItemPrior, rows: np.ndarray, found: Improved) -> ItemPrior:
        """A better prior, from the items and the share of each that its answers fix."""
        parameters, lengths = self.parameters, self.answers.per_student
        moves = parameters.scale_moves(rows)
        # A slope is learned only from the part of ability that a student's other answers reveal.
        others = lengths @ lengths / lengths.sum() - 1  # in the record of a typical answer
        revealed = others * np.vdot(moves[0] ** 2, found.information) / lengths.sum()
        from_data = found.from_data.copy()
        share = from_data[:, 0] * revealed / (1 + revealed)
        from_data[:, 0] = share / (share + 1 - from_data[:, 0] + 1e-12)
        anchored = parameters.anchors.found  # the prior learns from their a and d, but not their g
        if anchored.any():
            known = anchored, slice(len(parameters.points))
            from_data[known] = parameters.exists[known]
        return prior.learn(rows, parameters.kind, from_data, moves.sum(axis=0))
