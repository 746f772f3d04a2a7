"""A Sphinx extension that turns the site's pages into a printed book, with the same numbers."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import exercise_enumerable_node, solution_node
from sphinx_proof.nodes import NODE_TYPES, proof_node

TEX_MARKUP = re.compile(r"\\[A-Za-z]+|[{}_^]")


def latex(source: str) -> nodes.raw:
    return nodes.raw("", source + "\n", format="latex")


def every(root: nodes.Element, *kinds: type) -> list[nodes.Element]:
    return list(root.findall(lambda node: isinstance(node, kinds)))


def box(colour: str, title: list[nodes.Node], node: nodes.Element) -> list[nodes.Node]:
    """What `node` holds after its title, in the `bookbox` of printed.sty."""
    anchor = nodes.target(ids=node["ids"])
    heading = nodes.paragraph("", "", latex(r"\boxtitle{%"), *title, anchor, latex("}"))
    opening, closing = latex(rf"\begin{{bookbox}}{{{colour}}}"), latex(r"\end{bookbox}")
    return [opening, heading, *node.children[1:], closing]


def column_width(cells: tuple[str, ...]) -> float:
    """Room for the longest word, and more for a column whose cells would take many lines."""
    plain = [TEX_MARKUP.sub("", cell) for cell in cells]
    longest_word = max(len(word) for cell in plain for word in [*cell.split(), ""])
    return 3 + max(longest_word, 1.2 * max(map(len, plain)) ** 0.75)


class PrintedBook(SphinxPostTransform):
    default_priority = 300  # after references and titles have been resolved
    formats = ("latex",)

    def run(self) -> None:
        self.spell_out_references()
        self.set_cells()
        self.fit_tables()
        for page in every(self.document, addnodes.start_of_file):
            if page["docname"] in self.env.toc_fignumbers:
                self.number_as_on_the_site(page)
                self.gather_solutions(page)
        self.set_boxes()
        if self.document.get("docname") == self.config.root_doc:
            self.divide_into_parts()

    def spell_out_references(self) -> None:
        """LaTeX does not count exercises, so it would print their numbers as question marks."""
        for old in every(self.document, addnodes.number_reference):
            link = {key: old[key] for key in ("refid", "refuri") if key in old}
            old.replace_self(nodes.reference("", old.astext(), internal=True, **link))

    def set_cells(self) -> None:
        """Leave out the folded code, and set outputs apart from code."""
        for part in every(self.document, nodes.container):
            if part.get("hide_mode") == "input":
                del part[0]
            if part.get("nb_element") == "cell_code_output":
                part.insert(0, latex(r"\begin{celloutput}"))
                part.append(latex(r"\end{celloutput}"))

    def fit_tables(self) -> None:
        """Share the page's width among the columns, by how much text each holds."""
        for table in every(self.document, nodes.table):
            rows = [[cell.astext() for cell in row] for row in every(table, nodes.row)]
            needs = [column_width(column) for column in zip(*rows, strict=True)]
            shares = "".join(f"W{{{need / sum(needs):.3f}}}" for need in needs)
            table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=shares))
            if len(rows) > 8:  # a shorter one stays on one page
                table["classes"].append("longtable")

    def number_as_on_the_site(self, page: nodes.Element) -> None:
        numbers = {
            name: ".".join(map(str, number))
            for kind in self.env.toc_fignumbers[page["docname"]].values()
            for name, number in kind.items()
        }
        for node in every(page, nodes.Element):
            node["site_number"] = next(
                (numbers[name] for name in node["ids"] if name in numbers), ""
            )
        for figure in every(page, nodes.figure):
            figure.insert(0, latex(rf"\def\thefigure{{{figure['site_number']}}}%"))
        for old in every(page, nodes.math_block):
            tag = rf"\tag{{{old['site_number']}}}\label{{equation:{old['docname']}:{old['label']}}}"
            source = rf"\begin{{equation}}{tag}\begin{{split}}{old.astext().strip()}"
            source += "\\end{split}\\end{equation}%\n"
            old.replace_self(nodes.math_block("", source, nowrap=True))

    def gather_solutions(self, page: nodes.Element) -> None:
        """Paper does not fold, so the solutions follow the last exercise."""
        solutions = every(page, solution_node)
        if not solutions:
            return
        numbers = {
            node["label"]: node["site_number"] for node in every(page, exercise_enumerable_node)
        }
        section = nodes.section("", nodes.title("", "Solutions"))
        for solution in solutions:
            solution.parent.remove(solution)
            section += latex(rf"\solution{{{numbers[solution['target_label']]}}}")
            section += solution.children[1:]
        page.next_node(nodes.section).append(section)

    def set_boxes(self) -> None:
        for node in every(self.document, *NODE_TYPES.values()):
            name = nodes.Text(f"{node['realtype'].title()} {node['site_number']}")
            node.replace_self(box("bookblue", [name, *node[0].children], node))
        for node in every(self.document, exercise_enumerable_node):
            node.replace_self(box("bookgreen", node[0].children, node))
        for node in every(self.document, proof_node):
            node.replace_self(
                [latex(r"\begin{bookproof}"), *node[0].children, latex(r"\end{bookproof}")]
            )
        for node in every(self.document, nodes.admonition):
            colour = "bookred" if "warning" in node["classes"] else "bookblue"
            node.replace_self(box(colour, node[0].children, node))

    def divide_into_parts(self) -> None:
        """Make the welcome page a chapter, and each group of pages in the contents a part."""
        book = self.document.next_node(nodes.section)
        parts = self.config.external_site_map.root.subtrees
        groups = [node for node in book.children if isinstance(node, nodes.compound)]
        opening = [node for node in book.children[1:] if node not in groups]
        welcome = nodes.section("", nodes.title("", "Welcome"), *opening)
        book[1:] = [latex(r"\startunnumbered"), welcome]
        for part, group in zip(parts, groups, strict=True):
            if part.numbered:
                book += latex(rf"\numberedpart{{{part.caption.split(maxsplit=1)[1]}}}")
            elif part is not parts[0]:
                book += latex(rf"\unnumberedpart{{{part.caption}}}")
            pages = every(group, addnodes.start_of_file)
            for page in pages:  # a page within a page becomes a chapter too
                page.parent.remove(page)
            book += pages


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_post_transform(PrintedBook)
    return {"parallel_read_safe": True}
