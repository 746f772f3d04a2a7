"""Every page of the built site, as a reader meets it."""

import re
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CONTENTS = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [*CONTENTS, "genindex", "search"]
PHONE = 360

UNFOLD = """() => {
    for (const box of document.querySelectorAll(".dropdown")) box.classList.remove("toggle-hidden");
    for (const box of document.querySelectorAll("article details")) box.open = true;
}"""
# The text that is neither code nor typeset mathematics.
PROSE = """() => {
    const page = document.body.cloneNode(true);
    page.querySelectorAll("pre, code, script, style, mjx-container").forEach(node => node.remove());
    return page.textContent;
}"""
# A TeX command or delimiter, a pair of dollar signs, or a MyST role or directive left as typed.
RAW = re.compile(
    r"\\[A-Za-z]{2,}|\\[(\[]|\$[^$\n]+\$|\{(?:prf:\w+|eq|ref|doc|numref|cite:\w)\}|```"
)
# Each formula that runs past its line, and each box that scrolls, unless the reader is told so.
CUT_OFF = """() => {
    const told = node => getComputedStyle(node, "::after").content.includes("scroll");
    const formulas = [...document.querySelectorAll("article span.math")].filter(node => {
        const line = node.closest("p, li, dd, td, th, div").getBoundingClientRect();
        return node.querySelector("mjx-math").getBoundingClientRect().right > line.right + 3;
    });
    const boxes = [...document.querySelectorAll("article :not(mjx-container *)")].filter(node =>
        node.scrollWidth > node.clientWidth + 2 && getComputedStyle(node).overflowX === "auto");
    return [...formulas, ...boxes].filter(node => !told(node)).map(node => node.textContent);
}"""
NEXT_FRAMES = "async () => { for (const _ of Array(4)) await new Promise(requestAnimationFrame) }"
# MathJax shows a command that it does not know in red.
MATH_ERRORS = "mjx-merror, mjx-mtext[style*='red'], [data-mjx-error], mtext[mathcolor='red']"


@cache
def anchors(path):
    return set(map(unescape, re.findall(r'\bid="([^"]+)"', path.read_text(encoding="utf-8"))))


def leads_somewhere(link):
    parts = urlsplit(link)
    if parts.scheme != "file":
        return parts.scheme == "https"
    path = Path(url2pathname(parts.path))
    return path.is_file() and (not parts.fragment or parts.fragment in anchors(path))


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"nodes => nodes.map(node => {expression})")


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_and_fits_a_phone(name, site, visit):
    page = visit(site / f"{name}.html", width=PHONE)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    page.evaluate(UNFOLD)

    assert RAW.findall(page.evaluate(PROSE)) == []
    assert each(page, MATH_ERRORS, "node.textContent") == []
    assert [link for link in each(page, "a[href]", "node.href") if not leads_somewhere(link)] == []
    assert all(each(page, "img", "node.naturalWidth"))
    assert all(each(page, "article img", "node.alt && !node.alt.endsWith('.png')"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    page.evaluate(NEXT_FRAMES)
    assert page.evaluate(CUT_OFF) == []


def test_a_long_formula_breaks_across_lines(site, visit):
    page = visit(site / "notebooks/global_information.html", width=390)
    page.evaluate("async () => { await MathJax.startup.promise }")
    page.evaluate(UNFOLD)
    page.evaluate(NEXT_FRAMES)
    result = page.locator("span.math", has_text="1.33").first
    box = result.locator("mjx-math").bounding_box()
    assert box["x"] + box["width"] <= 390
    expect(result).not_to_have_class(re.compile("wide"))


def test_a_figure_enlarges_by_touch_and_by_keyboard(site, visit):
    page = visit(site / "notebooks/a_tour.html", width=390)
    figure, enlarged = page.locator("figure img").first, page.locator("dialog.enlarged img")
    figure.click()
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    page.get_by_role("button", name="Close").click()
    expect(enlarged).to_have_count(0)
    figure.press("Enter")
    expect(enlarged).to_have_attribute("alt", figure.get_attribute("alt"))
    page.keyboard.press("Escape")
    expect(enlarged).to_have_count(0)


def test_front_door_leads_to_the_welcome_page(site, visit):
    expect(visit(site / "index.html").locator("article h1")).to_contain_text("Estimating Ability")


def test_search_finds_a_term(site, visit):
    page = visit(site / "search.html")
    box = page.locator("main input[name=q]")
    box.fill("Sympson")
    box.press("Enter")
    page.locator("#search-results a", has_text="Exposure and content").first.click()
    expect(page.locator("article h1")).to_contain_text("Exposure and content")


@pytest.mark.parametrize("query", ["Cramer", "cramér-rao bound"])
def test_search_ignores_accents_and_lands_at_the_definition(query, site, visit):
    page = visit(site / "search.html")
    page.locator("main input[name=q]").fill(query)
    page.keyboard.press("Enter")
    whole_chapter = page.locator("#search-results a[href$='fisher_information.html']")
    expect(whole_chapter).to_be_visible()
    page.locator("#search-results a").first.click()
    page.wait_for_url("**/fisher_information.html#*", timeout=120_000)
    page.evaluate("async () => { await MathJax.startup.promise }")  # which moves the text
    title = page.locator("#fisher-cramer-rao > .admonition-title")
    expect(title).to_be_in_viewport()


def test_a_click_on_a_solutions_title_opens_that_solution(site, visit):
    page = visit(site / "notebooks/fisher_information.html")
    solutions, opened = page.locator(".solution"), page.locator(".solution:not(.toggle-hidden)")
    for count, position in enumerate([2, 0], start=1):
        solutions.nth(position).locator(".admonition-title a").click()
        expect(solutions.nth(position).locator("p").nth(1)).to_be_visible()
        expect(opened).to_have_count(count)


def test_answers_to_try_this_are_folded(site, visit):
    answers = visit(site / "notebooks/item_response_models.html").locator(".answers")
    expect(answers.locator("li").first).to_be_hidden()
    answers.locator(".admonition-title").click()
    expect(answers.locator("li").first).to_be_visible()


def test_solutions_and_plotting_code_are_folded_until_opened(site, visit):
    page = visit(site / "notebooks/fisher_information.html")
    solution, plotting = page.locator(".solution").first, page.locator("details.hide").first
    answer, code = solution.locator("p:not(.admonition-title)").first, plotting.locator("pre")
    expect(answer).to_be_hidden()
    expect(code).to_be_hidden()

    solution.locator("button.toggle-button").press("Enter")
    plotting.locator("summary").press("Enter")
    expect(answer).to_be_visible()
    expect(code).to_contain_text("plt.show()")
    expect(code).to_be_visible()


def test_menu_opens_on_a_phone(site, visit):
    page = visit(site / "book/welcome.html", width=PHONE)
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("nav.bd-links a:visible", has_text="Shannon entropy").click()
    expect(page.locator("article h1")).to_contain_text("Shannon entropy")
