"""Models saved in a released format must open, whole, for good. Never regenerate the fixtures."""

import itertools
import json
from pathlib import Path

import pandas as pd
import pytest

import irtlib

FOLDER = Path(__file__).parents[1] / "fixtures" / "format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())  # what each fit gave before saving


@pytest.mark.parametrize("name", EXPECTED)
def test_format_1_opens(name):
    fit, expected = irtlib.load(FOLDER / f"{name}.irt"), EXPECTED[name]
    assert list(fit.students.index[:3]) == ["007", "Zoë", "=1+1"]
    assert (len(fit.students), len(fit.items), len(fit.history)) == (60, 12, expected["steps"])

    new = {
        "student_id": "new",
        "question_id": ["q01", "q02", "q03", "q07"],
        "correct": [1, 0, 1, 1],
    }
    tables = {"item": fit.items, "student": fit.students, "score": fit.score(pd.DataFrame(new))}
    for key, table in tables.items():
        assert table.iloc[0][list(expected[key])].to_dict() == pytest.approx(
            expected[key], abs=1e-4
        )

    pairs = itertools.product(["007", "Zoë", "=1+1", "unseen"], ["q01", "q02", "q12", "q20"])
    with pytest.warns(irtlib.IrtWarning):
        predictions = fit.predict(pd.DataFrame(pairs, columns=["student_id", "question_id"]))
    assert predictions == pytest.approx(expected["predictions"], abs=1e-4)


@pytest.mark.parametrize("name", ["Graded", "TwoPL", "DINA", "Hierarchical"])
def test_format_2_opens(name):
    """Graded has points and groups, and TwoPL has anchors and a prior that follows the forms."""
    folder = FOLDER.with_name("format_2")
    fit = irtlib.load(folder / f"{name}.irt")
    expected = json.loads((folder / "expected.json").read_text())[name]
    new = {"student_id": "new", "question_id": ["q1", "q2", "q5"], "correct": [1, 0, 1]}
    tables = {"item": fit.items, "student": fit.students, "score": fit.score(pd.DataFrame(new))}
    for key, table in tables.items():
        found = table.iloc[0][list(expected[key])].to_dict()
        assert found == pytest.approx(expected[key], abs=1e-4)
    pairs = pd.DataFrame({"student_id": ["s1", "s160"], "question_id": ["q2", "q9"]})
    assert fit.predict(pairs) == pytest.approx(expected["predictions"], abs=1e-4)
