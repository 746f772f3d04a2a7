"""The notebooks that readers work in, and the copies that an instructor hands out."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from book.edition.__main__ import main
from book.edition.checks import checks_in, without_checks
from book.edition.contents import Publication
from book.edition.notebooks import make_edition

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

CONTENTS = "{root: book/welcome, parts: [{numbered: 1, chapters: [{file: notebooks/one}]}]}"
CHAPTER = [
    new_markdown_cell("# One"),
    new_code_cell("setup = 1", outputs=[new_output("stream", text="kept")]),
    new_markdown_cell(
        "```{exercise} Easy\n```\n\n````{solution} a\n```python\nsecret\n```\nsecret\n````\n\n"
        "```{exercise} Hard\n```\n\n```{solution-start} b\n:class: dropdown\n```\n\nsecret"
    ),
    new_code_cell("secret = 2", outputs=[new_output("stream", text="secret output")]),
    new_markdown_cell("secret\n\n```{solution-end}\n```\n\nLast words."),
]


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def prose(notebook):
    return "\n\n".join(sources(notebook, "markdown"))


@pytest.fixture(scope="module", autouse=True)
def unpublished():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GITHUB_REPOSITORY", raising=False)
        yield


@pytest.fixture(scope="module")
def edition():
    return make_edition(ROOT)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Run the command on a book of one chapter, and give the path of what it writes."""
    (tmp_path / "book").mkdir()
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "_toc.yml").write_text(CONTENTS)
    (tmp_path / "book/welcome.md").write_text("# Welcome")
    (tmp_path / "book/references.bib").touch()
    monkeypatch.chdir(tmp_path)

    def run(*options, folder="lab", cells=CHAPTER):
        nbformat.write(new_notebook(cells=cells), tmp_path / "notebooks/one.ipynb")
        monkeypatch.setattr(sys, "argv", ["edition", folder, *options])
        main()
        return tmp_path / folder / "one.ipynb"

    return run


def test_solutions_are_folded_text_that_run_all_cannot_reveal(write):
    notebook = nbformat.read(write(), as_version=4)
    assert sources(notebook, "code") == ["setup = 1", "", ""]
    solutions = re.findall(r"<details>.*?</details>", prose(notebook), re.DOTALL)
    assert [solution.count("secret") for solution in solutions] == [2, 4]
    assert prose(notebook).count("secret") == 6


def test_student_copies_lose_the_solutions_and_nothing_else(write):
    whole = nbformat.read(write(), as_version=4).cells
    copy = write("--without-solutions", folder="student")
    assert "secret" not in copy.read_text(encoding="utf-8")
    cells = nbformat.read(copy, as_version=4).cells
    assert [c.source for c in cells] == [c.source for c in whole if "secret" not in c.source]
    assert cells[2].outputs[0].text == "kept"
    assert cells[-1].source == "Last words."


def test_a_notebook_follows_the_book_until_someone_works_in_it(write, capsys):
    write()
    path = write(cells=[*CHAPTER, new_markdown_cell("A correction.")])
    notebook = nbformat.read(path, as_version=4)
    assert notebook.cells[-1].source == "A correction."

    notebook.cells.append(new_code_cell("my_answer = 42"))
    nbformat.write(notebook, path)
    before = path.read_bytes()
    assert write().read_bytes() == before
    assert "has been edited" in capsys.readouterr().out


def test_files_that_the_edition_did_not_write_are_kept(write):
    assert "{exercise}" in write(folder="notebooks").read_text(encoding="utf-8")
    write().write_text("half a save")
    assert write().read_text() == "half a save"


def test_a_published_notebook_installs_irtlib_and_links_to_the_site(write, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "A-School/irt")
    monkeypatch.setenv("GITHUB_SHA", "abc123")
    cells = [new_markdown_cell("# One\n\n$$x$$ (first)\n\nSee {eq}`first`.")]
    notebook = nbformat.read(write(cells=cells), as_version=4)
    link = "[(1.1)](https://a-school.github.io/irt/notebooks/one.html#equation-first)"
    assert link in prose(notebook)
    assert "git+https://github.com/A-School/irt@abc123" in sources(notebook, "code")[0]
    assert Publication("Me/me.github.io", "main").site == "https://me.github.io"


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("x = 1\nassert (\n    x\n)\ny = 2", "x = 1\ny = 2"),
        ("for x in y:\n    if x:\n        assert x\nz", "z"),
        ("for x in y:\n    assert x\n    print(x)", "for x in y:\n    print(x)"),
        ("pd.testing.assert_frame_equal(a, b)\nz", "z"),
        ("if a:\n    b\nelse:\n    raise AssertionError(a)", "if a:\n    b\nelse:\n    pass"),
        ("try:\n    b\nexcept E:\n    assert a", "try:\n    b\nexcept E:\n    pass"),
        ("print('assert x')\nraise ValueError", "print('assert x')\nraise ValueError"),
    ],
)
def test_checks_go_and_all_other_code_stays(source, left):
    assert without_checks(source, as_comments=False) == left
    assert ast.dump(ast.parse(without_checks(source, as_comments=True))) == ast.dump(
        ast.parse(left)
    )


@every_notebook
def test_no_check_draws_random_numbers(path):
    # The edition does not run the checks, and its later draws would differ from the book's.
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            tree = ast.parse(cell.source)
            hidden = "remove-cell" in cell.metadata.get("tags", [])
            for check in [tree] if hidden else [check for check, _ in checks_in(tree)]:
                assert not re.search(r"\brng\b", ast.unparse(check)), f"cell {cell.execution_count}"


@every_notebook
def test_notebook_is_plain_markdown_and_code_that_checks_nothing(path, edition):
    notebook = edition[path.name]
    nbformat.validate(notebook)
    assert re.findall(r"\{[\w:]+\}`|[`:]{3}\{.*|^:\w+:.*|^%.*", prose(notebook), re.M) == []
    assert "pip install" in prose(notebook)
    code = "\n".join(sources(notebook, "code"))
    assert re.findall(r"^[^#\n]*(?:\bassert|AssertionError|\.\./).*", code, re.M) == []
    exercises = prose(nbformat.read(path, as_version=4)).count("{exercise")
    assert prose(notebook).count("<b>Solution</b>") == exercises


def test_links_lead_to_a_heading_of_the_edition(edition):
    headings = {
        name: {
            re.sub("[`*]", "", title).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(notebook), re.M)
        }
        for name, notebook in edition.items()
    }
    assert "[Fisher information](fisher_information.ipynb)" in prose(edition["a_tour.ipynb"])
    for name, notebook in edition.items():
        for file, heading in re.findall(r"\]\((?!https:)([\w.]*)#?([^)]*)\)", prose(notebook)):
            assert unquote(heading) in headings[file or name] | {""}, name


def test_code_uses_no_name_that_only_a_solution_or_a_check_defined(edition, tmp_path):
    for name, notebook in edition.items():
        nbformat.write(notebook, tmp_path / name)
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
