"""Work through blocks of an array on several cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

# Freeing one large array tells glibc to keep smaller ones for reuse. Otherwise it returns each
# block's tables to the system, and mapping them again can take longer than the arithmetic.
np.empty(30 * 2**20, np.uint8)


def map_parts(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, in threads if there are several parts."""
    return map(work, parts) if len(parts) < 2 else in_threads(work, parts)


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, on the threads that NumPy's linear algebra would have used.

    A part's matrix products are small: split further, they wait for cores and are far slower.
    """
    allowed = [library.get_num_threads() for library in _blas()]
    threads = min(len(parts), min(allowed, default=1))
    try:
        for library in _blas():
            library.set_num_threads(1)
        if threads < 2:
            yield from map(work, parts)
        else:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, parts)
    finally:
        for library, count in zip(_blas(), allowed, strict=True):
            library.set_num_threads(count)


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
def _blas() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
