import numpy as np

from irtlib.cat import memory


def test_rows_are_right_even_when_keys_share_a_slot(monkeypatch):
    monkeypatch.setattr(memory, "ROWS", 7)
    table, rng = memory.Lookup(lambda keys: keys[:, None] * [1, 2]), np.random.default_rng(0)
    for keys in rng.integers(-20, 20, (200, 9)):
        assert table[keys].tolist() == [[key, 2 * key] for key in keys]
