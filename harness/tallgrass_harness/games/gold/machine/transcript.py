"""Collects what the text box says, frame by frame: much of it never waits for a button."""

import re

from tallgrass_harness.games.gold.cartridge.text import BLANK, decode
from tallgrass_harness.games.gold.machine.display import TOP_BORDER, WIDTH

# Within the box's borders.
_ROWS = [slice(row * WIDTH + 1, (row + 1) * WIDTH - 1) for row in range(1, 5)]
# Text that is put up at a stroke can still take two or three frames.
_TYPED_GROWTH = 3
_BROKEN_WORD = re.compile(r"(?<=[a-zé])-\n(?=[a-z])|(?<=[A-Zé])-\n(?=[A-Z])")

_Page = tuple[str, ...]


class Transcript:
    """The lines that the text box has shown."""

    def __init__(self) -> None:
        self._box = ""
        self._page: _Page = ()
        self._growth = 0
        self._kept = False
        self._lines: list[str] = []

    def watch(self, box: str) -> None:
        """Keep a page that was typed out. Menus also use the box, but fill it at a stroke."""
        if box == self._box:
            return
        self._box = box
        page = _page_of(box)
        if page == self._page:
            return
        grew = bool(page) and any(self._page) and all(map(str.startswith, page, self._page))
        if not grew:
            self.keep(only_typed=True)
        self._page, self._growth, self._kept = page, self._growth + 1 if grew else 0, False

    def keep(self, *, only_typed: bool = False) -> None:
        """Keep the page that is showing, once."""
        if self._kept or (only_typed and self._growth < _TYPED_GROWTH):
            return
        self._kept = True
        lines = [text for row in self._page if (text := decode(row))]
        # Scrolling shows a line twice: first as the lower line, then as the upper.
        scrolled = len(lines) == 2 and lines[:1] == self._lines[-1:]
        self._lines += lines[1:] if scrolled else lines

    def take(self) -> str:
        """All that was said since the last call."""
        self.keep(only_typed=True)
        lines, self._lines = self._lines, []
        return _BROKEN_WORD.sub("", "\n".join(lines)).replace("\n", " ")


def _page_of(box: str) -> _Page:
    """The box's two lines; nothing if it is closed, covered, or in the middle of scrolling."""
    if not box.startswith(TOP_BORDER):
        return ()
    above_first, first, above_second, second = [box[row].rstrip(BLANK) for row in _ROWS]
    return () if above_first or above_second else (first, second)
