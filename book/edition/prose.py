"""Turn a page's MyST into plain Markdown, with the numbers that the site gives."""

import posixpath
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from .citations import Bibliography
from .contents import Page, Publication

# These stand where a solution opens and closes, which may be several cells apart.
OPEN, CLOSE = "\x02", "\x03"
BLOCK = re.compile(
    r"^(?P<indent>[ ]*)(?:"
    r"(?P<fence>`{3,}|:{3,})(?:\{(?P<directive>[\w:-]+)\})?(?P<title>[^\n]*)\n"
    r"(?P<options>(?:[ ]*:[\w-]+:[^\n]*\n)*)(?P<body>.*?)^(?P=indent)(?P=fence)"
    r"|\$\$(?P<equation>.+?)\$\$(?:[ ]*\((?P<equation_label>[\w:-]+)\))?"
    r"|(?:\((?P<target>[\w:-]+)\)=\n+)?(?P<level>\#+)[ ](?P<heading>[^\n]+)"
    r"|%[^\n]*"
    r")[ ]*$",
    re.MULTILINE | re.DOTALL,
)
INLINE = re.compile(r"(?:\{(?P<role>[\w:]+)\})?`(?P<text>[^`]+)`|(?<!\\)\$[^$]+\$")
WORDED = re.compile(r"(?:(.+?)\s*<)?([^<>]+)>?", re.DOTALL)


@dataclass
class Place:
    """What a label stands for."""

    words: str  # such as "Theorem 3.2"
    page: Page
    anchor: str = ""  # on the site
    heading: str = ""  # of its section, which is as near as Jupyter can link
    title: str = ""


def folded(title: str, body: str) -> str:
    return f"<details><summary><b>{title}</b></summary>\n\n{body.strip()}\n\n</details>"


def boxed(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))


class Numbering:
    """Rewrites the blocks of one page in order, and notes each label in `places`."""

    def __init__(self, page: Page, places: dict[str, Place]) -> None:
        self.page, self.places = page, places
        self.counts: Counter[str] = Counter()
        self.heading = ""

    def inline(self, text: str) -> str:
        return text

    def number(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{self.page.prefix}{self.counts[kind]}"

    def note(self, label: str | None, words: str, anchor: str = "{}", title: str = "") -> None:
        if label:
            self.places[label] = Place(words, self.page, anchor.format(label), self.heading, title)

    def markdown(self, text: str) -> str:
        pieces, done = [], 0
        for block in BLOCK.finditer(text):
            pieces.append(self.inline(text[done : block.start()]))
            pieces.append(textwrap.indent(self.block(block), block["indent"]))
            done = block.end()
        return "".join([*pieces, self.inline(text[done:])])

    def block(self, block: re.Match[str]) -> str:
        if block["directive"]:
            options = dict(re.findall(r":([\w-]+): *(.*)", block["options"]))
            body = textwrap.dedent(block["body"]).strip()
            return self.directive(block["directive"], block["title"].strip(), options, body)
        if block["equation"]:
            return self.equation(block["equation"], block["equation_label"])
        if block["heading"]:
            return self.section(block["level"], block["heading"], block["target"])
        return textwrap.dedent(block[0]) if block["fence"] else ""

    def section(self, level: str, title: str, label: str | None) -> str:
        if level == "#":
            self.note(self.page.name, title, anchor="")
            title = f"{self.page.chapter}. {title}" if self.page.chapter else title
        self.heading = title
        self.note(label, title)
        return f"{level} {self.inline(title)}"

    def equation(self, source: str, label: str | None) -> str:
        number = self.number("equation")
        self.note(label, f"({number})", anchor="equation-{}")
        source = " ".join(source.split())  # Jupyter would take a box's ">" for mathematics
        if r"\\" in source:
            source = rf"\begin{{split}} {source} \end{{split}}"
        return rf"$${source} \tag{{{number}}}$$"

    def caption(self, figure: dict[str, str]) -> str:
        words = f"Fig. {self.number('figure')}"
        self.note(figure.get("name"), words)
        return f"**{words}** {self.inline(figure['caption'])}"

    def directive(self, name: str, title: str, options: dict[str, str], body: str) -> str:
        kind = name.removeprefix("prf:").removesuffix("-start")
        if name.endswith("-end"):
            return CLOSE if name == "solution-end" else ""
        if kind == "solution":
            opening = OPEN + self.markdown(body)
            return opening if name.endswith("-start") else opening + CLOSE
        if kind == "proof":
            return f"*Proof.* {self.markdown(body)}\n\n□"
        if kind == "exercise" or name.startswith("prf:"):
            words = f"{kind.title()} {self.number('exercise' if kind == 'exercise' else 'result')}"
            self.note(options.get("label"), words, title=title)
            title = f"{words} ({title})" if title else words
        elif kind != "admonition":
            title, body = kind.title(), f"{title}\n{body}"
        if "dropdown" in options.get("class", ""):
            return folded(self.inline(title), self.markdown(body))
        return boxed(f"**{self.inline(title)}**\n\n{self.markdown(body)}")


class Prose(Numbering):
    """Also writes out the references, which needs the places of the whole book."""

    def __init__(
        self,
        page: Page,
        places: dict[str, Place],
        bibliography: Bibliography,
        publication: Publication | None,
    ) -> None:
        super().__init__(page, places)
        self.bibliography, self.publication = bibliography, publication
        self.cited: set[str] = set()

    def inline(self, text: str) -> str:
        return INLINE.sub(self.role, text)

    def role(self, match: re.Match[str]) -> str:
        if not match["role"]:
            return re.sub(r"\s*\n\s*", " ", match[0])
        role, text = match["role"], " ".join(match["text"].split())
        if role.startswith("cite"):
            keys = re.split(r", ?", text)
            self.cited.update(keys)
            return self.bibliography.cite(keys, in_brackets=role != "cite:t")
        words, label = WORDED.fullmatch(text).groups()
        if role == "doc":
            label = posixpath.normpath(posixpath.join(posixpath.dirname(self.page.name), label))
        elif role not in {"eq", "numref", "prf:ref", "ref"}:
            return words or (label if role == "term" else f"`{label.lstrip('~')}`")
        if label not in self.places:
            raise LookupError(f"{self.page.source} refers to {label}, which is not in the book")
        return self.link(words or self.places[label].words, self.places[label])

    def link(self, words: str, place: Place) -> str:
        """To the site if there is one, since a download has no other notebook beside it."""
        if self.publication:
            fragment = f"#{place.anchor}" if place.anchor else ""
            return f"[{words}]({self.publication.site}/{place.page.name}.html{fragment})"
        if not place.page.file:
            return f"*{words}* (on the book's site)"
        file = "" if place.page is self.page and place.heading else place.page.file
        heading = quote(re.sub(r"[`*]", "", place.heading).replace(" ", "-"))
        return f"[{words}]({file}#{heading})" if heading else f"[{words}]({file})"
