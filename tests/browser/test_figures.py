"""Play with each figure in its chapter, by mouse and by keyboard, and check what it says."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import binom

import irtlib
from irtlib.cat import Design, Session

FIGURES = {
    "item_response_models": "An item's curve and its information",
    "the_em_algorithm": "EM's bound and the log-likelihood",
    "kullback_leibler_divergence": "KL divergence and Fisher's parabola",
    "maximum_information": "Take an adaptive test",
    "adaptive_diagnosis": "Take an adaptive diagnosis",
}


@pytest.fixture
def open_figure(site, visit):
    def open_it(chapter, width=1280):
        page = visit(site / "notebooks" / f"{chapter}.html", width)
        return page.get_by_title(FIGURES[chapter]).content_frame.locator("main")

    return open_it


def says(figure, words):
    expect(figure).to_contain_text(words.replace("-", "−"))


def drag(figure, label, to):
    """Drag a slider with the mouse to its left (0) or right (1) end."""
    slider = figure.get_by_role("slider", name=label)
    slider.hover()
    figure.page.mouse.down()
    slider.hover(position={"x": 3 + to * (slider.bounding_box()["width"] - 6), "y": 14})
    figure.page.mouse.up()


def press(figure, *keys):
    for key in keys:
        figure.page.keyboard.press(key)


def button(figure, name):
    return figure.get_by_role("button", name=name)


def test_item_curve(open_figure):
    figure = open_figure("item_response_models")
    drag(figure, "Discrimination", to=1)
    says(figure, f"peaks at {2.5**2 / 4:.2f}, where θ = 0.00")
    press(figure, "Tab", "ArrowLeft", "ArrowLeft")
    says(figure, "where θ = -1.00")
    press(figure, "Tab", "End")
    says(figure, f"At θ = b the chance of a right answer is {(1 + 0.3) / 2:.2f}")
    expect(figure.get_by_role("slider", name="Guessing")).to_have_attribute("aria-valuetext", "0.3")

    # The drawing too: the dot at θ = b stands at (-1, 0.65), on axes from -4 to 4 and 0 to 1.
    dot = figure.locator("svg svg circle").first
    across, down = dot.evaluate(
        """dot => [dot.cx.baseVal.value / dot.parentNode.width.baseVal.value,
                   dot.cy.baseVal.value / dot.parentNode.height.baseVal.value]"""
    )
    assert (8 * across - 4, 1 - down) == pytest.approx((-1, 0.65), abs=0.005)


def test_em_bound(open_figure):
    f = binom.pmf(np.array([4, 6, 8, 9, 9])[:, None], 10, [0.5, 0.8])
    share = np.mean(0.95 * f[:, 1] / (f @ [0.05, 0.95]))
    before, after = (np.log(f @ [1 - s, s]).sum() for s in (0.95, share))

    figure = open_figure("the_em_algorithm")
    drag(figure, "First guess", to=1)
    says(figure, f"π = 0.950 and ℓ = {before:.3f}")
    press(figure, "Shift+Tab", "ArrowRight")
    says(figure, f"ELBO {before:.3f} + KL 0.000")
    press(figure, "ArrowRight")
    says(figure, f"π = {share:.3f} and ℓ = {after:.3f}")


def test_kl_and_fisher(open_figure):
    def ratio(delta, truth):
        p = expit(2 * truth)

        def divergence(theta):
            return p * np.log(p / expit(2 * theta)) + (1 - p) * np.log((1 - p) / expit(-2 * theta))

        return quad(divergence, truth - delta, truth + delta)[0] / (4 * p * (1 - p) * delta**3 / 3)

    figure = open_figure("kullback_leibler_divergence")
    drag(figure, "True ability", to=1)
    says(figure, f"ratio is {ratio(3, 2):.3f}")
    press(figure, "Shift+Tab", "Home")
    says(figure, f"ratio is {ratio(0.1, 2):.3f}")


def take_the_test(figure, session, report):
    """Answer as the session does, twice by mouse and then by keyboard, to the end and back."""
    opening = f"Question 1 is {session.next_item()}."
    for step, right in enumerate([True, False, False, False, False, False]):
        question = f"Question {step + 1} is {session.next_item()}."
        says(figure, question)
        if step < 2:
            button(figure, "Right" if right else "Wrong").click()
        else:
            press(figure, "Enter")
        session.answer(right)
        says(figure, report())
    press(figure, "Space")  # one answer too many changes nothing, and keeps the focus
    says(figure, "The test is over")
    expect(figure.get_by_role("listitem")).to_have_count(6)
    expect(button(figure, "Wrong")).to_be_disabled()
    expect(button(figure, "Wrong")).to_be_focused()
    press(figure, "Tab", "Space")  # undo
    says(figure, question)
    press(figure, "Tab", "Enter")  # restart
    says(figure, opening)


def test_adaptive_test(open_figure):
    items = irtlib.TwoPL().fit(irtlib.datasets.load("timss11")).bank.items
    session = Session(irtlib.ItemBank(items.round(2)), Design("fisher", max_items=6))
    words = "The estimate is {theta:.2f} with a standard error of {se:.2f}"
    figure = open_figure("maximum_information")
    take_the_test(figure, session, lambda: words.format(**session.estimate))


def test_adaptive_diagnosis(open_figure):
    needs = [row for row in np.ndindex(2, 2, 2, 2) if 1 <= sum(row) <= 2] * 3
    q = pd.DataFrame(needs, columns=["add", "subtract", "simplify", "convert"])
    q["question_id"] = [f"q{j + 1}" for j in range(30)]
    bank = irtlib.DiagnosticBank(q, *np.random.default_rng(0).integers(5, 26, size=(2, 30)) / 100)
    session = Session(bank, Design("entropy", max_items=6))

    def mastery():
        return "".join(map("{}: {:.2f}".format, bank.attributes, session.posterior @ bank.profiles))

    take_the_test(open_figure("adaptive_diagnosis"), session, mastery)


@pytest.mark.parametrize("chapter", FIGURES)
def test_figure_fits_a_phone(open_figure, chapter):
    figure = open_figure(chapter, width=360)
    figure.locator("input, button").first.click()
    assert figure.evaluate("main => main.offsetHeight <= frameElement.clientHeight")
    assert figure.evaluate("main => main.scrollWidth <= frameElement.clientWidth")
    clipped = figure.locator("figure > svg text").evaluate_all(
        """labels => labels.filter(label => {
            const box = label.getBoundingClientRect();
            const room = label.closest("figure").getBoundingClientRect();
            return box.left < room.left - 1 || box.right > room.right + 1;
        }).map(label => label.textContent)"""
    )
    assert clipped == []


def test_names_stay_text_on_a_page_of_its_own(visit, tmp_path):
    name = "</script><b>it's</b> &"
    q = pd.DataFrame({"question_id": [name], name: [1]})
    figure = irtlib.explore.adaptive_diagnosis(irtlib.DiagnosticBank(q, 0.1, 0.1), Design("kl"))
    (tmp_path / "figure.html").write_text(figure.to_html(), encoding="utf-8")
    page = visit(tmp_path / "figure.html").locator("main")
    says(page, f"{name} tests {name}.")
    button(page, "Right").click()
    says(page, f"{name}: 0.90")
    expect(page.get_by_role("listitem")).to_have_text(f"{name} right")
    expect(page.locator("b")).to_have_count(0)
