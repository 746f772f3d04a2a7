"""Stated limits, set above real use. Input past one is refused before any work is done."""

from numbers import Integral

from irtlib.core.errors import DataError

ATTRIBUTES = 16  # a diagnostic model has 2^attributes profiles
DIMENSIONS = 256  # of a factorization
MOVING_DIMENSIONS = 32  # of Dynamic, where an answer costs their square
FEATURES = 100_000  # columns of item features, with one for each category or tag
GROUPS = 200  # of students, each with a mean and an SD of its own
FEATURE_BLOCKS = 100
TABLE_CELLS = 200_000_000  # of any table that is held whole, such as questions x profiles
UNPACKED_BYTES = 8 * 2**30  # of a file, once decompressed
# A table of answers packs far less than this, so a large file that packs more holds none.
PACKING_RATIO, LARGE_BYTES = 200, 2**28


def check(what: str, size: float, limit: float) -> None:
    if size > limit:
        raise DataError(f"Too large: {size:,.0f} {what}. The limit is {limit:,.0f}.")


def check_counts(**counts: object) -> None:
    for name, value in counts.items():
        if not isinstance(value, Integral) or value < 1:
            raise DataError(f"{name} must be a whole number of at least 1, not {value!r}.")


def check_unpacked(size: int, packed: int) -> None:
    """Refuse `packed` bytes of a file that would take `size` bytes in memory."""
    room = min(UNPACKED_BYTES, max(LARGE_BYTES, PACKING_RATIO * packed))
    check("bytes or more once unpacked", size, room)
