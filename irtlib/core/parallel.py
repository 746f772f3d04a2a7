"""Work through blocks of an array on several cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock, current_thread
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")
OURS = "irtlib-core"  # what the names of the pool's threads begin with

# Freeing one large array tells glibc to keep smaller ones for reuse. Otherwise it returns each
# block's tables to the system, and mapping them again can take longer than the arithmetic.
np.empty(30 * 2**20, np.uint8)


class Cores:
    """The cores that NumPy's linear algebra would have used, lent to a pool of our own threads.

    A part's matrix products are small: split further, they wait for cores and are far slower.
    NumPy's threads also spin for a while after each product, so a fit borrows from start to end.
    """

    def __init__(self) -> None:
        self.lock, self.borrowers = Lock(), 0

    @contextmanager
    def borrowed(self) -> Iterator[int]:
        """Gives their number. Loans may nest or overlap: the last to end hands the cores back."""
        with self.lock:
            if not self.borrowers:
                self.count = min((each.num_threads for each in _blas().lib_controllers), default=1)
                self.limit = _blas().limit(limits=1)
                self.pool = ThreadPoolExecutor(self.count, OURS)
            self.borrowers += 1
        try:
            yield self.count
        finally:
            with self.lock:
                self.borrowers -= 1
                if not self.borrowers:
                    self.pool.shutdown(wait=False)
                    self.limit.restore_original_limits()


cores = Cores()


def map_parts(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, in threads if there are several parts."""
    return map(work, parts) if len(parts) < 2 else in_threads(work, parts)


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, with each part on one core."""
    with cores.borrowed() as count:
        # A thread of the pool that waited for the pool might wait for ever.
        alone = min(len(parts), count) < 2 or current_thread().name.startswith(OURS)
        yield from map(work, parts) if alone else cores.pool.map(work, parts)


def slices(start: int, stop: int, most: int) -> list[slice]:
    """Cut range(start, stop) into equal slices of at most `most`."""
    length = stop - start
    count = -(-length // max(most, 1))
    if 1 < count < length:
        count += count % 2  # an even number shares out better among cores
    return [
        slice(start + i * length // count, start + (i + 1) * length // count) for i in range(count)
    ]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
