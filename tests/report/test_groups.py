import re
from dataclasses import replace

import pytest

import irtlib
from irtlib import datasets, report

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")


def section(fit, data):
    page = report.render_report(fit, data)
    markup = page.partition('<section id="groups">')[2].partition("</section>")[0]
    return " ".join(re.sub("<[^>]*>", " ", markup).split())


def test_groups_and_the_questions_that_differ():
    exam = datasets.load("mathexam")
    fit = irtlib.TwoPL().fit(exam)
    text, dif = section(fit, exam), irtlib.checks.dif(fit, exam).query("flagged")
    for name, group in fit.groups.iterrows():
        assert f"{name} {group.n:.0f} {group['mean']:.2f} ±".replace("-", "−") in text
    assert f"quad {dif.loc['quad', 'harder_for']} {dif.loc['quad', 'effect']:.2f}" in text
    concern = report.review_questions(fit, exam)["concern"]
    assert set(concern.index[concern == "Differs by group"]) == set(dif.index)


def test_a_small_group_gets_no_figures():
    exam = datasets.load("mathexam")
    roster = exam.roster.copy()
    roster.iloc[:9, roster.columns.get_loc("group")] = "resitters"
    exam = replace(exam, roster=roster)
    text = section(irtlib.Rasch().fit(exam), exam)
    assert text.count("resitters") == 1 and "No figures are shown for resitters" in text
    assert "13 questions compared" in text
