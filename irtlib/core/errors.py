"""The one error and the one warning that irtlib raises about its input."""

import warnings
from collections.abc import Iterable


class DataError(ValueError):
    """The input cannot be used; the message names the cause.

    Examples
    --------
    >>> import irtlib
    >>> try:
    ...     irtlib.TwoPL(prior="flat")
    ... except irtlib.DataError as error:
    ...     print(error)
    prior must be 'learned' or None, not 'flat'.
    """


class IrtWarning(UserWarning):
    """The result stands, but needs care; the message says why.

    Examples
    --------
    A script can choose to stop at one:

    >>> import warnings
    >>> import irtlib
    >>> with warnings.catch_warnings(action="error", category=irtlib.IrtWarning):
    ...     irtlib.metrics.auc([1, 1], [0.6, 0.9])
    Traceback (most recent call last):
    irtlib.core.errors.IrtWarning: AUC is undefined: the answers are all right or all wrong.
    """


def warn(message: str) -> None:
    warnings.warn(message, IrtWarning, stacklevel=3)


def some(names: Iterable[object], most: int = 5) -> str:
    """Name the first few of many things, for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
