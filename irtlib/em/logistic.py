"""Bock and Aitkin's (1981) EM for the Rasch, 2PL and 3PL models."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from irtlib.banks.scoring import Normal, ability_grid
from irtlib.core.answers import Answers
from irtlib.core.parallel import map_parts, slices
from irtlib.em import loop
from irtlib.em.curves import log_table, newton_step, slopes_and_difficulties
from irtlib.em.item_prior import ItemPrior

SPREAD_WORTH = 2.0  # with a prior, a fitted ability SD starts from two students' worth of SD 1


@dataclass
class LogisticProblem:
    """x holds the items (a, d, g) row by row, then the abilities' mean and log SD."""

    answers: Answers
    free: slice  # which of a, d and g the model fits
    anchored: np.ndarray  # the items that are held fixed
    prior: ItemPrior | None
    plain: bool  # exact M-steps and no rescaling, as in the textbook

    def __post_init__(self) -> None:
        self.fits_slopes = self.free.start == 0
        self.fits_mean = bool(self.anchored.any())
        self.fits_sd = self.fits_mean or not self.fits_slopes  # else the slopes carry the scale

    @staticmethod
    def pack(items: np.ndarray, abilities: Normal) -> np.ndarray:
        return np.append(items, [abilities.mean, np.log(abilities.sd)])

    @staticmethod
    def unpack(x: np.ndarray) -> tuple[np.ndarray, Normal]:
        return x[:-2].reshape(-1, 3), Normal(float(x[-2]), float(np.exp(x[-1])))

    def lay_grid(self, x: np.ndarray) -> None:
        self.z, self.strides = self._grid(x)

    def outgrew_grid(self, x: np.ndarray) -> bool:
        return len(self._grid(x)[0]) > 1.2 * len(self.z)

    def _grid(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        items, abilities = self.unpack(x)
        # A coarse grid moves the items far less than the prior does, since its errors average
        # out over the students. Without a prior, aim at the exact maximum.
        width, reach = (1.3, 6) if self.prior is None else (1.9, 5.2)
        most = self.answers.longest((items[:, 0] * abilities.sd) ** 2 / 4)
        return ability_grid(Normal(), most, width, (reach, reach), finest=0.05)

    def thetas(self, x: np.ndarray) -> np.ndarray:
        mean, sd = self.unpack(x)[1]
        return mean + sd * self.z

    def log_table(self, x: np.ndarray) -> np.ndarray:
        return log_table(self.thetas(x), *slopes_and_difficulties(self.unpack(x)[0]))

    def e_step(self, x: np.ndarray, worth: Callable | None = None) -> loop.Expected:
        weights = Normal().log_weights(self.z)
        return loop.e_step(x, self.answers, self.log_table(x), weights, self.strides, worth)

    def log_prior(self, x: np.ndarray) -> float:
        if self.prior is None:
            return 0.0
        items, (_, sd) = self.unpack(x)
        on_items = self.prior.log_density(items)[~self.anchored, self.free].sum()
        return on_items - self.fits_sd * SPREAD_WORTH * (np.log(sd) + 0.5 / sd**2)

    def m_step(self, now: loop.Expected, bold: bool) -> np.ndarray:
        items, abilities = self.unpack(now.x)
        for _ in range(50 if self.plain else 1):  # one Newton step gains nearly as much as many
            before = items
            items, _ = self._improve(items, now)
            if np.abs(items - before).max() < 1e-10:
                break
        return self._rescale(items, now, self.prior) if bold else self.pack(items, abilities)

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """A few rounds that learn the prior and find out how fine the grid must be."""
        lengths = self.answers.per_student
        others = lengths @ lengths / lengths.sum() - 1  # in the record of a typical answer
        for _ in range(40):
            self.lay_grid(x)
            now = self.e_step(x)
            items, from_data = self._improve(self.unpack(x)[0], now)
            x = self._rescale(items, now, None)
            change = np.sqrt(np.mean((x - now.x) ** 2)) / 2
            if (old := self.prior) is not None:
                # A slope is learned only from the part of ability that the other answers reveal.
                revealed = others * np.mean(items[:, 0] ** 2) / 6
                share = from_data[:, 0] * revealed / (1 + revealed)
                from_data[:, 0] = share / (share + 1 - from_data[:, 0] + 1e-12)
                self.prior = old.learn(self.unpack(x)[0], from_data)
                change = max(change, np.abs(np.subtract(self.prior, old) / old.spread).max())
            if change < 0.02:
                break
        return x

    def _improve(self, items: np.ndarray, now: loop.Expected) -> tuple[np.ndarray, np.ndarray]:
        """A Newton step for every item but the anchors. See :func:`newton_step`."""
        thetas = self.thetas(now.x)

        def step(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            return newton_step(items[rows], now.counts[:, rows], thetas, self.free, self.prior)

        parts = slices(0, len(items), 2**16 // len(thetas))
        better, from_data = np.concatenate(list(map_parts(step, parts)), axis=1)
        if self.fits_mean:  # the prior learns from an anchor's a and d, but not from its g
            better[self.anchored], from_data[self.anchored] = items[self.anchored], [1, 1, 0]
        return better, from_data

    def _rescale(
        self, items: np.ndarray, now: loop.Expected, prior: ItemPrior | None
    ) -> np.ndarray:
        """The M-step for the ability distribution, N(mean, sd^2).

        Where the model fixes the mean or the SD, fit it anyway and then move it into the items,
        which leaves the likelihood as it is. This is parameter expansion (Liu, Rubin and Wu,
        1998). The move changes the items' prior, so that prior has a say in it.
        """
        thetas, n = self.thetas(now.x), now.students.sum()
        first, second = now.students @ thetas, now.students @ thetas**2
        mean = first / n if self.fits_mean else 0.0
        sd = self.unpack(now.x)[1].sd
        a, d, g = items.T
        expand = not (self.plain or self.fits_mean)
        if expand:
            centre, precision = np.zeros(3), np.zeros_like(items)
            if prior is not None:
                centre, precision = prior.centre, prior.precision(items)
            pull_a, pull_d = precision[:, 0] * a, precision[:, 1] * a
            mean = (first / sd**2 + pull_d @ (centre[1] - d)) / (n / sd**2 + pull_d @ a)
        squares = second - 2 * mean * first + n * mean**2
        if self.fits_sd:
            worth = 0 if self.prior is None else SPREAD_WORTH
            sd = np.sqrt((squares + worth) / (n + worth))
        if not expand:
            return self.pack(items, Normal(mean, sd))
        if self.fits_sd:  # the Rasch model keeps its SD, so only the mean moves into the items
            return self.pack(np.column_stack([a, d + a * mean, g]), Normal(0, sd))
        sd = np.sqrt(squares / n)
        if prior is not None:  # maximize -n log sd - squares / (2 sd^2) + log prior(a sd) by Newton
            inward, outward = pull_a @ a, pull_a.sum() * centre[0]
            for _ in range(8):
                slope = squares / sd**3 - n / sd + outward - inward * sd
                sd = max(sd + slope / (max(3 * squares / sd**2 - n, n) / sd**2 + inward), sd / 2)
        return self.pack(np.column_stack([a * sd, d + a * mean, g]), Normal())
