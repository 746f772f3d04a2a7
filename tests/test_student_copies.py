"""The copies that an instructor hands out."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def write_copies(folder, *notebooks):
    command = [sys.executable, ROOT / "book/tools/student_copies.py", folder, *notebooks]
    return subprocess.run(command, capture_output=True, text=True)


def text_of(path):
    return "\n\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    write_copies(folder, *NOTEBOOKS).check_returncode()
    return folder


def test_solutions_go_with_their_outputs_and_all_else_stays(tmp_path):
    first = "```{exercise} One\n```"
    second = "```{exercise} Two\n```"
    cells = [
        new_code_cell("setup = 1", outputs=[new_output("stream", text="kept")]),
        new_markdown_cell(f"{first}\n\n````{{solution}} a\n```python\nsecret\n```\nsecret\n````"),
        new_markdown_cell(f"{second}\n\n```{{solution-start}} b\n:class: dropdown\n```\n\nsecret"),
        new_code_cell("secret = 2", outputs=[new_output("stream", text="secret")]),
        new_markdown_cell("secret\n\n```{solution-end}\n```\n\nLast words."),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "chapter.ipynb")
    write_copies(tmp_path / "out", tmp_path / "chapter.ipynb").check_returncode()

    copy = tmp_path / "out/chapter.ipynb"
    kept = nbformat.read(copy, as_version=4).cells
    room = ["*Your answer:*", ""]
    assert [c.source for c in kept] == ["setup = 1", first, *room, second, *room, "Last words."]
    assert kept[0].outputs[0].text == "kept"
    assert "secret" not in copy.read_text(encoding="utf-8")


def test_copies_never_replace_the_originals(tmp_path):
    original = tmp_path / "chapter.ipynb"
    original.write_bytes(NOTEBOOKS[0].read_bytes())
    assert "choose another folder" in write_copies(tmp_path, original).stderr
    assert original.read_bytes() == NOTEBOOKS[0].read_bytes()


def test_a_copy_is_replaced_until_someone_works_in_it(tmp_path):
    for _ in range(2):
        write_copies(tmp_path, NOTEBOOKS[0]).check_returncode()
    copy = tmp_path / NOTEBOOKS[0].name
    notebook = nbformat.read(copy, as_version=4)
    notebook.cells.append(new_code_cell("my_answer = 42"))
    nbformat.write(notebook, copy)

    assert copy.name in write_copies(tmp_path, NOTEBOOKS[0]).stderr
    assert "my_answer" in text_of(copy)


def test_figures_get_their_captions_and_numbers(tmp_path):
    figure = {"mystnb": {"figure": {"name": "curve", "caption": "Simulated answers."}}}
    cells = [new_markdown_cell("See {numref}`curve`."), new_code_cell("draw()", metadata=figure)]
    nbformat.write(new_notebook(cells=cells), tmp_path / "chapter.ipynb")
    write_copies(tmp_path / "out", tmp_path / "chapter.ipynb").check_returncode()

    expected = "See Figure 1.\n\ndraw()\n\n**Figure 1.** Simulated answers."
    assert text_of(tmp_path / "out/chapter.ipynb") == expected


def test_links_lead_to_the_other_copies(copies):
    text = "\n".join(text_of(copies / path.name) for path in NOTEBOOKS)
    assert "{doc}" not in text
    assert "[Fisher information](fisher_information.ipynb)" in text
    assert all((copies / name).exists() for name in re.findall(r"\]\((\w+\.ipynb)\)", text))


def test_the_file_that_a_copy_reads_lies_beside_it(copies):
    name = re.search(r'^PATH = "(.+?)"', text_of(copies / "your_own_data.ipynb"), re.MULTILINE)[1]
    assert (copies / name).read_bytes() == (ROOT / "data" / name).read_bytes()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_copy_has_every_exercise_and_no_solution(path, copies):
    original, copy = text_of(path), text_of(copies / path.name)
    exercises = re.findall(r"\{exercise.*", original)
    assert re.findall(r"\{exercise.*", copy) == exercises
    assert copy.count("*Your answer:*") == len(exercises)
    assert "{solution" not in copy


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_copy_keeps_the_whole_chapter(path, copies):
    original, copy = (text_of(p).split("\n## Exercises")[0] for p in (path, copies / path.name))
    original = original.replace('"../data/', '"')
    copy = re.sub(r"^\*\*Figure \d+\.\*\* .*", "", copy, flags=re.MULTILINE)
    rewritten = r"Figure \d+|\[[^][]+\]\(\w+\.ipynb\)|the book's page \*.+?\*"
    reference = r"\{(?:numref|doc)\}`[^`]+`|" + rewritten
    assert re.sub(reference, "", copy).split() == re.sub(reference, "", original).split()


def test_copies_use_no_name_that_only_a_solution_defined(copies):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", copies]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
