"""Write copies of notebooks with an empty cell in place of each solution.

Usage: python book/tools/student_copies.py FOLDER notebooks/fisher_information.ipynb [...]
"""

import argparse
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

# A solution is one block, or everything from an opening block to a closing one.
SOLUTION = re.compile(
    r"^(`{3,}|:{3,})\{solution\}.*?^\1$|^[`:]{3,}\{solution-start\}.*?\{solution-end\}\s+[`:]{3,}",
    re.MULTILINE | re.DOTALL,
)
ANSWER = "answer"


def without_solutions(cells: list[NotebookNode]) -> list[NotebookNode]:
    # A solution can span cells. So join them into one text, in which a mark stands for each code
    # cell, cut the solutions out of that, and split it again.
    text = "\n\0\0\n".join(
        cell.source if cell.cell_type == "markdown" else f"\0{position}\0"
        for position, cell in enumerate(cells)
    )
    pieces = SOLUTION.sub(f"\0{ANSWER}\0", text).split("\0")
    kept = []
    for prose, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if prose.strip():
            kept.append(new_markdown_cell(prose.strip()))
        if mark == ANSWER:
            kept += [new_markdown_cell("*Your answer:*"), new_code_cell()]
        elif mark:
            kept.append(cells[int(mark)])
    return kept


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write notebooks without their solutions.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("notebooks", nargs="+", type=Path)
    arguments = parser.parse_args()
    if any(path.resolve().parent == arguments.folder.resolve() for path in arguments.notebooks):
        parser.error("the copies would replace the notebooks: choose another folder")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for path in arguments.notebooks:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = without_solutions(notebook.cells)
        nbformat.write(notebook, arguments.folder / path.name)
    print(f"Wrote {len(arguments.notebooks)} notebooks to {arguments.folder}")
