"""What a notebook receives from a figure."""

import html
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import explore
from irtlib.cat import Design
from irtlib.explore.frames import number

NAMES = ["</script><b>one</b>", 'it\'s $x_$ & "more"', "long" * 30]
Q = pd.DataFrame({"question_id": NAMES, NAMES[0]: [1, 0, 1], NAMES[1]: [0, 1, 1]})
ITEMS = irtlib.datasets.simulate_bank(200).items.round(2)
FIGURES = [
    explore.item_curve,
    partial(explore.em_bound, [4, 6, 8, 9, 9], 10, (0.5, 0.8)),
    partial(explore.kl_and_fisher, 2, 0),
    partial(explore.adaptive_test, irtlib.ItemBank(ITEMS), Design(max_items=6)),
    partial(explore.adaptive_test, irtlib.ItemBank(ITEMS[:3].set_axis(NAMES)), Design()),
    partial(explore.adaptive_diagnosis, irtlib.DiagnosticBank(Q, 0.1, 0.2), Design("entropy")),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", FIGURES)
def test_a_figure_is_a_small_repeatable_page_with_a_still(make):
    figure = make()
    bundle, page = figure._repr_mimebundle_(), figure.to_html()
    assert bundle["image/png"].startswith(b"\x89PNG")
    assert len(bundle["text/html"].encode()) < 150_000
    assert html.unescape(re.search("srcdoc='([^']*)'>", bundle["text/html"])[1]) == page
    assert page == make().to_html()
    assert page.count("</script>") == 2 and "<b>" not in page
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.still().axes)
    for frame in figure.frames:
        for panel in frame.panels:
            assert all(np.shape(mark.x) == np.shape(mark.y) for mark in panel.marks)


def test_a_residue_in_the_last_digit_does_not_change_a_printed_number():
    assert {number(0.125 + residue) for residue in (-1e-15, 0, 1e-15)} == {"0.13"}
    assert number(-1e-15) == "0.00"
