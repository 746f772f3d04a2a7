"""The command line: ``irtlib fit | predict | score | experiment | cat``.

Each command is a typed function, whose signature gives its flags and whose docstring gives its
help. It imports the library only when it runs, so that ``--help`` does without pandas.
"""

import io
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cyclopts import App, CycloptsError, Parameter

import irtlib
from irtlib.cli import messages
from irtlib.cli.applying import predict, score
from irtlib.cli.comparing import cat, experiment
from irtlib.cli.fitting import fit
from irtlib.cli.flags import STOPS
from irtlib.core.errors import DataError

app = App(
    name="irtlib",
    help="""Estimate ability from test responses.

    For example:
      irtlib fit exam.xlsx --model 2pl --out results
      irtlib score results resit.csv --out resit_scores.csv
      irtlib cat results/items.csv --max-items 10
      irtlib experiment
      irtlib fit --help
    """,
    version=lambda: f"irtlib {irtlib.__version__}",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), allow_repeating=True, json_list=False),
)
for order, command in enumerate([fit, predict, score, experiment, cat]):
    app.command(command, sort_key=order)  # type: ignore[call-overload]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 0, 1 for bad input, 2 for bad usage, 130 for Ctrl-C."""
    tokens = sys.argv[1:] if argv is None else list(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # ids may be in any script
    try:
        run, given, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        print(f"Error: {error}\nSee irtlib --help, or irtlib COMMAND --help.", file=sys.stderr)
        return 2
    try:
        with _stoppable(), messages.shown(run):
            run(*given.args, **given.kwargs)
    except BrokenPipeError:  # as in `irtlib score ... | head`
        sys.stdout = None
        return 1
    except (DataError, OSError) as error:
        messages.say(f"Error: {error}")
        return 1
    except MemoryError:
        messages.say("Error: There is not enough memory for this job.")
        return 1
    except KeyboardInterrupt:
        messages.say("Interrupted. Nothing was written.")
        return 130
    return 0 if tokens else 2


@contextmanager
def _stoppable() -> Iterator[None]:
    """Treat a kill or a closed terminal as Ctrl-C, which cleans up, unless nohup ignores it."""
    handlers = {stop: signal.getsignal(stop) for stop in STOPS}
    for stop, handler in handlers.items():
        if handler != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
