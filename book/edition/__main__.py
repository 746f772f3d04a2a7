"""Write the reader's edition. From the book's root: python -m book.edition FOLDER"""

import argparse
import hashlib
from pathlib import Path

import nbformat

from .notebooks import make_edition


def digest(notebook: nbformat.NotebookNode) -> str:
    return hashlib.sha256(repr([cell.source for cell in notebook.cells]).encode()).hexdigest()


def holds_work(path: Path) -> bool:
    """Whether a file is anything but a notebook whose cells are as we wrote them."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except ValueError:
        return True
    return notebook.metadata.get("edition_digest") != digest(notebook)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the notebooks for readers to work in.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, all")
    parser.add_argument("--without-solutions", action="store_true")
    arguments = parser.parse_args()

    edition = make_edition(Path.cwd(), solutions=not arguments.without_solutions)
    names = [path.name for path in arguments.notebooks] or list(edition)
    if unknown := [name for name in names if name not in edition]:
        parser.error(f"_toc.yml does not list {', '.join(unknown)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        notebook, path = edition[name], arguments.folder / name
        if path.exists() and holds_work(path):
            print(f"Kept {path}, which has been edited. For a fresh copy, rename it and run again.")
        else:
            notebook.metadata["edition_digest"] = digest(notebook)
            nbformat.write(notebook, path)
    print(f"The notebooks are in {arguments.folder}")


if __name__ == "__main__":
    main()
