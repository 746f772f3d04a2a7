"""The book's pages, and where they are published."""

import os
from dataclasses import dataclass
from pathlib import Path

import nbformat
import yaml

# Pages outside the numbered parts whose results are B.1, B.2 and so on. On the rest they are 1, 2.
LETTERS = {"notebooks/faster_and_steadier_em": "A", "book/background": "B"}
# The Markdown pages that a reader keeps at hand. The edition has them as notebooks.
COMPANIONS = {"book/background", "book/notation"}
# Colab opens only what is in a repository. The publishing workflow pushes the edition here.
BRANCH = "reader-edition"


@dataclass
class Page:
    name: str  # as in _toc.yml
    source: Path
    chapter: int | None

    @property
    def prefix(self) -> str:
        mark = self.chapter or LETTERS.get(self.name)
        return f"{mark}." if mark else ""

    @property
    def file(self) -> str | None:
        """Its name in the edition, if it is there."""
        if self.source.suffix == ".ipynb" or self.name in COMPANIONS:
            return f"{self.source.stem}.ipynb"
        return None

    def cells(self) -> list[nbformat.NotebookNode]:
        if self.source.suffix == ".ipynb":
            return nbformat.read(self.source, as_version=4).cells
        return [nbformat.v4.new_markdown_cell(self.source.read_text(encoding="utf-8"))]


def read_contents(root: Path) -> list[Page]:
    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    pages, chapters = [], 0

    def add(name: str, chapter: int | None = None) -> None:
        notebook = root / f"{name}.ipynb"
        pages.append(Page(name, notebook if notebook.exists() else root / f"{name}.md", chapter))

    add(contents["root"])
    for part in contents["parts"]:
        for entry in part["chapters"]:
            chapters += bool(part.get("numbered"))
            add(entry["file"], chapters if part.get("numbered") else None)
            for section in entry.get("sections", []):
                add(section["file"])
    return pages


@dataclass
class Publication:
    """The addresses of a book that is built by GitHub Actions."""

    repository: str  # owner/name
    commit: str

    @classmethod
    def from_environment(cls) -> "Publication | None":
        repository = os.environ.get("GITHUB_REPOSITORY")
        return cls(repository, os.environ.get("GITHUB_SHA", "main")) if repository else None

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}"

    @property
    def site(self) -> str:
        owner, name = self.repository.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"

    def colab(self, file: str) -> str:
        return f"https://colab.research.google.com/github/{self.repository}/blob/{BRANCH}/{file}"
