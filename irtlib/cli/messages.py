"""The library's notes, warnings and errors as plain lines, in the command line's own terms."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from irtlib.cli.flags import Reading
from irtlib.core.errors import IrtWarning

RENAMED = {
    "by": "split",
    "steps": "max_iterations",
    "max_steps": "max_iterations",
    "item_features": "features",
}
ARGUMENT = re.compile(r'\b(\w+)=("[^"]*"|\w*)')

warned: list[str] = []  # by the running command; its report repeats them
_flags: set[str] = set()  # that it takes


@contextmanager
def shown(command: Callable[..., Any]) -> Iterator[None]:
    """Print each of a command's warnings once."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in warned:
            warned.append(str(message))
            say(f"Warning: {message}")

    warned.clear()
    _flags.clear()
    _flags.update(inspect.signature(command).parameters)
    if "reading" in _flags:
        _flags.update(field.name for field in fields(Reading))
    with warnings.catch_warnings(action="always", category=IrtWarning):
        warnings.showwarning = show
        yield


def say(message: str) -> None:
    print(with_flags(message), file=sys.stderr)


def with_flags(message: str) -> str:
    """A message with Python's ``blank="wrong"`` spelled ``--blank wrong``."""

    def as_flag(argument: re.Match[str]) -> str:
        name = RENAMED.get(argument[1], argument[1])
        if argument[0] == "points=":  # with no value, it stands for the maxima
            name = "out_of"
        if name not in _flags:
            return argument[0]
        if argument[2] == "False":
            return f"--no-{name.replace('_', '-')}"
        value = {"True": "", "None": "none"}.get(argument[2], argument[2].strip('"'))
        value = value.replace("_", "-") if name in ("blank", "split") else value
        value = f'"{value}"' if " " in value else value
        return f"--{name.replace('_', '-')} {value}".strip()

    return ARGUMENT.sub(as_flag, message)
