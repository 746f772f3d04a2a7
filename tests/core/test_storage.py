from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.core import storage


@pytest.fixture
def saved(tmp_path):
    irtlib.TwoPL().fit(irtlib.datasets.load("lsat6")).save(tmp_path / "model.irt")
    return tmp_path / "model.irt"


def test_text_and_tables_come_back_exactly(tmp_path):
    ids = pd.Index(["007", "NA", "=1+1", "Zoë", "nul\0"], name="student_id")
    table = pd.DataFrame({"x": [0.1, np.inf, np.nan, 2, 3], "n": range(5), "flag": ""}, ids)
    storage.save(tmp_path / "file", {"table": table, "more": [None, {"array": "x"}]})
    loaded = storage.load(tmp_path / "file")
    pd.testing.assert_frame_equal(loaded["table"], table)
    assert loaded["more"] == [None, {"array": "x"}]


def test_holds_no_pickle(saved):
    with np.load(saved, allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "fiub" for name in arrays)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file(saved, kept):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(irtlib.DataError, match="truncated"):
        irtlib.load(saved)


def test_a_newer_format(saved, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION - 1)
    with pytest.raises(irtlib.DataError, match="Upgrade"):
        irtlib.load(saved)


def test_an_interrupted_save_leaves_the_old_file(saved, monkeypatch):
    def interrupt(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    before, fit = saved.read_bytes(), irtlib.load(saved)
    monkeypatch.setattr(np, "savez", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_flipped_bit_is_harmless_or_refused(tmp_path):
    path = tmp_path / "file"
    storage.save(path, {"x": np.arange(3.0)})
    whole = path.read_bytes()
    for bit in range(0, 8 * len(whole), 3):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with suppress(irtlib.DataError):
            assert storage.load(path)["x"].tolist() == [0, 1, 2]


def test_a_damaged_shape_does_not_shorten_an_array(tmp_path):
    path = tmp_path / "file"
    storage.save(path, {"x": np.arange(90_000.0)})
    path.write_bytes(path.read_bytes().replace(b"(90000,)", b"(10000,)"))
    with pytest.raises(irtlib.DataError, match="damaged"):
        storage.load(path)
