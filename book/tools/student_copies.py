"""Write copies of notebooks with an empty cell in place of each solution.

Usage: python book/tools/student_copies.py FOLDER notebooks/fisher_information.ipynb [...]
"""

import argparse
import hashlib
import re
import shutil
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
FIGURE = re.compile(r"\{numref\}`(.+?)`")
PAGE = re.compile(r"\{doc\}`(?:([^`]+?)\s<)?([\w./]+)>?`")
DATA_FILE = re.compile(r'"\.\./data/([\w.]+)"')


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


def with_captions(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Number the figures and write out their captions, which JupyterLab does not show."""
    shown, numbers = [], {}
    for cell in cells:
        shown.append(cell)
        if figure := cell.metadata.get("mystnb", {}).get("figure"):
            numbers[figure["name"]] = number = f"Figure {len(numbers) + 1}"
            shown.append(new_markdown_cell(f"**{number}.** {figure['caption']}"))
    for cell in shown:
        cell.source = FIGURE.sub(lambda role: numbers.get(role[1], role[0]), cell.source)
    return shown


def page_link(role: re.Match[str], chapters: Path) -> str:
    """A link to another copy, which JupyterLab can follow, or the title of a page of the site."""
    words, page = role.groups()
    if (chapter := chapters / f"{page}.ipynb").exists():
        title = nbformat.read(chapter, as_version=4).cells[0].source.splitlines()[0]
        return f"[{words or title.removeprefix('# ')}]({chapter.name})"
    title = (chapters / f"{page}.md").read_text(encoding="utf-8").splitlines()[0]
    return words or f"the book's page *{title.removeprefix('# ')}*"


def digest(notebook: NotebookNode) -> str:
    return hashlib.sha256(repr([cell.source for cell in notebook.cells]).encode()).hexdigest()


def holds_work(path: Path) -> bool:
    """Whether a notebook is anything but a copy whose cells are as we wrote them."""
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("student_copy") != digest(notebook)


def write_copy(original: Path, folder: Path) -> None:
    notebook = nbformat.read(original, as_version=4)
    notebook.cells = with_captions(without_solutions(notebook.cells))
    for cell in notebook.cells:
        cell.source = PAGE.sub(lambda role: page_link(role, original.parent), cell.source)
        for name in DATA_FILE.findall(cell.source):  # these go along, so that the folder can move
            if not (folder / name).exists():
                shutil.copy(original.parent / "../data" / name, folder)
        cell.source = DATA_FILE.sub(r'"\1"', cell.source)
    notebook.metadata["student_copy"] = digest(notebook)
    nbformat.write(notebook, folder / original.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write notebooks without their solutions.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("notebooks", nargs="+", type=Path)
    arguments = parser.parse_args()
    copies = [arguments.folder / path.name for path in arguments.notebooks]
    if work := [str(copy) for copy in copies if copy.exists() and holds_work(copy)]:
        parser.error(
            f"the work in {', '.join(work)} would be lost: move it, or choose another folder"
        )

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for path in arguments.notebooks:
        write_copy(path, arguments.folder)
    print(f"Wrote {len(copies)} notebooks to {arguments.folder}")
