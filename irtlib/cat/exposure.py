"""Sympson and Hetter's (1985) exposure control (Exposure and content)."""

from typing import Any

import numpy as np

from irtlib.banks.bank import Bank
from irtlib.cat.design import Design
from irtlib.cat.running import simulate
from irtlib.core.errors import DataError, warn


def sympson_hetter(
    bank: Bank, design: Design, truth: Any, ceiling: float = 0.2, seed: int = 0, *, rounds: int = 24
) -> Design:
    """Find acceptance probabilities that hold every item's exposure to a ceiling.

    An item is asked with probability P(selected) × acceptance, so each round simulates the test
    and sets acceptance = min(1, ceiling / P(selected)). Holding one item back promotes the next,
    hence the rounds. The last third of them are averaged, to quiet the simulation's noise.

    Parameters
    ----------
    bank, design, seed
        As for :func:`simulate`.
    truth : array
        Examinees like those who will sit the test: a few thousand abilities or profiles.
    ceiling : float
        The largest share of examinees who may see any one item.
    rounds : int
        How many times to simulate and adjust.

    Returns
    -------
    Design
        `design`, with its ``acceptance`` set.

    Examples
    --------
    >>> import numpy as np
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(100)
    >>> truth = np.random.default_rng(1).normal(size=2000)
    >>> free = irtlib.cat.Design(max_items=8)
    >>> secure = irtlib.cat.sympson_hetter(bank, free, truth, ceiling=0.3)
    >>> for design in free, secure:
    ...     print(f"{irtlib.cat.simulate(bank, design, truth).exposure.max():.1f}")
    1.0
    0.3
    """
    if not 0 < ceiling <= 1 or rounds < 1:
        raise DataError(f"Need 0 < ceiling <= 1 and rounds >= 1, not {ceiling} and {rounds}.")
    ids = bank.question_ids
    acceptance, selected = np.ones(len(ids)), np.zeros(len(ids))
    design = design.replace(acceptance=None)
    for turn in range(rounds + 1):
        # Seeds apart from `seed` itself, so that a study under it is not the calibration sample.
        exposure = simulate(bank, design, truth, 2**64 * (turn + 1) + seed).exposure.to_numpy()
        if turn == 0 and exposure.mean() > ceiling:
            raise DataError(
                f"Tests of {exposure.sum():.3g} items from a bank of {len(ids)} give a mean "
                f"exposure of {exposure.mean():.3f}, so no design can hold a ceiling of {ceiling}."
            )
        if turn < rounds:
            weight = 1 / max(turn + 1 - 2 * rounds // 3, 1)  # 1, then 1/2, 1/3, ...: a running mean
            selected += weight * (exposure / acceptance - selected)
            acceptance = ceiling / np.maximum(selected, ceiling)
            design = design.replace(acceptance=dict(zip(ids, acceptance, strict=True)))
    if exposure.max() > ceiling + 0.005 + 5 * np.sqrt(ceiling * (1 - ceiling) / len(truth)):
        warn(
            f"Question {ids[exposure.argmax()]!r} is still seen by {exposure.max():.0%}, above the "
            f"ceiling of {ceiling:.0%}. The bank, or one content area, is too small for it."
        )
    return design
