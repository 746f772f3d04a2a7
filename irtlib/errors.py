"""The one error and the one warning that irtlib raises about its input."""

import warnings
from collections.abc import Iterable


class DataError(ValueError):
    """The input cannot be used; the message names the cause.

    Examples
    --------
    >>> import irtlib
    >>> issubclass(irtlib.DataError, ValueError)
    True
    """


class IrtWarning(UserWarning):
    """The result stands, but needs care; the message says why.

    Examples
    --------
    >>> import irtlib
    >>> issubclass(irtlib.IrtWarning, UserWarning)
    True
    """


def warn(message: str) -> None:
    warnings.warn(message, IrtWarning, stacklevel=3)


def some(names: Iterable[object], most: int = 5) -> str:
    """Name the first few of many things, for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
