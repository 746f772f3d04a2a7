"""The way from a page of the site to a running notebook."""

import os
import re
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))


def download(page, button="download-source-button"):
    link = page.locator(f"a.btn-{button}").evaluate("link => link.href")
    return Path(url2pathname(urlsplit(link).path))


def run(notebook, folder):
    nbclient.execute(notebook, cwd=str(folder), kernel_name="python3")
    return printed(notebook)


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("text", "") for output in outputs)


def test_a_download_runs_in_an_empty_folder_with_another_seed(site, visit, tmp_path):
    page = visit(site / "notebooks/fisher_information.html")
    notebook = nbformat.read(download(page), as_version=4)
    stored = printed(notebook)
    for cell in notebook.cells:
        cell.source = re.sub(r"(default_rng\(|seed=)\d+", r"\g<1>2718", cell.source)
    assert run(notebook, tmp_path) not in ("", stored)


def test_your_own_data_finds_its_file(site, visit, tmp_path):
    notebook = nbformat.read(download(visit(site / "notebooks/your_own_data.html")), as_version=4)
    assert "536" in run(notebook, tmp_path)  # the students in that file


def test_one_archive_holds_every_notebook(site, visit):
    with zipfile.ZipFile(download(visit(site / "book/welcome.html"), "zip")) as archive:
        assert {f"notebooks/{name}.ipynb" for name in NOTEBOOKS} <= set(archive.namelist())


def test_a_published_page_links_to_its_repository_and_to_colab(site, visit):
    if not (repository := os.environ.get("GITHUB_REPOSITORY")):
        pytest.skip("Set GITHUB_REPOSITORY to the one that BOOK_SITE was built with")
    page = visit(site / "notebooks/a_tour.html")
    colab = page.locator("a.btn-colab").get_attribute("href")
    assert page.locator(f"a[href='https://github.com/{repository}']").count() == 1
    branch = re.fullmatch(rf"https://colab.+/github/{repository}/blob/(.+)/a_tour.ipynb", colab)[1]
    assert f'" {branch}\n' in (ROOT / ".github/workflows/pages.yml").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_download_has_the_numbers_and_citations_of_its_page(name, site):
    page = (site / f"notebooks/{name}.html").read_text(encoding="utf-8")
    page = page[page.index('<article class="bd-article"') : page.index("</article>")]
    notebook = nbformat.read(site / f"_sources/notebooks/{name}.ipynb", as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")

    numbered = r"[A-Z][a-z]+\.? [\w.]*\d"
    on_page = re.findall(rf'class="caption-number">({numbered})', page)
    assert re.findall(r"\*\*((?:Fig\.|[A-Z][a-z]+) [\w.]*\d)(?:\*\*| \()", text) == on_page
    assert re.findall(r"\\tag\{(.+?)\}", text) == re.findall(r'class="eqno">\((.+?)\)', page)

    words = re.sub(r"<[^>]+>", "", page).replace("\xa0", " ")
    references = re.findall(rf"\[({numbered}|\([\w.]+\))\]\(", text)
    citations = re.findall(r"\w+\*?\.?\*? \[\d{4}\]|\[[^][]+, \d{4}\]", text)
    assert [r for r in references + citations if r.replace("*", "") not in words] == []
