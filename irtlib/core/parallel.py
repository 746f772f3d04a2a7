"""Work through blocks of an array on several cores."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

_LOCK = threading.RLock()
_HOLDS: list[list[int]] = []  # for each open serial_algebra, the threads that each library had

# Freeing one large array tells glibc to keep smaller ones for reuse. Otherwise it returns each
# block's tables to the system, and mapping them again can take longer than the arithmetic.
np.empty(30 * 2**20, np.uint8)


def map_parts(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, in threads if there are several parts."""
    return map(work, parts) if len(parts) < 2 else in_threads(work, parts)


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield work(part) in order, on the threads that NumPy's linear algebra would have used."""
    with serial_algebra() as allowed:
        if (threads := min(len(parts), allowed)) < 2:
            yield from map(work, parts)
        else:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, parts)


@contextmanager
def serial_algebra() -> Iterator[int]:
    """Hold linear algebra to one thread, and give the number that it had. This may be nested.

    Our matrix products are small: split further, they wait for cores and are far slower. After
    each one the library's threads also spin for a while, on the cores that other work needs.
    """
    with _LOCK:
        _HOLDS.append(_HOLDS[0] if _HOLDS else [library.get_num_threads() for library in _blas()])
        allowed = _HOLDS[0]
        for library in _blas():
            library.set_num_threads(1)
    try:
        yield min(allowed, default=1)
    finally:
        with _LOCK:
            _HOLDS.pop()
            if not _HOLDS:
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
