"""Assemble the edition's notebooks, cell by cell."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .checks import without_checks
from .citations import Bibliography
from .contents import Page, Publication, read_contents
from .prose import CLOSE, OPEN, Numbering, Place, Prose, folded

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # for Jupyter, and for Colab
DATA_FILE = re.compile(r'"\.\./data/([\w.]+)"')
ABOUT = (
    "*This notebook of* Estimating Ability *needs Python 3.11 or later and `irtlib`.* {install} "
    "*Change whatever you like: the text describes the numbers as they first stand. A line that "
    "starts with `# assert` is a claim that the book's tests check.*"
)


def rewritten(page: Page, prose: Numbering) -> Iterator[str | NotebookNode]:
    """A page's Markdown as text, and the code cells that the site shows, with their captions."""
    for cell in page.cells():
        if "remove-cell" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            yield from re.split(f"({OPEN}|{CLOSE})", prose.markdown(cell.source))
        else:
            yield cell
            if figure := cell.metadata.get("mystnb", {}).get("figure"):
                yield prose.caption(figure)


def find_places(pages: list[Page]) -> dict[str, Place]:
    places: dict[str, Place] = {}
    for page in pages:
        list(rewritten(page, Numbering(page, places)))
    return places


def runnable(cell: NotebookNode) -> NotebookNode:
    hidden = "hide-input" in cell.metadata.get("tags", [])
    source = without_checks(cell.source, as_comments=not hidden)
    source, n_files = DATA_FILE.subn(r'files("irtlib.data") / "\1"', source)
    if n_files:
        source = f"from importlib.resources import files\n\n{source}"
    if hidden:
        source = f"# @title Show the code\n{source}"
    metadata = FOLDED if hidden else {}
    return new_code_cell(
        source, outputs=cell.outputs, execution_count=cell.execution_count, metadata=metadata
    )


def as_text(cell: NotebookNode) -> str:
    """A solution's code and outputs, in a form that Run All leaves folded."""
    pieces = [f"```python\n{without_checks(cell.source, as_comments=True)}\n```"]
    for output in cell.outputs:
        data = output.get("data", {"text/plain": output.get("text")})
        if "image/png" in data:
            alt = html.escape(cell.metadata.get("mystnb", {}).get("image", {}).get("alt", ""))
            image = "".join(data["image/png"].split())
            pieces.append(f'<img alt="{alt}" src="data:image/png;base64,{image}">')
        else:
            pieces.append(f"```text\n{data['text/plain'].rstrip()}\n```")
    return "\n\n".join(pieces)


def body(pieces: Iterator[str | NotebookNode], solutions: bool) -> Iterator[NotebookNode]:
    for piece in pieces:
        if piece == OPEN:
            solution = [
                part.strip() if isinstance(part, str) else as_text(part)
                for part in iter(pieces.__next__, CLOSE)
            ]
            yield new_markdown_cell("*Your answer:*")
            yield new_code_cell()
            if solutions:
                yield new_markdown_cell(folded("Solution", "\n\n".join(filter(None, solution))))
        elif not isinstance(piece, str):
            yield runnable(piece)
        elif piece.strip():
            yield new_markdown_cell(piece.strip())


def preface(publication: Publication | None) -> list[NotebookNode]:
    if publication is None:
        install = "*To install it, run* `pip install .` *in a copy of the book's repository.*"
        return [new_markdown_cell(ABOUT.format(install=install))]
    command = f"pip install git+{publication.url}@{publication.commit}"
    install = (
        f"*To install it, run* `{command}`. *In Colab the next cell does that: if it asks you to "
        "restart the session, do so and run all again.*"
    )
    in_colab = (
        'import sys\n\nif "google.colab" in sys.modules:\n'
        f"    %{command.replace('install', 'install --quiet', 1)}"
    )
    return [new_markdown_cell(ABOUT.format(install=install)), new_code_cell(in_colab)]


def make_edition(root: Path, solutions: bool = True) -> dict[str, NotebookNode]:
    """Every notebook of the edition, by its file name."""
    pages, publication = read_contents(root), Publication.from_environment()
    places, bibliography = find_places(pages), Bibliography(root / "book/references.bib")
    edition = {}
    for page in filter(lambda page: page.file, pages):
        prose = Prose(page, places, bibliography, publication)
        cells = list(body(rewritten(page, prose), solutions))
        if page.source.suffix == ".ipynb":
            cells[1:1] = preface(publication)
        if prose.cited:
            references = bibliography.references(prose.cited)
            cells.append(new_markdown_cell(f"## References\n\n{references}"))
        for position, cell in enumerate(cells):
            cell.id = f"cell-{position}"
        edition[page.file] = new_notebook(cells=cells, metadata=METADATA)
    return edition
