"""Open the built site from disk in headless Chromium, as a reader with no network would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
LOCAL = ("file:", "data:", "about:", "blob:")


@pytest.fixture(scope="session")
def browser():
    executable = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip("The site was not tested in a browser: install Chromium, or set CHROMIUM")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    """The folder BOOK_SITE, or else a fresh build from the notebooks' stored outputs."""
    if folder := os.environ.get("BOOK_SITE"):
        yield Path(folder).resolve()
        return
    output = tmp_path_factory.mktemp("site")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", ROOT, "--warningiserror"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GITHUB_REPOSITORY", "a-school/irt-book")  # as if it were published
        environment = {**os.environ, "BOOK_OUTPUTS": "stored"}
        subprocess.run([*command, "--path-output", output], env=environment, check=True)
        yield output / "_build" / "html"


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page logs an error or asks for anything it cannot have."""
    context = browser.new_context(offline=True)
    faults = []

    def note_request(request):
        if not request.url.startswith(LOCAL):
            faults.append(f"request for {request.url}")

    def note_message(message):
        if message.type == "error":
            faults.append(f"console error: {message.text}")

    context.on("request", note_request)
    context.on("requestfailed", lambda request: faults.append(f"could not load {request.url}"))
    context.on("console", note_message)
    context.on("weberror", lambda error: faults.append(f"script error: {error.error}"))

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(Path(path).as_uri(), timeout=120_000)
        return page

    yield open_page
    found = list(faults)  # closing cancels whatever is still loading
    context.close()
    assert not found
