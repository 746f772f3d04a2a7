"""The command line: ``irtlib fit | predict | score | experiment | cat``."""

import io
import re
import signal
import sys
import warnings
from collections.abc import Sequence

from irtlib.cli.arguments import READER_OPTIONS, build_parser
from irtlib.core.errors import DataError, IrtWarning

OPTIONS = "|".join([*READER_OPTIONS, "dims", "prior", "anchors", "max_iterations"])


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 0, 1 for bad input, 2 for bad usage, 130 for Ctrl-C."""
    arguments = build_parser().parse_args(argv)
    arguments.warnings = []  # the report repeats them

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in arguments.warnings:
            arguments.warnings.append(str(message))
            say(f"Warning: {message}")

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # ids may be in any script
    terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from irtlib.cli import commands  # not above, so that --help does without pandas

        with warnings.catch_warnings(action="always", category=IrtWarning):
            warnings.showwarning = show
            getattr(commands, arguments.command)(arguments)
    except BrokenPipeError:  # as in `irtlib score ... | head`
        sys.stdout = None
        return 1
    except (DataError, OSError) as error:
        say(f"Error: {error}")
        return 1
    except MemoryError:
        say("Error: There is not enough memory for this job.")
        return 1
    except KeyboardInterrupt:
        say("Interrupted. Nothing was written.")
        return 130
    finally:
        signal.signal(signal.SIGTERM, terminate)
    return 0


def say(message: str) -> None:
    """Print to standard error, with Python's ``blank="wrong"`` spelled ``--blank wrong``."""

    def as_flag(option: re.Match[str]) -> str:
        value = option[2].strip('"').replace("_", "-").replace("None", "none")
        value = f'"{value}"' if " " in value else value
        return f"--{option[1].replace('_', '-')} {value}".strip()

    print(re.sub(rf'\b({OPTIONS})=("[^"]*"|\w*)', as_flag, message), file=sys.stderr)
