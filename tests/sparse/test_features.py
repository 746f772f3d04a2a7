import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.core import limits
from irtlib.sparse.features import COMPONENTS, encode

IDS = pd.Index(list("abcd"))


def dense(table, ids=IDS):
    features = encode(table, ids)
    names = pd.MultiIndex.from_frame(features.names)
    return pd.DataFrame(features.x.toarray(), features.question_ids, names)


def test_tags_and_categories_become_indicators_of_unit_length():
    table = pd.DataFrame({"tags": ["x; y", "y;x;x", "x;once", None], "topic": list("ppqq")}, IDS)
    x, half = dense(table), 0.5**0.5
    np.testing.assert_allclose(x["tags"], [[half, half], [half, half], [1, 0], [0, 0]])
    np.testing.assert_array_equal(x["topic"], [[1, 0], [1, 0], [0, 1], [0, 1]])


def test_rows_are_matched_by_id_and_unanswered_questions_come_last():
    x = dense(pd.DataFrame({"topic": list("ppqq")}, IDS), pd.Index(["d", "a"]))
    assert list(x.index) == ["d", "a", "b", "c"]
    assert list(x["topic", "p"]) == [0, 1, 1, 0]


def test_units_of_numeric_columns_do_not_matter():
    table = pd.DataFrame({"length": [0.5, 1.5, np.nan, 4.0]}, IDS)
    np.testing.assert_allclose(dense(table), dense(table * 1000.1 + 7), atol=1e-6)
    assert dense(table).loc["c"].tolist() == [0]


def test_whole_number_codes_are_also_categories():
    ids = pd.Index(list("abcdef"))
    assert dense(pd.DataFrame({"topic": [1, 1, 2, 2, 9, 9]}, ids), ids)["topic"].shape == (6, 3)


def test_a_wide_embedding_keeps_its_main_direction():
    rng, ids = np.random.default_rng(0), pd.RangeIndex(200).astype(str)
    signal = rng.normal(size=200)
    embedding = np.outer(signal, rng.normal(size=100)) + rng.normal(size=(200, 100))
    x = dense(pd.DataFrame(embedding, ids), ids)
    assert x.shape == (200, COMPONENTS)
    assert abs(np.corrcoef(x.iloc[:, 0], signal)[0, 1]) > 0.98


def test_missing_questions_warn_and_bad_tables_are_refused():
    table = pd.DataFrame({"size": [0.5, 1.5, 2.5, np.inf]}, IDS)
    with pytest.warns(irtlib.IrtWarning, match="no item features: 'd'"):
        encode(table[:3], IDS)
    with pytest.raises(irtlib.DataError, match="'d' are infinite"):
        encode(table, IDS)
    with pytest.raises(irtlib.DataError, match="No question in the responses"):
        encode(table, pd.Index(["z"]))
    with pytest.raises(irtlib.DataError, match="'a'"):
        irtlib.Hierarchical(pd.DataFrame({"question_id": ["a", "a"], "topic": ["p", "q"]}))


def test_limits_on_features(monkeypatch):
    wide = pd.DataFrame({f"column{k}": list("ppqq") for k in range(limits.FEATURE_BLOCKS + 1)}, IDS)
    with pytest.raises(irtlib.DataError, match=r"Too large.*blocks"):
        encode(wide, IDS)
    monkeypatch.setattr(limits, "FEATURES", 2)
    with pytest.raises(irtlib.DataError, match="Too large: 3 item features"):
        encode(pd.DataFrame({"tags": ["x;y;z"] * 3 + [""]}, IDS), IDS)


@pytest.mark.parametrize("suffix", [None, "csv", "parquet"])
@pytest.mark.parametrize("container", [list, np.array])
def test_list_columns_equal_their_spelled_out_forms(container, suffix, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(4, 3)).round(4)
    tags, codes = [["x", "y, z"], ["y, z"], ["x"], ["it's", "x"]], [[1, 2], [2, 3], [3, 1], [1, 9]]
    columns = {"tags": tags, "codes": codes, "vector": vectors.tolist()}
    table = pd.DataFrame({name: list(map(container, cells)) for name, cells in columns.items()})
    source = table.assign(question_id=IDS)
    if suffix:
        getattr(source, f"to_{suffix}")(source := tmp_path / f"items.{suffix}", index=False)
    plain = pd.DataFrame(vectors, IDS).assign(
        tags=[";".join(cell) for cell in tags], codes=[f"{i};{j}" for i, j in codes]
    )
    x = dense(irtlib.Hierarchical(source).item_features)
    assert x.shape == (4, 2 + 3 + 3)
    np.testing.assert_allclose(x, dense(plain), atol=1e-6)


def test_a_list_of_indicators_is_a_vector_and_not_the_tags_0_and_1():
    table = pd.DataFrame({"skills": [[1, 0, 0], [0, 1, 1], [1, 1, 0], None]}, IDS)
    assert np.sign(dense(table)).to_numpy().tolist() == [
        [1, -1, -1],
        [-1, 1, 1],
        [1, 1, -1],
        [0, 0, 0],
    ]


def test_columns_that_contribute_nothing_are_named():
    useless = {"year": 2020, "blank": np.nan, "stem": list("wxyz"), "subject": "maths"}
    with pytest.warns(irtlib.IrtWarning, match="'year', 'blank', 'stem', 'subject' contribute"):
        x = dense(pd.DataFrame({"topic": list("ppqq"), **useless}, IDS))
    assert x.columns.tolist() == [("topic", "p"), ("topic", "q")]
