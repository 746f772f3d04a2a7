"""A figure to play with: its frames, and how a notebook shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irtlib.explore import page, still
from irtlib.explore.frames import Frame, Slider


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure to play with. Show it as the last line of a notebook cell.

    Examples
    --------
    >>> from pathlib import Path
    >>> from irtlib import explore
    >>> figure = explore.item_curve()
    >>> size = Path("item.html").write_text(figure.to_html(), encoding="utf-8")
    >>> figure.still().savefig("item.pdf")
    """

    title: str
    frames: Sequence[Frame]  # one for each setting of the sliders, the last moving fastest
    sliders: Sequence[Slider]  # with none, the frames are a tree, walked by answering
    printed: int  # the frame that stands for the figure on paper

    def to_html(self) -> str:
        """A web page that holds the whole figure, and needs no other file."""
        return page.document(self.title, self.frames, self.sliders)

    def still(self) -> Any:
        """One telling frame, as a matplotlib figure."""
        return still.draw(self.frames[self.printed])

    def __repr__(self) -> str:
        return f"<Figure to play with: {self.title}>"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return {
            "text/html": page.embedded(self.title, self.to_html()),
            "image/png": self.still()._repr_png_(),
            "text/plain": repr(self),
        }
