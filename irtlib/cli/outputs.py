"""Write a command's files all together or not at all, and never over a user's own."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from irtlib.cli.flags import STOPS
from irtlib.cli.inputs import model_file
from irtlib.cli.ownership import is_ours
from irtlib.core import staging
from irtlib.core.errors import DataError
from irtlib.reading.writing import spreadsheet_safe, write_csv


class Destination:
    """The folder that a command writes into, and the files that it reads."""

    def __init__(self, folder: Path, inputs: Sequence[Path | None]) -> None:
        self.folder = folder
        self.inputs = [model_file(path) for path in inputs if path is not None]

    def check(self, *names: str) -> None:
        """Refuse files that cannot or must not be written, before the work is done."""
        parent = staging.nearest_existing(self.folder)
        if not parent.is_dir():
            raise DataError(f"Cannot write into {self.folder}: {parent} is a file, not a folder.")
        if not os.access(parent, os.W_OK):
            raise DataError(f"Cannot write into {self.folder}: permission denied.")
        for target in filter(Path.exists, (self.folder / name for name in names)):
            staging.check_replaceable(target)
            if any(path.exists() and target.samefile(path) for path in self.inputs):
                raise DataError(
                    f"{target} is an input, and would be overwritten. Choose another --out."
                )
            if target.stat().st_size and not is_ours(target):
                raise DataError(
                    f"{target} would be overwritten, but irtlib did not write it, or it has been "
                    "changed since. Move it, or choose another --out."
                )

    @contextmanager
    def files(self) -> Iterator[Path]:
        """Yield a scratch folder, whose files move into place only if the block finishes."""
        with staging.staged(self.folder) as scratch:
            yield scratch
            names = sorted(file.name for file in scratch.iterdir())
            self.check(*names)
            for stop in STOPS:  # Ctrl-C between two moves would mix this run with the last
                signal.signal(stop, signal.SIG_IGN)
        print(f"Wrote {', '.join(names)} in {self.folder}{os.sep}")


def table_writer(
    out: Path | None, usual_name: str, inputs: Sequence[Path]
) -> Callable[[pd.DataFrame], None]:
    """What writes a table to the file or into the folder that --out names, or else prints it."""
    if out is None:
        return _print
    path = out / usual_name if out.is_dir() or not (out.suffix or out.exists()) else out
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".feather", ".irt"):
        raise DataError(f"The table is written as CSV, so {path} should end in .csv.")
    destination = Destination(path.parent, inputs)
    destination.check(path.name)

    def write(table: pd.DataFrame) -> None:
        with destination.files() as folder:
            write_csv(table, folder / path.name)

    return write


def _print(table: pd.DataFrame) -> None:
    spreadsheet_safe(table).to_csv(sys.stdout, index=False, lineterminator="\n")
