"""Write files whole or not at all, with the permissions that their user expects."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from irtlib.core.errors import DataError

PathLike = str | os.PathLike[str]
SCRATCH = ".irtlib-"
# Windows would give a private folder's files to their owner alone, wherever they then moved.
SCRATCH_MODE = 0o700 if os.name == "posix" else 0o777


@contextmanager
def whole_or_nothing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` only if the block finishes."""
    target = Path(path).expanduser()
    check_replaceable(target)
    target = target.resolve()  # a link stays a link
    with staged(target.parent) as scratch:
        yield scratch / target.name


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` only if the block finishes."""
    home = nearest_existing(folder)
    for place in (home, home.absolute().parent):  # an earlier run may have found no `folder` yet
        _remove_abandoned(place)
    with _claimed(home / f"{SCRATCH}{uuid.uuid4().hex}") as scratch:
        scratch.mkdir(SCRATCH_MODE)
        yield scratch
        moves = {file: folder / file.name for file in scratch.iterdir()}
        for file, target in moves.items():
            check_replaceable(target)
            _copy_permissions(target, file)
        folder.mkdir(parents=True, exist_ok=True)
        for file, target in moves.items():
            file.replace(target)


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def check_replaceable(target: Path) -> None:
    if target.is_file():
        target.open("ab").close()  # fails if it is read-only, or on Windows open in a spreadsheet
    elif target.exists():
        raise DataError(f"Cannot write {target}: it is not a plain file.")


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    if os.name == "posix":
        with suppress(PermissionError):  # only a member may give a file to a group
            os.chown(new, -1, old.stat().st_gid)
    with suppress(PermissionError):  # a memory stick keeps no permissions
        shutil.copystat(old, new)  # the mode and any access list
        new.touch()


@contextmanager
def _claimed(scratch: Path) -> Iterator[Path]:
    """Hold a scratch folder's lock, which the system frees however the process ends."""
    from filelock import FileLock  # slow to import, and reading needs none

    lock = scratch.with_name(f"{scratch.name}.lock")
    with FileLock(lock, blocking=False):
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):  # on Windows the release removes it
                lock.unlink()


def _remove_abandoned(place: Path) -> None:
    """Remove what a killed run left behind, since it may hold grades."""
    with suppress(OSError):
        for scratch in place.glob(SCRATCH + "[0-9a-f]" * 32):
            with suppress(OSError), _claimed(scratch):  # TimeoutError if its run is alive
                pass
