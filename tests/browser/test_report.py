"""The report as an instructor uses it: searched, printed and on a phone."""

import numpy as np
import pandas as pd
import pytest

import irtlib

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")
NAMES = [*(f"Annabel {k}" for k in range(146)), "Zoë Łoś", "Ann Lee", "Ann", "A long name " * 4]
ROWS = "#students tbody tr"
A4_TEXT_WIDTH = 700  # pixels, between the margins


@pytest.fixture(scope="module", params=["abilities", "skills"])
def report(request, tmp_path_factory):
    bank = irtlib.datasets.simulate_bank(16)
    sheet = irtlib.datasets.simulate_responses(bank, np.linspace(-2, 2, 150)).to_wide()
    sheet.index = pd.Index(NAMES, name="student_id")
    sheet.columns = [f"Question {k}: which of these fractions is the largest?" for k in range(16)]
    needs = pd.DataFrame(np.tile(np.eye(8), (2, 1)), sheet.columns)
    q = needs.add_prefix("Finding a common denominator ")
    model = irtlib.ThreePL() if request.param == "abilities" else irtlib.DINA(q)
    path = tmp_path_factory.mktemp("report") / "report.html"
    irtlib.report.write_report(model.fit(sheet), sheet, path)
    return path


def found(page, typed):
    page.fill("#students input", typed)
    return page.locator(f"{ROWS} th").all_inner_texts()


def test_every_student_can_be_reached_despite_long_headings(report, visit):
    page = visit(report)
    assert page.locator(ROWS).count() == 100
    page.click("#students button")
    assert page.locator(ROWS).count() == 150
    for _ in range(2):
        page.click("#students th:text-is('Points')")
    points = page.locator(f"{ROWS} td:nth-child(2)").all_inner_texts()
    numbers = [int(text.split()[0]) for text in points]
    assert numbers == sorted(numbers, reverse=True)


def test_search_ignores_accents_and_puts_exact_matches_first(report, visit):
    page = visit(report)
    assert found(page, "zoe los") == ["Zoë Łoś"]
    assert found(page, "ANN")[:3] == ["Ann", "Ann Lee", "Annabel 0"]


def test_the_printed_page_has_every_row_and_column(report, visit):
    page = visit(report, A4_TEXT_WIDTH)
    page.emulate_media(media="print")
    page.wait_for_function(f"document.querySelectorAll('{ROWS}').length === 150")
    right_edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert max(page.locator("th, td").evaluate_all(right_edges)) <= A4_TEXT_WIDTH
    hidden = "boxes => boxes.map(box => box.scrollHeight - box.clientHeight)"
    assert max(page.locator(".scroll").evaluate_all(hidden)) <= 1


def test_on_a_phone_the_id_stays_in_view(report, visit):
    page = visit(report, 375)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for section in ("#questions", "#students"):
        box = page.locator(f"{section} .scroll")
        assert box.evaluate("box => { box.scrollLeft = 9999; return box.scrollLeft }") > 0
        cell = box.locator("tbody th").first.bounding_box()
        assert cell["x"] >= 0 and cell["x"] + cell["width"] < 375 / 2
