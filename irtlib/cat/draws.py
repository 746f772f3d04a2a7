"""Random numbers that are looked up, not drawn in sequence.

Each is a hash of the seed, the examinee, a purpose and a step or item. So an examinee gives the
same answer to an item under every design, and no result depends on who is tested alongside.
"""

from enum import IntEnum
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from irtlib.core.errors import DataError

# Saved sessions depend on these numbers: add new purposes at the end.
Purpose = IntEnum(
    "Purpose", ["ANSWER", "RANDOM_RULE", "RANDOMESQUE", "ACCEPTANCE", "TIE", "PILOT", "PLACE"]
)


def examinee_keys(seed: int, examinees: np.ndarray) -> np.ndarray:
    """One 64-bit key per examinee, from which all of their random numbers follow."""
    if not isinstance(seed, Integral) or seed < 0:
        raise DataError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return _hash(np.random.SeedSequence(int(seed)).generate_state(1, np.uint64), examinees)


def uniform(keys: np.ndarray, purpose: Purpose, counter: ArrayLike) -> np.ndarray:
    """A number in [0, 1) for each examinee; `counter` is a step, or an item for each."""
    return (_hash(_hash(keys, purpose), counter) >> 11) * 2.0**-53


def uniform_by_item(keys: np.ndarray, purpose: Purpose, step: int, n_items: int) -> np.ndarray:
    """Numbers in [0, 1), [examinee, item]. Mixing 32 bits keeps so large a table cheap."""
    by_examinee = _hash(_hash(keys, purpose), step).astype(np.uint32)
    by_item = _hash(np.zeros(1, np.uint64), np.arange(n_items)).astype(np.uint32)
    bits = by_examinee[:, None] ^ by_item
    bits *= 0x7FEB352D
    bits ^= bits >> 15
    bits *= 0x846CA68B
    bits >>= 8
    return np.multiply(bits.view(np.int32), 2.0**-24, dtype=np.float32)


def shuffled(keys: np.ndarray, purpose: Purpose, n: int) -> np.ndarray:
    """The numbers 0 to n - 1 in a random order, for each examinee."""
    return np.argsort(_hash(_hash(keys, purpose)[:, None], np.arange(n)))


def _hash(keys: np.ndarray, counter: ArrayLike) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood, 2014): output number `counter` of the stream `keys`."""
    z = keys + (np.atleast_1d(counter).astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return z ^ (z >> 31)
