"""A Sphinx extension with the few settings that `_config.yml` cannot express."""

import os
import re

from docutils import nodes
from pybtex.plugin import register_plugin
from pybtex.style.formatting import plain
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.transforms import SphinxTransform
from sphinx_proof.nodes import proof_node

from book.edition.contents import LETTERS

# The characters of TeX from which a formula may be too wide for a line on a phone.
LONG_FORMULA = 30
TEX_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
OPENING = {"{", "(", "[", r"\{", r"\left", r"\begin"}
CLOSING = {"}", ")", "]", r"\}", r"\right", r"\end"}
RELATIONS = {"=", "<", ">", r"\approx", r"\ge", r"\le", r"\propto"}


class SurnameFirst(plain.Style):
    """The bibliography is sorted by surname, so each entry starts with one."""

    default_name_style = "lastfirst"


class NumberEveryEquation(SphinxTransform):
    """Sphinx numbers an equation written with dollar signs only if it has a label."""

    default_priority = 210

    def apply(self) -> None:
        domain, page = self.env.get_domain("math"), self.env.docname
        for count, equation in enumerate(self.document.findall(nodes.math_block)):
            if not equation.get("label") and not equation.get("nowrap"):
                label = nodes.make_id(f"{page} {count}")
                domain.note_equation(page, label, location=equation)
                equation["label"], equation["docname"] = label, page
                equation["number"] = domain.get_equation_number_for(label)
                equation["ids"].append(f"equation-{label}")


def number_other_pages(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """A page with no chapter number counts from 1, after its letter if it has one."""
    for page, kinds in env.toc_fignumbers.items():
        letter = (LETTERS[page],) if page in LETTERS else ()
        for numbers in kinds.values():
            for count, name in enumerate(numbers, start=1):
                if len(numbers[name]) == 1:
                    numbers[name] = (*letter, count)
    return []


def drop_repeated_ids(app: Sphinx, document: nodes.document) -> None:
    """sphinx-proof and sphinx-exercise give every box of a kind the same id."""
    repeated = {"proof", "proof-content", "exercise-content", "solution-content"}
    for node in list(document.findall(nodes.Element)):
        if repeated.intersection(node["ids"]):
            node["ids"] = []
            if isinstance(node, nodes.section):  # a box's body is no section of the page
                node.replace_self(node.children)


def mark_proofs(app: Sphinx, document: nodes.document) -> None:
    """Set the word that opens each proof in italics."""
    for proof in document.findall(proof_node):
        opening = proof.next_node(nodes.Text)
        rest = nodes.Text(opening.removeprefix("Proof."))
        opening.parent.replace(opening, [nodes.emphasis("", "Proof."), rest])


def split_at_relations(tex: str) -> list[str]:
    """Cut a formula after each relation that no bracket encloses, as TeX may."""
    pieces, depth = [""], 0
    for token in TEX_TOKEN.findall(tex):
        depth += (token in OPENING) - (token in CLOSING)
        pieces[-1] += token
        if depth == 0 and token in RELATIONS:
            pieces[-1] += "{}"  # keeps the space after the relation
            pieces.append("")
    return pieces


def let_formulas_break(app: Sphinx, document: nodes.document, page: str) -> None:
    """MathJax sets an inline formula as one unbreakable box."""
    if app.builder.format != "html":
        return
    for formula in list(document.findall(nodes.math)):
        if len(formula.astext()) >= LONG_FORMULA:
            formula.replace_self([nodes.math("", p) for p in split_at_relations(formula.astext())])


def keep_punctuation_with_maths(app: Sphinx, document: nodes.document, page: str) -> None:
    """A browser would start a line with the comma that follows a formula."""
    if app.builder.format != "html":
        return
    for formula in list(document.findall(nodes.math)):
        line, at = formula.parent, formula.parent.index(formula)
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and (marks := re.match(r"[,.;:?)]+", after)):
            joined = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["text-nowrap"])
            line[at : at + 2] = [joined, nodes.Text(after[marks.end() :])]


def drop_thebe(app: Sphinx, page: str, template: str, context: dict, document: object) -> None:
    """Jupyter Book adds the scripts for a live kernel twice, which is an error. We use none."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}"]


def choose_outputs(app: Sphinx, config: Config) -> None:
    """With BOOK_OUTPUTS=stored, show what the notebooks hold and do not run them."""
    if os.environ.get("BOOK_OUTPUTS") == "stored":
        config.nb_execution_mode = "off"


def setup(app: Sphinx) -> dict[str, bool]:
    register_plugin("pybtex.style.formatting", "surname_first", SurnameFirst)
    app.add_transform(NumberEveryEquation)
    app.connect("env-get-updated", number_other_pages, priority=900)
    app.connect("doctree-read", drop_repeated_ids, priority=100)
    app.connect("doctree-read", mark_proofs)
    app.connect("doctree-resolved", let_formulas_break)
    app.connect("doctree-resolved", keep_punctuation_with_maths)
    app.connect("html-page-context", drop_thebe)
    app.connect("config-inited", choose_outputs)
    return {"parallel_read_safe": True}
