"""A Sphinx extension that leads from each page to a running notebook."""

import shutil
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config

from book.edition.contents import Publication
from book.edition.notebooks import make_edition

FOLDER = "_sources/notebooks"  # where the theme's download button points
ARCHIVE = "notebooks"


def link_to_repository(app: Sphinx, config: Config) -> None:
    if publication := Publication.from_environment():
        config.html_theme_options.update(
            repository_url=publication.url, use_repository_button=True, use_issues_button=True
        )


def link(text: str, tooltip: str, icon: str, url: str, label: str) -> dict[str, str]:
    return dict(type="link", text=text, tooltip=tooltip, icon=icon, url=url, label=label)


def add_buttons(app: Sphinx, page: str, template: str, context: dict, document: object) -> None:
    buttons = context["header_buttons"]
    archive = context["pathto"](f"{ARCHIVE}.zip", 1)
    for group in buttons:
        if group.get("label") == "download-buttons":
            every = link(".zip", "Download every notebook", "fas fa-file-zipper", archive, "zip")
            group["buttons"].append(every)
    publication = Publication.from_environment()
    if publication and context.get("page_source_suffix") == ".ipynb":
        url = publication.colab(f"{Path(page).name}.ipynb")
        buttons.insert(0, link("", "Run in Colab", "fas fa-rocket", url, "colab"))


def write_edition(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    folder = app.outdir / FOLDER
    for name, notebook in make_edition(Path(app.srcdir)).items():
        nbformat.write(notebook, folder / name)
    shutil.make_archive(str(app.outdir / ARCHIVE), "zip", folder.parent, folder.name)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", link_to_repository)
    app.connect("html-page-context", add_buttons, priority=900)
    app.connect("build-finished", write_edition)
    return {"parallel_read_safe": True}
