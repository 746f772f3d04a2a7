"""Execute notebooks in place, so that their stored outputs are current.

Usage: python book/tools/refresh.py notebooks/fisher_information.ipynb [...]
"""

import argparse
import hashlib
import os
from collections import Counter
from pathlib import Path

import nbclient
import nbformat

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}
CELL_METADATA_KEPT = ("mystnb", "tags")


def refresh(path: Path) -> None:
    """Run one notebook and store its outputs. A failing cell leaves the file as it was."""
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()

    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in CELL_METADATA_KEPT}
        # An id made from the cell's text changes only with the text, which keeps diffs small.
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Execute notebooks in place.")
    parser.add_argument("notebooks", nargs="+", type=Path)
    os.environ["IRTLIB_PROGRESS"] = "0"
    for path in parser.parse_args().notebooks:
        refresh(path)
        print(f"Refreshed {path}")
