"""A Sphinx extension for a search that ignores accents, and lists definitions first."""

import json
import re
import unicodedata
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from book.edition.contents import read_contents
from book.edition.notebooks import find_places


class WithoutAccents(SearchEnglish):
    js_splitter_code = r"""
    var splitQuery = (query) =>
      query.normalize("NFD").replace(/\p{Mark}/gu, "").match(/[\p{Letter}\p{Number}_]+/gu) ?? [];
    """

    def split(self, input: str) -> list[str]:
        return super().split(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", input)))


def add_scripts(app: Sphinx, page: str, template: str, context: dict, document: object) -> None:
    if page == "search":
        app.add_js_file("definitions.js")
        app.add_js_file("search_definitions.js")


def write_definitions(app: Sphinx, error: Exception | None) -> None:
    """List the titled definitions and results, and then the glossary, for search_definitions.js."""
    if error or app.builder.format != "html":
        return
    places = find_places(read_contents(Path(app.srcdir)))
    entries = [
        {
            "name": place.title.replace("$", ""),
            "where": f"{place.words}, in {places[place.page.name].words}",
            "url": f"{place.page.name}.html#{place.anchor}",
        }
        for place in places.values()
        if place.title and not place.words.startswith("Exercise")
    ]
    entries += [
        {"name": name, "where": "Glossary", "url": f"{page}.html#{anchor}"}
        for name, _, kind, page, anchor, _ in app.env.get_domain("std").get_objects()
        if kind == "term"
    ]
    script = f"const DEFINITIONS = {json.dumps(entries)};\n"
    (app.outdir / "_static/definitions.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_search_language(WithoutAccents)
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", write_definitions)
    return {"parallel_read_safe": True}
