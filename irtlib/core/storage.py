"""The file format of saved models: a zip of plain arrays and one JSON index, with no pickle."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.core.staging import PathLike, whole_or_nothing

FORMAT_VERSION = 2


def save(path: PathLike, content: dict[str, Any]) -> None:
    """Write nested dicts and lists of arrays, pandas objects, numbers and text."""
    arrays: dict[str, Any] = {}
    index = json.dumps({"irtlib_format": FORMAT_VERSION, "content": _pack(content, arrays)})
    with whole_or_nothing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def load(path: PathLike) -> dict[str, Any]:
    """Read what :func:`save` wrote."""
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(f"bytes in {path} once unpacked", unpacked, limits.UNPACKED_BYTES)
            if damaged := archive.testzip():  # NumPy may stop reading before a checksum
                raise zipfile.BadZipFile(damaged)
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            index = json.loads(arrays["index"].tobytes())
            refuse_newer(str(path), index["irtlib_format"], FORMAT_VERSION)
            return _unpack(index["content"], arrays)
    except (DataError, MemoryError):
        raise
    except Exception as error:  # a damaged zip fails in a dozen ways, one for each field
        message = f"{path} is not a saved irtlib model, or is damaged or truncated."
        raise DataError(message) from error


def is_saved(path: PathLike) -> bool:
    """Whether :func:`save` wrote this file. A workbook is a zip too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "index.npy" in archive.namelist()
    except (OSError, NotImplementedError, ValueError, zipfile.BadZipFile):
        return False


def refuse_newer(what: str, version: int, newest_known: int) -> None:
    if version > newest_known:
        raise DataError(
            f"{what} is in format {version}, newer than this irtlib reads "
            f"(format {newest_known}). Upgrade irtlib to open it."
        )


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON for `value`, in which every container is a {kind: parts} pair."""
    match value:
        case pd.DataFrame():
            columns = {name: column.to_numpy() for name, column in value.items()}
            return {"frame": _pack([columns, value.index], arrays)}
        case pd.Series():
            return {"series": _pack([value.to_numpy(), value.index, value.name], arrays)}
        case pd.Index():
            return {"index": _pack([value.to_numpy(), value.name], arrays)}
        case np.ndarray() if value.dtype.kind in "OU":
            return {"text": value.tolist()}
        case np.ndarray():
            name = f"array{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        case dict():
            return {"dict": {key: _pack(part, arrays) for key, part in value.items()}}
        case list() | tuple():
            return {"list": [_pack(part, arrays) for part in value]}
        case np.generic():
            return value.item()
    return value


def _unpack(packed: Any, arrays: Any) -> Any:
    match packed:
        case {"frame": parts}:
            columns, index = _unpack(parts, arrays)
            return pd.DataFrame(columns, index=index)
        case {"series": parts}:
            values, index, name = _unpack(parts, arrays)
            return pd.Series(values, index=index, name=name)
        case {"index": parts}:
            values, name = _unpack(parts, arrays)
            return pd.Index(values, name=name)
        case {"text": values}:
            return np.array(values, dtype=object)
        case {"array": name}:
            return arrays[name]
        case {"dict": parts}:
            return {key: _unpack(part, arrays) for key, part in parts.items()}
        case {"list": parts}:
            return [_unpack(part, arrays) for part in parts]
    return packed
