"""Citations by author and year, worded as on the site."""

from collections.abc import Iterable
from pathlib import Path

from pybtex.database import Entry, parse_file
from pybtex.richtext import Text
from pybtex.style.formatting import plain


class Bibliography:
    def __init__(self, path: Path) -> None:
        self.entries = parse_file(path).entries
        self.style = plain.Style(name_style="lastfirst")

    def sorted(self, keys: Iterable[str]) -> list[Entry]:
        return self.style.sort([self.entries[key] for key in sorted(keys)])

    def authors(self, key: str) -> str:
        persons = self.entries[key].persons
        names = [
            str(Text.from_latex(" ".join(person.prelast_names + person.last_names)))
            for person in persons.get("author") or persons["editor"]
        ]
        return " and ".join(names) if len(names) < 3 else f"{names[0]} *et al.*"

    def cite(self, keys: list[str], in_brackets: bool) -> str:
        works = [(self.authors(entry.key), entry.fields["year"]) for entry in self.sorted(keys)]
        if in_brackets:
            return "[" + ", ".join(f"{authors}, {year}" for authors, year in works) + "]"
        return ", ".join(f"{authors} [{year}]" for authors, year in works)

    def references(self, keys: set[str]) -> str:
        entries = self.style.format_entries(self.sorted(keys))
        return "\n".join(f"- {' '.join(e.text.render_as('html').split())}" for e in entries)
