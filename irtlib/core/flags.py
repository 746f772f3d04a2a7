"""Plain words for questions whose estimates should not be taken at face value."""

import numpy as np

from irtlib.core.errors import warn

FEW_ANSWERS = 10
FLAT_SLOPE = 0.3  # per standard deviation of ability
FLAT_GAP = 0.1
STEEP_SLOPE = 8
FAR_DIFFICULTY = 10
DOUBTFUL_SHARE = 0.25  # slips of a key do not reverse this many questions: a coding does
IN_DOUBT = "direction in doubt"


def count_flags(n: np.ndarray, n_right: np.ndarray, n_wrong: np.ndarray) -> dict[str, np.ndarray]:
    """The faults that show in the counts alone."""
    return {
        "no answers": n == 0,
        "few answers": (n > 0) & (n < FEW_ANSWERS),
        "all right": (n > 0) & (n_right == n),
        "all wrong": (n > 0) & (n_wrong == n),
    }


def item_flags(
    a: np.ndarray, b: np.ndarray, n: np.ndarray, n_right: np.ndarray, n_wrong: np.ndarray
) -> np.ndarray:
    """Flags for logistic items, with a and b on the scale of standardized abilities."""
    negative = a < -FLAT_SLOPE / 2
    flat = ~negative & ((a < FLAT_SLOPE) | ((np.abs(b) > FAR_DIFFICULTY) & (a < 1)))
    steep = a > max(STEEP_SLOPE, 4 * np.median(a))
    # The answers fit as well with the scale reversed, so only the majority sets its direction.
    in_doubt = negative.sum() >= max(2, DOUBTFUL_SHARE * np.count_nonzero(~flat))
    if in_doubt:
        warn(
            f"The direction of the scale is in doubt: {negative.sum():,} questions run against the "
            f"other {np.count_nonzero(~flat & ~negative):,}, and the answers cannot say which set "
            "is scored backwards. If it is the larger, the best students have the lowest "
            "abilities. The sign of a tells the sets apart: check the key of both."
        )
    slopes = {
        IN_DOUBT: np.full(len(a), in_doubt),
        "negatively discriminating": negative & ~in_doubt,
        "barely discriminating": flat,
        "suspiciously steep": steep,
    }
    return join_flags(count_flags(n, n_right, n_wrong) | slopes)


def diagnostic_flags(gap: np.ndarray, n: np.ndarray, n_right: np.ndarray) -> np.ndarray:
    """Flags for diagnostic items, from the gap 1 - slip - guess between masters and the rest."""
    gaps = {
        "negatively discriminating": gap < -FLAT_GAP / 2,
        "barely discriminating": (gap >= -FLAT_GAP / 2) & (gap < FLAT_GAP),
    }
    return join_flags(count_flags(n, n_right, n - n_right) | gaps)


def join_flags(faults: dict[str, np.ndarray]) -> np.ndarray:
    """One text for each item, naming its faults; empty where it has none."""
    # Few combinations occur, so number each item's as a binary code and spell each code once.
    code = 2 ** np.arange(len(faults)) @ np.array(list(faults.values()))
    codes, which = np.unique(code, return_inverse=True)
    texts = ["; ".join(name for i, name in enumerate(faults) if c >> i & 1) for c in codes]
    return np.array(texts, dtype=object)[which]
