"""Checks on the book that a rerun of its notebooks cannot make."""

import re
from pathlib import Path

import nbformat
import pytest
import yaml

ROOT = Path(__file__).parents[1]
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
CHAPTERS = [
    ROOT / f"{chapter['file']}.ipynb"
    for part in TOC["parts"]
    if part.get("numbered")
    for chapter in part["chapters"]
]
# Every tag and comment with which nbval skips a cell, ignores its output or accepts its failure.
ESCAPE = re.compile(
    r"nbval.(skip|ignore.output)|raises.exception|pytest.validate.ignore.output|skip.execution",
    re.IGNORECASE,
)

every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
every_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def prose(path):
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def listed(entries):
    for entry in entries:
        yield entry["file"]
        yield from listed(entry.get("sections", []))


def test_contents_list_exactly_the_pages_on_disk():
    pages = [*ROOT.glob("notebooks/**/*.ipynb"), *ROOT.glob("book/**/*.md")]
    on_disk = [
        page.relative_to(ROOT).with_suffix("").as_posix()
        for page in pages
        if ".ipynb_checkpoints" not in page.parts
    ]
    in_contents = [TOC["root"], *(f for part in TOC["parts"] for f in listed(part["chapters"]))]
    assert sorted(on_disk) == sorted(in_contents)


@every_notebook
def test_outputs_come_from_one_run_from_the_top(path):
    # nbval compares nothing in a cell that has no execution count.
    code = cells(path, "code")
    counts = [cell.execution_count for cell in code]
    assert counts == list(range(1, len(code) + 1)), "run `make refresh`"
    assert any(cell.outputs for cell in code), "run `make refresh`"


@every_notebook
def test_at_most_one_cell_in_ten_is_exempt(path):
    code = cells(path, "code")
    exempt = [
        cell.execution_count
        for cell in code
        if ESCAPE.search(f"{cell.source} {cell.metadata.get('tags', [])}")
    ]
    assert 10 * len(exempt) <= len(code), f"exempt cells: {exempt}"


@every_notebook
def test_outputs_hold_no_error_warning_or_hidden_rows(path):
    for cell in cells(path, "code"):
        where = f"cell {cell.execution_count}"
        for output in cell.outputs:
            assert output.output_type != "error", where
            assert output.get("name") != "stderr", where
            # nbval cannot compare the part of a table that pandas leaves out.
            assert "<th>...</th>" not in output.get("data", {}).get("text/html", ""), where


@every_notebook
def test_each_figure_stands_alone_with_a_caption_and_alt_text(path):
    for cell in cells(path, "code"):
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            where = f"cell {cell.execution_count}"
            options = cell.metadata.get("mystnb", {})
            assert len(cell.outputs) == 1, f"{where}: every output would get the caption"
            assert options.get("image", {}).get("alt"), where
            assert options.get("figure", {}).get("caption"), where
            assert f"{{numref}}`{options['figure']['name']}`" in prose(path), where


@every_notebook
def test_plotting_code_is_folded(path):
    for cell in cells(path, "code"):
        if "plt.show()" in cell.source:
            assert "hide-input" in cell.metadata.get("tags", []), f"cell {cell.execution_count}"


@every_chapter
def test_chapter_opens_with_its_goals_and_closes_with_summary_sources_and_exercises(path):
    opening, *sections = re.split(r"^## ", prose(path), flags=re.MULTILINE)
    assert "{admonition} After this chapter you can" in opening
    assert "**You need**" in opening
    titles = [section.splitlines()[0] for section in sections]
    assert titles[-3:] == ["Summary", "Sources", "Exercises"]


@every_chapter
def test_exercises_are_graded_from_easy_to_hard(path):
    grades = re.findall(r"\{exercise(?:-start)?\} *(\w*)", prose(path))
    order = ["Easy", "Medium", "Hard"]
    assert set(grades) == set(order)
    assert grades == sorted(grades, key=order.index)


@every_chapter
def test_chapter_has_four_exercises_each_with_a_folded_solution(path):
    text = prose(path)
    options = r"\n(?::\w+:.*\n)*?"
    exercises = re.findall(r"\{exercise(?:-start)?\}.*" + options + r":label: *(\S+)", text)
    folded = re.findall(r"\{solution(?:-start)?\} *(\S+)" + options + r":class:.*dropdown", text)
    assert len(exercises) >= 4
    assert sorted(folded) == sorted(exercises)


def test_teaching_page_lists_what_each_chapter_says_that_it_needs():
    page = (ROOT / "book/teaching.md").read_text(encoding="utf-8")
    for number, path in enumerate(CHAPTERS, start=1):
        paragraph = prose(path).split("**You need**")[1].split("\n\n")[0]
        named = re.findall(r"[`<](\w+)[`>]", paragraph)
        needs = [n for n, chapter in enumerate(CHAPTERS, start=1) if chapter.stem in named]
        row = re.search(rf"^\| {number}\. .*/{path.stem}` \|(.*?)\|", page, re.MULTILINE)
        assert list(map(int, re.findall(r"\d+", row[1]))) == needs, path.stem
        assert all(earlier < number for earlier in needs), path.stem


@every_notebook
def test_no_directive_has_a_backtick_in_its_title(path):
    # Markdown would print the directive as typed, and the build would give no warning.
    assert not re.findall(r"^`{3,}\{.*`.*", prose(path), flags=re.MULTILINE)
