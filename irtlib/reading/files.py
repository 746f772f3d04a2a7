"""From a path to a table: tell its format, unpack it and decode it."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine

from irtlib.core import limits
from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_text
from irtlib.reading.grid import TOP_ROWS, as_grid, find_header, tidy
from irtlib.reading.separated import read_separated

ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")  # those that a spreadsheet writes unasked
DAMAGED = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    pa.ArrowInvalid,
    python_calamine.CalamineError,
)


def read_file(
    path: Path, wanted: Collection[str], sheet: str | None, encoding: str | None
) -> tuple[pd.DataFrame, bool]:
    """The table in a file, and whether it is a grid of text, indexed by the file's row numbers.

    The format is told by the first bytes, since a file's name often lies. A row that holds one of
    the `wanted` column names is the header.
    """
    try:
        limits.check(f"bytes in {path}", path.stat().st_size, limits.UNPACKED_BYTES)
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        if data.startswith((b"PAR1", b"ARROW1")):
            return _read_columnar(data), False
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _read_workbook(data, wanted, sheet), True
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(data)
        data = _as_utf8(data, encoding)
        return read_separated(data, wanted), True
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    except DAMAGED as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(f"{path} is damaged, or does not hold a table ({cause}).") from error


def _gunzip(data: bytes) -> bytes:
    packed = io.BytesIO(data)
    with gzip.open(packed) as file:
        while file.read(2**20):  # measure first, keeping nothing
            limits.check_unpacked(file.tell(), packed.tell())
        size = file.tell()
        file.seek(0)
        return file.read(size)  # in one piece: an unknown size would take twice the memory


def _read_columnar(data: bytes) -> pd.DataFrame:
    from pyarrow import dataset  # slow to import, and text files do without it

    kind = dataset.ParquetFileFormat() if data.startswith(b"PAR1") else dataset.IpcFileFormat()
    file = kind.make_fragment(pa.py_buffer(data))
    limits.check_unpacked(4 * file.count_rows() * len(file.physical_schema), len(data))
    if data.startswith(b"PAR1"):  # keep each distinct text once, as the file does
        kind = dataset.ParquetFileFormat(dictionary_columns=file.physical_schema.names)
    return kind.make_fragment(pa.py_buffer(data)).to_table().to_pandas()


def _read_workbook(data: bytes, wanted: Collection[str], sheet: str | None) -> pd.DataFrame:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked(sum(part.file_size for part in archive.infolist()), len(data))
            for name in archive.namelist():  # one far cell makes a small sheet a vast grid
                limits.check_unpacked(32 * _declared_cells(archive.open(name)), len(data))
    workbook = python_calamine.load_workbook(io.BytesIO(data))
    names = workbook.sheet_names
    if sheet is not None and sheet not in names:
        raise DataError(f"No sheet is named {sheet!r}. The sheets are {some(names, 20)}.")
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False)
        for name in ([sheet] if sheet else names)
    ]
    chosen = max(sheets, key=lambda one: one.height * one.width)
    if others := [one.name for one in sheets if one is not chosen and one.width > 1]:
        warn(f"Read the largest sheet, {chosen.name!r}, not {some(others)}. Choose with sheet=.")
    cells = chosen.to_python(skip_empty_area=False) if chosen.height else []
    rows = [[as_text(cell) for cell in row] for row in cells]
    skip, header = find_header(rows[:TOP_ROWS], wanted)
    return tidy(as_grid(rows[skip:], len(header)), pd.RangeIndex(skip + 1, len(rows) + 1), header)


def _declared_cells(xml: IO[bytes]) -> int:
    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
    if corner is None:
        return 0
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
    return columns * int(corner[2])


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    tried = [encoding] if encoding else list(ENCODINGS)
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=tried, threshold=np.inf, preemptive_behaviour=False
    )
    if not readings:
        raise DataError(f"It is not text in {some(tried)}. Name its encoding with encoding=.")
    # Windows-1252 fits nearly any bytes, so it comes last.
    best = min(readings, key=lambda reading: reading.encoding == "cp1252")
    return data if best.encoding == "utf_8" else best.output()  # a large file is not copied
