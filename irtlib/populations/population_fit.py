"""What any fit of one ability says about the population of its students."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from irtlib.banks.scoring import Normal
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.core.fit import Fit
from irtlib.populations.population import LOOSE_SCALE, Population


@dataclass(eq=False, repr=False, kw_only=True)
class PopulationFit(Fit):
    """A fit whose students need not be one population. It is a :class:`~irtlib.Fit`.

    Attributes
    ----------
    population : Population
        The prior that a student's questions imply. Its ``design`` says what was found.
    groups : DataFrame or None
        The mean, sd, mean_se and n of each group, if the responses were read with ``group=``.
    """

    population: Population = field(default_factory=Population)
    groups: pd.DataFrame | None = None
    posteriors: np.ndarray | None = None  # [mean or SD, student], given the student's group too

    def __post_init__(self) -> None:
        if not isinstance(self.population, Population):  # a file holds it as a list
            design, scale, *rest = self.population
            self.population = Population(design, Normal(*scale), *rest)

    @property
    def findings(self) -> list[str]:
        """What the fit found about the students and any anchors, in plain sentences."""
        return self.population.findings

    @property
    def population_se(self) -> pd.Series:
        """Each student's error as a member of the population that the students came from.

        Without anchors, ``se`` is the error on the scale of the fit's own students. This adds the
        error of that scale, which matters where a test has about as many questions as students.

        Examples
        --------
        >>> import numpy as np
        >>> import irtlib
        >>> bank, theta = irtlib.datasets.simulate_bank(100), np.linspace(-1.7, 1.7, 30)
        >>> fit = irtlib.TwoPL().fit(irtlib.datasets.simulate_responses(bank, theta))
        >>> print(fit.population_se.mean() > 1.2 * fit.students["se"].mean())
        True
        """
        if self.population.scale_variances is None:
            raise DataError("This fit was saved without the error of its scale. Fit it again.")
        (origin, unit), (mean, sd) = self.population.scale_variances, self.population.scale
        added = origin * sd**2 + unit * (self.students["theta"] - mean) ** 2
        return ((self.students["se"] ** 2 + added) ** 0.5).rename("population_se")

    def _require_a_scale(self) -> None:
        if self.population.loose_scale:
            raise DataError(f"This fit makes no bank. {LOOSE_SCALE}")

    def plausible_values(self, n: int = 5, seed: int = 0) -> pd.DataFrame:
        """Random draws of each student's ability, for statistics of groups and never for grades.

        They come from a normal curve with the mean and SD of the student's posterior, given their
        group. Unlike scores, they keep the gaps between the groups and the spread within them.

        Parameters
        ----------
        n : int
            Draws for each student.
        seed : int

        Returns
        -------
        DataFrame [student, draw]

        Examples
        --------
        >>> import irtlib
        >>> fit = irtlib.TwoPL().fit(irtlib.datasets.load("mathexam"))
        >>> draws = fit.plausible_values(20)
        >>> round(float(draws.std().mean()), 1), round(float(fit.students["theta"].std()), 1)
        (1.0, 0.9)
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise DataError(f"The number of plausible values must be 1 or more, not {n!r}.")
        limits.check("plausible values", int(n) * len(self.students), limits.TABLE_CELLS)
        scores = self.students[["theta", "se"]].to_numpy().T
        mean, sd = scores if self.posteriors is None else self.posteriors
        # A stream of its own, or data simulated from the same seed would share these draws.
        draws = np.random.default_rng(seed).spawn(1)[0].normal(mean, sd, (n, len(mean)))
        return pd.DataFrame(draws.T, self.students.index, pd.RangeIndex(1, n + 1, name="draw"))

    def with_students(self, responses: Any) -> Self:
        return replace(super().with_students(responses), posteriors=None)
