"""Write a command's files all together, or not at all."""

import os
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from irtlib.core.errors import DataError
from irtlib.reading.writing import spreadsheet_safe, write_table


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written before the work is done, not after."""
    parent = _nearest_existing(folder)
    if not parent.is_dir():
        raise DataError(f"Cannot write into {folder}: {parent} is a file, not a folder.")
    if not os.access(parent, os.W_OK):
        raise DataError(f"Cannot write into {folder}: permission denied.")


@contextmanager
def staged(folder: Path, arguments: Namespace) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` only if the block finishes."""
    with tempfile.TemporaryDirectory(prefix=".irtlib-", dir=_nearest_existing(folder)) as scratch:
        yield Path(scratch)
        files = sorted(Path(scratch).iterdir())
        for file in files:
            _check_replaceable(folder / file.name, arguments)
        # The moves take an instant. Ctrl-C between two would mix this run with the last.
        stops = (signal.SIGINT, signal.SIGTERM)
        handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in stops}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for file in files:
                file.replace(folder / file.name)
        finally:
            for stop, handler in handlers.items():
                signal.signal(stop, handler)
    print(f"Wrote {', '.join(file.name for file in files)} in {folder}{os.sep}")


def write_or_print(table: pd.DataFrame, usual_name: str, arguments: Namespace) -> None:
    """Write to the file or into the folder that --out names, or else print."""
    path = arguments.out
    if path is None:
        spreadsheet_safe(table).to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    if path.is_dir() or not (path.suffix or path.exists()):
        path = path / usual_name
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".feather", ".irt"):
        raise DataError(f"The table is written as CSV, so {path} should end in .csv.")
    check_writable(path.parent)
    with staged(path.parent, arguments) as folder:
        write_table(table, folder / path.name)


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _check_replaceable(target: Path, arguments: Namespace) -> None:
    if not target.exists():
        return
    inputs = [given for name, given in vars(arguments).items() if name != "out"]
    paths = [Path(given) for given in inputs if isinstance(given, Path | str)]
    if any(os.path.isfile(path) and target.samefile(path) for path in paths):
        raise DataError(f"{target} is an input, and would be overwritten. Choose another --out.")
    if not target.is_file():
        raise DataError(f"Cannot write {target}: it is not a plain file.")
    target.open("ab").close()  # fails if it is read-only, or on Windows open in a spreadsheet
