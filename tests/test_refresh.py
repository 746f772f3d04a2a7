"""The command that stores a notebook's outputs."""

import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

TOOL = Path(__file__).parents[1] / "book/tools/refresh.py"


def test_outputs_are_stored_and_a_second_run_changes_nothing(tmp_path):
    path = tmp_path / "chapter.ipynb"
    cells = [
        new_code_cell("draw = None", metadata={"tags": ["hide-input"]}),
        new_markdown_cell("```{exercise} One\n```\n\n```{solution-start} a\n```"),
        new_code_cell("print(6 * 7)"),
        new_markdown_cell("So the answer is 42.\n\n```{solution-end}\n```"),
        new_markdown_cell("```{exercise} Two\n```"),
    ]
    nbformat.write(new_notebook(cells=cells), path)
    subprocess.run([sys.executable, TOOL, path], check=True)

    cells = nbformat.read(path, as_version=4).cells
    assert cells[2].outputs[0].text == "42\n"
    assert cells[0].metadata == {"tags": ["hide-input"]}

    first = path.read_bytes()
    subprocess.run([sys.executable, TOOL, path], check=True)
    assert path.read_bytes() == first
