"""From a path to a table: tell its format, unpack it and decode it."""

import csv
import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import python_calamine

from irtlib.core import limits
from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import as_text, plain
from irtlib.reading.grid import Grid, read_rows, read_separated

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # those that a spreadsheet writes unasked
UTF8_SIGNS = rb"\xef\xbb\xbf|\xc3[\xa0-\xbf]"  # its byte-order mark, and the letters à to ÿ
DAMAGED = (
    *(OSError, EOFError, ValueError, struct.error, csv.Error),
    *(zlib.error, zipfile.BadZipFile, python_calamine.CalamineError),
)
Sheet = str | re.Pattern | None  # a sheet's name, or a pattern for the one to prefer


def read_file(
    path: Path, wanted: Collection[str], sheet: Sheet, encoding: str | None
) -> Grid | pd.DataFrame:
    """The table in a file. The first bytes tell the format, since a file's name often lies."""
    try:
        limits.check("bytes", path.stat().st_size, limits.UNPACKED_BYTES)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(data)
        if data.startswith((b"PAR1", b"ARROW1")):
            return _read_columnar(data)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _read_workbook(data, wanted, sheet)
        if re.match(rb"<stata_dta>|[n-s][\x01\x02]\x01", data):
            return pd.read_stata(io.BytesIO(data), convert_categoricals=False)
        data = _as_utf8(data, encoding)
        if re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"', data):
            return _read_json(data.decode("utf-8-sig").strip())
        return read_separated(data, wanted)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    except MemoryError as error:
        raise MemoryError(f"{path} does not fit in memory.") from error
    except DAMAGED as error:
        if isinstance(error, OSError) and error.filename:
            raise DataError(f"Cannot open {path}: {error.strerror}.") from error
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


def _read_json(text: str) -> pd.DataFrame:
    """A list of rows, or a row on each line. py-irt nests a student's answers under responses."""
    frame = pd.read_json(io.StringIO(text), lines=text.startswith("{"), dtype=False)
    if "responses" not in frame or {*map(type, frame["responses"])} != {dict}:
        return frame
    answers = frame.pop("responses").tolist()
    questions = set().union(*answers)
    limits.check("students x questions", len(answers) * len(questions), limits.TABLE_CELLS)
    return pd.concat([frame, pd.DataFrame(answers)], axis=1)


def _read_workbook(data: bytes, wanted: Collection[str], sheet: Sheet) -> Grid:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked(sum(part.file_size for part in archive.infolist()), len(data))
            for name in archive.namelist():  # one far cell makes a small sheet a vast grid
                limits.check_unpacked(32 * _declared_cells(archive.open(name)), len(data))
    workbook = python_calamine.load_workbook(io.BytesIO(data))
    names = workbook.sheet_names
    if isinstance(sheet, re.Pattern):
        names = [name for name in names if sheet.search(plain(name))] or names
    elif sheet in names:
        names = [sheet]
    elif sheet is not None:
        raise DataError(f"No sheet is named {sheet!r}. The sheets are {some(names, 20)}.")
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    chosen = max(sheets, key=lambda one: one.height * one.width)
    tables = [one.name for one in sheets if one is not chosen and one.width > 1]
    if others := [name for name in tables if "key" not in plain(name)]:
        warn(f"Read the largest sheet, {chosen.name!r}, not {some(others)}. Choose with sheet=.")
    cells = chosen.to_python(skip_empty_area=False, preserve_errors=True) if chosen.height else []
    return read_rows([[as_text(cell) for cell in row] for row in cells], wanted)


def _declared_cells(xml: IO[bytes]) -> int:
    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
    if corner is None:
        return 0
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
    return columns * int(corner[2])


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return data.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise DataError(f"It is not text in encoding={encoding!r}: {error}.") from error
    # With no sample to judge as prose, which a roster is not, only the bytes' validity counts.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None or (not text.bom and data.count(0, 0, 4096) > 3):
        raise DataError("It is not a table in a known format. If it is text, give encoding=.")
    if text.encoding == "cp1252" and re.search(UTF8_SIGNS, data):
        raise DataError(
            "Part of it is UTF-8 and part is not, so names would be garbled. Save it again as "
            'UTF-8 (encoding="utf-8" shows where it fails), or name its encoding with encoding=.'
        )
    return data if text.encoding == "utf_8" else text.output()  # a large file is not copied
