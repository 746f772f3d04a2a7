import re

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import datasets
from irtlib.report import skills

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")


def test_the_shares_are_those_of_the_profiles():
    data = datasets.load("fraction_subtraction")
    fit = irtlib.DINA(datasets.load("fraction_subtraction_q")).fit(data)
    verdicts = skills.verdicts(fit, data)
    for k, row in enumerate(skills.summary(fit, verdicts)["rows"]):
        told = ~fit.students["flag"].str.contains(rf"\b{row['name']}\b")
        assert row["have"] == pytest.approx(((fit.students["profile"].str[k] == "1") & told).mean())
        assert row["have"] + row["lack"] == pytest.approx(told.mean())


def test_what_to_reteach_to_whom_and_what_cannot_be_told():
    q = pd.DataFrame({"add": [1] * 8, "carry": [0] * 4 + [1] * 4})
    answers = np.repeat([[1] * 8, [1] * 4 + [0] * 4, [0] * 8], [6, 3, 1], axis=0)
    sheet = pd.DataFrame(answers, pd.Index(list("abcdefghij"), name="student_id"))
    page = irtlib.report.render_report(irtlib.DINA(q).fit(sheet), sheet)
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    assert "Reteach carry to 3 students: g; h; i. Reteach add to 1 student: j." in text
    assert re.search(r"carry 60% 30% 10% \d+% 4 , 5 , 6 , 7", text)
    assert re.search(r"j 0 / 8 0% 0\? 0% \?", text)  # without adding, carrying is never tried
    assert "Needs add, carry." in text
